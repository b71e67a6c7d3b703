"""Time to a first licence: labels, features, fitted models and their scores."""
