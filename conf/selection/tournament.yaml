# Each parent is the best of a few drawn at random.
kind: tournament
size: 3
