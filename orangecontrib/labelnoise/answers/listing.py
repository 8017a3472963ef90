"""Every answer with its source and its state, as users see it and send it out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from Orange.data import Table

from ..core.features.rows import UNCHECKED
from ..tables.answers.answer_column import ANSWER, NO_CLASS_TEXT, NOT_SURE, NOT_SURE_TEXT, is_decided
from ..tables.answers.row_keys import ROW_KEY
from ..tables.outputs import from_records
from .comparison import ABSENT, CHANGED, DUPLICATE, FOUND, OTHER_TABLE
from .log import CLASS_IS_GONE, NO_TABLE, NOW_POSITIVE, OTHER_QUESTION, AnswerLog, row_ids
from .sheet_values import ROW_NAME
from .sheets import COMMENT, key_texts

STATE, HERE, IN_COLUMN = "State", "this widget", "the answers column"
COUNTS, OVERRULED, SHARED = "counts", "overruled", "counts, with its group"
STATE_WORDS = {
    FOUND: COUNTS,
    ABSENT: "row not found",
    OTHER_TABLE: "set aside: perhaps another table",
    DUPLICATE: "set aside: one of several equal rows",
    CHANGED: "set aside: the row has changed",
    CLASS_IS_GONE: "the class is gone",
    NOW_POSITIVE: "the row is now a labeled positive",
    OTHER_QUESTION: "",
    NO_TABLE: "kept",
}


def answer_texts(answers: np.ndarray | list[int], classes: Sequence[str]) -> np.ndarray:
    return np.array([*classes, NO_CLASS_TEXT, NOT_SURE_TEXT, ""], dtype=object)[answers]


def lines_of(log: AnswerLog) -> tuple[pd.DataFrame, np.ndarray]:
    """What each source last said about each row, the latest first; and by entry, its line or -1.

    A line has the ``place`` of its entry, and its ``row``, which is -1 unless it is certain.
    """
    active = np.flatnonzero(log.entries["withdrawn_in"] == 0)[::-1]
    rows, line_of_entry = pd.factorize(row_ids(log.entries["last"])[active])[0], np.full(len(log.entries), -1)
    line_of_entry[active], distinct = pd.factorize(rows * len(log.texts) + log.entries["source"][active])
    latest, answered = np.full((2, len(distinct)), -1)
    np.maximum.at(latest, line_of_entry[active], active)
    with_answer = active[log.entries["last"]["answer"][active] != UNCHECKED]
    np.maximum.at(answered, line_of_entry[with_answer], with_answer)
    places = np.where(answered >= 0, answered, latest)

    rows, last, codes = log.rows[places], log.entries["last"][places], log.entries["state"][places]
    states = np.array([STATE_WORDS[code] for code in range(len(STATE_WORDS))], dtype=object)[codes]
    answers, labels = np.empty((2, len(places)), dtype=object)
    for number in pd.unique(last["table"]).tolist():
        among, table = last["table"] == number, log.table(number)
        answers[among] = answer_texts(last["answer"][among], table.classes)
        labels[among] = _label_texts(last["label"][among], table.classes)
        states[among & (codes == OTHER_QUESTION)] = f"about {table.question}"
    if log.is_on_a_table:
        states[(rows >= 0) & (last["answer"] != log.answers[rows])] = OVERRULED
        states[(rows >= 0) & (last["answer"] == UNCHECKED)] = "comment"
    sources = np.array([HERE, *log.texts[1:]], dtype=object)[log.entries["source"][places]]
    comments = np.array(log.texts, dtype=object)[log.entries["comment"][latest]]
    lines = {"place": places, "row": rows, "answer": answers, "source": sources, "state": states, "comment": comments}
    return pd.DataFrame(lines | {"label": labels}), line_of_entry


def lines_in_column(log: AnswerLog, in_column: np.ndarray) -> pd.DataFrame:
    """Of the answers that came with the table."""
    rows = np.flatnonzero(in_column != UNCHECKED)
    counts = np.isin(log.answers[rows], (UNCHECKED, NOT_SURE)) | (log.answers[rows] == in_column[rows])
    answers, states = answer_texts(in_column[rows], log.index.classes), np.where(counts, COUNTS, OVERRULED)
    lines = {"place": -1, "row": rows, "answer": answers, "source": IN_COLUMN, "state": states, "comment": ""}
    return pd.DataFrame(lines | {"label": _label_texts(log.index.labels[rows], log.index.classes)})


def _label_texts(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    return answer_texts(labels.clip(UNCHECKED), classes)


def answers_table(log: AnswerLog, answers: np.ndarray, units: np.ndarray | None = None) -> Table | None:
    """Another widget can take it in as a sheet. There the later line wins, so those that count come last.

    ``units`` is equal for rows that share one answer. Those that have none in ``answers`` get a line for their group's.
    """
    lines = lines_of(log)[0][::-1]
    lines = pd.concat([lines[lines["state"] != COUNTS], counting := lines[lines["state"] == COUNTS]])
    if units is not None:
        counting = counting.assign(is_decided=is_decided(answers[counting["row"]])).sort_values(["is_decided", "row"])
        leading = counting.assign(unit=units[counting["row"]]).drop_duplicates("unit", keep="last").drop(columns="row")
        others = np.flatnonzero((units >= 0) & (answers == UNCHECKED))
        shared = leading.merge(pd.DataFrame({"row": others, "unit": units[others]}))
        lines = pd.concat([lines, shared.assign(state=SHARED, comment="")[lines.columns]])
    if lines.empty:
        return None
    last, rows = log.entries["last"][lines["place"]], lines["row"].to_numpy()
    names, keys = np.empty((2, len(lines)), dtype=object)
    for number in pd.unique(last["table"]).tolist():
        among, table = last["table"] == number, log.table(number)
        positions = np.where(rows >= 0, rows, last["position"])[among]
        names[among] = [*map(table.name_of, positions.tolist())]
        keys[among] = key_texts(table, positions, prefers_plain=True)
    cells = np.column_stack([names, lines[["answer", "source", "state", "comment"]], keys])
    return from_records("Answers", (ROW_NAME, ANSWER, "Source", STATE, COMMENT, ROW_KEY), (), cells)
