# @package _global_
# Janson & Frenzel's first success: no penalty, and a population seeded with a rough curve fit.
defaults:
  - override /problem: cmos
repeats: 30
init:
  fit: true
