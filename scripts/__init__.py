"""Trials that are too long for the test suite: a real cluster, S3, and killed processes."""
