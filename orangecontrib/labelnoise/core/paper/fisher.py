"""Intervals for EM's noise rates, from the Fisher information of the naive Bayes mixture."""

import numpy as np

from ..features.additive import probabilities
from ..features.rows import Rows, one_hot
from ..hidden_positives import rate_intervals
from ..intervals import share_interval
from ..randomness import make_rng
from ..tolerances import NEGLIGIBLE, TINY
from .em import Em, Mixture

MOST_PARAMETERS = 600
SAMPLE_ROWS = 5000


def em_intervals(rows: Rows, mixture: Mixture, em: Em) -> tuple[np.ndarray, np.ndarray]:
    """The intervals of the rates, and that of the share of wrong labels. They need independent features."""
    joint = mixture.prior[:, None] * mixture.matrix
    flat = _joint_covariance(rows, mixture, em)
    covariance, overall = flat.reshape(joint.shape * 2), 1 - np.trace(joint)
    slope = 1 - np.eye(len(joint)).ravel() - overall
    overall_interval = share_interval(np.array(max(overall, 0)), np.array(max(slope @ flat @ slope, 0)))
    if em.setting.is_positive_unlabeled:
        # Positives and unlabeled rows: the label counts are given, and the pool's share is what is unknown.
        share, variance = _cell_share(joint[::-1, 0], covariance[::-1, 0, ::-1, 0], 0)
        return rate_intervals(share_interval(np.array(share), np.array(variance)), rows.label_totals), overall_interval
    kept, variances = np.array([_cell_share(joint[c], covariance[c, :, c], c) for c in range(len(joint))]).T
    return share_interval(1 - kept, variances), overall_interval


def _cell_share(cells: np.ndarray, covariance: np.ndarray, cell: int) -> tuple[float, float]:
    """One cell's share of the cells' sum, and its variance by the delta method."""
    share = cells[cell] / cells.sum()
    slope = ((np.arange(len(cells)) == cell) - share) / cells.sum()
    return share, max(slope @ covariance @ slope, 0)


def _joint_covariance(rows: Rows, mixture: Mixture, em: Em) -> np.ndarray:
    """Of P(class, label), from the outer products of the rows' gradients."""
    sample, _ = rows.sample(SAMPLE_ROWS, make_rng(0))
    n_classes, layout = rows.n_classes, rows.layout
    joint = np.maximum(mixture.prior[:, None] * mixture.matrix, TINY)
    posterior = probabilities(mixture.model(rows).scores(sample.codes) + sample.log_evidence(mixture.matrix))
    cells = np.flatnonzero(em.free | np.eye(n_classes, dtype=bool))
    true, label = np.divmod(cells, n_classes)
    gradients = [posterior[true] * one_hot(sample.labels, n_classes)[label] / joint.ravel()[cells, None]]

    # The tables are estimated too. On wide data only the strongest features' share of that doubt is counted.
    order = np.argsort(-layout.sum(mixture.shares.std(axis=0)) / layout.sizes, kind="stable")
    features = order[np.cumsum(layout.sizes[order]) * n_classes <= min(MOST_PARAMETERS, len(sample) / 3)]
    penalties = [(em.matrix_smoothing / joint**2).ravel()[cells]]
    if len(features):
        codes = sample.codes.select(features)
        slots = np.flatnonzero(codes.layout.known)
        taken = codes.indicators(slots)
        known = ~codes.indicators(codes.layout.starts + codes.layout.sizes)[codes.layout.feature[slots]]
        for weight, shares in zip(posterior, mixture.shares[:, layout.slots(features)[slots]], strict=True):
            gradients.append(weight * (taken - shares[:, None] * known))
            penalties.append(np.full(len(slots), 0.25))
    stacked = np.vstack(gradients) * np.sqrt(sample.weights * (rows.weights.sum() / sample.weights.sum()))
    information = stacked @ stacked.T + np.diag(np.concatenate(penalties) + NEGLIGIBLE)
    covariance = np.zeros((joint.size, joint.size))
    unit = np.eye(len(information), len(cells))
    covariance[np.ix_(cells, cells)] = np.linalg.solve(information, unit)[: len(cells)]
    return covariance
