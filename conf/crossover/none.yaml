# Children are copies of their parents.
kind: none
