# The GA, and then gradient refinement of its best few. The other keys are those of bp.
defaults: [bp, _self_]
kind: hybrid
polish: ${suggested.polish} # how many distinct individuals are refined
optimizer: lm # lbfgs takes its place for a large network, and a note then says so
iterations: ${unless_budget:200} # for each of them
jogs: 0
restarts: ${unless_budget:9} # used only while stop.error is unmet; null uses up the budget
