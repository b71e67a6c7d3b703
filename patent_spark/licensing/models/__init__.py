"""Fitted models: networks that give outputs, and curves that turn those into probabilities."""
