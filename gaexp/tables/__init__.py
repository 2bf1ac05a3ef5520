"""Reading users' files as tables of cells, and writing tables as CSV."""
