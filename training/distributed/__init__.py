"""Runs one function on several workers that can sum and gather tensors."""
