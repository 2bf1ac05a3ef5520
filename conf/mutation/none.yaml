# No mutation, whatever the rate.
kind: none
rate: 0
