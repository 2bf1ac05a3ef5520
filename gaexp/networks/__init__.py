"""Networks as data, the kernels that run them, and trained models."""
