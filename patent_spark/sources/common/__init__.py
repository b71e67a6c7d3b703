"""What sources are written with: a layout's description, a block of rows, and shared emitters."""
