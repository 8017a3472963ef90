"""Votes that stand for no vote, such as "N/A", or 99 among the grades 1 to 5."""

from collections.abc import Callable

import numpy as np

from ..tables.cells import PLAIN_NUMBER
from .classes import NO_VOTE, NOT_APPLICABLE, vote_spelling
from .structure import combined, kappa_within
from .vote_cells import VoteCells
from .vote_forms import ORDINAL, Reading

# A value is a class if the raters agree on it by this much kappa. Skipping is mostly one rater's own doing.
AGREED, FEWEST_TELLING, SLIPS = 0.5, 20, 0.01
AMONG_NUMBERS = frozenset({"none", "-", "--", "–", "—", ".", "na", "n.a", "missing", "skip", "skipped", "x"})
HIGH_CODES = frozenset({9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999})


def no_votes(cells: VoteCells, own: np.ndarray, *, is_long: bool, reading: Reading) -> frozenset[str]:
    """The spellings that are no votes among these cells. What the order of the grades names is a vote."""
    is_ordinal, named = reading.scale == ORDINAL, {*map(vote_spelling, reading.order)}
    keys = np.array([*map(vote_spelling, cells.texts)], dtype=object)
    counts = np.bincount(cells.text[own], minlength=len(keys))
    given = {*keys[counts > 0]}

    def kappa_of(key: str) -> tuple[float, float, int]:
        """On whether a vote is this one; on the other votes; and how many are this one."""
        first = own[np.unique(combined(cells.item[own], cells.rater[own]), return_index=True)[1]]  # without repeats
        item, text = cells.item[first], cells.text[first]
        is_it = (keys == key)[text]
        return kappa_within(item, is_it.astype(int)), kappa_within(item[~is_it], text[~is_it]), int(is_it.sum())

    found = NO_VOTE
    if is_long and not is_ordinal and NOT_APPLICABLE in given and kappa_of(NOT_APPLICABLE)[0] >= AGREED:
        found -= {NOT_APPLICABLE}
    numbers = {*filter(PLAIN_NUMBER.fullmatch, given)}
    is_word = [key not in numbers and key not in NO_VOTE | AMONG_NUMBERS for key in keys]
    if len(numbers) < 2 or counts[is_word].sum() > SLIPS * len(own):
        return found
    if numbers <= named:
        return found | (AMONG_NUMBERS - named)
    return found | AMONG_NUMBERS | _numeric_codes({float(key): key for key in numbers}, kappa_of, is_ordinal)


def _numeric_codes(
    numbers: dict[float, str], kappa_of: Callable[[str], tuple[float, float, int]], is_ordinal: bool
) -> set[str]:
    """One that lies apart from the scale is no grade, though it may be a class. One next to the scale may be either."""
    apart = _apart_from_the_scale(sorted(numbers))
    codes = {numbers[code] for code in apart if is_ordinal or kappa_of(numbers[code])[0] < AGREED}
    scale = sorted(numbers.keys() - apart)
    if len(scale) > 2 and (scale[:2] == [-1, 0] or (scale[:2] == [0, 1] and is_ordinal)):
        on_it, on_the_rest, count = kappa_of(lowest := numbers[scale[0]])
        if not on_it and on_the_rest >= AGREED and count >= FEWEST_TELLING:
            if scale[0] == 0:
                raise ValueError(
                    "The raters agree on the other grades, but on 0 no better than chance, so it may stand for a "
                    "missing vote. If so, blank it in the file. If it is a grade, give the order of all grades."
                )
            codes.add(lowest)
    return codes


def _apart_from_the_scale(numbers: list[float]) -> set[float]:
    """Not on a scale such as -2, -1, 1, 2, or 1, 3, 5, 7, 9."""
    scale = [number for number in numbers if number >= 0 and number not in HIGH_CODES]
    if len(scale) < 2:
        return set()
    step, negative = max(np.diff(scale)), [number for number in numbers if number < 0]
    high = {number for number in numbers if number in HIGH_CODES and number - scale[-1] >= 3 * step}
    is_two_sided = [-number for number in reversed(negative)] == [number for number in scale if number]
    low = {
        number for number in negative if (negative[-1] < scale[0] - step or number <= -9 * step) and not is_two_sided
    }
    return high | low
