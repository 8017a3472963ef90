"""The closed forms for two classes: NB-CCCN, its positive-unlabeled case, and NB-UNL.

They follow Denis, Magnan and Ralaivola (ICML 2006). ``alpha`` and ``beta`` are the mixing weights,
P(true 1 | label 1) and P(true 1 | label 0). For a pair of values of different features, C is the
product of the two differences between the labels, and D and E are the covariances within label 1 and 0.
"""

import numpy as np

from ...progress import Progress, part, silent
from ..features.additive import Additive, naive_bayes, value_shares
from ..features.codes import Codes
from ..features.pairs import pair_covariances
from ..features.rows import Rows
from ..matrix import from_joint, unmix
from ..randomness import make_rng
from ..tolerances import TINY, UNDERFLOW

MOST_PAIRED_VALUES = 2000
LIKELIHOOD_ROWS = 50_000
SMALLEST_GAP = 1e-3
NO_NOISE = (1.0, 0.0)


def unmixed_model(rows: Rows, matrix: np.ndarray, smoothing: float) -> Additive:
    """Naive Bayes on the counts that the true classes must have had."""
    shares = value_shares(unmix(matrix, rows.label_counts), rows.layout, smoothing)
    totals = np.maximum(unmix(matrix, rows.label_totals), 0)
    return naive_bayes(totals, shares, rows.layout)


def matrix_from_mixing(alpha: float, beta: float, label_totals: np.ndarray) -> np.ndarray:
    return from_joint(np.array([[1 - beta, 1 - alpha], [beta, alpha]]) * label_totals)


def log_likelihood(rows: Rows, model: Additive, matrix: np.ndarray) -> float:
    """Of the rows and their labels, under a model whose scores are log P(class, row)."""
    return float(np.logaddexp.reduce(model.scores(rows.codes) + rows.log_evidence(matrix)) @ rows.weights)


def formula_matrix(rows: Rows, smoothing: float, progress: Progress = silent) -> tuple[np.ndarray, float]:
    """NB-CCCN's noise matrix, and the part of lambda's denominator that is only sampling error."""
    if rows.layout.sizes.sum() > MOST_PAIRED_VALUES:
        return matrix_from_mixing(*steady_mixing(rows, debias=True), rows.label_totals), 0.0
    pairs, inflation = _root_pairs(rows, progress)
    matrices = [matrix_from_mixing(*pair, rows.label_totals) for pair in pairs]
    sample, _ = rows.sample(LIKELIHOOD_ROWS, make_rng(0))
    return max(
        matrices, key=lambda matrix: log_likelihood(sample, unmixed_model(rows, matrix, smoothing), matrix)
    ), inflation


def _root_pairs(rows: Rows, progress: Progress) -> tuple[list[tuple[float, float]], float]:
    layout = rows.layout
    covariances = []
    for label in (0, 1):
        members = np.flatnonzero(rows.labels == label)
        codes = rows.codes.take(members).select(np.arange(layout.n_features))
        covariances.append(pair_covariances(codes, rows.weights[members], part(progress, label / 2, label / 2 + 0.5)))
    e, d = covariances
    difference = _difference(rows)
    c = np.outer(difference, difference) * (layout.feature[:, None] != layout.feature)
    denominator = ((c + d + e) ** 2 - 4 * d * e).sum()
    if denominator <= TINY**2:
        return [NO_NOISE], 0.0
    # Each covariance errs by about the product of its two values' variances over the number of rows.
    shares = layout.shares(rows.label_counts)
    variances = layout.sum(shares * (1 - shares))
    error = (variances.sum(axis=1) ** 2 - (variances**2).sum(axis=1)) @ (1 / rows.label_totals)

    def roots(covariance: np.ndarray) -> tuple[float, float]:
        half_gap = float(np.sqrt(0.25 - np.clip((c * covariance).sum() / denominator, 0, 0.25)))
        return 0.5 - half_gap, 0.5 + half_gap

    pairs = [(alpha, beta) for alpha in roots(d) for beta in roots(e) if alpha - beta > SMALLEST_GAP]
    return pairs or [NO_NOISE], float(error / denominator)


def _difference(rows: Rows) -> np.ndarray:
    """P(value | label 1) - P(value | label 0); 0 for a feature that one label never shows."""
    shares = rows.layout.shares(rows.label_counts)
    return (shares[1] - shares[0]) * rows.layout.spread(rows.layout.sum(shares).min(axis=0) > 0.5)


def _pooled_ratios(rows: Rows, *, debias: bool) -> tuple[float, float]:
    """sum(CE) / sum(CC) and sum(CD) / sum(CC), without a table of pairs."""
    layout = rows.layout
    shares, difference = layout.shares(rows.label_counts), _difference(rows)
    strength = layout.sum(difference**2)
    if debias:  # over thousands of features, the sampling error of the differences outweighs them
        totals = np.maximum(layout.sum(rows.label_counts * layout.known), 1)
        strength = strength - (layout.sum(shares * (1 - shares)) / totals).sum(axis=0)
    both_known = _pair_products(rows.codes, layout.spread(strength) * layout.known)
    ratios = []
    for label in (0, 1):
        weights = rows.weights * (rows.labels == label)
        covariance = _pair_products(rows.codes, layout.centre(difference, shares[label])) @ weights
        scale = both_known @ weights
        ratios.append(max(float(covariance / scale), 0) if scale > TINY**2 * weights.sum() else 0.0)
    return ratios[0], ratios[1]


def _pair_products(codes: Codes, table: np.ndarray) -> np.ndarray:
    """For each row, the sum over ordered pairs of different features of the product of their entries."""
    total, squares = codes.score(np.array([table, table**2]))
    return total**2 - squares


def steady_mixing(rows: Rows, *, debias: bool) -> tuple[float, float]:
    """alpha and beta from the pooled ratios; there are no roots to choose from."""
    e, d = _pooled_ratios(rows, debias=debias)
    gap = ((1 + d + e) ** 2 - 4 * d * e) ** -0.5
    total = 1 - gap * (d - e)
    return (min((total + gap) / 2, 1), max((total - gap) / 2, 0)) if gap > SMALLEST_GAP else NO_NOISE


def unlabeled_share(rows: Rows) -> float:
    """The share of positives in label 0 when label 1 holds only positives: sum(CE) / sum(C(C + E))."""
    e, _ = _pooled_ratios(rows, debias=rows.layout.sizes.sum() > MOST_PAIRED_VALUES)
    return min(e / (1 + e), 1 - SMALLEST_GAP)


def unlabeled_components(rows: Rows, smoothing: float, progress: Progress = silent) -> tuple[Additive, np.ndarray]:
    """NB-UNL: the model from the features' moments, and the noise matrix that names its components.

    For values of different features, the covariance is p(1-p) d_i d_j and the third central moment
    p(1-p)(1-2p) d_i d_j d_k, where d is the difference between the components and p the share of one.
    """
    layout, weights = rows.layout, rows.weights
    counts = rows.label_counts.sum(axis=0)
    mean = layout.shares(counts)
    spread = _leading_factor(rows.codes, weights, mean, progress)  # sqrt(p(1-p)) d
    centred = layout.centre(spread, mean)
    strength = layout.spread(layout.sum(spread**2)) * layout.known
    scale = _triple_products(rows.codes, strength) @ weights
    skew = _triple_products(rows.codes, centred) @ weights / scale if scale > TINY**3 else 0.0
    p = float(np.clip((1 - skew / np.sqrt(skew**2 + 4)) / 2, SMALLEST_GAP, 1 - SMALLEST_GAP))
    difference = spread / np.sqrt(p * (1 - p))

    # Labels only name the components: each label's mix of them is read off its mean.
    along = (layout.shares(rows.label_counts) - mean) @ difference / max(difference @ difference, UNDERFLOW)
    if along[1] < along[0]:
        p, difference, along = 1 - p, -difference, -along
    beta, alpha = np.clip(p + along, 0, 1)
    prior = np.array([1 - p, p])
    totals = prior[:, None] * layout.spread(layout.sum(counts * layout.known))
    shares = value_shares((mean + np.outer([-p, 1 - p], difference)) * totals, layout, smoothing)
    if alpha - beta <= SMALLEST_GAP:
        alpha, beta = NO_NOISE
    return naive_bayes(prior, shares, layout), matrix_from_mixing(alpha, beta, rows.label_totals)


def _triple_products(codes: Codes, table: np.ndarray) -> np.ndarray:
    """As ``_pair_products``, over triples."""
    total, squares, cubes = codes.score(np.array([table, table**2, table**3]))
    return total**3 - 3 * total * squares + 2 * cubes


def _leading_factor(codes: Codes, weights: np.ndarray, mean: np.ndarray, progress: Progress) -> np.ndarray:
    """The vector whose outer product best fits the covariances between different features."""
    layout = codes.layout
    own = codes.count(weights) * layout.known

    def uncentre(sums: np.ndarray) -> np.ndarray:
        return (sums - mean * layout.spread(layout.sum(sums * layout.known))) * layout.known

    factor = layout.centre(make_rng(0).normal(size=layout.n_slots), mean) * mean
    for iteration in range(1000):  # alternating least squares, damped by half because the plain step oscillates
        progress(1 - 0.95**iteration)
        centred = layout.centre(factor, mean)
        strength = layout.spread(layout.sum(factor**2)) * layout.known
        tables = np.array([centred, strength])
        covariance, scale = codes.count(codes.score(tables) * weights) - tables * own
        scale = layout.spread(layout.sum(scale * layout.known))
        step = (uncentre(covariance) / np.maximum(scale, TINY * weights.sum()) - factor) / 2
        factor = np.clip(factor + step, -0.5, 0.5)  # no two distributions differ by more
        if np.abs(step).max() < TINY:
            break
    return factor
