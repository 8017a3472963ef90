"""Orange's evaluation results as arrays."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ...core.noise.corrected_scores import Tested
from ..noise_table import occurring
from ..phrases import listed
from ..spellings import spellings_by_class
from ..validation import check_class_count, target_problem, value_index


@dataclass(frozen=True)
class Trials:
    """The tests of rows that have a label, in the classes that occur."""

    variable: DiscreteVariable
    classes: np.ndarray
    rows: np.ndarray  # of the tested table
    models: list[tuple[str, Tested]]

    @classmethod
    def of(cls, results: Results, variable: DiscreteVariable, target: str | None, answers: np.ndarray) -> Trials:
        actual = np.asarray(results.actual, dtype=float)
        known = ~np.isnan(actual)
        if occurring(variable, actual).sum() < 2:
            raise ValueError(
                "The test rows have fewer than two different labels. If they are positive and unlabeled rows, testing "
                "has dropped those with '?': test on the output Two-Class Data of Positive-Unlabeled Prior, or on "
                "combine_positive_unlabeled's table. Otherwise test on more rows."
            )
        working = working_models(results)
        classes = np.flatnonzero(
            occurring(variable, np.r_[actual, answers, results.predicted[working][:, known].ravel()])
        )
        check_class_count(variable.name, len(classes), len(actual))
        positive = len(classes) - 1 if len(classes) == 2 else None
        if target is not None:
            if value_index(variable, target) not in classes:
                raise ValueError(f"No test row is labeled or predicted as '{target}'. Choose another target class.")
            positive = int(np.searchsorted(classes, value_index(variable, target)))
        labels, models = np.searchsorted(classes, actual[known]), []
        for index in working:
            has_probabilities = positive is not None and results.probabilities is not None
            probability = results.probabilities[index][known, classes[positive]] if has_probabilities else None
            probability = probability if probability is not None and np.isfinite(probability).all() else None
            predicted = np.searchsorted(classes, results.predicted[index][known])
            models.append((learner_name(results, index), Tested(labels, predicted, probability, positive)))
        return cls(variable, classes, _tested_rows(results)[known], models)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.variable.values[index] for index in self.classes)

    @property
    def target(self) -> str | None:
        index = self.models[0][1].target
        return None if index is None else self.names[index]

    def first_of_each_row(self, among: np.ndarray) -> Trials:
        rows, first, _ = np.intersect1d(self.rows, among, return_indices=True)
        return replace(self, rows=rows, models=[(name, one.take(first)) for name, one in self.models])


def _tested_rows(results: Results) -> np.ndarray:
    rows, n_tests = getattr(results, "row_indices", None), len(results.actual)
    if isinstance(rows, np.ndarray) and len(rows) == n_tests:
        return rows
    # While Predictions computes its scores, it leaves out the tests of rows without a label, but not their indices.
    labeled = np.arange(0) if results.data is None else np.flatnonzero(~np.isnan(results.data.Y))
    return labeled if len(labeled) == n_tests else np.arange(n_tests)


def results_class(results: Results) -> DiscreteVariable:
    if not isinstance(results, Results) or results.actual is None or results.predicted is None:
        raise ValueError("These are no evaluation results. Give those of Test and Score or Predictions.")
    domain = results.domain if results.domain is not None else getattr(results.data, "domain", None)
    if domain is None:
        raise ValueError("The results do not name their classes. Evaluate with store_data=True.")
    if problem := target_problem(domain):
        raise ValueError(problem)
    values = domain.class_var.values
    if alike := next((one for one in spellings_by_class(values) if len(one) > 1), None):
        raise ValueError(
            f"The models were tested with {listed(values[index] for index in alike)} as different classes. "
            "Test on the output Data of Label Issues, which merges them, or merge them with Edit Domain."
        )
    return domain.class_var


def training_tables(results: Results) -> list[Table]:
    """What the first fold's models learned the tested target from. Test and Score and Predictions keep their models."""
    models = [] if results.models is None or not len(results.models) else results.models[0]
    tables = (getattr(model, "original_data", None) for model in models)
    return [one for one in tables if isinstance(one, Table) and one.domain.class_var == results_class(results)]


def learner_name(results: Results, index: int) -> str:
    if names := getattr(results, "learner_names", None):
        return names[index]
    learners = getattr(results, "learners", None)
    return learners[index].name if learners else f"Model {index + 1}"


def working_models(results: Results) -> list[int]:
    failed, known = (
        list(getattr(results, "failed", None) or [False] * len(results.predicted)),
        ~np.isnan(results.actual),
    )
    working = [i for i, answers in enumerate(results.predicted) if not failed[i] and np.isfinite(answers[known]).all()]
    if not working:
        raise ValueError("The results hold no predictions. Connect a learner that works to Test and Score.")
    return working
