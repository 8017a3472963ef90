"""What an estimate of the shares may be taken to say, and in which words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..core.survey.sample import FEWEST_DRAWS
from ..tables.phrases import count_of, listed

if TYPE_CHECKING:
    from .share_estimate import ShareEstimate

MOST_NAMED = 3


def leading_class(estimate: ShareEstimate) -> int:
    """Of two classes the rarer, and of more the one about which the labels are furthest off."""
    if estimate.positive is not None:
        return estimate.positive
    occurring = np.flatnonzero(estimate.label_shares + estimate.shares > 0)
    if len(occurring) > 2 and estimate.has_figure:
        return int(np.abs(estimate.shares - estimate.label_shares).argmax())
    return int(occurring[estimate.label_shares[occurring].argmin()])


def percents(estimate: ShareEstimate, index: int) -> list[str]:
    """The labels' share, the true one and its interval's ends, with the decimals that the interval can bear."""
    figures = np.r_[estimate.label_shares[index], estimate.shares[index], estimate.intervals[index]]
    width = figures[3] - figures[2]
    decimals = 2 if 1e-9 < width < 0.005 else 1 if width < 0.05 else 0
    # Rounding must not make a share that occurs read as none, or as all.
    is_near_end = np.abs(np.abs(figures - 0.5) - 0.4975) < 0.0025 - 1e-9
    return [f"{share:.{max(decimals, int(near))}%}" for share, near in zip(figures, is_near_end, strict=True)]


def true_share_in_words(estimate: ShareEstimate, index: int) -> str:
    _, share, low, high = percents(estimate, index)
    if not estimate.has_figure:
        return "not measured"
    return share if np.ptp(estimate.intervals[index]) < 1e-9 else f"{share} ({low} to {high})"


def figure_in_words(estimate: ShareEstimate, index: int) -> str:
    return f"{true_share_in_words(estimate, index)}; the labels say {percents(estimate, index)[0]}"


def share_verdict(estimate: ShareEstimate, index: int | None = None) -> str:
    index = leading_class(estimate) if index is None else index
    name, claimed, subject = estimate.classes[index], percents(estimate, index)[0], estimate.subject
    blank = f", and {count_of(estimate.n_blank, 'row')} without a label may have any class" * bool(estimate.n_blank)
    if not estimate.has_figure:
        of_rows = "labeled rows" if blank else subject
        return f"The labels put '{name}' at {claimed} of the {of_rows}{blank}; its true share is not measured."
    finding = f"{true_share_in_words(estimate, index)} of the {subject} are truly '{name}'"
    finding += f", where the labels say {claimed}"
    finding += f" and leave out {count_of(estimate.n_blank, 'row')}." if blank else "."
    if not estimate.is_measured:
        return f"If the given rates are right, {finding}"
    return f"Measured by {count_of(estimate.n_draws or estimate.n_answers, 'answer')}, {finding}"


def differences_in_words(estimate: ShareEstimate, index: int | None = None) -> str:
    """The differences between groups that the data supports, for one class; by default for one that has some."""
    if estimate.of_groups is None or len(estimate.groups) < 2:
        return ""
    names, is_higher = np.array(list(estimate.groups), dtype=object), estimate.of_groups.is_higher
    if (n_estimated := int(estimate.of_groups.is_estimated.sum())) < 2:
        return "Too few groups have a figure to compare them." if estimate.has_figure else ""
    differing = np.flatnonzero(is_higher.any(axis=(1, 2)))
    if index is None:
        index = leading_class(estimate)
        index = index if index in differing or not len(differing) else int(differing[0])
    among = f"the {n_estimated} groups of '{estimate.by}'"
    if not len(differing):
        return f"The data supports no difference between {among}, though more data might show one."
    others = listed((estimate.classes[other] for other in differing if other != index), MOST_NAMED)
    others = f" Groups differ in {others}." if others and len(estimate.classes) > 2 else ""
    if index not in differing:
        return f"The data supports no difference in '{estimate.classes[index]}' between {among}.{others}"
    n_lower = is_higher[index].sum(axis=1)
    higher = np.argsort(-n_lower, kind="stable")[: np.count_nonzero(n_lower)]
    found = [f"in '{names[one]}' than in {listed(names[is_higher[index, one]], MOST_NAMED)}" for one in higher]
    more = f" The table has all {n_lower.sum():,} differences." if max(len(found), *n_lower) > MOST_NAMED else ""
    return f"'{estimate.classes[index]}' is more common {'; '.join(found[:MOST_NAMED])}.{more}{others}"


def precision_in_words(n_draws: int, worth: int | None, overall: int, in_groups: int, within: str) -> str:
    """What the answers are worth, and how many more it takes: for all rows together, and in every group."""
    so_far = ""
    if n_draws and worth is not None:
        so_far = f"These {n_draws:,} answers tell as much as about {worth:,} rows of a simple random sample. "
    if not overall and not in_groups:
        return f"{so_far}That is enough for a precision of about {within}."
    if not overall:
        return f"{so_far}To reach {within} in every group, check about {in_groups:,} more rows."
    in_every = f", or {in_groups:,} to reach it in every group" if in_groups > overall else ""
    return f"{so_far}To reach {within}, check about {overall:,} more rows{in_every}."


def how_to_measure(estimate: ShareEstimate, widget: str, n_answers: int, within: str) -> str:
    reach = f"about {count_of(n_answers, 'more answer')} would reach {within}"
    how = f"check at least {FEWEST_DRAWS} random rows in {widget}; {reach}."
    if not estimate.has_figure:
        return f"To measure it, {how}"
    alike = "The rates are taken to be the same in every group. " * bool(estimate.groups)
    return f"{alike}To measure the shares without that assumption, {how}"


def overall_in_words(estimate: ShareEstimate, most: int) -> str:
    """The commonest classes with their true shares."""
    order = np.argsort(-estimate.shares, kind="stable")[: np.count_nonzero(estimate.label_shares + estimate.shares)]
    parts = [f"'{estimate.classes[index]}' {true_share_in_words(estimate, index)}" for index in order[:most]]
    return ", ".join(parts) + (f", and {len(order) - most:,} more" if len(order) > most else "")
