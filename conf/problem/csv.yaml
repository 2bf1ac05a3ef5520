# @package _global_
# Your own table: delimited text, a workbook or Parquet.
defaults:
  - override /network: auto
  - override /selection: tournament
  - override /crossover: blend
  - override /penalty: auto
  - override /trainer: hybrid
problem:
  kind: csv
  path: null
  target: null # a column's name or number, or a list of them
  inputs: null # null is all other columns that are of use
  task: auto # or regression, or classes
  test_path: null # a file of test rows, in place of test_fraction
  test_fraction: 0.2
  validation_fraction: 0.2 # of the rest
  split_seed: 0 # the splits do not depend on `seed`
  folds: null # cross-validate on this many folds, in place of test_fraction
  fold: null # run only this one of them, from 1
  group: null # a column, or a list: rows that agree in it stay on one side of every split
  order: null # a column of numbers, dates or times: held-out rows come later than training rows
  weight: null # a column that gives each row's weight in the loss
  # How to read the file. Set these only when a message asks for one.
  categories: null # numeric columns to treat as labels
  separator: null # comma, semicolon, tab, pipe or space
  decimal: null # point or comma
  header: null # the number of the row that names the columns, or 0 for none
  sheet: null # the name of a workbook's sheet
  encoding: utf-8-sig # UTF-8, with or without a byte-order mark; or another, such as cp1252
  missing: null # further marks for a missing cell, such as -999
network:
  hidden: auto
suggested:
  polish: 2 # few, as model selection has already brought the first near its best
generations: ${unless_budget:100}
stop:
  stall: 20
loss: auto
solve_output: auto
