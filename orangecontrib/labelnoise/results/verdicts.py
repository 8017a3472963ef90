"""What a noise estimate may be taken to say, and in which words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..core.noise.estimate import CHECKED, FEATURES, NO_BASIS, RATERS, STATED
from ..core.survey.sample import FEWEST_DRAWS
from ..tables.phrases import count_of, percent, span

if TYPE_CHECKING:
    from .noise_estimate import NoiseEstimate


def verdict_of(noise: NoiseEstimate, where: str = "in Label Issues") -> str:
    """Short of a measure it leads with what is known, and never with a share. ``where`` is where rows are answered."""
    overall, codes = percent(noise.overall_rate), warning_codes(noise)
    if noise.is_given:
        return f"The rates are given, not estimated: {overall} of the labels are taken to be wrong."
    if noise.basis == CHECKED:
        return measure_in_words(noise, f"{overall} of the labels are wrong", noise.overall_interval)
    if noise.basis == RATERS:
        bounds = bounds_of(noise.overall_interval)
        return f"About {overall} of this rater's votes are wrong{bounds}, unless all raters share their mistakes."
    sentences = []
    if noise.n_found or "contradicted" in codes:
        sentences.append(f"The answers have found {count_of(noise.n_found, 'wrong label')} so far.")
    if "few_rows" in codes:
        sentences.append("Too few rows: the share of wrong labels cannot be estimated without answers.")
    elif "contradicted" in codes:
        sentences.append("That does not fit the rates that were expected, so those are withheld.")
    elif noise.basis == NO_BASIS:
        sentences.append("The share of wrong labels cannot be estimated from this table alone.")
    else:
        sentences += [_disputes_in_words(noise), _random_noise_in_words(noise)]
    if noise.n_rows:
        sentences.append(how_to_measure(noise, "how many labels are wrong", where))
    return " ".join(sentences)


def _disputes_in_words(noise: NoiseEstimate) -> str:
    if noise.n_disputed is None:
        return "The features show only some kinds of wrong labels."
    if not noise.n_disputed:
        return f"All {noise.n_rows:,} labels fit their rows' features, though a wrong label can do that too."
    return (
        f"About {noise.n_disputed:,} of the {noise.n_rows:,} labels do not fit their rows' features, "
        "and are worth checking."
    )


def _random_noise_in_words(noise: NoiseEstimate) -> str:
    amount = f"about {percent(noise.overall_rate)} of the labels{bounds_of(noise.overall_interval)}"
    if noise.overall_interval is None:
        return f"If the features are independent within each class, random noise has changed {amount}."
    if not noise.overall_rate:
        return "We found no random noise, but most real mistakes are not random."
    if "overlap" in warning_codes(noise):
        most = percent(noise.overall_interval[1])
        return f"Random noise may have changed 0% to {most} of the labels, since classes that overlap look the same."
    return f"Random noise has changed {amount}, and there may be other mistakes too."


def bounds_of(interval: tuple[float, float] | None) -> str:
    return f" ({span(interval)})" if interval is not None and interval[1] - interval[0] > 1e-9 else ""


def measure_in_words(noise: NoiseEstimate, finding: str, interval: tuple[float, float] | None) -> str:
    bounds = bounds_of(interval)
    count = noise.n_draws if bounds and noise.n_draws else noise.n_answers
    return f"{'About ' if bounds else ''}{finding}{bounds}, measured by {count_of(count, 'answer')}."


def how_to_measure(noise: NoiseEstimate, subject: str, where: str) -> str:
    if noise.n_draws >= FEWEST_DRAWS:
        return f"The answers do not measure {subject}: see the warning."
    if noise.n_rows <= FEWEST_DRAWS:
        return f"To measure {subject}, check the rows {where}."
    rows = count_of(FEWEST_DRAWS - noise.n_draws, "more random row" if noise.n_draws else "random row")
    return f"To measure {subject}, check at least {rows} {where}."


def warning_codes(noise: NoiseEstimate) -> set[str]:
    return {warning.code for warning in noise.warnings}


def shown_classes(noise: NoiseEstimate) -> np.ndarray:
    """Those that occur; among three or more, the worst first."""
    occurring = np.flatnonzero(noise.class_shares > 0)
    return occurring if len(occurring) <= 2 else occurring[np.argsort(-noise.rates[occurring], kind="stable")]


def rate_in_words(noise: NoiseEstimate, index: int) -> str:
    if noise.basis == NO_BASIS:
        return "not known"
    # The features and the raters see only some mistakes, and so give no true share.
    has_share = noise.basis in (CHECKED, STATED)
    rate, share = percent(noise.rates[index]), f"; this class is {percent(noise.class_shares[index])} of the rows"
    is_random, share = noise.basis == FEATURES and not noise.is_given, share * has_share
    if is_random and not noise.rates[index] and noise.determined[index]:
        return f"no random noise found{share}"
    rate += " mislabeled at random" if is_random else " mislabeled"
    if noise.rate_intervals is None or noise.is_given or np.ptp(noise.rate_intervals[index]) < 1e-9:
        known = noise.determined[index] or noise.is_given
        return f"{rate}{'' if known else ' (undetermined)'}{share}"
    if not noise.determined[index]:
        return f"undetermined, perhaps {span(noise.rate_intervals[index])} mislabeled{share}"
    return f"{rate} ({span(noise.rate_intervals[index])}){share}"


def confusions_in_words(noise: NoiseEstimate, most: int = 3) -> list[str]:
    """The commonest mistakes, such as "33% of the true 'one' are labeled 'seven'"."""
    wrong = (
        noise.matrix * (1 - np.eye(len(noise.matrix))) * (noise.class_shares > 0)[:, None] * (noise.basis != NO_BASIS)
    )
    cells = zip(*np.unravel_index(np.argsort(-wrong, axis=None, kind="stable")[:most], wrong.shape), strict=True)
    names = noise.classes
    return [
        f"{percent(wrong[true, label])} of the true '{names[true]}' are labeled '{names[label]}'"
        for true, label in cells
        if wrong[true, label] >= 0.005
    ]
