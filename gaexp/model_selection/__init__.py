"""Choosing a network's family, size, weight decay and loss on validation rows."""
