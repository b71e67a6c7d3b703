"""From patents to model inputs."""
