"""What trainers minimise: an error for every row of a matrix of weights."""
