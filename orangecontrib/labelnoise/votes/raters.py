"""Who the raters are: one person under two spellings, a column that is no rater, and questions in their names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from ..tables.cells import spelling
from ..tables.phrases import listed, some_of
from ..tables.rater_names import FINAL_NAME, PERSON_NAME, REMARK_NAME
from .structure import Coded, cells_of, kappa_within

SEPARATOR = re.compile(r"\s*[_.:]\s*|\s+-\s+|[ -]")
# The columns of one question agree so many times better than all columns do.
CLEARLY = 1.25


def without_final(names: Sequence[str], ours: Collection[str]) -> tuple[np.ndarray, list[str]]:
    """By rater, whether it is one; and the repair. A decision that was made from the votes would agree with them.

    Columns of ``ours`` are never guessed, so the user has chosen them knowingly.
    """
    is_final = (FINAL_NAME.search(name) and not PERSON_NAME.search(name) and name not in ours for name in names)
    is_rater = np.array([not one for one in is_final], dtype=bool)
    if is_rater.all() or is_rater.sum() < 2:
        return np.ones(len(names), dtype=bool), []
    final = listed((name for name, counts in zip(names, is_rater, strict=True) if not counts), 3)
    return is_rater, [f"Left out, as a decision and not a rater: {final}."]


def with_one_spelling(names: list[str], rater: np.ndarray, item: np.ndarray) -> tuple[list[str], np.ndarray, list[str]]:
    """The names, each vote's rater among them, and the repair. Two who mostly vote on the same items are two people."""
    by_spelling, same_as, merged = defaultdict(list), np.arange(len(names)), []
    for index, name in enumerate(names):
        by_spelling[" ".join(name.casefold().split())].append(index)
    counts = np.bincount(rater, minlength=len(names))
    for alike in (one for one in by_spelling.values() if len(one) > 1):
        main, *others = sorted(alike, key=lambda index: (-counts[index], names[index]))
        for other in others:
            if 2 * np.isin(item[rater == other], item[rater == main]).sum() <= counts[other]:
                same_as[other] = main
                merged.append(listed([names[main], names[other]]))
    kept, place = np.unique(same_as, return_inverse=True)
    return (
        [names[index] for index in kept],
        place[rater],
        [f"Counted as one rater: {some_of(merged, 2)}."] * bool(merged),
    )


def questions_in_names(columns: Sequence[Coded]) -> dict[str, tuple[str, str]]:
    """For columns such as tone_Ann, tone_Bo and topic_Ann, each one's question and rater; else nothing.

    Either part of a name may be the question. It is the one under which the columns agree.
    """
    found, best = {}, 0.0
    for cut in (0, -1):
        parts = {
            one: (one.name[: gaps[cut].start()], one.name[gaps[cut].end() :])
            for one in columns
            if (gaps := [*SEPARATOR.finditer(one.name)])
        }
        for names in (parts, {one: (rater, question) for one, (question, rater) in parts.items()}):
            by_question = defaultdict(list)
            for one, (question, rater) in names.items():
                if question and rater and not REMARK_NAME.search(question):
                    by_question[question].append(one)
            kappas = {question: _agreement(own) for question, own in by_question.items() if len(own) > 1}
            panel = {
                spelling(names[one][1]) for question in kappas if kappas[question] for one in by_question[question]
            }
            asked = [own for question, own in by_question.items() if _is_asked(own, names, panel, kappas.get(question))]
            raters = [spelling(names[one][1]) for own in asked for one in own]
            kappa = float(np.mean([*kappas.values()])) if kappas else 0
            if len(asked) > 1 and len({*raters}) < len(raters) and kappa > best:
                found, best = {one.name: names[one] for own in asked for one in own}, kappa
    return found if best > CLEARLY * _agreement([one for one in columns if one.name in found]) else {}


def _agreement(columns: Sequence[Coded]) -> float:
    return kappa_within(*cells_of(columns)[1:]) if columns else 0


def _is_asked(
    columns: Sequence[Coded], names: dict[Coded, tuple[str, str]], panel: set[str], kappa: float | None
) -> bool:
    """A question on which the raters fail to agree is one too, if they are known from others and go by names."""
    raters = [spelling(names[one][1]) for one in columns]
    return bool(kappa) or (all(rater in panel for rater in raters) and not all(map(str.isdigit, raters)))
