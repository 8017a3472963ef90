"""The rules by which Label Issues selects rows, and what it does with them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import Table

from ..tables.row_keys import RowIndex
from .corrected_scores import label_checksum
from .findings import Findings
from .mending import likely_errors, relabeled, still_wrong

LIKELY, TOP, ABOVE, BY_HAND = "likely", "top", "above", "by hand"
RELABEL, REMOVE, KEEP = "relabel", "remove", "keep"


@dataclass(frozen=True)
class Selection:
    rule: str
    top: int
    threshold: float
    picked: dict[str, Any]  # as ``stored_picks`` gives them
    remedy: str

    def rows(self, findings: Findings, index: RowIndex) -> np.ndarray:
        """By falling suspicion, and never a row with an answer."""
        if self.rule == TOP:
            return findings.with_company(findings.listed[: self.top])
        if self.rule == BY_HAND:
            return findings.with_company(picked_rows(self.picked, index))
        order = findings.order
        return likely_errors(findings) if self.rule == LIKELY else order[findings.p_wrong[order] > self.threshold]

    def mend(self, findings: Findings, rows: np.ndarray) -> Mending:
        none = rows[:0]
        changed = rows[findings.suggested[rows] != findings.data.Y[rows]] if self.remedy == RELABEL else none
        removed, table = rows if self.remedy == REMOVE else none, relabeled(findings, changed)
        answers = findings.training.answers
        return Mending(
            table[np.delete(np.arange(len(table)), removed)] if len(removed) else table,
            int(np.sum(answers >= 0)),
            int(np.sum((answers >= 0) & (answers != findings.data.Y))),
            len(changed),
            len(removed),
            still_wrong(findings, changed, removed),
        )


@dataclass(frozen=True)
class Mending:
    table: Table
    n_checked: int
    n_corrected: int
    n_changed: int
    n_removed: int
    still_wrong: tuple[float, float, float] | None


def stored_picks(index: RowIndex, rows: np.ndarray) -> dict[str, Any]:
    return {"scheme": index.scheme, "keys": index.keys(rows)}


def picked_rows(picked: dict[str, Any], index: RowIndex) -> np.ndarray:
    """Format 1 stored row numbers, which hold only for the very labels that it took a checksum of."""
    if "keys" in picked:
        rows = index.rows(picked["scheme"], picked["keys"])
        return rows[rows >= 0]
    is_same = picked.get("labels") == label_checksum(index.data.Y) and max(picked["rows"], default=0) < len(index.data)
    return np.array(picked["rows"] if is_same else [], dtype=np.intp)
