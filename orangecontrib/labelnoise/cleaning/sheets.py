"""Rows that go out to a colleague as a table, and come back with answers."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from Orange.data import StringVariable, Table, Variable

from ..core.audit.record import BY_FIX, BY_HAND
from ..core.data.rows import UNCHECKED
from ..tables.answer_column import ANSWER, ANSWERS_FOR, NO_CLASS, NO_CLASS_TEXT, NOT_SURE, decode_answers
from ..tables.cells import set_aside, spelling, texts_of
from ..tables.outputs import with_metas, without_metas
from ..tables.row_keys import PASSING, ROW_KEY, RowIndex, row_keys
from .answer_log import RETURNED, AnswerLog

KEY_FORM = re.compile(r"k([0-9a-f]{16})", re.IGNORECASE)


def sheet_table(index: RowIndex, rows: np.ndarray) -> Table | None:
    """With an empty column for the answers, and without any suggestion."""
    if not len(rows):
        return None
    batch = index.data[rows]
    batch = set_aside(batch, [var for var in batch.domain.attributes if PASSING.fullmatch(var.name)])
    batch = without_metas(
        batch, [var for var in batch.domain.metas if PASSING.fullmatch(var.name) or ANSWERS_FOR in var.attributes]
    )
    # The letter keeps a spreadsheet from taking the key for a number.
    keys = np.array([f"k{key:016x}" for key in index.keys(rows)], dtype=object)
    batch = with_metas(
        batch, [(StringVariable(ROW_KEY), keys), (StringVariable(ANSWER), np.full(len(rows), "", dtype=object))]
    )
    batch.name = "Rows to check"
    return batch


def take_in(
    log: AnswerLog,
    returned: Table,
    index: RowIndex,
    values: Sequence[str],
    labels: np.ndarray | None,
    synonyms: Mapping[str, int],
) -> tuple[AnswerLog, list[str]]:
    """The log with those of the table's answers that it does not yet have, and the texts that are no answers."""
    columns = {spelling(var.name): var for var in (*returned.domain.variables, *returned.domain.metas)}
    marked = next((var for var in columns.values() if ANSWERS_FOR in var.attributes), None)
    if (column := marked or columns.get(spelling(ANSWER))) is None:
        raise ValueError(
            f"The table on the Answers input has no column '{ANSWER}'. Fill in the one that Rows to Check "
            "has, and keep the header in the first row."
        )
    texts, which = texts_of(returned, column)
    decoded = [
        synonyms.get(spelling(text)) if answer is None else answer
        for text, answer in zip(texts, decode_answers(texts, values), strict=True)
    ]
    strange = [text for text, answer in zip(texts, decoded, strict=True) if answer is None]
    answers = np.array([UNCHECKED if answer is None else answer for answer in decoded])[which]
    given = np.flatnonzero(answers != UNCHECKED)
    keys = _keys(returned, columns.get(spelling(ROW_KEY)), index, given)

    # The batch may have gone out before the widget's ID column was changed.
    rows = np.full(len(keys), -1)
    for scheme in (index.scheme, *log.schemes, index.by_content):
        if (rows < 0).any():
            rows = np.where(rows < 0, index.rows(scheme, keys), rows)
    known, entries = {(entry.key, entry.answer) for entry in log.entries if entry.source == RETURNED}, []
    for key, row, answer in zip(keys, rows.tolist(), answers[given].tolist(), strict=True):
        label = None if labels is None or row < 0 or np.isnan(labels[row]) else values[int(labels[row])]
        name = None if answer == NOT_SURE else NO_CLASS_TEXT if answer == NO_CLASS else values[answer]
        entry = (key if row < 0 else index.keys([row])[0], name, label)
        if entry[:2] not in known:
            known.add(entry[:2])
            entries.append(entry)
    # Whoever skips rows of our sheet, or brings rows of their own, has picked them by hand.
    is_ours = spelling(ROW_KEY) in columns and np.array_equal(given, np.arange(len(given)))
    return log.with_entries(
        index.scheme, entries, RETURNED, BY_FIX if is_ours else BY_HAND
    ) if entries else log, strange


def _keys(returned: Table, column: Variable | None, index: RowIndex, rows: np.ndarray) -> list[int]:
    if column is None:
        keys = row_keys(returned, index.scheme["columns"], by_id=False)
        if keys is None:
            raise ValueError(
                f"The answers' rows cannot be recognised. Keep the column '{ROW_KEY}' in the table, or the rows' ID."
            )
        return keys[rows].tolist()
    texts, which = texts_of(returned, column)
    found = [KEY_FORM.fullmatch(texts[place].strip()) for place in which[rows]]
    if None in found:
        damaged = texts[which[rows[found.index(None)]]]
        raise ValueError(
            f"A row with an answer has '{damaged}' as its '{ROW_KEY}'. Restore that "
            "column from the batch that went out."
        )
    return [int(match[1], 16) for match in found if match]
