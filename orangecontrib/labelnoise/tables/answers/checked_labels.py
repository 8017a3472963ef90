"""Each row's final label, with its old one and what the change rests on; and the table that the user takes away."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table, Variable

from ...core.intervals import Estimate
from ..cells import texts_by_row
from ..outputs import MOST_DENSE_CELLS
from .answer_column import NO_CLASS, marked_answers
from .mended_table import LEFT_OUT, OLD, STATUS, RowStatus
from .pick_column import pick_column

# Beyond this, a float is not every whole number.
LARGEST_WHOLE = 2**53
NO_GAIN = Estimate(0, 0, 0)


@dataclass(frozen=True)
class CheckedLabels:
    """Arrays are by row, and labels are indices of the target's values, or NaN."""

    data: Table  # the user's columns
    target: DiscreteVariable
    old: np.ndarray
    final: np.ndarray
    status: np.ndarray
    gain: Estimate  # the wrong labels that the changes without an answer remove, on balance
    n_found: int  # the labels that answers have replaced. One that was blank was no mistake.

    @classmethod
    def of(
        cls,
        data: Table,
        target: DiscreteVariable,
        old: np.ndarray,
        suggested: np.ndarray,
        answers: np.ndarray,
        others: dict[RowStatus, Any],
        gain: Estimate = NO_GAIN,
    ) -> CheckedLabels:
        """``others`` has the rows of each status that the answers do not show. A later one beats an earlier one."""
        status = np.select(
            [answers == NO_CLASS, (answers >= 0) & (answers == old), answers >= 0],
            [RowStatus.NO_CLASS, RowStatus.CONFIRMED, RowStatus.CORRECTED],
            RowStatus.UNCHECKED,
        )
        for kind, rows in others.items():
            status[rows] = kind
        final = np.where(answers >= 0, answers, suggested)
        final[np.isin(status, LEFT_OUT)] = np.nan
        n_found = int(np.sum((answers >= 0) & (np.abs(answers - old) > 0)))
        return cls(data, target, old, final, status, gain, n_found)

    @property
    def counts(self) -> dict[RowStatus, int]:
        return {RowStatus(code): int(count) for code, count in enumerate(np.bincount(self.status)) if count}

    def to_frame(self, like: str | Path | None = None) -> pd.DataFrame:
        """Orange keeps texts and numbers apart, so the columns' order is read from the file that they came from."""
        name, domain = self.target.name, self.data.domain
        ours = (pick_column(domain), marked_answers(domain))
        columns = {var.name: _cells(self.data, var) for var in domain.metas if var not in ours}
        columns |= {var.name: _cells(self.data, var) for var in _features(self.data)}
        old, final = (_texts(self.target, labels) for labels in (self.old, self.final))
        status = np.array([kind.words for kind in RowStatus], dtype=object)[self.status]
        if name in domain:  # in a pool, the user has words of their own for the unlabeled rows
            old = np.asarray(_cells(self.data, domain[name]))
            is_kept = (self.final == self.old) & ((old != "") | (self.status == RowStatus.UNCHECKED))
            final = np.where(is_kept, old, final)
        if OLD.format(name) in columns and STATUS.format(name) in columns:  # a second round of checking
            old, earlier = (
                pd.Series(columns.pop(end.format(name))).astype("string").fillna("") for end in (OLD, STATUS)
            )
            status = np.where(self.status == RowStatus.UNCHECKED, earlier, status)
            status[(self.status == RowStatus.CONFIRMED) & (final != old).to_numpy(bool)] = RowStatus.CORRECTED.words
        columns[name] = final
        order = {title: place for place, title in enumerate(_header(like))}
        frame = pd.DataFrame(
            {title: columns[title] for title in sorted(columns, key=lambda one: order.get(one.strip(), np.inf))}
        )
        for end, cells in ((OLD, old), (STATUS, status)):
            frame.insert(frame.shape[1], end.format(name), cells, allow_duplicates=True)
        return frame


def _features(data: Table) -> tuple[Variable, ...]:
    """A bag of words is no column of the user's."""
    if sp.issparse(data.X) and any(var.is_string for var in data.domain.metas):
        return tuple(var for var in data.domain.attributes if var.compute_value is None and var.is_discrete)
    if sp.issparse(data.X) and len(data) * data.X.shape[1] > MOST_DENSE_CELLS:
        raise ValueError(
            "This sparse table is too large for CSV or Excel. Save Mended Data as a pickle, with Save Data."
        )
    return data.domain.attributes


def _texts(target: DiscreteVariable, labels: np.ndarray) -> np.ndarray:
    return np.array([*target.values, ""], dtype=object)[np.nan_to_num(labels, nan=-1).astype(np.intp)]


def _cells(data: Table, column: Variable) -> Any:
    if not column.is_continuous or column.is_time:
        return texts_by_row(data, column)
    numbers = np.asarray(data.get_column(column), dtype=float)
    is_whole = (np.isnan(numbers) | ((numbers == numbers.round()) & (np.abs(numbers) < LARGEST_WHOLE))).all()
    return pd.array(numbers, dtype="Int64") if is_whole else numbers


def _header(path: str | Path | None) -> list[str]:
    """Empty if there is no such file any more, or it is of a kind without a header."""
    if path is None:
        return []
    try:
        if Path(path).suffix.lower() in (".xlsx", ".xls"):
            top = pd.read_excel(path, nrows=0)
        else:
            top = pd.read_csv(path, nrows=0, sep=None, engine="python", encoding="utf-8-sig", encoding_errors="replace")
    except Exception:
        return []
    return [str(title).strip() for title in top.columns]
