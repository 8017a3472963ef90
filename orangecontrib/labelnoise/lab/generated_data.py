"""Data whose truth is known, for teaching and for experiments."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table

from ..core.features.additive import Additive
from ..core.features.bins import Bins
from ..core.features.simulation import random_distribution
from ..core.randomness import make_rng
from ..learners.model import NaiveBayesCCCNModel
from ..results.noise_estimate import NoiseEstimate
from ..tables.encoder import Encoder
from ..tables.validation import MOST_CLASSES, number_in, seed_of, whole_number_in

MOST_CELLS = 10**9


class Generated(NamedTuple):
    train: Table
    test: Table
    model: NaiveBayesCCCNModel


def naive_bayes_data(
    rows: int = 1000,
    *,
    test_rows: int = 10_000,
    features: int = 10,
    values: int = 2,
    classes: int = 2,
    class_share: float | None = None,
    separation: float = 1.0,
    dependence: float = 0.0,
    seed: int = 0,
) -> Generated:
    """Draw a random naive Bayes distribution, and return ``(train, test, model)``.

    The labels are clean, and no classifier has a higher expected accuracy than ``model``.
    The defaults are those of Denis, Magnan and Ralaivola (2006).

    Parameters
    ----------
    rows, test_rows, features, values, classes : int
        The sizes; ``values`` is per feature.
    class_share : float, optional
        Of the first class; the others share the rest evenly. By default it is drawn at random.
    separation : float
        From 0 (the features say nothing) to 5; at 1 the tables are uniformly random.
    dependence : float
        From 0 (independent within each class) to 1 (neighbouring features nearly always agree).
    seed : int

    Returns
    -------
    train, test : Table
    model : NaiveBayesCCCNModel

    Examples
    --------
    >>> train, test, best = naive_bayes_data(500, features=5)
    >>> train.X.shape, best.name
    ((500, 5), 'True model')
    """
    sizes = whole_number_in(rows, "rows", 1, 10**8), whole_number_in(test_rows, "test_rows", 1, 10**8)
    shape = (
        whole_number_in(features, "features", 1, 100_000),
        whole_number_in(classes, "classes", 2, MOST_CLASSES),
        whole_number_in(values, "values", 2, 100),
    )
    if sum(sizes) * features > MOST_CELLS:
        raise ValueError(f"That is more than {MOST_CELLS:,} cells. Ask for fewer rows or features.")
    share = None if class_share is None else number_in(class_share, "class_share", 0.001, 0.999)
    dials = number_in(separation, "separation", 0, 5), number_in(dependence, "dependence", 0, 1)
    # Separate streams, so that the number of rows does not change the distribution or the test set.
    first, *streams = make_rng(seed_of(seed)).spawn(3)
    distribution = random_distribution(shape, share, *dials, first)

    attributes = tuple(DiscreteVariable(f"x{index + 1}", tuple(map(str, range(values)))) for index in range(features))
    domain = Domain(attributes, DiscreteVariable("class", tuple(map(str, range(classes)))))
    train, test = (Table.from_numpy(domain, *distribution.sample(*pair)) for pair in zip(sizes, streams, strict=True))
    train.name, test.name = "Naive Bayes data", "Naive Bayes test data"

    bins = Bins(np.full(features, values), np.zeros(features, dtype=bool), np.empty((0, features)))
    table = np.pad(np.log(distribution.tables), ((0, 0), (0, 0), (0, 1))).swapaxes(0, 1).reshape(classes, -1)
    noise = NoiseEstimate(
        domain.class_var.values, np.eye(classes), distribution.prior, np.ones(classes, dtype=bool), None
    )
    model = NaiveBayesCCCNModel(Encoder(attributes, bins), domain.class_var, Additive(distribution.bias, table), noise)
    model.name = "True model"
    return Generated(train, test, model)
