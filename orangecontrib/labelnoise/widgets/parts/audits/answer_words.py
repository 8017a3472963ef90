"""What a widget says about its answers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ....answers.comparison import ABSENT, CHANGED, FOUND, OTHER_TABLE, TWIN
from ....answers.listing import answer_text, old_name
from ....answers.located import CLASS_IS_GONE, DOUBTS, NOW_POSITIVE, OTHER_QUESTION, WITHDRAWN, Located
from ....answers.log import AnswerLog
from ....tables.answers.answer_column import NO_CLASS, NOT_SURE, is_decided
from ....tables.phrases import count_of, listed, some_of

DOUBT_WORDS = {
    OTHER_TABLE: (
        "this may be another table: its rows match the answered ones only in their IDs, positions or a few values"
    ),
    TWIN: "the rows have moved, and have no ID to tell them from equal ones",
    CHANGED: "their rows have changed, and may be other rows",
}


def count_in_words(answers: np.ndarray, located: Located) -> str:
    given = int(is_decided(answers).sum())

    def kept(*states: int) -> int:
        return len(located.one_for_each_row(located.places(*states)))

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
    kept = {(log.tables[one.table].question, one.row_key) for one in log.entries if not one.withdrawn_in}
    return f"{count_of(len(kept), 'answer')} kept." if kept else ""


def doubt_in_words(located: Located) -> str:
    if not (places := located.to_confirm):
        return ""
    reason = Counter(located.states[place] for place in places).most_common(1)[0][0]
    count = len(located.one_for_each_row(places))
    return f"{count_of(count, 'answer')} set aside, since {DOUBT_WORDS[reason]}. Are they about these rows?"


def conflicts_in_words(located: Located) -> str:
    if not located.conflicts:
        return ""
    rows = _named_rows(located, list(located.conflicts))
    return f"Conflicting answers in {rows}. They come first in the tab Check, so answer them again."


def remark_on(located: Located, in_column: np.ndarray) -> str:
    """The first that applies. ``in_column`` are the answers that came with the table."""
    places, own = located.places(ABSENT), located.answers
    matches = [located.matches[located.log.entries[place].sightings[-1].table] for place in places]
    if missing := next((found.missing for found in matches if found.missing), ()):
        return f"The kept answers were given while the table had {listed(missing, 3)}, and return with that."
    # With no answer found at all, this is simply another table.
    if (absent := located.one_for_each_row(places)) and any(found.is_same_table for found in matches):
        names = some_of([*map(old_name, absent)])
        return f"Answered rows that were not found: {names}. Their answers are kept, in the tab Answers."
    if gone := {str(located.log.entries[place].answer) for place in located.places(CLASS_IS_GONE)}:
        return f"Answers with {listed(sorted(gone))} are set aside, since there is no such class any more."
    if rows := np.flatnonzero((own >= 0) & (in_column >= 0) & (own != in_column)).tolist():
        return f"In {_named_rows(located, rows)}, the answers given here count, and not those in the table's column."
    return ""


def _named_rows(located: Located, rows: Sequence[int]) -> str:
    return f"{count_of(len(rows), 'row')} ({some_of([located.index.name_of(row) for row in rows])})"


def conflict_in_words(located: Located, row: int, names: Sequence[str]) -> str:
    if row not in located.conflicts:
        return ""
    kept, other = (answer_text(answer, names) for answer in located.conflicts[row])
    return f"It was answered with both '{kept}' and '{other}'. "


def last_in_words(log: AnswerLog, located: Located | None, names: Sequence[str]) -> str:
    """The step that an undo would take back."""
    if not (places := to_undo(log, located)):
        return ""
    entries = [log.entries[place] for place in places]
    if entries[0].withdrawn_in:
        return f"Last: {count_of(len({entry.row_key for entry in entries}), 'answer')} withdrawn."
    name, texts = old_name(entries[0]), [answer_text(entry.answer) for entry in entries]
    if located is not None and all(located.states[place] == FOUND for place in places):
        name = located.index.name_of(located.rows[places[0]])
        texts = [answer_text(located.given[place], names) for place in places]
    name = name if len(places) == 1 else count_of(len(places), "row")
    return f"Last answer: {listed(dict.fromkeys(texts), 3)} for {name}."


def to_undo(log: AnswerLog, located: Located | None) -> list[int]:
    return log.to_undo(None if located is None else set(located.places(FOUND, WITHDRAWN)))
