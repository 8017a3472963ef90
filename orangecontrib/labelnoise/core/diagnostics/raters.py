"""The warnings about raters. A warning's ``_features`` are the raters that it names."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binom

from ..data.rows import UNCHECKED
from ..intervals import Z95
from ..noise.estimate import Noise
from ..progress import silent
from ..raters.consensus import Pooled, shrunk_em
from ..warning import NoiseWarning

FEWEST_VOTES, FEWEST_SHARED = 10, 30
MOST_COMPARED, MOST_REFITS = 200, 4
# A pair is looked into if it disagrees less than this part of what pairs typically do. Below the second part,
# its votes are as good as the same.
SUSPECT, IDENTICAL = 0.7, 0.05
LEVEL = 0.001
# An error rate against unknown true classes is about as certain as one from this part of the votes against known ones.
CERTAINTY = 0.3


def rater_warnings(pooled: Pooled, noises: Sequence[Noise]) -> list[NoiseWarning]:
    votes, warnings = pooled.votes, []
    sizes = votes.by_rater.sum(axis=1)
    if pooled.evidence_term is None and not (votes.answers != UNCHECKED).sum() >= FEWEST_SHARED:
        most = np.diff(votes.cast.indptr).max(initial=0) if not votes.abstain else np.count_nonzero(sizes)
        if most < 2:
            warnings.append(NoiseWarning("one_vote"))
        elif np.count_nonzero(sizes) == 2:
            warnings.append(NoiseWarning("two_raters"))
    expected = votes.tally(pooled.probabilities)[..., : votes.n_classes].sum(axis=2)
    named = {
        "empty_raters": sizes == 0,
        "constant_raters": (sizes >= FEWEST_VOTES)
        & (votes.by_rater.max(axis=1) == sizes)
        & (not votes.abstain)
        & ((sizes - expected[np.arange(len(sizes)), votes.by_rater.argmax(axis=1)] >= 3) | (sizes >= FEWEST_SHARED)),
        "contrary_raters": [not votes.abstain and _is_contrary(noise, votes.is_open) for noise in noises],
    }
    warnings += [
        NoiseWarning(code, _features=tuple(np.flatnonzero(which).tolist()))
        for code, which in named.items()
        if np.any(which)
    ]
    warnings += _copying(pooled)
    return warnings if pooled.converged else [*warnings, NoiseWarning("not_converged")]


def _is_contrary(noise: Noise, classes: np.ndarray) -> bool:
    """Surely worse than guessing."""
    assert noise.intervals is not None
    return bool(noise.intervals[classes, 0].sum() > classes.sum() - 1 > 0)


def _copying(pooled: Pooled) -> list[NoiseWarning]:
    """Two raters who err independently disagree at least as often as either errs, judged without the other."""
    votes = pooled.votes
    if votes.abstain:
        return []
    raters = np.sort(np.argsort(-votes.by_rater.sum(axis=1), kind="stable")[:MOST_COMPARED])
    columns = votes.counts.tocsc()
    same = sum(
        (one.T @ one).toarray()
        for one in (columns[:, raters * votes.n_classes + label] for label in range(votes.n_classes))
    )
    shared = (votes.cast[:, raters].T @ votes.cast[:, raters]).toarray()
    varies = np.count_nonzero(votes.by_rater[raters], axis=1) > 1
    compared = (shared >= FEWEST_SHARED) & ~np.eye(len(raters), dtype=bool) & varies & varies[:, None]
    if not compared.any():
        return []
    apart = np.where(compared, 1 - same / shared.clip(1), np.inf)
    typical = apart[compared].mean()
    suspect = (apart < SUSPECT * typical) & (binom.cdf((shared - same).round(), shared.round(), typical) < LEVEL)
    copying = suspect & (apart <= IDENTICAL * typical)
    for place in np.argsort(apart.min(axis=1), kind="stable")[:MOST_REFITS]:
        if suspect[place].any() and not copying[place].any():
            rest = votes.without(raters[suspect[place]].tolist())
            own = rest.tally(shrunk_em(rest, pooled.evidence_term, silent).probabilities)[raters[place]]
            error = 1 - np.trace(own) / own.sum()
            spread = np.sqrt(error * (1 - error) * (1 / shared[place].clip(1) + 1 / (CERTAINTY * own.sum())))
            copying[place] = suspect[place] & (apart[place] < error - Z95 * spread)
    named = raters[copying.any(axis=0) | copying.any(axis=1)]
    return [NoiseWarning("copying_raters", _features=tuple(named.tolist()))] if len(named) else []
