"""Tables of labels alone, split by a column "source", and their true shares."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from scipy.stats import binom

from tests.data import add_column, table


def by_source(labels, source, *, weights=None, classes=None):
    data = table(np.empty((len(labels), 0)), labels, weights=weights, classes=classes)
    names = tuple(f"s{index}" for index in range(source.max() + 1))
    return add_column(data, DiscreteVariable("source", names), source, meta=True)


def two_classes(sizes, shares, rates=(0.1, 0.3), seed=0):
    """Each source has its size and its share of class 1. It gives the labels, the true classes and the sources."""
    rng, source = np.random.default_rng([seed, 7]), np.repeat(np.arange(len(sizes)), sizes)
    truth = rng.random(len(source)) < np.take(shares, source)
    return truth ^ (rng.random(len(source)) < np.take(rates, truth * 1)), truth * 1.0, source


def imperfect_tests(seed, n_tests=4):
    _, truth, source = two_classes([400, 200], [0.15, 0.5], seed=seed)
    wrong = np.random.default_rng(seed).random((600, n_tests)) < np.where(truth, 0.35, 0.05)[:, None]
    tests = [DiscreteVariable(f"test {index}", ("no", "yes")) for index in range(n_tests)]
    domain = Domain([], tests, [DiscreteVariable("source", ("s0", "s1"))])
    return Table.from_numpy(domain, np.empty((600, 0)), np.abs(truth[:, None] - wrong), source[:, None] * 1.0), truth


def is_within(interval, truth):
    return bool(interval[0] - 1e-9 <= truth <= interval[1] + 1e-9)


def fewest_held(n_intervals):
    """Of so many intervals that each hold with probability 0.95, fewer than this hold once in 1,000 times."""
    return int(binom.ppf(0.001, n_intervals, 0.95))
