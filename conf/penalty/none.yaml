# The error alone.
kind: none
