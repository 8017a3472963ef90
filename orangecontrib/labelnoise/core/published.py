"""The paper's methods, with the doubts that apply to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from .data.rows import Rows
from .diagnostics.doubt import Doubt
from .diagnostics.independence import check_independence
from .diagnostics.scarcity import count_distinct_features, few_rows
from .diagnostics.signal import labels_follow_features
from .fit import GIVEN, INDEPENDENCE, NOTHING, Fit, Noise, widest_intervals
from .intervals import share_interval
from .noise.hidden_positives import allow_for_subgroup, rate_intervals
from .noise.matrix import class_shares, from_rates
from .noise.setting import Case, NoiseSetting
from .paper.em import CONVERGED, Em, mixture_from
from .paper.fisher import em_intervals
from .paper.formula import formula_matrix, matrix_from_mixing, unlabeled_components, unlabeled_share, unmixed_model
from .progress import Progress, part, silent
from .randomness import make_rng

JACKKNIFE_GROUPS = 20
CHECK_ROWS = 20_000
MOST_CLASSES_WITH_INTERVALS = 20


@dataclass(frozen=True)
class PaperMethod:
    method: str
    setting: NoiseSetting
    smoothing: float
    seed: int

    def fit(self, rows: Rows, progress: Progress = silent) -> Fit:
        if self.method == "unlabeled":
            model, matrix = unlabeled_components(rows, self.smoothing, progress)
            fit = Fit(model, Noise(matrix, INDEPENDENCE), np.exp(model.bias))
        elif self.method == "formula":
            fit = self._closed_form(rows, part(progress, 0, 0.9), intervals=True)
        else:
            fit = self._em(rows, part(progress, 0, 0.9))
        if self.setting.is_known:
            fit = replace(fit, noise=replace(fit.noise, basis=GIVEN))
            if self.method == "formula" or np.array_equal(self.setting.matrix, np.eye(rows.n_classes)):
                return fit
        noise = self._doubted(rows, fit)
        return replace(fit, noise=allow_for_subgroup(noise, rows) if self.setting.is_positive_unlabeled else noise)

    def _closed_form(self, rows: Rows, progress: Progress, *, intervals: bool) -> Fit:
        matrix, ends = self.setting.matrix, None
        if rows.n_classes == 2 and self.setting.case is Case.UNKNOWN:
            matrix = formula_matrix(rows, self.smoothing, progress)
        elif self.setting.is_positive_unlabeled:
            share = unlabeled_share(rows)
            matrix = matrix_from_mixing(1, share, rows.label_totals)
            ends = self._jackknife(rows, share, progress) if intervals else None
        model = unmixed_model(rows, matrix, self.smoothing)
        return Fit(model, Noise(matrix, INDEPENDENCE, ends), class_shares(matrix, rows.label_totals))

    def _jackknife(self, rows: Rows, share: float, progress: Progress) -> np.ndarray:
        """The interval of the positives' rate, from leaving out one group of rows at a time."""
        rng = make_rng(self.seed)
        sample, _ = rows.sample(10 * CHECK_ROWS, rng)
        group = rng.permutation(len(sample)) % JACKKNIFE_GROUPS
        shares = []
        for left_out in range(JACKKNIFE_GROUPS):
            progress(left_out / JACKKNIFE_GROUPS)
            shares.append(unlabeled_share(replace(sample, weights=sample.weights * (group != left_out))))
        widening = (stdtrit(JACKKNIFE_GROUPS - 1, 0.975) / 1.96) ** 2
        variance = np.var(shares) * (JACKKNIFE_GROUPS - 1) * widening + 1 / rows.label_totals[0] ** 2
        return rate_intervals(share_interval(np.array(share), variance), rows.label_totals)

    def _em(self, rows: Rows, progress: Progress) -> Fit:
        sample, _ = rows.sample(10 * CHECK_ROWS, make_rng(self.seed))
        start = self._closed_form(sample, part(progress, 0, 0.2), intervals=False)
        matrix = start.noise.matrix
        if rows.n_classes > 2 and not self.setting.is_known:
            matrix = from_rates(np.full(rows.n_classes, 0.1))
        em = Em(self.smoothing, self.setting)
        mixture, trace = em.fit(
            rows, mixture_from(start.model, matrix, self.setting.free, rows), part(progress, 0.2, 1)
        )
        doubts = () if trace.stopped == CONVERGED else (Doubt("not_converged"),)
        has_intervals = not self.setting.is_known and rows.n_classes <= MOST_CLASSES_WITH_INTERVALS
        intervals = em_intervals(rows.as_counts(), mixture, em) if has_intervals else None
        return Fit(mixture.model(rows), Noise(mixture.matrix, INDEPENDENCE, intervals, doubts), mixture.prior, trace)

    def _doubted(self, rows: Rows, fit: Fit) -> Noise:
        noise, counted = fit.noise, rows.as_counts()
        sample, _ = counted.sample(CHECK_ROWS, make_rng(self.seed))
        em = Em(max(self.smoothing, 1e-6), self.setting, tolerance=0.01)
        mixture = fit.mixture(rows.layout)
        if self.method != "em":  # the test needs the best mixture there is, not the formula's rough one
            mixture, _ = em.fit(sample, mixture_from(fit.model, noise.matrix, self.setting.free, rows))
        test = check_independence(counted, mixture)
        dependent = (Doubt("dependent", test.worst_pair),) if test.dependent else ()
        if noise.basis == GIVEN:
            return replace(noise, doubts=(*dependent, *noise.doubts))

        n_features = count_distinct_features(sample, 3)
        hopeless = "not_identifiable" if n_features < 2 else None if labels_follow_features(counted) else "no_signal"
        scarce = few_rows(counted)
        if (hopeless or scarce) and noise.intervals is not None:
            noise = replace(noise, intervals=widest_intervals(rows.label_totals, self.setting.free))
        if hopeless:
            return replace(noise, basis=NOTHING, doubts=(Doubt(hopeless), *scarce))
        doubts = (*dependent, *scarce, *((Doubt("two_features"),) if n_features == 2 else ()), *noise.doubts)
        return replace(noise, doubts=doubts, distrusted=bool(dependent or scarce))
