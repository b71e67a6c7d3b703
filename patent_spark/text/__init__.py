"""Text to vectors: the encoders, and the cache that embeds each text once."""
