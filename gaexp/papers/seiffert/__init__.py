"""Seiffert: Multiple Layer Perceptron Training Using Genetic Algorithms."""

from gaexp.papers.paper import Paper
from gaexp.papers.seiffert.claims import graded_claims
from gaexp.papers.seiffert.exhibits import exhibit_blocks
from gaexp.papers.seiffert.runs import PRESETS, SeiffertRuns

PAPER = Paper("Seiffert", PRESETS, SeiffertRuns, exhibit_blocks, graded_claims)
