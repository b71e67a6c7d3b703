"""What every subject stands on: the workspace, its Delta tables, Spark and the terminal."""
