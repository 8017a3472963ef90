"""What our learners share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from Orange.classification import Learner, Model
from Orange.data import Domain, Instance, Table

from ..core.progress import Progress, rising, silent
from ..tables.dataset import Roles, assign_roles
from ..tables.validation import labeled_table, target_problem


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
        table, roles = assign_roles(labeled_table(data), self.verified, self.groups)
        progress = rising(progress_callback)
        progress(0)
        model = self._fit(self.preprocess(table), roles, progress)
        model.name, model.original_domain, model.original_data = self.name, data.domain, data
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Model:
        return self._fit(*assign_roles(labeled_table(data), self.verified, self.groups), silent)

    @abstractmethod
    def _fit(self, data: Table, roles: Roles, progress: Progress) -> Model: ...
