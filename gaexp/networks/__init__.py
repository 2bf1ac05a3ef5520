"""Networks as data, their scaling, and trained models with their formulas and files."""
