"""How Label Issues opens its audit, and how that reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ...cleaning.answered_table import MEASURE
from ...cleaning.audit import P_WRONG, SUGGESTED, Audit
from ...cleaning.examination import examine
from ...cleaning.selection import LIKELY, Mending, Selection
from ...core.progress import Progress
from ...results.verdicts import verdict_of
from ...tables.cells import text_in
from ...tables.outputs import sharing_features, with_metas
from ...tables.phrases import count_of
from ...tables.probabilities import probabilities_in
from ...tables.row_keys import RowIndex
from ...tables.validation import labeled_table
from .audit_job import Opened, Update
from .cards import feature_grid, texts_of_row
from .checking_widget import opened_audit, outlook, where_to_measure
from .desk import Card
from .row_list import Column, class_column, name_columns, number_column


def open_table(
    data: Table,
    progress: Progress,
    *,
    probability_names: list[str],
    results: Results | None,
    id_column: str | None,
    **options: Any,
) -> Opened[Audit]:
    """The ``options`` are those of ``examine``."""
    data = sharing_features(labeled_table(data))
    given: list[Any] = [] if results is None else probabilities_in(results, data)
    given += [probability_names] if probability_names else []
    examination = examine(data, probabilities=given, progress=progress, **options)
    index = RowIndex.of(
        data, data.domain.class_var.name, id_column, leave_out=[options["verified"], *probability_names]
    )
    return opened_audit(examination, index, labels=data.Y)


@dataclass(frozen=True)
class IssuesView:
    update: Update[Audit]
    group_column: str
    confidence_column: str
    verdict: str
    tally: str
    rows: np.ndarray  # the selected ones
    summary: str
    selected: Table | None
    annotated: Table
    mending: Mending

    @classmethod
    def of(
        cls,
        update: Update[Audit],
        progress: Progress,
        *,
        selection: Selection,
        margin: float,
        groups: str,
        confidence: str,
    ) -> IssuesView:
        audit = update.audit
        verdict, tally = verdict_of(audit.noise, where_to_measure(update.goal)), outlook(update, margin)
        rows = selection.rows(audit, update.opened.index)
        progress(0.3)
        annotated, flags = audit._with_ranking(audit.data), np.zeros(len(audit._table))
        flags[rows] = 1
        flagged = with_metas(annotated, [(DiscreteVariable("Selected", ("No", "Yes")), flags)])
        progress(0.7)
        mending = selection.mend(audit, rows)
        summary = _summary(audit, selection.rule, rows, mending)
        return cls(
            update,
            groups,
            confidence,
            verdict,
            tally,
            rows,
            summary,
            annotated[rows] if len(rows) else None,
            flagged,
            mending,
        )

    @property
    def warnings(self) -> list[object]:
        return [*self.update.audit.noise.warnings, *self.update.notes]

    def columns(self) -> list[Column]:
        audit, values = self.update.audit, self.update.values
        by_group = audit._training.unit is not None
        return [
            *name_columns(audit._table, [self.group_column if by_group else self.update.id_column]),
            class_column("Label", audit._table.Y, values),
            class_column(SUGGESTED, audit._ranking.suggested, values),
            number_column(P_WRONG, audit._ranking.p_wrong),
            Column("Speaks against the label", lambda row: ", ".join(self._reasons(row))),
        ]

    def _reasons(self, row: int) -> list[str]:
        audit, data = self.update.audit, self.update.audit._table
        reasons = audit._examination.explainer.reasons(row, int(audit._ranking.rival[row]))
        if audit._state.inputs.confidence_score[np.searchsorted(audit._training.kept, row)] < 0:
            return [f"{self.confidence_column}: {text_in(data, data.domain[self.confidence_column], row)}", *reasons]
        return reasons

    def card(self, row: int) -> Card:
        """When measuring, nothing on it hints at the suggestion."""
        update, audit = self.update, self.update.audit
        data, values, remark, ranking = audit._table, update.values, update.conflict_in(row), audit._ranking
        texts = texts_of_row(data, row, update.id_column)
        if np.isnan(ranking.rival[row]):
            return Card(update.name_of(row), values, None, remark, texts)
        label, rival = int(data.Y[row]), None if update.goal == MEASURE else int(ranking.rival[row])
        if audit._training.unit is not None:
            group = self.group_column
            remark += f"The answer stands for all rows of {group} {text_in(data, data.domain[group], row)}. "
        if rival is not None:
            remark += f"P(wrong) is {ranking.p_wrong[row]:.2f}. " if update.answers[row] < 0 else ""
            reasons = ", ".join(self._reasons(row))
            remark += (
                f"What speaks for '{values[rival]}': {reasons}."
                if reasons
                else f"The likeliest other class is '{values[rival]}'."
            )
        grid = feature_grid(audit._examination.explainer, row, rival, values)
        return Card(f"{update.name_of(row)} is labeled '{values[label]}'", values, label, remark, texts, grid)

    def for_a_manager(self) -> list[tuple[str, object]]:
        audit, mending = self.update.audit, self.mending
        left = "not known; check random rows to measure it"
        if mending.still_wrong is not None:
            left = "about {:,.0f} ({:,.0f} to {:,.0f})".format(*mending.still_wrong)
        return [
            ("Before mending", audit.noise.verdict),
            ("Rows", f"{len(audit._table):,}"),
            ("Checked", f"{mending.n_checked:,}"),
            ("Corrected by an answer", f"{mending.n_corrected:,}"),
            ("Changed automatically", f"{mending.n_changed:,}"),
            *([("Removed", f"{mending.n_removed:,}")] if mending.n_removed else []),
            ("Probably still wrong", left),
            *(("Warning", warning) for warning in self.warnings),
        ]


def _summary(audit: Audit, rule: str, rows: np.ndarray, mending: Mending) -> str:
    if not len(rows) and rule != LIKELY:
        selected = "No rows are selected."
    elif not len(rows):
        why = (
            "the noise cannot be told from overlapping classes" if audit._withheld() else "no suggestion is sure enough"
        )
        selected = f"No rows are selected: {why}."
    elif audit._trusts_features or audit._training.has_answers:
        wrong = round(audit._ranking.p_wrong[rows].sum())
        selected = f"{count_of(len(rows), 'row')} selected, about {wrong:,} of them wrong."
    else:
        selected = f"{count_of(len(rows), 'row')} selected. Only answers can tell how many are wrong."
    corrected = f"{mending.n_corrected:,} corrected by answers"
    if not mending.n_changed and not mending.n_removed:
        return f"{selected}\nMended Data has the answers alone: {mending.n_corrected:,} corrected."
    others = f"{mending.n_removed:,} removed" if not mending.n_changed else f"{mending.n_changed:,} relabeled"
    return f"{selected}\nMended Data: {f'{corrected}, {others}' if mending.n_checked else others}."
