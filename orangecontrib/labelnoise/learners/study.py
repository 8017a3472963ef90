"""From a dataset to its evidence: the one way into the core's estimates. No answer is used yet."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from Orange.base import Learner

from ..core.checks.fitted import Origin, origin_of, own_probabilities
from ..core.checks.leaks import is_leak, label_copies
from ..core.features.groups import Groups
from ..core.features.rows import Rows
from ..core.methods.automatic import Automatic, Estimation
from ..core.methods.label_only import judge_by_counts
from ..core.methods.published import Fit, PaperMethod, suspects_of
from ..core.noise.estimate import Noise
from ..core.noise.ranking import Suspects
from ..core.paper.formula import matrix_from_mixing
from ..core.raters.second_opinions import with_other_labellers
from ..core.setting import NoiseSetting
from ..core.stack.given import GivenProbabilities
from ..core.stack.protocol import FoldLearner
from ..core.truth.copies import with_conflicts
from ..core.truth.inputs import Inputs
from ..core.truth.resemblance import Resemblance
from ..progress import Progress, part
from ..tables.dataset import Dataset
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.outputs import without_metas
from ..tables.phrases import listed
from ..tables.training import Training
from .connected import ConnectedLearner
from .evidence import Evidence, setting_for
from .method import Method

ENCODING_SHARE = 0.15
SET_ASIDE = {
    Origin.FITTED: "Probabilities from a model that has seen these labels were set aside.",
    Origin.LABELLER: "Probabilities that never dispute a label count only as the labeller's confidence.",
}


def evidence_of(
    dataset: Dataset,
    method: Method,
    progress: Progress,
    *,
    noise: NoiseLike = None,
    class_shares: Mapping[str, float] | None = None,
    unlabeled_share: float | None = None,
    learner: Learner | None = None,
    rank: bool = False,
    needs_features: bool = True,
) -> Evidence:
    """The rows are ranked if that is asked for, or if there are answers."""
    training, known = method.prepare(dataset, part(progress, 0, ENCODING_SHARE), needs_features=needs_features), None
    if dataset.positive is None:
        setting, known = setting_for(training, noise, class_shares)
    elif unlabeled_share is None:
        setting = NoiseSetting.positive_unlabeled()
    else:
        setting = NoiseSetting.known(matrix_from_mixing(1, unlabeled_share, training.blind.label_totals))
    method.check(training, setting)
    connected = []
    if learner is not None:
        # The ranking is made without the answers, which one of our learners would otherwise find.
        unseen = [dataset.answers] if getattr(learner, "verified", None) is None else []
        connected.append(ConnectedLearner(learner, without_metas(dataset.two_valued, unseen), training))
    rank = rank or training.has_answers
    probabilities, confidence = dataset.probabilities, dataset.confidences
    study = Study(dataset, training, method, setting, known, rank, connected, probabilities, confidence)
    return study.evidence(part(progress, ENCODING_SHARE, 1))


@dataclass(frozen=True)
class Study:
    """Some repairs show only in held-out scores. Each starts the study again, for the result that sound input gives."""

    dataset: Dataset
    training: Training
    method: Method
    setting: NoiseSetting
    known: KnownNoise | None
    rank: bool
    connected: Sequence[ConnectedLearner]
    probabilities: Sequence[np.ndarray]  # of each model: (classes, training rows)
    confidence: np.ndarray | None

    def evidence(self, progress: Progress) -> Evidence:
        method, rows, again = self.method, self.training.blind, part(progress, 1, 1)
        if method.name != "auto":
            fit = PaperMethod(method.name, self.setting, method.smoothing, method.seed).fit(rows, progress)
            return self._concluded(rows, fit.noise, suspects_of(fit, rows) if self.rank else None, fit)
        if not (self.training.has_features or self.connected or self.probabilities):
            return self._concluded(rows, *judge_by_counts(rows, self.setting), None)
        found = self._estimate(rows, self.connected, progress, rank=self.rank)
        if repaired := self._without_seen_probabilities(found) or self._without_ruled_out_shares(found):
            return repaired.evidence(again)
        return self._without_leaks(found, again) or self._concluded(rows, found.noise, found.suspects, found)

    def _estimate(
        self, rows: Rows, connected: Sequence[ConnectedLearner], progress: Progress, *, rank: bool
    ) -> Estimation:
        training, method = self.training, self.method
        # Groups that share their labels are one piece of evidence each, even where each row takes its own answer.
        groups = training.groups and Groups.from_codes(training.groups.of_row, rows.labels)
        external: list[FoldLearner] = [*connected, *map(GivenProbabilities, self.probabilities)]
        copy_cluster = None if self.dataset.copies is None else self.dataset.copies.cluster
        automatic = Automatic(
            training.positions, self.setting, method.smoothing, method.seed, groups, external, copy_cluster
        )
        return automatic.estimate(rows, progress, rank=rank)

    def _concluded(
        self, rows: Rows, noise: Noise, suspects: Suspects | None, found: Estimation | Fit | None, *repairs: str
    ) -> Evidence:
        """``rows`` are those in which mistakes are sought. ``found`` is for a model, and from all features."""
        training, inputs = self._with_repairs(*repairs), None
        if suspects is not None:
            groups = None if training.groups is None or training.unit is not None else training.groups.of_row
            if (votes := self.dataset.votes) is not None:
                suspects = with_other_labellers(suspects, rows.labels, votes)
            if (copies := self.dataset.copies) is not None:
                suspects = with_conflicts(suspects, rows.labels, copies)
            resemblance = Resemblance(rows, training.positions, groups)
            inputs = Inputs(rows.labels, suspects, self.confidence, resemblance, votes, copies)
        return Evidence(self.dataset, training, self.method, self.setting, self.known, noise, inputs, found)

    def _with_repairs(self, *repairs: str) -> Training:
        return replace(self.training, repairs=tuple(dict.fromkeys([*self.training.repairs, *repairs])))

    def _without_seen_probabilities(self, found: Estimation) -> Study | None:
        if not self.probabilities:
            return None
        sample, ours = found.scores.sample, own_probabilities(found.scores)
        by_origin: dict[Origin, list[np.ndarray]] = {}
        for given in self.probabilities:
            origin = origin_of(given[:, sample.index], ours, sample.rows.labels, sample.cluster)
            by_origin.setdefault(origin, []).append(given)
        held_out, confidence = by_origin.pop(Origin.HELD_OUT, []), self.confidence
        if not by_origin:
            return None
        if confidence is None and Origin.LABELLER in by_origin:
            labels = self.training.blind.labels
            confidence = by_origin[Origin.LABELLER][0][labels, np.arange(len(labels))]
        training = self._with_repairs(*(SET_ASIDE[origin] for origin in by_origin))
        return replace(self, training=training, probabilities=held_out, confidence=confidence)

    def _without_ruled_out_shares(self, found: Estimation) -> Study | None:
        if not any(warning.code == "ruled_out" for warning in found.noise.warnings):
            return None
        repair = "The class shares were set aside, since the labels and the features rule them out."
        return replace(self, training=self._with_repairs(repair), setting=replace(self.setting, class_shares=None))

    def _without_leaks(self, found: Estimation, progress: Progress) -> Evidence | None:
        """A copy of the label and a feature that decides the class look the same, so a model keeps either."""
        rows = self.training.blind
        if self.setting.is_known and not self.rank:
            return None
        columns, missed = label_copies(found.folded.rows, self.training.positions)
        if not len(columns) or (len(columns) == rows.layout.n_features and not self.probabilities):
            return None
        hidden = replace(rows, codes=rows.codes.hide(columns))
        without = self._estimate(hidden, (), progress, rank=True)
        assert without.suspects is not None
        if not is_leak(missed, len(found.folded), without.noise, without.suspects, found.noise):
            return None
        names = tuple(self.training.encoder.features[index].name for index in columns)
        repair = f"Left out of the search for mistakes, as giving the label away: {listed(names)}."
        return replace(self._concluded(hidden, without.noise, without.suspects, found, repair), giveaways=names)
