import numpy as np
import pytest

from gaexp.genetics.crossover import Blend, OnePoint, TwoPoint, Uniform, cross
from gaexp.genetics.encoding import Binary, Gray, decode, encode
from gaexp.genetics.mutation import BitFlip, Gaussian, mutate
from gaexp.genetics.ranking import rank
from gaexp.genetics.selection import Rank, Ratio, Roulette, Tournament, select
from gaexp.trainers.driver import generator

SELECTIONS = [
    Rank(share=0.2),
    Ratio(),
    Roulette(normalisation="rank"),
    Roulette(normalisation="norm"),
    Tournament(size=2),
]


def offspring(options, errors, rounds=1):
    """Each individual's mean number of offspring."""
    errors, rng = np.array(errors, float), generator(0)
    how, parents = options.compiled(len(errors)), np.empty((rounds, len(errors)), int)
    for row in parents:
        select(how, errors, errors.argsort(kind="stable"), row, rng)
    return np.bincount(parents.ravel(), minlength=len(errors)) / rounds


def bits_of(genes, bits):
    return (genes.astype(np.int64)[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(genes), -1)


@pytest.mark.parametrize("size", [2, 3, 127, 128, 129, 200, 1001])
def test_ranking_is_a_stable_argsort(size):
    rng = np.random.default_rng(size)
    near_one = 1 + rng.integers(999, size=9) * 2.0**-52
    values = [0.0, -0.0, np.inf, -np.inf, *near_one, *rng.normal(size=size // 4) ** 9]
    errors = rng.choice(values, size)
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
    usual = offspring(options, [0, 1, 2, 3], 2000)
    for errors in ([5, 5, 5, 5], [0, 0, 0, 0], [np.inf] * 4, [1e-300, 2e-300, 3e-300, 4e-300]):
        # Fitness cannot tell these apart, so all are equally likely, unless only the order counts.
        expected = np.ones(4) if options.is_proportional else usual
        np.testing.assert_allclose(offspring(options, errors, 2000), expected, atol=0.06)
    best, *_, worst = offspring(options, [1e300, 1e301, 1e308, np.inf], 500)
    assert best > 1.4 > 0.5 > worst


@pytest.mark.parametrize("bits", [0, 5, 32])
@pytest.mark.parametrize(("kind", "most_cuts"), [(OnePoint, 1), (TwoPoint, 2), (Uniform, None)])
def test_crossover_swaps_stretches_and_cuts_anywhere(kind, most_cuts, bits):
    genes = np.tile([[0.0], [2.0 ** max(bits, 1) - 1]], (2000, 3))
    cross(kind(probability=1).compiled(bits), genes, generator(0))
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
    cross(Blend(probability=0.8, alpha=0.5).compiled(0), genes, generator(0))
    assert np.mean(genes[::2, 0] != 0) == pytest.approx(0.8, abs=0.02)
    assert (genes.min(), genes.max()) == pytest.approx((-0.5, 1.5), abs=0.01)


@pytest.mark.parametrize(
    ("rate", "flips"), [(0.001, 118), (0.01, 1184), (1, 118400), (1e-9, 1), (0, 0)]
)
def test_a_constant_number_of_bits_flips(rate, flips):
    how, rng = BitFlip(rate=rate).compiled(32, 3700), generator(0)
    for _ in range(3):
        genes = np.zeros((100, 37))
        mutate(how, genes, rng)
        assert bits_of(genes, 32).sum() == flips


@pytest.mark.parametrize("rate", [0.1, 1])
def test_gaussian_mutation_has_its_rate_mean_and_spread(rate):
    genes = np.zeros((2000, 50))
    mutate(Gaussian(rate=rate, mean=1, std=2).compiled(0, 0), genes, generator(0))
    changes = genes[genes != 0]
    assert (changes.size / genes.size, changes.mean(), changes.std()) == pytest.approx(
        (rate, 1, 2), rel=0.05
    )


@pytest.mark.parametrize(("kind", "genes"), [(Binary, range(8)), (Gray, [0, 1, 3, 2, 6, 7, 5, 4])])
def test_codes_span_the_range_in_order(kind, genes):
    code, weights = (
        kind(bits=3).compiled(np.array([7.0]), np.array([False])),
        np.empty((8, 1)),
    )
    decode(code, np.array(genes, float)[:, None], weights)
    assert weights[:, 0].tolist() == [-7, -5, -3, -1, 1, 3, 5, 7]
    assert encode(code, weights)[:, 0].tolist() == list(genes)


def test_an_unknown_kind_of_operator_raises():
    genes, errors, rng = np.zeros((4, 3)), np.zeros(4), generator(0)
    with pytest.raises(ValueError, match="crossover"):
        cross(OnePoint(probability=1).compiled(0)._replace(kind=99), genes, rng)
    with pytest.raises(ValueError, match="mutation"):
        mutate(Gaussian().compiled(0, 0)._replace(kind=99), genes, rng)
    with pytest.raises(ValueError, match="selection"):
        select(Ratio().compiled(4)._replace(kind=99), errors, np.arange(4), np.arange(4), rng)
