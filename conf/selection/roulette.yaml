# Each parent is one spin of a wheel.
kind: roulette
normalisation: rank # slices by rank; or norm: by fitness, stretched so that the worst is 0
