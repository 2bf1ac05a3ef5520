"""Choosing a network's family, size and regularisation on validation rows."""
