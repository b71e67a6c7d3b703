"""A fitted model's life: its runs, its versions in the registry, retraining and retirement."""
