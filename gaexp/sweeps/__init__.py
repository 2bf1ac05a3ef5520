"""Running every variant with every seed: on threads or through a launcher, and resuming."""
