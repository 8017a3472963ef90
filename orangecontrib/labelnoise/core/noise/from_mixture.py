"""EM on its own, which is the most precise estimate where the features are independent, and misleading elsewhere."""

from dataclasses import replace

import numpy as np

from ..additive import Additive
from ..data.folds import Folded
from ..data.rows import Rows
from ..diagnostics.independence import check_independence
from ..fit import GIVEN, INDEPENDENCE, Fit, Noise
from ..paper.em import Em, Mixture, mixture_from
from ..paper.fisher import em_intervals
from ..paper.formula import unmixed_model
from ..progress import Progress, part, silent
from ..scorers.blend import label_log_likelihood
from ..scorers.counts import SmoothedCounts
from .from_scores import Scored, fit_curves
from .matrix import rates_of

TESTABLE_ROWS, ROWS_PER_PARAMETER = 200, 5


def is_testable(rows: Rows) -> bool:
    """Whether there are rows enough for the independence test to have power."""
    parameters = rows.n_classes * (rows.layout.sizes - 1).sum()
    return bool(rows.weights.sum() >= max(TESTABLE_ROWS, ROWS_PER_PARAMETER * parameters))


def may_be_independent(rows: Rows, matrix: np.ndarray, em: Em, progress: Progress) -> bool:
    """A cheap first look, with EM from plain counts."""
    return is_testable(rows) and not check_independence(rows, _em_from_counts(rows, matrix, em, progress)).dependent


def _em_from_counts(rows: Rows, matrix: np.ndarray, em: Em, progress: Progress) -> Mixture:
    start = mixture_from(unmixed_model(rows, matrix, em.smoothing), matrix, em.free, rows)
    return em.fit(rows, start, progress)[0]


def em_alone(
    scored: Scored,
    rows: Rows,
    blended: np.ndarray,
    noise: Noise,
    em: Em,
    progress: Progress,
    *,
    own_intervals: bool,
) -> tuple[Fit, Mixture] | None:
    """EM's fit and its mixture; None unless it passes as independent and agrees with the blend."""
    sample = scored.sample
    mixture = _em_from_counts(sample.rows, noise.matrix, em, part(progress, 0, 0.3))
    if sample is not scored.folded:
        if check_independence(sample.rows, mixture).dependent and (sample.rows.weights == 1).all():
            return None
        mixture, _ = em.fit(rows, mixture, part(progress, 0.3, 0.8))
    if check_independence(rows, mixture).dependent:
        return None

    def held_out(folded: Folded) -> np.ndarray:
        return mixture_scores(SmoothedCounts(folded, scored.positions, em.smoothing), mixture)

    # Features that set the class by a rule are independent of each other, and EM then sees no noise at all.
    in_sample = held_out(sample) if sample is scored.folded else mixture.model(rows).scores(sample.rows.codes)
    lead = label_log_likelihood(blended[:, scored.sampled], sample.rows, noise.matrix)
    lead -= label_log_likelihood(in_sample, sample.rows, mixture.matrix)
    assert noise.intervals is not None
    rates, (low, high) = rates_of(mixture.matrix), noise.intervals.T
    slack = 0.15 * (high - low) + 0.01
    outscored = (lead * sample.rows.weights).sum() > 2 + np.sqrt((lead**2 * sample.rows.weights).sum())
    if outscored or ((rates < low - slack) | (rates > high + slack)).any():
        return None

    if noise.basis != GIVEN:
        doubts = tuple(doubt for doubt in noise.doubts if doubt.code == "few_of_a_class")
        intervals = em_intervals(rows, mixture, em) if own_intervals else noise.intervals
        rare = [index for doubt in doubts for index in doubt.classes]
        intervals[rare] = noise.intervals[rare]
        # A big table's curve was drawn from more rows than the sample has, and agrees with EM's rates.
        curves = fit_curves(in_sample, sample, em.setting, silent) if sample is scored.folded else []
        noise = Noise(
            mixture.matrix, INDEPENDENCE, intervals, doubts, tuple(c.picture for c in curves) or noise.pictures
        )
    return Fit(mixture.model(rows), noise, mixture.prior), mixture


def extend_em(pilot: Fit, sample: Rows, rows: Rows, em: Em, progress: Progress) -> Fit | None:
    """A pilot's EM fit carried on with a large sample of the rows; None if that fails the test of independence."""
    mixture, _ = em.fit(sample, pilot.mixture(rows.layout), progress)
    if check_independence(sample, mixture).dependent:
        return None
    model = mixture.model(rows)

    noise = replace(pilot.noise, matrix=mixture.matrix, intervals=em_intervals(sample, mixture, em))
    return Fit(model, noise, mixture.prior)


def mixture_scores(counter: SmoothedCounts, mixture: Mixture) -> np.ndarray:
    """Held out in that each fold's own counts are taken from the tables that score it."""
    model = mixture.model(counter.rows)
    stacked = Additive(model.bias[:, None], model.table[:, None])
    return counter.folded.scores(counter.refine(stacked, mixture.matrix, 1, silent))[0]
