"""What the screen says of a row's copies."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from Orange.data import Table, Variable

from ....audit.audit import Audit
from ....core.features.copies import NO_COPY
from ....tables.cells import text_in
from ....tables.phrases import listed
from ....tables.pictures import source_of
from ..desk.cards import MOST_SHOWN_FEATURES
from ..desk.copies_page import Copy


def copies_in(audit: Audit, group: int) -> list[Copy]:
    contents, n_own = audit.evidence.dataset.contents, len(audit.table)
    assert contents is not None
    rows = np.flatnonzero(contents.copies.group == group)
    labels = np.r_[audit.table.Y[rows[rows < n_own]], np.zeros_like(rows[rows >= n_own])]
    alike = pd.Series(rows).groupby(
        [contents.copies.item[rows], contents.stages[rows], labels], sort=False, dropna=False
    )
    return [_copy(audit, members.to_numpy()) for _, members in alike]


def _copy(audit: Audit, rows: np.ndarray) -> Copy:
    dataset, items, first = audit.evidence.dataset, audit.items, int(rows[0])
    assert dataset.contents is not None
    item = int(dataset.contents.copies.item[first])
    if first < len(audit.table):
        data, row, name = audit.table, first, audit.index.name_of(first)
    else:
        data, row = dataset.contents.test, first - len(audit.table)
        name = f"Test row {row + 1:,}"
    name += f" and {len(rows) - 1:,} more" * (len(rows) > 1)
    rows = rows if data is audit.table else rows[:0]
    captions = _cells(data, row, [audit.table.domain.class_var, dataset.split], "{1}")
    if answers := sorted(
        {audit.answer_names[code] for code in audit.answers[rows].tolist() if code in audit.answer_names}
    ):
        captions.append(f"answered {listed(answers, 2)}")
    if items.are_visible:
        text = "\n\n".join(_cells(data, row, items.texts, "{1}"))
    else:
        text = "\n".join(_cells(data, row, [*items.details, *data.domain.attributes[:MOST_SHOWN_FEATURES]], "{0}: {1}"))
    pictures = [data.domain[var.name] for var in items.pictures if var.name in data.domain]
    sources = [source_of(text_in(data, var, row), var) for var in pictures]
    return Copy(rows, item, name, "  ·  ".join(captions), text, sources)


def _cells(data: Table, row: int, columns: Iterable[Variable | None], form: str) -> list[str]:
    """By name, since the test rows have columns of their own."""
    names = [var.name for var in columns if var is not None and var.name in data.domain]
    return [form.format(name, text) for name in names if (text := text_in(data, data.domain[name], row))]


def copies_in_words(audit: Audit, row: int) -> str:
    """The classes that the row's copies have, where they are not its label."""
    contents, labels = audit.evidence.dataset.contents, audit.table.Y
    if contents is None or (group := contents.copies.group[row]) == NO_COPY:
        return ""
    rows = np.flatnonzero(contents.copies.group[: len(labels)] == group)
    rows = rows[rows != row]
    classes = np.where(audit.answers[rows] >= 0, audit.answers[rows], labels[rows])
    if not len(others := classes[np.abs(classes - labels[row]) > 0].astype(int)):
        return ""
    names = listed((audit.target.values[index] for index in np.unique(others)), 3)
    return f"Its {'copy has' if len(others) == 1 else 'copies have'} {names}: see the tab Overview. "
