"""Fitting, validating, registering and reporting the patentability models."""
