"""A trained model outside gaexp: as a formula, as files for other tools, and as predictions."""
