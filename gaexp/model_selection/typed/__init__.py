"""Fitting the formula that a user typed, without starting values."""
