# The GA, and then gradient refinement of its best few. The other keys are those of bp.
defaults: [bp, _self_]
kind: hybrid
polish: ${suggested.polish} # how many distinct individuals
optimizer: lm
iterations: 200 # for each of them
jogs: 0
restarts: 9 # spent only while a stop.error is set and not reached
