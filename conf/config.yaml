# Later entries win: a problem brings its own defaults, a preset overrides those, and the
# command line overrides everything.
defaults:
  - _self_
  - network: mlp
  - encoding: real
  - selection: roulette
  - crossover: two_point
  - mutation: gaussian
  - penalty: none
  - trainer: ga
  - problem: cmos
  - experiment: null
  - optional tuned: ${experiment}/${trainer} # a trainer's own settings within a preset

population: 50
generations: ${unless_budget:500} # counted from 0. Setting stop.evaluations lifts this default
elitism: 1 # how many of the best pass on unchanged, on each island
islands: # the GA's population, divided into parts that breed apart
  count: 1
  interval: 20 # generations between migrations
  migrants: 1 # how many of an island's best replace the next island's worst

seed: 0
repeats: 1 # runs with seeds seed, seed+1, ...
workers: null # cores to use; null is all. Results do not depend on it
precision: float64 # or float32, for the search. Reported errors are always float64
resume: false # skip finished runs, and continue those that were cut off
skip_unsuitable: false # in a sweep, leave out a gradient trainer where there is no gradient

loss: squared # or another of docs/losses.md, or auto, which goes by the target and its errors
solve_output: false # true or auto: solve for a linear output layer, and evolve only the rest
ridge: 0 # pulls gradient steps towards small weights, without counting in the fitness

stop:
  error: null # a target for the mean absolute error, as a share of the target's range
  stall: null # generations without a gain of `tolerance`
  tolerance: 1e-4 # in RMS error, as a share of the target's range
  evaluations: null # both budgets include model selection
  seconds: null

init: # seeds the search from one of the first three
  weights: null # a list, in chromosome order
  run: null # a run id, `latest`, or an exported model
  fit: false # a rough curve fit
  selected: auto # refine model selection's fit? auto: hybrid and nsga2 do, unless trainers are swept
  share: 0.2 # of the population: one exact copy, and a cloud around it
  spread: 0.01 # the cloud's widest standard deviation, as a share of each weight's range

network:
  weight_range: 16 # binary and Gray genes span ± this; it bounds real ones if encoding.bounded
  exponent_range: 2 # the same for the weights of product units
  scale_inputs: true
  scale_targets: true
  powers: positive # columns that enter product units as x^w, not exp(w·x); or signed, or none
  standard_logs: false # scale exponents by the spread of ln x, and give sums ln x for a skewed x
  formula: null # your own, such as a*S/(b+S), in place of the layers; a list for several targets
  bounds: null # of that formula's numbers, such as {a: [0, null]}

suggested: # a problem's defaults for keys that only some options have
  crossover_probability: 0.8
  mutation_rate: 0.1 # of Gaussian mutation
  start_std: 5 # of real genes
  polish: 5
  episodes: 32 # of the compiled control tasks

tracking:
  uri: null # null is MLFLOW_TRACKING_URI, or else SQLite at runs/mlflow.db
  experiment: gaexp
  sweep: null # a name for these runs; null makes one from the time

hydra: # used only by Hydra's launchers and sweepers
  output_subdir: null
  sweep:
    dir: runs/hydra/${tracking.sweep}
