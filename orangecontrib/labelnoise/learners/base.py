"""What our learners share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from Orange.classification import Learner, Model
from Orange.data import Domain, Instance, Table

from ..core.features.additive import Additive
from ..progress import Progress, rising, silent
from ..tables.dataset import Dataset
from ..tables.validation import target_problem


class NoiseLearner(Learner, ABC):
    """Orange's own ``__call__`` keeps its progress callback from the fit."""

    # They do use weights, as Orange's Naive Bayes does. AdaBoost reads this flag, and can only wrap scikit-learn.
    supports_weights = False
    verified: str | None = None
    groups: str | None = None

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> Any:
        if isinstance(data, Instance):
            data = Table.from_list(data.domain, [data])
        dataset = self.dataset(data)
        progress = rising(progress_callback)
        progress(0)
        model = self._fit(dataset.with_table(self.preprocess(dataset.table)), progress)
        model.name, model.original_domain, model.original_data = self.name, data.domain, data
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Model:
        return self._fit(self.dataset(data), silent)

    def dataset(self, data: Table) -> Dataset:
        return Dataset.for_a_model(data, self.verified, self.groups)

    @abstractmethod
    def _fit(self, dataset: Dataset, progress: Progress) -> Model: ...


def balanced(dataset: Dataset, model: Additive) -> Additive:
    """Weights that balanced the labels are kept from the rates. Here they do what they were made for."""
    if dataset.class_weights is None:
        return model
    return Additive(model.bias + np.log(dataset.class_weights), model.table)
