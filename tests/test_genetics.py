from types import SimpleNamespace as Options

import numpy as np
import pytest

from gaexp.genetics.crossover import cross, crossover_for
from gaexp.genetics.encoding import code_for, decode, encode
from gaexp.genetics.mutation import mutate, mutation_for
from gaexp.genetics.ranking import rank
from gaexp.genetics.selection import select, selection_for
from gaexp.settings import Bits
from gaexp.trainers.search import generator

SELECTIONS = [
    Options(kind="rank", share=0.2),
    Options(kind="ratio"),
    Options(kind="roulette", normalisation="rank"),
    Options(kind="roulette", normalisation="norm"),
    Options(kind="tournament", size=2),
]


def offspring(options, errors, rounds=1):
    """Each individual's mean number of offspring."""
    errors, rng = np.array(errors, float), generator(0)
    how, parents = selection_for(options, len(errors)), np.empty((rounds, len(errors)), int)
    for row in parents:
        select(how, errors, errors.argsort(kind="stable"), row, rng)
    return np.bincount(parents.ravel(), minlength=len(errors)) / rounds


def bits_of(genes, bits):
    return (genes.astype(np.int64)[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(genes), -1)


@pytest.mark.parametrize("size", [2, 3, 63, 64, 65, 200, 1001])
def test_ranking_is_a_stable_argsort(size):
    errors = np.random.default_rng(size).choice([0, 1, 2.5, np.inf, *range(size)], size)
    order = np.empty(size, int)
    rank(errors, order, np.empty(size, int))
    assert order.tolist() == errors.argsort(kind="stable").tolist()


def test_ranking_selection_is_twenty_sixty_twenty():
    assert offspring(SELECTIONS[0], np.arange(10)[::-1]).tolist() == [0, 0, 1, 1, 1, 1, 1, 1, 2, 2]


def test_ratioing_gives_each_its_share_of_fitness():
    assert offspring(SELECTIONS[1], [0, 1, 1, np.inf]).tolist() == [2, 1, 1, 0]


@pytest.mark.parametrize(
    ("options", "shares"),
    [(SELECTIONS[2], [4, 3, 2, 1]), (SELECTIONS[3], [7, 3, 1, 0]), (SELECTIONS[4], [7, 5, 3, 1])],
)
def test_random_selections_have_their_known_odds(options, shares):
    found = offspring(options, [0, 1, 3, 7], rounds=5000)
    np.testing.assert_allclose(found, 4 * np.array(shares) / sum(shares), atol=0.05)


@pytest.mark.parametrize("options", SELECTIONS)
def test_selection_copes_with_equal_vanishing_and_infinite_errors(options):
    for errors in ([5, 5, 5, 5], [0, 0, 0, 0], [np.inf] * 4, [1e-300, 2e-300, 0, 0]):
        assert offspring(options, errors, 50).sum() == pytest.approx(4)
    best, *_, worst = offspring(options, [1e300, 1e301, 1e308, np.inf], 500)
    assert best > 1.4 > 0.5 > worst


@pytest.mark.parametrize("bits", [0, 5, 32])
@pytest.mark.parametrize(
    ("kind", "most_cuts"), [("one_point", 1), ("two_point", 2), ("uniform", None)]
)
def test_crossover_swaps_stretches_and_cuts_anywhere(kind, most_cuts, bits):
    genes = np.tile([[0.0], [2.0 ** max(bits, 1) - 1]], (2000, 3))
    cross(crossover_for(Options(kind=kind, probability=1), bits), genes, generator(0))
    strings = bits_of(genes, max(bits, 1))
    cuts = np.diff(strings[::2]) != 0
    assert (strings[::2] + strings[1::2] == 1).all()
    if most_cuts:
        assert cuts.sum(axis=1).max() == most_cuts
    else:
        assert cuts.mean() == pytest.approx(0.5, abs=0.03)
    assert cuts.any(axis=0).all()


def test_crossover_probability_and_blend():
    genes = np.tile([[0.0], [1.0]], (5000, 2))
    cross(crossover_for(Options(kind="blend", probability=0.8, alpha=0.5), 0), genes, generator(0))
    assert np.mean(genes[::2, 0] != 0) == pytest.approx(0.8, abs=0.02)
    assert (genes.min(), genes.max()) == pytest.approx((-0.5, 1.5), abs=0.01)


@pytest.mark.parametrize(
    ("rate", "flips"), [(0.001, 118), (0.01, 1184), (1, 118400), (1e-9, 1), (0, 0)]
)
def test_a_constant_number_of_bits_flips(rate, flips):
    how, rng = mutation_for(Options(kind="bit_flip", rate=rate), 32, 3700), generator(0)
    for _ in range(3):
        genes = np.zeros((100, 37))
        mutate(how, genes, rng)
        assert bits_of(genes, 32).sum() == flips


@pytest.mark.parametrize("rate", [0.1, 1])
def test_gaussian_mutation_has_its_rate_mean_and_spread(rate):
    genes = np.zeros((2000, 50))
    mutate(
        mutation_for(Options(kind="gaussian", rate=rate, mean=1, std=2), 0, 0), genes, generator(0)
    )
    changes = genes[genes != 0]
    assert (changes.size / genes.size, changes.mean(), changes.std()) == pytest.approx(
        (rate, 1, 2), rel=0.05
    )


@pytest.mark.parametrize(
    ("kind", "genes"), [("binary", range(8)), ("gray", [0, 1, 3, 2, 6, 7, 5, 4])]
)
def test_codes_span_the_range_in_order(kind, genes):
    code, weights = (
        code_for(Bits(kind=kind, bits=3), np.array([7.0]), np.array([False])),
        np.empty((8, 1)),
    )
    decode(code, np.array(genes, float)[:, None], weights)
    assert weights[:, 0].tolist() == [-7, -5, -3, -1, 1, 3, 5, 7]
    assert encode(code, weights)[:, 0].tolist() == list(genes)
