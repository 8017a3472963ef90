"""Tables whose true classes are known."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.labelnoise import Audit

CLASSES = ("ham", "spam", "scam")


def labeled(labels, n_classes=2, weights=None, **columns):
    """The target is 'label'. A column is numbers, or a pair of a variable and its cells. Whole numbers are labels."""
    pairs = [
        one
        if isinstance(one, tuple)
        else (DiscreteVariable(name, CLASSES[:n_classes]) if one.dtype.kind == "i" else ContinuousVariable(name), one)
        for name, one in columns.items()
    ]
    domain = Domain([], DiscreteVariable("label", CLASSES[:n_classes]), [var for var, _ in pairs])
    metas = np.array([cells for _, cells in pairs], dtype=object).reshape(len(pairs), len(labels)).T
    return Table.from_numpy(domain, np.empty((len(labels), 0)), labels * 1.0, metas, weights)


def noisy(truth, rate, rng, n_classes=2):
    return (truth + (rng.random(len(truth)) < rate) * rng.integers(1, n_classes, len(truth))) % n_classes


def names(codes):
    return np.array(CLASSES)[codes]


def checked(data, truth, count=None, seed=0, **options):
    """Every row, or so many random ones."""
    audit = Audit(data, seed=seed, **options)
    rows = np.arange(len(data)) if count is None else audit.next_rows(count, "measure")
    audit.answer(rows, names(truth[rows]))
    return audit


def covers(found, value):
    return found.low - 1e-9 <= value <= found.high + 1e-9
