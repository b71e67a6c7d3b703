"""Fits, evaluates and registers the licensing models."""
