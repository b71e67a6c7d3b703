"""Will this application be granted: features, fitted models and scoring."""
