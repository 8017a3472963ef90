"""The paper's methods, with the warnings that apply to them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ...progress import Progress, part, silent
from ..checks.scarcity import count_distinct_features, few_rows, too_wide_for_em
from ..checks.signal import labels_follow_features
from ..checks.subgroups import subgroup_warning
from ..features.additive import Additive
from ..features.rows import Rows
from ..hidden_positives import rate_intervals
from ..intervals import TAIL, Z95, share_interval
from ..matrix import class_shares, from_rates
from ..noise.estimate import FEATURES, STATED, Noise, with_warnings
from ..noise.ranking import Suspects, find_suspects
from ..paper.em import CONVERGED, ROUGH_TOLERANCE, WARM_UP_ROWS, Em, Mixture, Trace, mixture_from
from ..paper.fisher import em_intervals
from ..paper.formula import formula_matrix, matrix_from_mixing, unlabeled_components, unlabeled_share, unmixed_model
from ..paper.independence import check_independence
from ..randomness import make_rng
from ..setting import TYPICAL_RATE, Case, NoiseSetting
from ..tolerances import NEGLIGIBLE
from ..warning import NoiseWarning

JACKKNIFE_GROUPS = 20
CHECK_ROWS = 20_000
MOST_CLASSES_WITH_INTERVALS = 20
# The formula understates lambda by the part of its denominator that is sampling error.
MOST_INFLATION = 0.25


@dataclass(frozen=True)
class Fit:
    model: Additive
    noise: Noise
    trace: Trace | None = None


@dataclass(frozen=True)
class PaperMethod:
    method: str
    setting: NoiseSetting
    smoothing: float
    seed: int

    def fit(self, rows: Rows, progress: Progress = silent) -> Fit:
        if self.method == "unlabeled":
            model, matrix = unlabeled_components(rows, self.smoothing, progress)
            fit = Fit(model, Noise(matrix, FEATURES, np.exp(model.bias)))
        elif self.method == "formula":
            fit = self._closed_form(rows, part(progress, 0, 0.9), intervals=True)
        else:
            fit = self._em(rows, part(progress, 0, 0.9))
        if self.setting.is_known:
            fit = replace(fit, noise=replace(fit.noise, basis=STATED))
            if self.method == "formula" or np.array_equal(self.setting.matrix, np.eye(rows.n_classes)):
                return fit
        return replace(fit, noise=with_warnings(fit.noise, self._warnings(rows, fit)))

    def _closed_form(self, rows: Rows, progress: Progress, *, intervals: bool) -> Fit:
        matrix, ends, overall, inflation = self.setting.matrix, None, None, 0.0
        if rows.n_classes == 2 and self.setting.case is Case.UNKNOWN:
            matrix, inflation = formula_matrix(rows, self.smoothing, progress)
        elif self.setting.is_positive_unlabeled:
            share = unlabeled_share(rows)
            matrix = matrix_from_mixing(1, share, rows.label_totals)
            if intervals:
                pool = self._jackknife(rows, share, progress)
                ends, overall = (
                    rate_intervals(pool, rows.label_totals),
                    pool * rows.label_totals[0] / rows.label_totals.sum(),
                )
        warnings = [NoiseWarning("few_rows", figure=rows.weights.sum())] * bool(inflation > MOST_INFLATION)
        noise = Noise(matrix, FEATURES, class_shares(matrix, rows.label_totals), ends, overall)
        noise = with_warnings(noise, warnings)
        return Fit(unmixed_model(rows, matrix, self.smoothing), noise)

    def _jackknife(self, rows: Rows, share: float, progress: Progress) -> np.ndarray:
        """The interval of the pool's share, from leaving out one group of rows at a time."""
        rng = make_rng(self.seed)
        sample, _ = rows.sample(10 * CHECK_ROWS, rng)
        group = rng.permutation(len(sample)) % JACKKNIFE_GROUPS
        shares = []
        for left_out in range(JACKKNIFE_GROUPS):
            progress(left_out / JACKKNIFE_GROUPS)
            shares.append(unlabeled_share(replace(sample, weights=sample.weights * (group != left_out))))
        widening = (stdtrit(JACKKNIFE_GROUPS - 1, 1 - TAIL) / Z95) ** 2
        variance = np.var(shares) * (JACKKNIFE_GROUPS - 1) * widening + 1 / rows.label_totals[0] ** 2
        return share_interval(np.array(share), variance)

    def _em(self, rows: Rows, progress: Progress) -> Fit:
        sample, _ = rows.sample(WARM_UP_ROWS, make_rng(self.seed))
        start = self._closed_form(sample, part(progress, 0, 0.2), intervals=False)
        matrix = start.noise.matrix
        if rows.n_classes > 2 and not self.setting.is_known:
            matrix = from_rates(np.full(rows.n_classes, TYPICAL_RATE))
        em = Em(self.smoothing, self.setting)
        mixture, trace = em.fit(
            rows, mixture_from(start.model, matrix, self.setting.free, rows), part(progress, 0.2, 1)
        )
        warnings = () if trace.stopped == CONVERGED else (NoiseWarning("not_converged"),)
        has_intervals = not self.setting.is_known and rows.n_classes <= MOST_CLASSES_WITH_INTERVALS
        intervals, overall = em_intervals(rows, mixture, em) if has_intervals else (None, None)
        noise = Noise(mixture.matrix, FEATURES, mixture.prior, intervals, overall, warnings)
        return Fit(mixture.model(rows), noise, trace)

    def _warnings(self, rows: Rows, fit: Fit) -> list[NoiseWarning]:
        sample, _ = rows.sample(CHECK_ROWS, make_rng(self.seed))
        mixture = Mixture(fit.noise.class_shares, np.exp(fit.model.table) * rows.layout.known, fit.noise.matrix)
        if self.method != "em":  # the test needs the best mixture there is, not the formula's rough one
            em = Em(max(self.smoothing, NEGLIGIBLE), self.setting, ROUGH_TOLERANCE)
            mixture, _ = em.fit(sample, mixture_from(fit.model, fit.noise.matrix, self.setting.free, rows))
        test = check_independence(rows, mixture)
        warnings = [NoiseWarning("dependent", features=test.worst_pair)] if test.dependent else []
        if self.setting.is_known:
            return warnings
        scarce = [*few_rows(rows), *(too_wide_for_em(rows) if self.method == "em" else ())]
        if (n_features := count_distinct_features(sample, 3)) < 2 or not labels_follow_features(rows):
            return [NoiseWarning("no_signal"), *scarce]
        warnings += scarce
        if n_features == 2 and not test.dependent:  # with which independence cannot be tested
            warnings.append(NoiseWarning("dependent", features=test.worst_pair))
        return warnings + (subgroup_warning(rows) if self.setting.is_positive_unlabeled else [])


def suspects_of(fit: Fit, rows: Rows) -> Suspects:
    """These methods hold no row out, so each row has had a small part in its own score."""
    scores = fit.model.scores(rows.codes)
    return find_suspects(scores, rows.labels, fit.noise.matrix, 1)
