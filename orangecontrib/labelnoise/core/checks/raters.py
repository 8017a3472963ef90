"""The warnings about raters, from the most urgent. A warning's ``features`` are the raters that it names."""

from collections.abc import Sequence

import numpy as np

from ..noise.estimate import Noise
from ..raters.consensus import Pooled
from ..raters.identifiability import is_constant
from ..warning import NoiseWarning


def rater_warnings(pooled: Pooled, noises: Sequence[Noise], is_judged: np.ndarray) -> list[NoiseWarning]:
    votes = pooled.votes
    constant = is_constant(votes)
    unjudged = votes.by_rater.any(axis=1) & ~is_judged & ~constant
    has_company = votes.cast.T @ ((votes.cast @ ~constant).round() > 1) > 0
    has_company |= votes.abstain and unjudged.sum() > 1
    is_contrary = np.array([not votes.abstain and _is_contrary(noise, votes.is_open) for noise in noises])
    named = {
        "constant_raters": constant,
        "two_raters": unjudged & has_company,
        "one_vote": unjudged & ~has_company,
        "contrary_raters": is_judged & is_contrary,
    }
    warnings = [
        NoiseWarning(code, features=tuple(np.flatnonzero(which).tolist()))
        for code, which in named.items()
        if which.any()
    ]
    return warnings if pooled.converged or not is_judged.any() else [*warnings, NoiseWarning("not_converged")]


def _is_contrary(noise: Noise, classes: np.ndarray) -> bool:
    """Surely worse than guessing."""
    assert noise.intervals is not None
    return bool(noise.intervals[classes, 0].sum() > classes.sum() - 1 > 0)
