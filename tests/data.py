"""Tables for the tests, made without the add-on so that its faults cannot hide each other."""

from itertools import product

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from scipy.special import expit

from orangecontrib.labelnoise.progress import silent
from orangecontrib.labelnoise.tables.dataset import Dataset


def table(x, y, *, weights=None, numeric=False, classes=None):
    x, y = np.array(x, dtype=float), np.array(y, dtype=float)
    values = tuple("abcdefghij"[: int(np.nanmax(x, initial=1)) + 1]) if not numeric else ()
    features = [
        ContinuousVariable(f"x{i}") if numeric else DiscreteVariable(f"x{i}", values) for i in range(x.shape[1])
    ]
    target = DiscreteVariable("y", classes or tuple(map(str, range(max(int(np.nanmax(y)) + 1, 2)))))
    return Table.from_numpy(Domain(features, target), x, y, W=weights)


def relabel(data, labels):
    return Table.from_numpy(data.domain, data.X, np.asarray(labels, dtype=float), data.metas)


def add_column(data, variable, values, *, meta=False):
    return data.add_column(variable, np.asarray(values, dtype=object if variable.is_string else float), to_metas=meta)


def two_rates(first, second):
    return np.array([[1 - first, first], [second, 1 - second]])


def flipped(data, matrix, seed=0):
    matrix = two_rates(*matrix) if np.ndim(matrix) == 1 else np.asarray(matrix)
    draws = np.random.default_rng([seed, 99]).random((len(data), 1))
    return relabel(data, (draws > matrix.cumsum(axis=1)[data.Y.astype(int), :-1]).sum(axis=1))


def independent(n_rows, seed=0, *, features=10, shares=(0.5, 0.5), ones=None):
    """Binary features that are independent within each class."""
    rng = np.random.default_rng(seed)
    ones = rng.random((len(shares), features)) if ones is None else np.asarray(ones)
    labels = rng.choice(len(shares), n_rows, p=shares)
    return table(
        rng.random((n_rows, ones.shape[1])) < ones[labels], labels, classes=tuple(map(str, range(len(shares))))
    )


def exact(prior, tables, matrix):
    """Every combination of values and label, weighted by its probability. ``tables`` is (features, classes, values)."""
    n_features, _, n_values = tables.shape
    x = np.array(list(product(range(n_values), repeat=n_features)))
    by_class = np.prod([tables[j][:, x[:, j]] for j in range(n_features)], axis=0) * np.asarray(prior)[:, None]
    weights = (np.asarray(matrix).T @ by_class).ravel()
    data = table(np.tile(x, (len(matrix), 1)), np.repeat(np.arange(len(matrix)), len(x)), weights=weights)
    return data, np.tile((by_class / by_class.sum(axis=0)).T, (len(matrix), 1))


def planted(seed, features=4, classes=2, values=3):
    return np.random.default_rng(seed).dirichlet(np.full(values, 2), (features, classes))


def accuracy(model, data):
    return np.mean(model(data) == data.Y)


def chances(model, data):
    return model(data, model.Probs)


def codes(estimate):
    return {warning.code for warning in estimate.warnings}


def holds(intervals, truth):
    low, high = np.asarray(intervals).T
    return (low <= truth) & (truth <= high)


def training_of(data, n_bins=16):
    return Dataset.for_a_model(data, None, None).training(n_bins, silent)


def checked(noisy, truth, rows, *, meta=True):
    column = np.full(len(noisy), np.nan)
    column[rows] = truth[rows]
    return add_column(noisy, DiscreteVariable("checked", noisy.domain.class_var.values), column, meta=meta)


HUNDRED_EACH = table(np.arange(200)[:, None], np.arange(200) // 100, numeric=True)


def confusion(clean, noisy):
    size = len(clean.domain.class_var.values)
    return np.bincount((clean.Y * size + noisy.Y).astype(int), minlength=size**2).reshape(size, size).tolist()


def with_class(data, values, labels):
    return Table.from_numpy(
        Domain(data.domain.attributes, DiscreteVariable("status", values)), data.X, labels.astype(float)
    )


def blobs(n_rows, seed=0, *, features=6, n_classes=2, apart=1.0):
    """Numeric features, normal around a centre for each class."""
    rng = np.random.default_rng(seed)
    labels, centres = rng.permutation(n_rows) % n_classes, rng.normal(0, apart, (n_classes, features))
    if n_classes == 2:
        centres = np.outer([-0.5, 0.5], np.full(features, apart))
    return table(centres[labels] + rng.normal(size=(n_rows, features)), labels, numeric=True)


def human_labels(n_rows, seed=0):
    """Labels by a rule of thumb, so that the mistakes follow the features; and the true classes."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 5))
    truth = (rng.random(n_rows) < expit(2 * (x[:, 0] + x[:, 1]))).astype(float)
    return table(x, x[:, 0] + x[:, 2] / 2 + rng.normal(0, 0.5, n_rows) > 0.3, numeric=True), truth


def with_ids(data):
    return add_column(data, StringVariable("id"), [f"r{row}" for row in range(len(data))], meta=True)


def by_a_model(n_rows, seed=0):
    """Texts labeled by a model that reads too much into some words, with its confidence; and the true classes."""
    rng = np.random.default_rng(seed)
    words, meaning = rng.integers(80, size=(n_rows, 8)), rng.normal(size=80)
    truth = meaning[words].sum(axis=1) + rng.normal(size=n_rows) > 0
    opinion = (meaning + rng.normal(0, 0.7, 80))[words].sum(axis=1)
    metas = [
        [" ".join(f"word{n}" for n in row), sure] for row, sure in zip(words, expit(abs(opinion) / 2), strict=True)
    ]
    domain = Domain(
        [], DiscreteVariable("y", ("no", "yes")), [StringVariable("text"), ContinuousVariable("confidence")]
    )
    return Table.from_numpy(
        domain, np.empty((n_rows, 0)), (opinion > 0) * 1.0, np.array(metas, dtype=object)
    ), truth * 1.0
