"""The work of Label Issues, off the GUI thread, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ...cleaning.batches import batch_table
from ...cleaning.explanation import Explainer
from ...cleaning.findings import MEASURE, P_WRONG, SUGGESTED, Findings
from ...cleaning.issues import find_issues
from ...cleaning.selection import LIKELY, Mending, Selection
from ...core.fit import CHECKED
from ...core.progress import Progress, part
from ...results.noise_estimate import has_evidence, is_distrusted
from ...results.warning import worded
from ...tables.cells import text_in
from ...tables.notices import Notice
from ...tables.outputs import with_metas
from ...tables.phrases import count_of
from ...tables.probabilities import probabilities_in
from ...tables.row_keys import RowIndex
from ...tables.validation import labeled_table
from .answering import Gathered, Inbox, feature_grid, texts_of_row
from .checking_widget import outlook
from .desk import Card
from .row_list import Column, class_column, name_columns, number_column


@dataclass(frozen=True)
class Searched:
    """What stays valid as answers come in."""

    findings: Findings
    index: RowIndex
    explainer: Explainer
    group_column: str


@dataclass(frozen=True)
class Search:
    data: Table
    learner: Learner | None
    noise: Table | None
    verified: str | None
    groups: str | None
    probability_names: list[str] | None
    results: Results | None
    seed: int
    id_column: str | None

    def run(self, progress: Progress) -> Searched:
        data = labeled_table(self.data)
        given: list[Any] = [] if self.results is None else probabilities_in(self.results, data)
        given += [self.probability_names] if self.probability_names else []
        findings = find_issues(
            data, self.learner, self.noise, self.verified, self.groups, given, self.seed, part(progress, 0, 0.9)
        )
        index = RowIndex.of(
            data, data.domain.class_var.name, self.id_column, leave_out=[self.verified, *(self.probability_names or ())]
        )
        return Searched(findings, index, Explainer(data, findings.training, findings.study), self.groups or "")


@dataclass(frozen=True)
class Sent:
    searched: Searched
    gathered: Gathered
    findings: Findings
    goal: str
    queue: np.ndarray
    outlook: str
    rows: np.ndarray
    selected: Table | None
    annotated: Table
    mending: Mending
    batch: Table | None

    @property
    def warnings(self) -> list[object]:
        relabeled_rows = self.gathered.located.n_relabeled
        since = [worded(Notice("relabeled_since", (count_of(relabeled_rows, "row"),)))] * bool(relabeled_rows)
        return [*self.findings.noise.warnings, *since, *self.gathered.notes]

    def columns(self) -> list[Column]:
        findings, explainer, values = self.findings, self.searched.explainer, self.gathered.values
        by_group = findings.training.unit is not None
        return [
            *name_columns(findings.data, [self.searched.group_column if by_group else self.gathered.id_column]),
            class_column("Label", findings.data.Y, values),
            class_column(SUGGESTED, findings.suggested, values),
            number_column(P_WRONG, findings.p_wrong),
            Column("Speaks against the label", lambda row: ", ".join(explainer.reasons(row, int(findings.rival[row])))),
        ]

    def card(self, row: int) -> Card:
        """When measuring, nothing on it hints at the suggestion."""
        findings, gathered, explainer = self.findings, self.gathered, self.searched.explainer
        data, values, remark = findings.data, gathered.values, gathered.conflict_in(row)
        if np.isnan(findings.rival[row]):
            return Card(gathered.name_of(row), values, None, remark, texts_of_row(data, row, gathered.id_column))
        label, rival = int(data.Y[row]), None if self.goal == MEASURE else int(findings.rival[row])
        if findings.training.unit is not None:
            group = self.searched.group_column
            remark += f"The answer stands for all rows of {group} {text_in(data, data.domain[group], row)}. "
        if rival is not None:
            reasons = ", ".join(explainer.reasons(row, rival)) or "its values in combination"
            chance = f"P(wrong) is {findings.p_wrong[row]:.2f}. " * bool(gathered.answers[row] < 0)
            remark += f"{chance}What speaks for '{values[rival]}': {reasons}."
        grid = feature_grid(explainer, row, rival, values)
        return Card(
            f"{gathered.name_of(row)} is labeled '{values[label]}'",
            values,
            label,
            remark,
            texts_of_row(data, row, gathered.id_column),
            grid,
        )

    def summary(self, rule: str) -> str:
        findings, rows, mending = self.findings, self.rows, self.mending
        if not len(rows):
            selected = "No rows are selected" + (": no label is likely to be wrong." if rule == LIKELY else ".")
        elif has_evidence(findings.noise):
            selected = (
                f"{count_of(len(rows), 'row')} selected, about {round(findings.p_wrong[rows].sum()):,} of them wrong."
            )
        else:
            selected = f"{count_of(len(rows), 'row')} selected. None of them need be wrong."
        done = [f"{mending.n_corrected:,} corrected by answers"] * bool(mending.n_checked)
        done.append(f"{mending.n_removed:,} removed" if mending.n_removed else f"{mending.n_changed:,} relabeled")
        return f"{selected}\nMended Data: {', '.join(done)}."

    def for_a_manager(self) -> list[tuple[str, object]]:
        noise, mending = self.findings.noise, self.mending
        left = "not known; check random rows to measure it"
        if mending.still_wrong is not None and noise.basis == CHECKED:
            left = "about {:,.0f} ({:,.0f} to {:,.0f})".format(*mending.still_wrong)
        elif mending.still_wrong is not None and mending.still_wrong[0] >= 1 and not is_distrusted(noise):
            left = f"about {mending.still_wrong[0]:,.0f} that the features reveal, and any that they cannot see"
        return [
            ("Before mending", noise.verdict),
            ("Rows", f"{len(self.findings.data):,}"),
            ("Checked", f"{mending.n_checked:,}"),
            ("Corrected by an answer", f"{mending.n_corrected:,}"),
            ("Changed automatically", f"{mending.n_changed:,}"),
            *[("Removed", f"{mending.n_removed:,}")] * bool(mending.n_removed),
            ("Probably still wrong", left),
            *(("Warning", warning) for warning in self.warnings),
        ]


def review(
    searched: Searched,
    inbox: Inbox,
    selection: Selection,
    goal: str,
    margin: float,
    batch: int,
    last: Sent | None,
    progress: Progress,
) -> Sent:
    base, index = searched.findings, searched.index
    target = base.training.variable
    gathered = inbox.gather(index, target.values, base.data.Y, base.training.labels.answers)
    if last is not None and np.array_equal(last.gathered.answers, gathered.answers):
        findings = last.findings
    else:
        findings = base.with_answers(gathered.answers, can_measure=not gathered.located.n_relabeled)
    findings.noise, findings.rival, findings.study.resemblance_table  # noqa: B018 (computed here, for the GUI thread)
    progress(0.92)
    rows, queue, ahead = selection.rows(findings, index), findings.to_check(goal), outlook(findings, goal, margin)
    progress(0.94)
    annotated, flags = gathered.with_column(findings.annotated, target.name), np.zeros(len(base.data))
    flags[rows] = 1
    flagged = with_metas(annotated, [(DiscreteVariable("Selected", ("No", "Yes")), flags)])
    progress(0.97)
    selected, mending = annotated[rows] if len(rows) else None, selection.mend(findings, rows)
    return Sent(
        searched,
        gathered,
        findings,
        goal,
        queue,
        ahead,
        rows,
        selected,
        flagged,
        mending,
        batch_table(index, queue[:batch]),
    )
