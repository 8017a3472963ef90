"""What our learners share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

from Orange.classification import Learner, Model
from Orange.data import Domain, Instance, Table

from ..core.progress import Progress, rising, silent
from ..tables.training import with_answers_as_meta
from ..tables.validation import class_variable, target_problem


class NoiseLearner(Learner, ABC):
    """Orange's own ``__call__`` keeps its progress callback from the fit."""

    supports_weights = True
    verified: str | None = None

    def incompatibility_reason(self, domain: Domain) -> str | None:
        return target_problem(domain)

    def __call__(self, data: Table, progress_callback: Progress | None = None) -> Any:
        if isinstance(data, Instance):
            data = Table.from_list(data.domain, [data])
        class_variable(data)
        progress = rising(progress_callback)
        progress(0)
        model = self._fit(self.preprocess(with_answers_as_meta(data, self.verified)), progress)
        model.name, model.original_domain, model.original_data = self.name, data.domain, data
        progress(1)
        return model

    def fit_storage(self, data: Table) -> Model:
        class_variable(data)
        return self._fit(with_answers_as_meta(data, self.verified), silent)

    @abstractmethod
    def _fit(self, data: Table, progress: Progress) -> Model: ...
