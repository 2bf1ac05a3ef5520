"""From Hydra configs to tracked runs."""
