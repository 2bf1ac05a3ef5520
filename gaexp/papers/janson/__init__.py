"""Janson & Frenzel (1993): Training Product Unit Neural Networks with Genetic Algorithms."""

from gaexp.papers.janson.claims import graded_claims
from gaexp.papers.janson.exhibits import exhibit_blocks
from gaexp.papers.janson.runs import PRESETS, JansonRuns
from gaexp.papers.paper import Paper

PAPER = Paper("Janson & Frenzel", PRESETS, JansonRuns, exhibit_blocks, graded_claims)
