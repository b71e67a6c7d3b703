"""A simulated corpus whose true probabilities are known, written in the native layouts."""
