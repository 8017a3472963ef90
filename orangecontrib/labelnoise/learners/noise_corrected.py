"""The noise correction around any Orange classifier."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.classification import Model
from Orange.data import DiscreteVariable, Table, Variable
from Orange.modelling import Fitter
from Orange.preprocess.score import LearnerScorer

from ..core.noise.estimate import with_warnings
from ..core.noise.ranking import relabel
from ..core.progress import Progress, part, silent
from ..core.randomness import make_rng
from ..core.warning import NoiseWarning
from ..results.noise_estimate import NoiseEstimate, estimate_for
from ..tables.matching import respelled
from ..tables.noise_table import NoiseLike
from ..tables.outputs import with_labels
from ..tables.phrases import listed
from ..tables.training import Roles, assign_roles, class_labels
from ..tables.validation import labeled_table
from .base import NoiseLearner
from .connected import ConnectedLearner, check_learner, fit_base
from .method import Method, setting_for
from .model_format import FORMAT, check_format


class NoiseCorrectedModel(Model):
    """Any classifier, fitted to the labels as they probably are.

    Attributes
    ----------
    base_model : Model
        The base learner's own model, for Tree Viewer or Nomogram.
    noise : NoiseEstimate
        What it was corrected for.

    Examples
    --------
    >>> from Orange.classification import TreeLearner
    >>> model = NoiseCorrectedLearner(TreeLearner())(Table("iris"))
    >>> type(model.base_model).__name__
    'TreeModel'
    """

    def __init__(self, base_model: Model, noise: NoiseEstimate) -> None:
        super().__init__(base_model.domain, base_model.original_domain)
        self.base_model, self.noise, self.used_vals = base_model, noise, base_model.used_vals
        self.name = base_model.name

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if isinstance(data, Table):
            data = respelled(data, self.original_domain.attributes)
        return self.base_model(data, ret)

    def predict(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.base_model(X, Model.ValueProbs)

    def __getstate__(self) -> dict[str, Any]:
        return {"format": FORMAT, "name": self.name, "base_model": self.base_model, "noise": self.noise}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_format(state)
        NoiseCorrectedModel.__init__(self, state["base_model"], state["noise"])
        self.name = state["name"]


class NoiseCorrectedLearner(NoiseLearner, LearnerScorer):
    """Estimates the noise from held-out predictions, then fits ``base_learner`` to the labels as they probably are.

    Parameters
    ----------
    base_learner : Learner
        Any Orange classifier. It is fitted six times.
    noise, verified, groups, seed, preprocessors
        As for `NaiveBayesCCCNLearner`.
    **base_params
        Parameters to change in the base learner, as Parameter Fitter does.

    Returns
    -------
    NoiseCorrectedModel
        When called with a table.

    Examples
    --------
    >>> from Orange.classification import LogisticRegressionLearner
    >>> iris = Table("iris")
    >>> model = NoiseCorrectedLearner(LogisticRegressionLearner())(LabelNoise(0.2)(iris))
    >>> bool((model(iris) == iris.Y).mean() > 0.9)
    True
    """

    __returns__ = NoiseCorrectedModel
    class_type = DiscreteVariable
    feature_type = Variable

    def __init__(
        self,
        base_learner: Learner,
        *,
        noise: NoiseLike = None,
        verified: str | None = None,
        groups: str | None = None,
        seed: int = 0,
        preprocessors: Any = None,
        **base_params: Any,
    ) -> None:
        super().__init__(preprocessors=preprocessors)
        check_learner(base_learner)
        self.base_learner = _with_params(base_learner, base_params)
        self.noise, self.verified, self.groups, self.seed = noise, verified, groups, Method(seed=seed).seed
        self.name = f"{base_learner.name} (noise-corrected)"

    @property
    def fitted_parameters(self) -> list[Any]:
        return getattr(self.base_learner, "fitted_parameters", [])

    @property
    def params(self) -> dict[str, Any]:
        own = ("base_learner", "noise", "verified", "groups", "seed", "preprocessors")
        base = _params_of(self.base_learner)
        fitted = {
            parameter.name: base[parameter.name] for parameter in self.fitted_parameters if parameter.name in base
        }
        return {name: getattr(self, name) for name in own} | fitted

    def __repr__(self) -> str:
        return f"NoiseCorrectedLearner({self.base_learner!r})"

    def _fit(self, data: Table, roles: Roles, progress: Progress) -> NoiseCorrectedModel:
        candidates, noise = self._relabeled(data, roles, progress)
        return NoiseCorrectedModel(_first_that_works(partial(fit_base, self.base_learner), candidates), noise)

    def score_data(self, data: Table, feature: Variable | None = None) -> Any:
        """For Rank: the base learner's scores of the features, on the corrected labels."""
        if not isinstance(self.base_learner, LearnerScorer):
            raise ValueError(
                f"'{self.base_learner.name}' does not score features. Use a forest or logistic regression."
            )
        table, roles = assign_roles(labeled_table(data), self.verified, self.groups)
        scores = _first_that_works(self.base_learner.score_data, self._relabeled(table, roles, silent)[0])
        found = np.full((len(np.atleast_2d(scores)), len(data.domain.attributes)), np.nan)
        found[:, [data.domain.index(var) for var in table.domain.attributes]] = scores
        return found if feature is None else found[:, data.domain.index(feature)]

    def _relabeled(self, data: Table, roles: Roles, progress: Progress) -> tuple[list[Table], NoiseEstimate]:
        """Tables to train on: with weighted copies of the doubtful rows, and with labels drawn for them."""
        method = Method(seed=self.seed)
        training = method.prepare(data, class_labels(data, roles), roles, progress)
        setting, known = setting_for(training, self.noise)
        guest = ConnectedLearner(self.base_learner, data, training)
        study = method.study(training, setting, part(progress, 0, 0.85), rank=True, guests=[guest])
        audit = study.audit(training)
        noise = study.by_features if setting.is_known else audit.noise(study.by_features)
        tables = []
        for rng in [None] * self._heeds_weights(data) + [make_rng(self.seed)]:
            rows, classes, shares = relabel(audit.ranking, training.blind.labels, rng)
            belongs = classes < len(training.all_classes)
            rows, classes, shares = rows[belongs], classes[belongs], shares[belongs]
            if len(np.unique(classes)) < 2:
                return [data[training.kept]], estimate_for(
                    training, with_warnings(noise, [NoiseWarning("uncorrected")]), known
                )
            tables.append(with_labels(data[training.kept[rows]], training.all_classes[classes]))
            if ((weights := shares * training.blind.weights[rows]) != 1).any():
                with tables[-1].unlocked_reference():
                    tables[-1].W = weights
        return tables, estimate_for(training, noise, known)

    def _heeds_weights(self, data: Table) -> bool:
        learner = self.base_learner
        if hasattr(learner, "get_learner"):  # a Fitter picks its learner by the data
            learner = learner.get_learner(data)
        return bool(learner.supports_weights or isinstance(learner, NoiseLearner))


def _first_that_works(job: Callable[[Table], Any], tables: list[Table]) -> Any:
    """A learner may claim to take weights while its Impute or Normalize fails on them."""
    for table in tables[:-1]:
        with suppress(Exception):
            return job(table)
    return job(tables[-1])


def _params_of(learner: Learner) -> dict[str, Any]:
    return learner.get_params("classification") if isinstance(learner, Fitter) else getattr(learner, "params", {})


def _with_params(learner: Learner, changes: dict[str, Any]) -> Learner:
    if not changes:
        return learner
    if unknown := set(changes) - set(_params_of(learner)):
        raise ValueError(f"'{learner.name}' has no parameter {listed(sorted(unknown))}. Check the spelling.")
    changed = type(learner)(**{**_params_of(learner), **changes, "preprocessors": learner.preprocessors or None})
    changed.name = learner.name
    return changed
