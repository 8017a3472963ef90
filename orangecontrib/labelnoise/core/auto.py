"""The automatic method: blend held-out scorers, read the noise off the blend, and use EM alone where it is safe."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .bayes import Additive, probabilities
from .blend import Blend, fit_blend
from .chance import generator
from .columns import count_distinct_features, label_copies
from .em import Em
from .em_alone import em_alone, extend_em, is_testable, may_be_independent
from .estimate import Scored, estimate_noise
from .folds import split
from .noise import rates_of
from .progress import Progress, part, silent
from .rechecked import fit_recheck
from .result import CHECKED_ROWS, GIVEN, INDEPENDENCE, NOTHING, PLATEAUS, Doubt, Fit, HeldOut, Noise
from .rows import Rows
from .scorers import Counter, fit_costly

# A big table is read through samples: this many rows, or this part of it if that is more.
WORKING_ROWS, WORKING_PART = 200_000, 0.3
COSTLY_ROWS, COSTLY_PART = 12_000, 0.02
PILOT_ROWS = 6000

# Another classifier: trained on the first rows, it returns log-probabilities (classes, rows) for the second.
Outsider = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Auto:
    """``matrix`` is the known noise if no entry is ``free``, and otherwise the identity."""

    positions: np.ndarray  # per slot; NaN where values have no order
    matrix: np.ndarray
    free: np.ndarray
    smoothing: float
    seed: int
    outsider: Outsider | None = None
    own_scorers: bool = True
    is_pilot: bool = False  # its intervals are not reported

    def fit(self, rows: Rows, progress: Progress = silent) -> Fit:
        rows = rows.as_counts()
        if len(rows) > WORKING_ROWS and self.outsider is None:
            if fit := self._after_a_pilot(rows, part(progress, 0, 0.4)):
                return fit
            progress = part(progress, 0.4, 1)
        return self._fit(rows, progress)

    def _after_a_pilot(self, rows: Rows, progress: Progress) -> Fit | None:
        """A small pilot can show that EM alone will do, which saves the costly steps on a big sample."""
        (pilot, _), em = rows.sample(PILOT_ROWS, generator(self.seed)), Em(self.smoothing, self.free)
        if not may_be_independent(pilot, self.matrix, em, part(progress, 0, 0.1)):
            return None
        fit = replace(self, is_pilot=True)._fit(pilot, part(progress, 0.1, 0.5))
        if fit.noise.basis != INDEPENDENCE or fit.noise.doubts:
            return None
        larger, _ = rows.sample(_working_size(rows), generator(self.seed))
        return extend_em(fit, larger, rows, em, part(progress, 0.5, 1))

    def _fit(self, rows: Rows, progress: Progress) -> Fit:
        run = _Run(self, rows)
        suspects, missed = label_copies(run.working, self.positions)
        if not self.free.any() or not 0 < len(suspects) < rows.layout.n_features:
            return run.fit(progress)

        fit, rows = run.fit(part(progress, 0, 0.5)), run.working
        own = replace(self, outsider=None, own_scorers=True)
        without = _Run(own, replace(rows, codes=rows.codes.hide(suspects))).fit(part(progress, 0.5, 1))
        assert without.held_out is not None and without.noise.intervals is not None and fit.noise.intervals is not None
        # A strong feature is a leak if it is perfect where the others are far from it, or if it hides their noise.
        others_miss = rows.weights @ (without.held_out().scores.argmax(axis=0) != rows.labels)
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

    def __init__(self, auto: Auto, rows: Rows) -> None:
        self.auto, self.all_rows, self.rng = auto, rows, generator(auto.seed)
        self.working, self.taken = rows.sample(_working_size(rows), self.rng)
        self.split = split(self.working, self.rng, thrifty=auto.outsider is not None)
        self.folded, self.rows = self.split.folded, self.split.folded.rows
        self.sample, self.sampled = self.folded.sample(max(COSTLY_ROWS, int(COSTLY_PART * len(rows))), self.rng)

    def fit(self, progress: Progress) -> Fit:
        auto, rows = self.auto, self.rows
        models, scores = self._score(part(progress, 0.1, 0.65))
        scored = Scored(scores, self.folded, self.sample, self.sampled, auto.positions)
        n_features = count_distinct_features(self.sample.rows, 3)
        noise = Noise(auto.matrix, GIVEN, np.repeat(rates_of(auto.matrix)[:, None], 2, axis=1))
        if auto.free.any():
            noise = estimate_noise(scored, auto.free, n_features, self.rng, part(progress, 0.65, 0.75))
        blend, noise = self._correct(scores[..., self.sampled], noise, part(progress, 0.75, 0.8))
        blended = blend.scores(scores)

        if noise.basis in (PLATEAUS, GIVEN) and n_features >= 3 and auto.outsider is None and is_testable(rows):
            counted = replace(self.working, weights=self.working.weights / self.split.copies)
            em, last = Em(auto.smoothing, auto.free), part(progress, 0.8, 1)
            if alone := em_alone(scored, counted, blended, noise, em, last, own_intervals=not auto.is_pilot):
                fit, em_scores = alone
                return replace(fit, held_out=lambda: self._held_out(fit.model, em_scores(), fit.noise, 0, []))

        bias, table = blend.bias.copy(), np.zeros((rows.n_classes, rows.layout.n_slots))
        for weight, scorer in zip(blend.weights, models, strict=False):
            bias += weight * scorer.bias[:, -1]
            table += weight * scorer.table[:, -1]
        model = Additive(bias, table)
        shares = (self._posterior(blended, rows, noise, blended) * rows.weights).sum(axis=1) / rows.weights.sum()
        return Fit(
            model, noise, shares, held_out=lambda: self._held_out(model, blended, noise, blend.weights[-1], models[:2])
        )

    def _score(self, progress: Progress) -> tuple[list[Additive], np.ndarray]:
        """Our scorers, and their held-out scores followed by the outsider's: (scorers, classes, rows)."""
        auto, models, scores = self.auto, [], []
        middle = auto.own_scorers * (1 if auto.outsider is None else 0.3)
        if auto.own_scorers:
            models = [Counter(self.folded, auto.positions, auto.smoothing).plain()]
            if not self._is_big_and_wide():
                counter = Counter(self.sample, auto.positions, auto.smoothing)
                models += fit_costly(
                    models[0], counter, auto.positions, auto.matrix, auto.free, part(progress, 0, middle)
                )
            scores = list(self.folded.scores(*models))
        if auto.outsider is not None:
            scores.append(np.zeros((self.rows.n_classes, len(self.rows))))
            for fold in np.unique(self.folded.fold):
                part(progress, middle, 1)(fold / self.folded.n_folds)
                inside = self.folded.fold == fold
                training = self.taken[~inside[self.split.home]]
                scores[-1][:, inside] = auto.outsider(training, self.taken[self.split.source[inside]])
        return models, np.array(scores)

    def _is_big_and_wide(self) -> bool:
        """Then a sample has too few rows for its features, and all rows are too dear for anything but counting."""
        return len(self.rows) > 5 * COSTLY_ROWS and self.rows.layout.n_features > len(self.sampled)

    def _correct(self, scores: np.ndarray, noise: Noise, progress: Progress) -> tuple[Blend, Noise]:
        """Calibrate through the noise, unless it is unknown or would leave a useful classifier with one answer."""
        rows, identity = self.sample.rows, np.eye(self.rows.n_classes)

        def dissent(blend: Blend) -> float:
            answers = np.bincount(blend.scores(scores).argmax(axis=0), rows.weights)
            return float(1 - answers.max() / answers.sum())

        if noise.basis == NOTHING and self.auto.free.all():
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
            recheck = fit_recheck(blended, self.rows, noise.matrix, generator(self.auto.seed))
            return recheck.posterior(scores, rows.labels, rows.verified)
        return probabilities(scores + np.log(rows.evidence(noise.matrix)))

    def _held_out(
        self, model: Additive, blended: np.ndarray, noise: Noise, outsider_weight: float, counted: list[Additive]
    ) -> HeldOut:
        rows, scores = self.all_rows, self._for_all_rows(model, blended)
        if self.auto.outsider is not None and len(others := np.setdiff1d(np.arange(len(rows)), self.taken)):
            scores[:, others] += outsider_weight * self.auto.outsider(self.taken, others)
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
