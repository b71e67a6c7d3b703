"""Metrics as plain functions of arrays. A higher score always means an earlier event."""
