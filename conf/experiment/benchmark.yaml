# @package _global_
# Every trainer on every shipped problem that it suits, at equal evaluations.
# +trainer=NAME adds your own. conf/tuned/benchmark/ has each trainer's settings.
defaults:
  - override /encoding: real
  - override /selection: roulette
  - override /mutation: gaussian
repeats: 10
skip_unsuitable: true
population: 50
elitism: 1
stop:
  evaluations: 10000
  error: null
  stall: null
suggested:
  crossover_probability: 0.8
  mutation_rate: 0.1
  episodes: 8
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      problem: xor,parity,spirals,iris,wine,breast_cancer,continuous_xor,cmos,diabetes,cartpole,pendulum,acrobot,double_pole
      trainer: ga,bp,hybrid,cmaes,de,pso,es,nsga2,random
