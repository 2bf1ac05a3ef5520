# Backpropagation, keeping the best weights that it passes.
kind: bp
optimizer: gd # gradient descent with momentum; or adam; or lbfgs; or lm, Levenberg-Marquardt
iterations: null # null matches the GA's work: population × generations / 3, or for lm `generations`
learning_rate: 0.1 # for the mean scaled error, with the gradient's length capped at 1
momentum: 0.9
rate_decay: 1e-4 # the rate falls as 1 / (1 + rate_decay · iteration)
patience: auto # iterations without a 0.1% gain until it counts as stuck: 200; for lbfgs, 20; for lm, 10
jog: 0.3 # the standard deviation of the noise added to the weights when it is stuck
jogs: 2 # how often to add that noise before each restart
restarts: ${unless_budget:9} # null restarts until the iterations or the budget run out
start: small # random weights; or range: uniform over the GA's ranges
