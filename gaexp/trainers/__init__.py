"""The objective, and the methods that minimise it."""
