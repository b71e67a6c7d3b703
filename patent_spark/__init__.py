"""Patent records, survival labels, features and fitted models."""
