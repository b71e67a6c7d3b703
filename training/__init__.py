"""What only fitting needs: streaming, collectives, losses, metrics, tracking and reports."""
