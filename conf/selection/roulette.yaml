# Each parent is drawn at random, with a better chance for the fitter.
kind: roulette
normalisation: rank # the chance goes by rank; or norm: by fitness, scaled so that the worst has 0
