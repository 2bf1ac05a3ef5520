"""From Hydra's YAML groups and overrides to validated settings, one set for each variant."""
