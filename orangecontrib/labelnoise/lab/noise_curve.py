"""Scores on clean labels as the training labels get noisier, or the training set grows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from Orange.base import Learner, Model
from Orange.data import Domain, Table
from Orange.data.util import get_unique_names
from sklearn.metrics import roc_auc_score

from ..core.matrix import flip, from_rates, rates_of, with_rates
from ..core.noise.estimate import NO_BASIS
from ..core.randomness import make_rng
from ..learners.base import NoiseLearner
from ..learners.connected import check_learner
from ..progress import Progress, part, rising, silent
from ..tables.noise_table import NoiseLike, occurring
from ..tables.outputs import from_records, with_labels
from ..tables.true_labels import true_labels, with_clean_labels
from ..tables.validation import labeled_table, number_in, seed_of, value_index, whole_number_in
from .corruption import matrix_to_flip_by

SCORES = ("Accuracy", "Balanced accuracy", "Recall", "AUC")
ESTIMATED_RATE = "Estimated rate"
MEASURES = (*SCORES, ESTIMATED_RATE)


@dataclass(frozen=True)
class Point:
    """One learner at one step: the mean and the standard error of each of the MEASURES."""

    learner: int
    rate: float
    size: float
    mean: np.ndarray
    error: np.ndarray
    failure: str


@dataclass(frozen=True)
class Sweep:
    """The arguments of ``noise_curve``."""

    data: Table
    learners: Sequence[Learner]
    rates: Sequence[float] | None
    sizes: Sequence[int] | None
    noisy_class: str | None
    noise: NoiseLike
    target: str | None
    test_data: Table | None
    folds: int
    seed: int

    def points(self, progress: Progress = silent) -> Iterator[Point]:
        data = labeled_table(self.data)
        if self.test_data is None or true_labels(data) is not None:  # mended labels will do for training
            data = with_clean_labels(data)
        test_data = None if self.test_data is None else with_clean_labels(labeled_table(self.test_data))
        return replace(self, data=data, test_data=test_data)._points(progress)

    def _points(self, progress: Progress) -> Iterator[Point]:
        variable = self.data.domain.class_var
        self._check()
        occurs = occurring(variable, self.data.Y)
        swept = (
            occurs if self.noisy_class is None else np.arange(len(occurs)) == value_index(variable, self.noisy_class)
        )
        named = self.noisy_class if self.target is None else self.target
        target = int(np.flatnonzero(occurs)[-1]) if named is None else value_index(variable, named)
        splits, steps = self._splits(), self._steps(swept, occurs)
        for step, (matrix, size) in enumerate(steps):
            # The same stream at every step, so that neighbouring points differ by the step and little else.
            trains = [self._noisy(rows[:size], matrix, fold) for fold, (rows, _) in enumerate(splits)]
            for index, learner in enumerate(self.learners):
                measures, failure = [], ""
                for fold, (train, (_, test)) in enumerate(zip(trains, splits, strict=True)):
                    done = ((step * len(self.learners) + index) * len(splits) + fold) / (
                        len(steps) * len(self.learners) * len(splits)
                    )
                    progress(done)
                    try:
                        model = (
                            learner(train, part(progress, done, done))
                            if isinstance(learner, NoiseLearner)
                            else learner(train)
                        )
                        measures.append(_measure(model, test, target, swept))
                    except Exception as error:  # one learner's failure must not cost the others their curves
                        failure = str(error) or type(error).__name__
                mean_size = float(np.mean([len(train) for train in trains]))
                yield Point(index, float(rates_of(matrix)[swept].mean()), mean_size, *_summary(measures), failure)

    def table(self, points: Sequence[Point]) -> Table:
        names = self.names
        columns = ["Noise rate", "Training rows", *(name + end for name in MEASURES for end in ("", " error"))]
        records = (
            (names[p.learner], p.failure, p.rate, p.size, *np.column_stack([p.mean, p.error]).ravel()) for p in points
        )
        return from_records("Noise curve", ("Learner", "Failure"), columns, records, decimals={"Training rows": 0})

    @property
    def has_been_flipped(self) -> bool:
        """Whether a table came through Label Noise, whose true labels are then used."""
        tables = (table for table in (self.data, self.test_data) if table is not None)
        return any(table.domain.has_discrete_class and true_labels(table) is not None for table in tables)

    @property
    def names(self) -> list[str]:
        names: list[str] = []
        for learner in self.learners:
            names.append(get_unique_names(names, learner.name))
        return names

    def _check(self) -> None:
        if not isinstance(self.learners, Sequence) or not self.learners:
            raise ValueError("There are no learners to compare. Give a list of one or more.")
        for learner in self.learners:
            check_learner(learner)
        if self.rates is not None and self.sizes is not None:
            raise ValueError("Sweep either the rates or the sizes. With sizes, state the fixed noise as `noise`.")
        whole_number_in(self.folds, "The number of folds", 2, 1000)
        seed_of(self.seed)
        if occurring(self.data.domain.class_var, self.data.Y).sum() < 2 or (~np.isnan(self.data.Y)).sum() < self.folds:
            raise ValueError(f"The data needs two classes and at least {self.folds} labeled rows. Give more rows.")

    def _steps(self, swept: np.ndarray, occurs: np.ndarray) -> list[tuple[np.ndarray, int | None]]:
        fixed = matrix_to_flip_by(self.noise, self.data)
        if self.sizes is not None:
            return [(fixed, whole_number_in(size, "A training size", 2, 10**9)) for size in self.sizes]
        # Where the fixed noise does not say which labels a class gets, they are spread evenly.
        pattern = np.where(rates_of(fixed)[:, None] > 0, fixed, from_rates(np.full(len(occurs), 0.5), occurs))
        rates = np.linspace(0, 0.4 if self.noisy_class is None else 0.6, 5) if self.rates is None else self.rates
        return [
            (with_rates(pattern, np.where(swept, number_in(r, "A noise rate", 0, 1), rates_of(fixed))), None)
            for r in rates
        ]

    def _splits(self) -> list[tuple[np.ndarray, Table]]:
        """The training rows, in random order, and the test table of each fold."""
        rng = make_rng(self.seed)
        rows = rng.permutation(np.flatnonzero(~np.isnan(self.data.Y)))
        if self.test_data is not None:
            variable = self.data.domain.class_var
            if self.test_data.domain.class_var != variable:
                raise ValueError(
                    f"The test data has another target than '{variable.name}'. Choose it in Select Columns."
                )
            labels = self.test_data.transform(Domain([], variable)).Y
            if np.isnan(labels).all():
                raise ValueError("The test data has none of the training data's labels. Rename them with Edit Domain.")
            test = with_labels(self.test_data, labels, variable)[~np.isnan(labels)]
            return [(rng.permutation(rows), test) for _ in range(self.folds)]
        fold = np.empty(len(rows), dtype=int)
        fold[np.argsort(self.data.Y[rows], kind="stable")] = np.arange(len(rows)) % self.folds
        return [(rows[fold != index], self.data[rows[fold == index]]) for index in range(self.folds)]

    def _noisy(self, rows: np.ndarray, matrix: np.ndarray, fold: int) -> Table:
        clean = self.data[rows]
        return with_labels(clean, flip(clean.Y, matrix, make_rng(self.seed, fold), exact=True))


def _measure(model: Model, test: Table, target: int, swept: np.ndarray) -> list[float]:
    predicted, probs = model(test, Model.ValueProbs)
    present = np.unique(test.Y).astype(int)
    recalls = {index: np.mean(predicted[index == test.Y] == index) for index in present}
    aucs = [roc_auc_score(index == test.Y, probs[:, index]) for index in present] if len(present) > 1 else [np.nan]
    noise = getattr(model, "noise", None)
    estimates = noise is not None and not noise.is_given and noise.basis != NO_BASIS and len(noise.rates) == len(swept)
    estimated = noise.rates[swept].mean() if noise is not None and estimates else np.nan
    return [
        np.mean(predicted == test.Y),
        np.mean([*recalls.values()]),
        recalls.get(target, np.nan),
        np.mean(aucs),
        estimated,
    ]


def _summary(measures: list[list[float]]) -> tuple[np.ndarray, np.ndarray]:
    values = np.ma.masked_invalid(np.array(measures, dtype=float).reshape(-1, len(MEASURES)))
    if not len(values):
        return np.full(len(MEASURES), np.nan), np.full(len(MEASURES), np.nan)
    error = values.std(axis=0) / np.sqrt(np.maximum(values.count(axis=0) - 1, 1))
    return values.mean(axis=0).filled(np.nan), error.filled(np.nan)


def noise_curve(
    data: Table,
    learners: Sequence[Learner],
    *,
    rates: Sequence[float] | None = None,
    sizes: Sequence[int] | None = None,
    noisy_class: str | None = None,
    noise: NoiseLike = 0,
    target: str | None = None,
    test_data: Table | None = None,
    folds: int = 5,
    seed: int = 0,
    progress_callback: Progress | None = None,
) -> Table:
    """Train on noisy labels and score on clean ones, for a series of noise rates or of training sizes.

    Parameters
    ----------
    data : Table
        With clean labels. Those of the widget Label Noise's table are in its ``True label``. Mended labels are
        refused for testing on.
    learners : sequence of Learner
    rates : sequence of float, optional
        The rates to inject. By default five, from 0.
    sizes : sequence of int, optional
        Sweep the number of training rows instead.
    noisy_class : str, optional
        The class whose rate is swept and estimated. By default all of them.
    noise : optional
        The noise that stays fixed, in any form that `NoiseEstimate` lists:
        that of the other classes, or all of it when sizes are swept.
    target : str, optional
        The class whose recall is measured. By default ``noisy_class``, or the last.
    test_data : Table, optional
        Score on this, with ``folds`` draws of the noise, instead of cross-validating.
    folds, seed : int
    progress_callback : callable, optional

    Returns
    -------
    Table
        A row per learner and step, with the mean and the standard error, over the folds, of accuracy,
        balanced accuracy, recall, AUC and (where the learner could estimate it) the noise rate.

    Examples
    --------
    >>> curve = noise_curve(Table("iris"), [NaiveBayesCCCNLearner("em")], rates=[0, 0.3])
    >>> curve.get_column("Noise rate").round(1).tolist()
    [0.0, 0.3]
    """
    sweep = Sweep(data, learners, rates, sizes, noisy_class, noise, target, test_data, folds, seed)
    return sweep.table(list(sweep.points(rising(progress_callback))))
