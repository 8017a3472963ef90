"""The automatic method: blend held-out scorers, read the noise off the blend, and use EM alone where it is safe."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .additive import Additive, probabilities
from .data.folds import split
from .data.rows import Rows
from .diagnostics.doubt import Doubt
from .diagnostics.leaks import label_copies
from .diagnostics.scarcity import count_distinct_features
from .fit import CHECKED_ROWS, GIVEN, INDEPENDENCE, NOTHING, PLATEAUS, Fit, HeldOut, Noise
from .noise.from_answers import fit_recheck
from .noise.from_mixture import em_alone, extend_em, is_testable, may_be_independent, mixture_scores
from .noise.from_scores import Scored, estimate_noise
from .noise.hidden_positives import allow_for_subgroup
from .noise.matrix import rates_of
from .noise.setting import Case, NoiseSetting
from .paper.em import Em
from .progress import Progress, part, silent
from .randomness import make_rng
from .scorers.blend import Blend, fit_blend
from .scorers.counts import COSTLY_PART, COSTLY_ROWS, AdditiveScorers, SmoothedCounts
from .scorers.protocol import Folds, Scorer

# A big table is read through samples: this many rows, or this part of it if that is more.
WORKING_ROWS, WORKING_PART = 200_000, 0.3
PILOT_ROWS = 6000


@dataclass(frozen=True)
class Automatic:
    positions: np.ndarray  # per slot; NaN where values have no order
    setting: NoiseSetting
    smoothing: float
    seed: int
    scorers: Sequence[Scorer]
    score_rows: bool = False  # whether the fit is to hold scores for every row
    is_pilot: bool = False  # its intervals are not reported

    def fit(self, rows: Rows, progress: Progress = silent) -> Fit:
        fit = self._fit_any_size(rows.as_counts(), progress)
        return replace(fit, noise=allow_for_subgroup(fit.noise, rows)) if self.setting.is_positive_unlabeled else fit

    @property
    def is_additive(self) -> bool:
        return all(isinstance(scorer, AdditiveScorers) for scorer in self.scorers)

    def _fit_any_size(self, rows: Rows, progress: Progress) -> Fit:
        if len(rows) > WORKING_ROWS and self.is_additive:
            if fit := self._after_a_pilot(rows, part(progress, 0, 0.4)):
                return fit
            progress = part(progress, 0.4, 1)
        return self._fit(rows, progress)

    def _after_a_pilot(self, rows: Rows, progress: Progress) -> Fit | None:
        """A small pilot can show that EM alone will do, which saves the costly steps on a big sample."""
        (pilot, _), em = rows.sample(PILOT_ROWS, make_rng(self.seed)), Em(self.smoothing, self.setting)
        if not may_be_independent(pilot, self.setting.matrix, em, part(progress, 0, 0.1)):
            return None
        fit = replace(self, is_pilot=True, score_rows=False)._fit(pilot, part(progress, 0.1, 0.5))
        if fit.noise.basis != INDEPENDENCE or fit.noise.doubts:
            return None
        larger, _ = rows.sample(_working_size(rows), make_rng(self.seed))
        extended = extend_em(fit, larger, rows, em, part(progress, 0.5, 1))
        if extended is None or not self.score_rows:
            return extended
        # With this many rows per parameter, a row's own part in the tables is too small to matter.
        scores = extended.model.scores(rows.codes)
        posterior = probabilities(scores + np.log(rows.evidence(extended.noise.matrix)))
        return replace(extended, held_out=HeldOut(scores, posterior, np.zeros_like(scores)))

    def _fit(self, rows: Rows, progress: Progress) -> Fit:
        run = _Run(self, rows)
        suspects, missed = label_copies(run.working, self.positions)
        if self.setting.is_known or not 0 < len(suspects) < rows.layout.n_features:
            return run.fit(progress)

        fit, rows = run.fit(part(progress, 0, 0.5)), run.working
        own = replace(self, scorers=[AdditiveScorers(self.smoothing)], score_rows=True)
        without = _Run(own, replace(rows, codes=rows.codes.hide(suspects))).fit(part(progress, 0.5, 1))
        assert without.held_out is not None and without.noise.intervals is not None and fit.noise.intervals is not None
        # A strong feature is a leak if it is perfect where the others are far from it, or if it hides their noise.
        others_miss = rows.weights @ (without.held_out.scores.argmax(axis=0) != rows.labels)
        too_good = missed <= 0.001 * rows.weights.sum() and others_miss > 3 * missed + 4
        if not too_good and (without.noise.intervals[:, 0] <= fit.noise.intervals[:, 1] + 0.02).all():
            return fit
        overall = float(without.class_shares @ rates_of(without.noise.matrix))
        noise = replace(fit.noise, doubts=(Doubt("leak", tuple(suspects.tolist()), figure=overall), *fit.noise.doubts))
        if noise.basis != CHECKED_ROWS:
            upper = np.maximum(fit.noise.intervals[:, 1], without.noise.intervals[:, 1])
            noise = replace(
                noise, intervals=np.column_stack([np.zeros_like(upper), upper]), distrusted=True, evident=False
            )
        return replace(fit, noise=noise)


def _working_size(rows: Rows) -> int:
    return max(WORKING_ROWS, int(WORKING_PART * len(rows)))


class _Run:
    """One fit: the rows are sampled, collapsed and dealt into folds once, for all of its steps."""

    def __init__(self, auto: Automatic, rows: Rows) -> None:
        self.auto, self.all_rows, self.rng = auto, rows, make_rng(auto.seed)
        self.working, self.taken = rows.sample(_working_size(rows), self.rng)
        self.split = split(self.working, self.rng, next((s.n_folds for s in auto.scorers if s.n_folds), None))
        self.folded, self.rows = self.split.folded, self.split.folded.rows
        self.sample, self.sampled = self.folded.sample(max(COSTLY_ROWS, int(COSTLY_PART * len(rows))), self.rng)

    def fit(self, progress: Progress) -> Fit:
        auto, rows = self.auto, self.rows
        self.others = np.setdiff1d(np.arange(len(self.all_rows) * auto.score_rows), self.taken)
        folds = Folds(self.split, self.taken, self.others, self.sample, auto.positions)
        found = [s for scorer in auto.scorers for s in scorer.score(folds, auto.setting, part(progress, 0.1, 0.65))]
        models, scores = [s.additive for s in found if s.additive is not None], np.array([s.held_out for s in found])
        scored = Scored(scores, self.folded, self.sample, self.sampled, auto.positions)
        n_features = count_distinct_features(self.sample.rows, 3)
        noise = Noise(auto.setting.matrix, GIVEN, np.repeat(rates_of(auto.setting.matrix)[:, None], 2, axis=1))
        if not auto.setting.is_known:
            noise = estimate_noise(scored, auto.setting, n_features, self.rng, part(progress, 0.65, 0.75))
        blend, noise = self._correct(scores[..., self.sampled], noise, part(progress, 0.75, 0.8))
        blended = blend.scores(scores)

        if noise.basis in (PLATEAUS, GIVEN) and n_features >= 3 and auto.is_additive and is_testable(rows):
            counted = replace(self.working, weights=self.working.weights / self.split.copies)
            em, last = Em(auto.smoothing, auto.setting), part(progress, 0.8, 1)
            if alone := em_alone(scored, counted, blended, noise, em, last, own_intervals=not auto.is_pilot):
                fit, mixture = alone
                if not auto.score_rows:
                    return fit
                em_scores = mixture_scores(SmoothedCounts(self.folded, auto.positions, auto.smoothing), mixture)
                return replace(fit, held_out=self._held_out(fit.model, em_scores, fit.noise, [], []))

        bias, table = blend.bias.copy(), np.zeros((rows.n_classes, rows.layout.n_slots))
        for weight, scorer in zip(blend.weights, models, strict=False):
            bias += weight * scorer.bias[:, -1]
            table += weight * scorer.table[:, -1]
        model = Additive(bias, table)
        shares = (self._posterior(blended, rows, noise, blended) * rows.weights).sum(axis=1) / rows.weights.sum()
        further = [w * s.others for w, s in zip(blend.weights, found, strict=True) if s.others is not None]
        held_out = self._held_out(model, blended, noise, further, models[:2]) if auto.score_rows else None
        return Fit(model, noise, shares, held_out=held_out)

    def _correct(self, scores: np.ndarray, noise: Noise, progress: Progress) -> tuple[Blend, Noise]:
        """Calibrate through the noise, unless it is unknown or would leave a useful classifier with one answer."""
        rows, identity = self.sample.rows, np.eye(self.rows.n_classes)

        def dissent(blend: Blend) -> float:
            answers = np.bincount(blend.scores(scores).argmax(axis=0), rows.weights)
            return float(1 - answers.max() / answers.sum())

        if noise.basis == NOTHING and self.auto.setting.case is Case.UNKNOWN:
            # The first scorer as it is. Fitted to labels this weak, a blend would only predict the common one.
            return Blend(np.eye(len(scores))[0], np.zeros(rows.n_classes), identity), noise
        blend = fit_blend(scores, rows, noise.matrix, progress=progress)
        if noise.basis == PLATEAUS and dissent(blend) < 0.02:
            plain = fit_blend(scores, rows, identity, progress=progress)
            if dissent(blend) < dissent(plain) / 4:
                return plain, replace(noise, doubts=(*noise.doubts, Doubt("uncorrected")))
        return blend, noise

    def _posterior(self, scores: np.ndarray, rows: Rows, noise: Noise, blended: np.ndarray) -> np.ndarray:
        if noise.basis == CHECKED_ROWS:
            recheck = fit_recheck(blended, self.rows, noise.matrix, make_rng(self.auto.seed))
            return recheck.posterior(scores, rows.labels, rows.verified)
        return probabilities(scores + np.log(rows.evidence(noise.matrix)))

    def _held_out(
        self, model: Additive, blended: np.ndarray, noise: Noise, further: list[np.ndarray], counted: list[Additive]
    ) -> HeldOut:
        rows, scores = self.all_rows, self._for_all_rows(model, blended)
        scores[:, self.others] += sum(further)
        likeness = np.zeros_like(scores)
        for weight, scorer in zip((2 / 3, 1 / 3), counted, strict=False):
            one = self._for_all_rows(scorer.of_fold(-1), self.folded.scores(scorer)[0])
            one -= one.mean(axis=0)
            likeness += weight * one / max(one.std(), 1e-6)
        return HeldOut(scores, self._posterior(scores, rows, noise, blended), likeness)

    def _for_all_rows(self, model: Additive, held_out: np.ndarray) -> np.ndarray:
        """Rows outside the working sample are held out from the final model too."""
        if len(self.working) == len(self.all_rows):
            return held_out[:, self.split.home]
        scores = model.scores(self.all_rows.codes)
        scores[:, self.taken] = held_out[:, self.split.home]
        return scores
