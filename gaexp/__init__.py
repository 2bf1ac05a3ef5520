"""Train small neural networks with genetic algorithms, and find out which method wins."""

__version__ = "0.1.0"
