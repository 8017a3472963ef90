"""The scores that clean labels would give, from the answers in the tested table. No model of the noise is needed."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from .data.rows import UNCHECKED
from .intervals import central
from .metrics import (
    SOUND,
    TOO_WIDE,
    UNDEFINED,
    WIDEST_SHOWN,
    Correction,
    Figure,
    Tested,
    auc_with_error,
    confusion_scores,
    observed_confusion,
)
from .noise.from_answers import Sampled, draw_truth, draws_for

PROBABILITY_BANDS = 5


def measure_scores(tested: Tested, rows: Sampled, rng: np.random.Generator) -> Correction:
    """Each band of the ranking is split by whether the model agrees with the label."""
    n_classes, target, n_rows = rows.n_classes, tested.target, len(tested.labels)
    has_auc = n_classes == 2 and target is not None and tested.probability is not None
    ranks = rankdata(tested.probability) if has_auc else np.ones(n_rows)
    kinds = tested.predicted * PROBABILITY_BANDS + ((ranks - 1) * PROBABILITY_BANDS // n_rows).astype(np.intp)
    predicted_by_kind = np.arange(kinds.max() + 1) // PROBABILITY_BANDS
    rows = replace(rows, strata=rows.strata * 2 + (tested.predicted == tested.labels))

    n_draws, is_open = draws_for(n_classes**2), rows.answers == UNCHECKED
    confusion, rank_sum = (
        np.zeros((n_draws, n_classes, n_classes)),
        np.full(n_draws, ranks[rows.answers == target].sum()),
    )
    for label, kind, truth in draw_truth(rows, kinds, n_draws, rng, predicted_by_kind):
        confusion[:, :, predicted_by_kind[kind]] += truth / n_rows
        if has_auc and (is_open & (here := (rows.labels == label) & (kinds == kind))).any():
            rank_sum += (truth[:, target] - np.sum(rows.answers[here] == target)) * ranks[here & is_open].mean()

    observed = observed_confusion(tested, n_classes)
    seen, drawn = confusion_scores(observed, target), confusion_scores(confusion, target)
    if has_auc:
        assert tested.probability is not None
        positives = confusion[:, target].sum(axis=1) * n_rows
        pairs = positives * (n_rows - positives)
        seen["AUC"] = np.array(auc_with_error(tested.labels == target, tested.probability)[0])
        drawn["AUC"] = (rank_sum - positives * (positives + 1) / 2) / np.where(pairs > 0.5, pairs, np.nan)
    cells = range(n_classes)
    scores = {name: _figure(float(seen[name]), draws) for name, draws in drawn.items()}
    return Correction(scores, [[_figure(observed[t, p], confusion[:, t, p]) for p in cells] for t in cells])


def measure_lead(first: Tested, second: Tested, rows: Sampled, rng: np.random.Generator) -> Figure:
    """The first model's accuracy less the second's. Only the rows on which they differ bear on it."""
    observed = float(np.mean(first.predicted == first.labels) - np.mean(second.predicted == first.labels))
    if not len(differ := np.flatnonzero(first.predicted != second.predicted)):
        return Figure(observed, 0, 0, 0, SOUND)
    labels, ours, theirs = rows.labels[differ], first.predicted[differ], second.predicted[differ]
    strata = rows.strata[differ] * 3 + (ours == labels) + 2 * (theirs == labels)
    contested = Sampled(strata, labels, rows.answers[differ], rows.weights[differ], rows.n_classes)
    triples, kinds = np.unique([ours, theirs, np.where(ours == labels, theirs, ours)], axis=1, return_inverse=True)
    lead = np.zeros(draws_for(rows.n_classes**2))
    for _, kind, truth in draw_truth(contested, kinds.ravel(), len(lead), rng, triples[2]):
        lead += truth[:, triples[0, kind]] - truth[:, triples[1, kind]]
    return _figure(observed, lead / len(first.labels))


def _figure(observed: float, draws: np.ndarray) -> Figure:
    if not len(draws := draws[np.isfinite(draws)]):
        return Figure(observed, np.nan, np.nan, np.nan, UNDEFINED)
    low, high = central(draws)
    return Figure(observed, float(np.median(draws)), low, high, SOUND if high - low <= WIDEST_SHOWN else TOO_WIDE)
