"""What a widget says about its answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....answers.comparison import ABSENT, CHANGED, DOUBTS, DUPLICATE, FOUND, OTHER_TABLE
from ....answers.listing import answer_texts
from ....answers.log import CLASS_IS_GONE, NO_TABLE, NOW_POSITIVE, OTHER_QUESTION, AnswerLog
from ....tables.answers.answer_column import NO_CLASS, NOT_SURE, is_decided
from ....tables.phrases import count_of, listed, some_of

DOUBT_WORDS = {
    OTHER_TABLE: (
        "this may be another table: its rows match the answered ones only in their IDs, positions or a few values"
    ),
    DUPLICATE: "the rows have moved, and have no ID to tell them from equal ones",
    CHANGED: "their rows have changed, and may be other rows",
}


def count_in_words(answers: np.ndarray, log: AnswerLog) -> str:
    given = int(is_decided(answers).sum())

    def kept(*states: int) -> int:
        return len(log.one_for_each_row(log.places(*states)))

    counts = {
        "of them no class": np.sum(answers == NO_CLASS),
        "not sure": np.sum(answers == NOT_SURE),
        "set aside": kept(*DOUBTS, CLASS_IS_GONE, NOW_POSITIVE),
        "kept for rows that are absent": kept(ABSENT),
        "kept for another question": kept(OTHER_QUESTION),
    }
    parts = [f"{count:,} {words}" for words, count in counts.items() if count]
    return ", ".join([count_of(given, "answer") if given else "No answers yet", *parts]) + "."


def count_without_a_table(log: AnswerLog) -> str:
    kept = log.one_for_each_row(log.places(NO_TABLE))
    return f"{count_of(len(kept), 'answer')} kept." if len(kept) else ""


def damage_in_words(answers: AnswerLog, ticks: AnswerLog) -> str:
    losses = [f"Of the saved answers, this could not be read: {lost}." for lost, _ in answers.unread]
    losses += ["The saved ticks could not all be read."] * bool(ticks.unread)
    return " ".join([*losses, "The workflow keeps the damaged text as it was."]) if losses else ""


def doubt_in_words(log: AnswerLog) -> str:
    if not len(places := log.to_confirm):
        return ""
    reason, count = int(np.bincount(log.entries["state"][places]).argmax()), len(log.one_for_each_row(places))
    return f"{count_of(count, 'answer')} set aside, since {DOUBT_WORDS[reason]}. Are they about these rows?"


def conflicts_in_words(log: AnswerLog) -> str:
    if not log.conflicts:
        return ""
    rows = _named_rows(log, list(log.conflicts))
    return f"Conflicting answers in {rows}. They come first in the tab Check, so answer them again."


def remark_on(log: AnswerLog, in_column: np.ndarray) -> str:
    """The first that applies. ``in_column`` are the answers that came with the table."""
    absent, own = log.one_for_each_row(log.places(ABSENT)), log.answers
    matches = [*filter(None, map(log.match, pd.unique(log.entries["last"]["table"][absent]).tolist()))]
    if missing := next((old.missing for old in matches if old.missing), ()):
        return f"The kept answers were given while the table had {listed(missing, 3)}, and return with that."
    # With no answer found at all, this is simply another table.
    if any(old.found.is_same_table for old in matches):
        names = some_of([*map(log.name_of, absent)])
        return f"Answered rows that were not found: {names}. Their answers are kept, in the tab Answers."
    if gone := sorted(_texts(log, log.places(CLASS_IS_GONE))):
        return f"Answers with {listed(gone)} are set aside, since there is no such class any more."
    if rows := np.flatnonzero((own >= 0) & (in_column >= 0) & (own != in_column)).tolist():
        return f"In {_named_rows(log, rows)}, the answers given here count, and not those in the table's column."
    return ""


def conflict_in_words(log: AnswerLog, row: int, names: Sequence[str]) -> str:
    if row not in log.conflicts:
        return ""
    kept, other = answer_texts([*log.conflicts[row]], names)
    return f"It was answered with both '{kept}' and '{other}'. "


def last_in_words(log: AnswerLog, names: Sequence[str]) -> str:
    """The step that an undo would take back. ``names`` are those of the classes on the screen."""
    if not len(places := log.to_undo):
        return ""
    if log.entries["withdrawn_in"][places[0]]:
        return f"Last: {count_of(len(log.one_for_each_row(places)), 'answer')} withdrawn."
    is_here = len(names) and (log.entries["state"][places] == FOUND).all()
    texts = answer_texts(pd.unique(log.entries["last"]["answer"][places]), names) if is_here else _texts(log, places)
    name = log.name_of(places[0]) if len(places) == 1 else count_of(len(places), "row")
    label = log.entries["last"]["label"][places[0]]
    has_label = is_here and len(places) == 1 and label >= 0 and log.index.is_labeled is None
    was = f", which was labeled '{names[label]}'" if has_label else ""
    return f"Last answer: {listed(texts, 3)} for {name}{was}."


def _named_rows(log: AnswerLog, rows: Sequence[int]) -> str:
    return f"{count_of(len(rows), 'row')} ({some_of([*map(log.index.name_of, rows)])})"


def _texts(log: AnswerLog, places: np.ndarray) -> list[str]:
    """The distinct answers, as the tables that they were last found in call them."""
    last = log.entries["last"][places]
    pairs = pd.DataFrame({"table": last["table"], "answer": last["answer"]}).drop_duplicates().to_numpy().tolist()
    return [*{answer_texts([answer], log.table(number).classes)[0]: None for number, answer in pairs}]
