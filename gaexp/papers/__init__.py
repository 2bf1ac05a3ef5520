"""Both papers redrawn from the runs of their presets, and their claims judged."""
