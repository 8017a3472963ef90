"""The noise correction around any Orange classifier."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table, Variable
from Orange.modelling import Fitter
from Orange.preprocess.score import LearnerScorer

from ..core.methods.automatic import Estimation
from ..core.noise.ranking import Ranking, relabel
from ..progress import Progress, part, silent, steps
from ..results.noise_estimate import NoiseEstimate
from ..tables.dataset import Dataset
from ..tables.noise_table import NoiseLike
from ..tables.outputs import with_labels, with_weights
from ..tables.phrases import listed
from .base import NoiseLearner, balanced
from .connected import check_learner, fit_base
from .corrected_model import NoiseCorrectedModel
from .evidence import Evidence
from .fitting import whole_stack
from .method import Method
from .model import NaiveBayesCCCNModel
from .naive_bayes import NaiveBayesCCCNLearner
from .stacked_model import StackedModel
from .study import evidence_of

UNCORRECTED = "The learner got the labels as they are, since correcting them would give all rows one class."


class NoiseCorrectedLearner(NoiseLearner, LearnerScorer):
    """Estimates the noise from held-out predictions, then fits a classifier to the labels as they probably are.

    Parameters
    ----------
    base_learner : Learner, optional
        Any Orange classifier. It is fitted six times. By default the model is the automatic method's whole stack:
        naive Bayes, linear models, trees and neighbours together, which is usually the most accurate choice.
    noise, class_shares, verified, groups, seed, preprocessors
        As for `NaiveBayesCCCNLearner`.
    **base_params
        Parameters to change in the base learner, as Parameter Fitter does.

    Returns
    -------
    NoiseCorrectedModel
        When called with a table.

    Examples
    --------
    >>> iris = Table("iris")
    >>> model = NoiseCorrectedLearner()(LabelNoise(0.2)(iris))
    >>> bool((model(iris) == iris.Y).mean() > 0.9)
    True
    """

    __returns__ = NoiseCorrectedModel
    class_type = DiscreteVariable
    feature_type = Variable

    def __init__(
        self,
        base_learner: Learner | None = None,
        *,
        noise: NoiseLike = None,
        class_shares: Mapping[str, float] | None = None,
        verified: str | None = None,
        groups: str | None = None,
        seed: int = 0,
        preprocessors: Any = None,
        **base_params: Any,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        self.base_learner, self.class_shares = _with_params(base_learner, base_params), class_shares
        self.noise, self.verified, self.groups, self.seed = noise, verified, groups, Method(seed=seed).seed
        self.name = f"{'Stack' if base_learner is None else base_learner.name} (noise-corrected)"

    @property
    def fitted_parameters(self) -> list[Any]:
        return getattr(self.base_learner, "fitted_parameters", [])

    @property
    def params(self) -> dict[str, Any]:
        own = ("base_learner", "noise", "class_shares", "verified", "groups", "seed", "preprocessors")
        base = _params_of(self.base_learner)
        fitted = {
            parameter.name: base[parameter.name] for parameter in self.fitted_parameters if parameter.name in base
        }
        return {name: getattr(self, name) for name in own} | fitted

    def __repr__(self) -> str:
        return f"NoiseCorrectedLearner({'' if self.base_learner is None else repr(self.base_learner)})"

    def _fit(self, dataset: Dataset, progress: Progress) -> NoiseCorrectedModel:
        if self.base_learner is None:
            return self._whole_stack(dataset, progress)
        candidates, noise = self._relabeled(self.base_learner, dataset, progress)
        return NoiseCorrectedModel(_first_that_works(partial(fit_base, self.base_learner), candidates), noise)

    def score_data(self, data: Table, feature: Variable | None = None) -> Any:
        """For Rank: the base learner's scores of the features, on the corrected labels."""
        if self.base_learner is None:
            params = {name: value for name, value in self.params.items() if name != "base_learner"}
            return NaiveBayesCCCNLearner(**params).score_data(data, feature)
        if not isinstance(self.base_learner, LearnerScorer):
            raise ValueError(
                f"'{self.base_learner.name}' does not score features. Use a forest or logistic regression."
            )
        dataset = self.dataset(data)
        scores = _first_that_works(self.base_learner.score_data, self._relabeled(self.base_learner, dataset, silent)[0])
        found = np.full((len(np.atleast_2d(scores)), len(data.domain.attributes)), np.nan)
        found[:, [data.domain.index(var) for var in dataset.table.domain.attributes]] = scores
        return found if feature is None else found[:, data.domain.index(feature)]

    def _evidence(self, dataset: Dataset, progress: Progress, learner: Learner | None = None) -> Evidence:
        return evidence_of(
            dataset,
            Method(seed=self.seed),
            progress,
            noise=self.noise,
            class_shares=self.class_shares,
            learner=learner,
            rank=learner is not None,
        )

    def _whole_stack(self, dataset: Dataset, progress: Progress) -> NoiseCorrectedModel:
        estimating, fitting = steps(progress, 3, 1)
        evidence = self._evidence(dataset, estimating)
        training, of_additive = evidence.training, evidence.estimate
        stack, encoder, additive = whole_stack(evidence, fitting)
        stack, additive = replace(stack, additive=balanced(dataset, stack.additive)), balanced(dataset, additive)
        # This model does see interactions.
        others = tuple(warning for warning in of_additive.warnings if warning.code != "interactions")
        estimate = replace(of_additive, warnings=others)
        base_model = NaiveBayesCCCNModel(encoder, training.variable, training.for_all_values(additive), of_additive)
        stacked = StackedModel(training.encoder, training.variable, training.classes, stack)
        return NoiseCorrectedModel(base_model, estimate, stacked)

    def _relabeled(self, learner: Learner, dataset: Dataset, progress: Progress) -> tuple[list[Table], NoiseEstimate]:
        """Tables to train on: with weighted copies of the doubtful rows, and with each row's likeliest class."""
        data, evidence = dataset.unbalanced, self._evidence(dataset, part(progress, 0, 0.85), learner)
        training, estimate, ranking = evidence.training, evidence.estimate, _ranking_for_a_model(evidence)
        by_class = np.ones(len(training.all_classes))
        if dataset.class_weights is not None:
            by_class[: len(training.classes)] = dataset.class_weights
        tables = []
        for weighted in (True, False) if _heeds_weights(learner, data) else (False,):
            rows, classes, shares = relabel(ranking, training.blind.labels, weighted=weighted)
            belongs = classes < len(training.all_classes)
            rows, classes, shares = rows[belongs], classes[belongs], shares[belongs]
            if len(np.unique(classes)) < 2:
                return [dataset.table[training.kept]], replace(estimate, repairs=(*estimate.repairs, UNCORRECTED))
            table = with_labels(data[training.kept[rows]], training.all_classes[classes])
            tables.append(with_weights(table, shares * training.blind.weights[rows] * by_class[classes]))
        return tables, estimate


def _ranking_for_a_model(evidence: Evidence) -> Ranking:
    """By all features, even one that was left out of the search for mistakes. Chance scores change no label."""
    found, inputs = evidence.found, evidence.inputs
    assert isinstance(found, Estimation) and found.suspects is not None and inputs is not None
    suspects = found.suspects
    if any(warning.code == "no_signal" for warning in found.noise.warnings):
        suspects = replace(suspects, p_noise=0)
    return replace(evidence, inputs=replace(inputs, suspects=suspects)).state.ranking


def _heeds_weights(learner: Learner, data: Table) -> bool:
    if hasattr(learner, "get_learner"):  # a Fitter picks its learner by the data
        learner = learner.get_learner(data)
    return bool(learner.supports_weights or isinstance(learner, NoiseLearner))


def _first_that_works(job: Callable[[Table], Any], tables: list[Table]) -> Any:
    """A learner may claim to take weights while its Impute or Normalize fails on them."""
    for table in tables[:-1]:
        with suppress(Exception):
            return job(table)
    return job(tables[-1])


def _params_of(learner: Learner | None) -> dict[str, Any]:
    return learner.get_params("classification") if isinstance(learner, Fitter) else getattr(learner, "params", {})


def _with_params(learner: Learner | None, changes: dict[str, Any]) -> Learner | None:
    if learner is None:
        if changes:
            raise ValueError(
                f"There is no parameter {listed(sorted(changes))}. Check the spelling, or give a base learner."
            )
        return None
    check_learner(learner)
    if not changes:
        return learner
    if unknown := set(changes) - set(_params_of(learner)):
        raise ValueError(f"'{learner.name}' has no parameter {listed(sorted(unknown))}. Check the spelling.")
    changed = type(learner)(**{**_params_of(learner), **changes, "preprocessors": learner.preprocessors or None})
    changed.name = learner.name
    return changed
