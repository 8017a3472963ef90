"""Preprocessors that spoil labels on purpose."""

from __future__ import annotations

import zlib

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table
from Orange.preprocess import Preprocess

from ..core.matrix import flip
from ..core.noise.estimate import NO_BASIS
from ..core.randomness import make_rng
from ..tables.noise_table import NoiseLike, occurring, resolve_noise
from ..tables.outputs import value_counts, with_labels
from ..tables.sentences import warn_of
from ..tables.table_warnings import label_warnings
from ..tables.validation import labeled_table, number_in, seed_of, value_index

FINGERPRINT_CELLS = 100_000


def generator_for(data: Table, seed: int) -> np.random.Generator:
    """Test and Score passes no fold number, so the fold's contents vary the seed."""
    sample = data.X[:: max(len(data) * data.X.shape[1] // FINGERPRINT_CELLS, 1)]
    cells = sample.toarray() if sp.issparse(sample) else sample
    checksums = [zlib.crc32(np.nan_to_num(a.astype(float) + 0.0, nan=-1.5).tobytes()) for a in (cells, data.Y)]
    return make_rng(seed, *checksums)


def matrix_to_flip_by(noise: NoiseLike, data: Table) -> np.ndarray:
    variable = data.domain.class_var
    known = resolve_noise(noise, variable, occurring(variable, data.Y))
    if known.basis == NO_BASIS:
        raise ValueError(
            "These noise rates are unknown, because they could not be estimated, so no labels can be flipped by them. "
            "State the rates, or measure them by checking random rows."
        )
    return known.matrix


class _Corruptor(Preprocess):
    def __call__(self, data: Table) -> Table:
        data = labeled_table(data)
        variable = data.domain.class_var
        warn_of(label_warnings(variable, data.Y))
        return with_labels(data, self.noisy_labels(data, variable))

    def noisy_labels(self, data: Table, variable: DiscreteVariable) -> np.ndarray:
        raise NotImplementedError


class LabelNoise(_Corruptor):
    """Flips labels at random, by class. On Test and Score's Preprocessor input it touches training folds only.

    Parameters
    ----------
    noise
        In any form that `NoiseEstimate` lists, with rates from 0 to 1.
    exact : bool
        Flip round(rate x class size) rows of each class, or else draw each row independently.
    seed : int

    Returns
    -------
    Table
        When called with a table: the same rows with other labels.

    Examples
    --------
    >>> iris = Table("iris")
    >>> int((LabelNoise({"Iris-setosa": 0.2})(iris).Y != iris.Y).sum())
    10
    """

    def __init__(self, noise: NoiseLike, *, exact: bool = True, seed: int = 0) -> None:
        self.noise, self.exact, self.seed = noise, exact, seed_of(seed)

    def noisy_labels(self, data: Table, variable: DiscreteVariable) -> np.ndarray:
        return flip(data.Y, matrix_to_flip_by(self.noise, data), generator_for(data, self.seed), exact=self.exact)


class HidePositives(_Corruptor):
    """Turns labeled data into positive and unlabeled data.

    Parameters
    ----------
    positive : str
        The class of which some rows stay labeled.
    label_frequency : float
        The share of them that does.
    as_unknown : bool
        Write "?" in all other rows. By default they get the most common other class,
        because most learners in Test and Score drop rows with "?".
    exact, seed
        As for `LabelNoise`.

    Returns
    -------
    Table
        When called with a table.

    Examples
    --------
    >>> int((HidePositives("Iris-setosa", 0.6)(Table("iris")).Y == 0).sum())
    30
    """

    def __init__(
        self, positive: str, label_frequency: float, *, as_unknown: bool = False, exact: bool = True, seed: int = 0
    ) -> None:
        self.positive, self.label_frequency = positive, number_in(label_frequency, "The label frequency", 0, 1)
        self.as_unknown, self.exact, self.seed = as_unknown, exact, seed_of(seed)

    def noisy_labels(self, data: Table, variable: DiscreteVariable) -> np.ndarray:
        positive = value_index(variable, self.positive)
        matrix = np.array([[1, 0], [1 - self.label_frequency, self.label_frequency]])
        labeled = flip((positive == data.Y).astype(float), matrix, generator_for(data, self.seed), exact=self.exact)
        return np.where(labeled, positive, np.nan if self.as_unknown else unlabeled_value(variable, data.Y, positive))


def unlabeled_value(variable: DiscreteVariable, labels: np.ndarray, positive: int) -> float:
    """The most common value but the positive one; NaN if there is no other."""
    counts = value_counts(variable, labels)
    counts[positive] = -1
    return float(counts.argmax()) if len(counts) > 1 else np.nan
