"""Genetic operators, as functions of whole-population arrays: individuals × genes."""
