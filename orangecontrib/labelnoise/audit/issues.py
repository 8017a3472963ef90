"""The audit as single calls."""

from __future__ import annotations

from typing import Any

from Orange.base import Learner
from Orange.data import Table

from ..progress import Progress
from ..tables.noise_table import NoiseLike
from ..tables.sentences import warn_of
from .audit import CONFIRMED, Audit


def find_label_issues(
    data: Table,
    learner: Learner | None = None,
    *,
    noise: NoiseLike = None,
    verified: str | None = None,
    groups: str | None = None,
    probabilities: Any = None,
    confidence: str | None = None,
    text: str | None = None,
    seed: int = 0,
    progress_callback: Progress | None = None,
    tag: str | None = None,
) -> Table:
    """Say of each row how likely its label is to be wrong. Doubts about that raise Python warnings.

    Parameters
    ----------
    data : Table
    learner : Learner, optional
        Any Orange classifier. Its held-out predictions join ours, and count as far as they earn it.
    noise, verified, groups, seed
        As for `NaiveBayesCCCNLearner`.
    probabilities : (rows, classes) array or list of str, optional
        Your own model's held-out probabilities, which join in the same way.
        Columns are matched to classes by the end of their names, as in ``"Model (yes)"``.
    confidence, text, tag
        As for `Audit`.
    progress_callback : callable, optional

    Returns
    -------
    Table
        The rows in their order, with three metas that never disagree. ``P(wrong)`` is a probability.
        ``Suggested label`` is the likeliest class, so it differs from the label only where that is above one half.
        ``Suspicion`` is the rank, from 1 for the most doubtful row down to 0 for re-checked ones. All are missing
        in rows without a label.

    Examples
    --------
    >>> iris = Table("iris")
    >>> noisy = LabelNoise(0.1)(iris)
    >>> top = find_label_issues(noisy).get_column("Suspicion").argsort()[-10:]
    >>> int((noisy.Y[top] != iris.Y[top]).sum())
    10
    """
    audit = Audit(
        data,
        learner=learner,
        noise=noise,
        verified=verified,
        groups=groups,
        probabilities=probabilities,
        confidence=confidence,
        text=text,
        seed=seed,
        progress_callback=progress_callback,
        tag=tag,
    )
    warn_of(audit.noise.warnings)
    return audit.issues


def mend_labels(
    data: Table,
    *,
    verified: str | None = None,
    threshold: float | str | None = CONFIRMED,
    learner: Learner | None = None,
    noise: NoiseLike = None,
    groups: str | None = None,
    probabilities: Any = None,
    confidence: str | None = None,
    text: str | None = None,
    seed: int = 0,
    tag: str | None = None,
) -> Table:
    """Apply every answer, and the suggested labels that answers confirm or that a stated ``noise`` implies.

    The features cannot tell a wrong label from an unusual row. `Audit.next_rows` gives the rows whose answers do.

    Parameters
    ----------
    data : Table
    verified, noise, groups, seed
        As for `NaiveBayesCCCNLearner`.
    threshold : "confirmed", float or None
        With a number, suggestions are applied where P(wrong) is above it, confirmed or not. A suggestion is the
        likeliest class, so below 0.5 it is the label itself. With None, only the answers are applied.
    learner, probabilities, confidence, text, tag
        As for `find_label_issues`.

    Returns
    -------
    Table
        The rows in their order, with the metas ``Old label`` and ``Changed by`` ("answer", "suggestion" or missing).
        Rows that were answered with "no class" are left out.

    Examples
    --------
    >>> iris = Table("iris")
    >>> noisy = LabelNoise(0.2)(iris)
    >>> int((mend_labels(noisy).Y != iris.Y).sum()), bool((mend_labels(noisy, noise=0.2).Y != iris.Y).sum() < 8)
    (30, True)
    """
    audit = Audit(
        data,
        verified=verified,
        learner=learner,
        noise=noise,
        groups=groups,
        probabilities=probabilities,
        confidence=confidence,
        text=text,
        seed=seed,
        tag=tag,
    )
    warn_of(audit.noise.warnings)
    return audit.mended(threshold)
