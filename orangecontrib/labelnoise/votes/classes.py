"""From the texts of votes to classes, and to their places on an ordinal scale."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
from Orange.data import Variable
from Orange.misc.collections import natural_sorted

from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import UNSURE_SPELLINGS
from ..tables.cells import BLANKS, PLAIN_NUMBER, spelling
from ..tables.phrases import count_of, listed, some_of
from ..tables.sentences import worded
from ..tables.validation import MOST_SINGLE_CLASSES, check_class_count
from .scales import usual_order

# Unlike among answers, "-" may well be a class here.
NO_VOTE = (BLANKS | UNSURE_SPELLINGS) - {"-", "na"}
DECLARED, ALPHABET = "declared", "alphabet"
EMPTY, NOT_APPLICABLE = frozenset({"", "?", "nan"}), "n/a"
# A value with so few votes, beside one with this many times as many, may be a slip of the pen.
STRAY_VOTES, STRAY_RATIO = 2, 15
MOST_GRADES_WITH_FRACTIONS = 21
DECORATED = re.compile(r"""([*`"'“‘]*)(\.?\w.*?|-\d.*?)([*`"'”’.!,;。]*)""")


@dataclass(frozen=True)
class Classes:
    values: tuple[str, ...]
    of_text: np.ndarray  # each text's index among the values; -1 for no vote
    warnings: tuple[NoiseWarning, ...] = ()
    repairs: tuple[str, ...] = ()
    order_from: str = ""  # DECLARED or ALPHABET, if the votes must bear out the order of the grades


def natural(text: str) -> tuple[float, list[Any], str]:
    """Sorts numbers by size, and "rater 9" before "rater 10"."""
    plain = spelling(text)
    parts = [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d{1,18})", plain))]
    return float(plain) if PLAIN_NUMBER.fullmatch(plain) else np.inf, parts, text


def vote_spelling(text: str) -> str:
    """As `spelling`, and without the full stop, quotes or stars that a language model puts around its answer."""
    plain = spelling(text)
    found = DECORATED.fullmatch(plain) if len(plain) < 200 else None
    return plain if found is None or (bool(found[1]) != bool(found[3].strip(".!,;。"))) else spelling(found[2])


def numbers_in(values: Sequence[str]) -> np.ndarray | None:
    """None unless all are numbers."""
    plain = [*map(vote_spelling, values)]
    return np.array(plain, dtype=float) if all(map(PLAIN_NUMBER.fullmatch, plain)) else None


def read_classes(
    texts: Sequence[str],
    counts: np.ndarray,
    columns: Sequence[Variable],
    *,
    no_vote: frozenset[str],
    is_ordinal: bool,
    order: Sequence[str],
    with_unused: bool,
) -> Classes:
    """``no_vote`` has the spellings that mark a skipped item. The ``order`` counts if it has all the grades."""
    given = Counter({text: count for text, count in zip(texts, counts.tolist(), strict=True) if count})
    _check_kind([text for text in given if vote_spelling(text) not in no_vote], columns, given.total(), is_ordinal)
    declared = [var.values for var in columns if var.is_discrete and len(var.values) <= MOST_SINGLE_CLASSES]
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for text in {*given, *(value for values in declared for value in values if with_unused)}:
        uses[vote_spelling(text)][text] += given[text]
    keys = sorted(uses.keys() - no_vote, key=natural)
    source = ""
    if is_ordinal and numbers_in(keys) is None:
        keys, source = _as_grades(keys, [key for key in keys if uses[key].total()], declared, order)
    values = [" ".join(min(uses[key], key=partial(_rank_as_a_name, uses[key])).split()) for key in keys]
    place, warnings, repairs = {key: index for index, key in enumerate(keys)}, [], []

    if alike := [listed(sorted(+uses[key])) for key in keys if len(+uses[key]) > 1]:
        repairs.append(f"Counted as one class: {some_of(alike, 2)}.")
    if dropped := sum((uses[key] for key in sorted(uses.keys() & no_vote - EMPTY)), Counter()):
        repairs.append(f"Taken for no vote: {count_of(dropped.total(), 'cell')} with {listed(sorted(dropped), 3)}.")
    totals = {value: total for value, key in zip(values, keys, strict=True) if (total := uses[key].total())}
    fewest = min(STRAY_VOTES, max(totals.values(), default=0) / STRAY_RATIO)
    if len(totals) > 2 and (strays := [value for value, total in totals.items() if total <= fewest]):
        warnings.append(worded("stray_votes", listed(strays)))
    of_text = np.array([place.get(vote_spelling(text), -1) for text in texts], int)
    return Classes(tuple(values), of_text, tuple(warnings), tuple(repairs), source)


def _check_kind(texts: list[str], columns: Sequence[Variable], n_votes: int, is_ordinal: bool) -> None:
    name = listed(var.name for var in columns)
    if any(var.is_continuous for var in columns) and (numbers := numbers_in(texts)) is not None:
        has_fractions = bool((np.modf(numbers)[0] != 0).any())
        is_too_fine = has_fractions and (not is_ordinal or len(texts) > MOST_GRADES_WITH_FRACTIONS)
        # Whole numbers may be the codes of many classes, each with several votes.
        if is_too_fine or len(texts) > min(1000, max(MOST_SINGLE_CLASSES, n_votes / 2)):
            raise ValueError(
                f"The votes in {name} are numbers{' with fractions' * has_fractions}, not classes "
                f"({count_of(len(texts), 'different value')}). If they are ratings, choose the ordinal scale, and cut "
                f"them into at most {MOST_GRADES_WITH_FRACTIONS} grades with Discretize, at the same fixed width for "
                "all raters. Otherwise choose another column."
            )
    check_class_count(columns[0].name, len(texts), n_votes)


def _rank_as_a_name(uses: Counter[str], text: str) -> tuple[bool, int, int, str]:
    return spelling(text) != vote_spelling(text), -uses[text], len(text), text


def _as_grades(
    keys: list[str], voted: list[str], declared: Sequence[Sequence[str]], order: Sequence[str]
) -> tuple[list[str], str]:
    """In the user's order; or in that of the columns' values, unless it is the alphabet's; or in the usual one."""
    place = {vote_spelling(grade): index for index, grade in enumerate(order)}
    if all(key in place for key in voted):
        return sorted((key for key in keys if key in place), key=place.__getitem__), ""
    if any(list(values) not in (sorted(values), natural_sorted(values)) for values in declared):
        return _as_declared(keys, declared), DECLARED
    return (usual, "") if (usual := usual_order(keys)) else (keys, ALPHABET)


def _as_declared(keys: list[str], declared: Sequence[Sequence[str]]) -> list[str]:
    """In the order of the columns' values, which Edit Domain sets."""
    sorter: TopologicalSorter[str] = TopologicalSorter(dict.fromkeys(keys, ()))
    for values in declared:
        for lower, higher in pairwise(key for key in dict.fromkeys(map(vote_spelling, values)) if key in keys):
            sorter.add(higher, lower)
    try:
        return list(sorter.static_order())
    except CycleError:
        raise ValueError(
            "The raters' columns have their grades in different orders. Give all the same order in Edit Domain."
        ) from None
