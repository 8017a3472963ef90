"""The automatic method's estimate, with the repairs that only held-out scores can show to be needed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.checks.fitted import Origin, origin_of, own_probabilities
from ..core.checks.leaks import is_leak, label_copies
from ..core.features.rows import Rows
from ..core.methods.automatic import Automatic, Estimation
from ..core.stack.given import GivenProbabilities
from ..core.stack.protocol import FoldLearner
from ..progress import Progress, part
from ..tables.phrases import listed
from ..tables.training import Training

SET_ASIDE = {
    Origin.FITTED: "Probabilities from a model that has seen these labels were set aside.",
    Origin.LABELLER: "Probabilities that never dispute a label count only as the labeller's confidence.",
}


@dataclass(frozen=True)
class Findings:
    study: Study  # as it was repaired
    rows: Rows  # in which mistakes are sought: without any feature that gives the label away
    of_mistakes: Estimation | None  # None without features and probabilities
    for_a_model: Estimation | None  # from all features


@dataclass(frozen=True)
class Study:
    """A repair starts the study again, so that the result is the one that sound input would have given."""

    training: Training
    automatic: Automatic
    rank: bool
    connected: Sequence[FoldLearner] = ()
    probabilities: Sequence[np.ndarray] = ()  # of each model: (classes, training rows)
    confidence: np.ndarray | None = None

    def findings(self, progress: Progress) -> Findings:
        rows, again = self.training.blind, part(progress, 1, 1)
        if not (self.training.has_features or self.connected or self.probabilities):
            return Findings(self, rows, None, None)
        found = self._estimate(rows, progress)
        if repaired := self._without_seen_probabilities(found) or self._without_ruled_out_shares(found):
            return repaired.findings(again)
        return self._without_leaks(found, again) or Findings(self, rows, found, found)

    def _estimate(self, rows: Rows, progress: Progress) -> Estimation:
        external = [*self.connected, *map(GivenProbabilities, self.probabilities)]
        return replace(self.automatic, external=external).estimate(rows, progress, rank=self.rank)

    def _saying(self, *repairs: str) -> Study:
        said = tuple(dict.fromkeys([*self.training.repairs, *repairs]))
        return replace(self, training=replace(self.training, repairs=said))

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
        return replace(self, probabilities=held_out, confidence=confidence)._saying(
            *map(SET_ASIDE.__getitem__, by_origin)
        )

    def _without_ruled_out_shares(self, found: Estimation) -> Study | None:
        if not any(warning.code == "ruled_out" for warning in found.noise.warnings):
            return None
        automatic = replace(self.automatic, setting=replace(self.automatic.setting, class_shares=None))
        return replace(self, automatic=automatic)._saying(
            "The class shares were set aside, since the labels and the features rule them out."
        )

    def _without_leaks(self, found: Estimation, progress: Progress) -> Findings | None:
        """A copy of the label and a feature that decides the class look the same, so a model keeps either."""
        rows = self.training.blind
        if self.automatic.setting.is_known and not self.rank:
            return None
        columns, missed = label_copies(found.folded.rows, self.training.positions)
        if not len(columns) or (len(columns) == rows.layout.n_features and not self.probabilities):
            return None
        hidden = replace(rows, codes=rows.codes.hide(columns))
        without = replace(self, connected=(), rank=True)._estimate(hidden, progress)
        assert without.suspects is not None
        if not is_leak(missed, len(found.folded), without.noise, without.suspects, found.noise):
            return None
        names = listed(self.training.encoder.features[index].name for index in columns)
        study = self._saying(f"Left out of the search for mistakes, as giving the label away: {names}.")
        return Findings(study, hidden, without, found)
