"""The widget Label Issues."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from Orange.base import Learner
from Orange.data import DiscreteVariable, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..cleaning.corrected_scores import label_checksum
from ..cleaning.issues import Findings, find_issues
from ..core.progress import Progress
from ..results.noise_estimate import has_evidence
from ..tables.outputs import with_metas
from ..tables.phrases import count_of
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import Choice, bound_percent, bound_spin, form_box, seed_spin, show_row, text_label, verified_items
from .parts.issues_table import HEADERS, IssuesTable
from .parts.noise_view import Verdict, noise_in_words

LIKELY, TOP, ABOVE, BY_HAND = "likely", "top", "above", "by hand"
RULE_NAMES = {LIKELY: "Likely errors", TOP: "The most suspect", ABOVE: "Above a probability", BY_HAND: "By hand"}
RELABEL, REMOVE = "relabel", "remove"
REPORTED_ROWS = 25


@dataclass(frozen=True)
class Selection:
    """How rows are selected, and what is done with them."""

    rule: str
    top: int
    threshold: float
    by_hand: np.ndarray
    remedy: str

    def rows(self, findings: Findings) -> np.ndarray:
        """By falling suspicion."""
        order = findings.order
        if self.rule == TOP:
            return order[: self.top]
        if self.rule == BY_HAND:
            return order[np.isin(order, self.by_hand)]
        if self.rule == LIKELY and not has_evidence(findings.noise):
            return order[:0]
        return order[findings.p_wrong[order] > (self.threshold if self.rule == ABOVE else 0.5)]

    def apply(self, findings: Findings) -> "Sent":
        rows = self.rows(findings)
        flags = np.zeros(len(findings.data))
        flags[rows] = 1
        return Sent(
            findings,
            rows,
            findings.annotated[rows] if len(rows) else None,
            with_metas(findings.annotated, [(DiscreteVariable("Selected", ("No", "Yes")), flags)]),
            findings.relabeled(rows) if self.remedy == RELABEL else findings.without(rows),
        )


@dataclass(frozen=True)
class Sent:
    findings: Findings
    rows: np.ndarray
    selected: Table | None
    annotated: Table
    mended: Table


class OWLabelIssues(BackgroundWidget):
    name = "Label Issues"
    description = "Rank the rows by how likely their labels are to be wrong."
    icon = icon("LabelIssues")
    priority = 30
    keywords = "label issues, mislabeled, wrong labels, re-check, clean, relabel"

    class Inputs:
        data = Input("Data", Table, default=True)
        learner = Input("Learner", Learner)
        noise = Input("Noise", Table)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        annotated_data = Output("Data", Table)
        mended_data = Output("Mended Data", Table)
        noise = Output("Noise", Table)

    settings_version = 1
    rule: str = Setting(LIKELY, schema_only=True)
    top: int = Setting(20)
    threshold: float = Setting(0.5)
    # The rows picked by hand, and a checksum of the labels of the table that they belong to
    picked: dict[str, Any] = Setting({}, schema_only=True)
    remedy: str = Setting(RELABEL)
    verified: str = Setting("", schema_only=True)
    seed: int = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learner: Learner | None = None
        self.noise_table: Table | None = None
        self.findings: Findings | None = None
        self.form = form_box(self.controlArea, "Select rows")
        self.form.addRow(Choice(self, "rule", self.commit, RULE_NAMES.items()))
        self.form.addRow("Rows:", bound_spin(self, "top", 1, 10**8, self.commit, step=10))
        self.form.addRow("P(wrong) above:", bound_percent(self, "threshold", self.commit))
        self.form.addRow(summary := text_label())
        self.summary = summary
        remedies = [(RELABEL, "Give them the suggested label"), (REMOVE, "Remove them")]
        form_box(self.controlArea, "Mended data").addRow(Choice(self, "remedy", self.commit, remedies))
        form = form_box(self.controlArea, "Fitting")
        self.verified_choice = Choice(self, "verified", self.handleNewSignals, verified_items(None, ""))
        self.verified_choice.setToolTip("A column with the right label where someone has checked, and empty elsewhere.")
        form.addRow("Re-checked labels:", self.verified_choice)
        form.addRow("Seed:", seed_spin(self, self.handleNewSignals))
        gui.rubber(self.controlArea)

        self.verdict, self.table = Verdict("Connect data to see which rows to re-check."), IssuesTable()
        self.table.picked.connect(self._picked)
        self.mainArea.layout().addWidget(self.verdict)
        self.mainArea.layout().addWidget(self.table, stretch=1)
        self.commit()

    def sizeHint(self) -> QSize:
        return QSize(1100, 540)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.verified_choice.offer(verified_items(data, self.verified))

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner = learner

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table = table

    def handleNewSignals(self) -> None:
        self.clear_results()
        self._show(None)
        self.commit()

    def _picked(self, rows: np.ndarray) -> None:
        assert self.data is not None
        self.rule, self.picked = BY_HAND, {"labels": label_checksum(self.data.Y), "rows": rows.tolist()}
        self.commit()

    def commit(self) -> None:
        """Find the issues unless they are known, then select; both can take a while on a big table."""
        show_row(self.form, self.controls.top, self.rule == TOP)
        show_row(self.form, self.controls.threshold, self.rule == ABOVE)
        self.summary.clear()
        if self.data is None:
            self.send_nothing()
            return
        self.Error.failed.clear()
        selection = Selection(self.rule, self.top, self.threshold, np.empty(0), self.remedy)
        if self.rule == BY_HAND and self.picked.get("labels") == label_checksum(self.data.Y):
            selection = replace(selection, by_hand=np.array(self.picked["rows"]))
        known, inputs = (
            self.findings,
            (self.data, self.learner, self.noise_table, self.verified_choice.key or None, self.seed),
        )
        if known is None:
            self.verdict.say("Searching…")

        def job(progress: Progress) -> Sent:
            return selection.apply(known or find_issues(*inputs, progress))

        self.run(job)

    def on_done(self, sent: Sent) -> None:
        findings = sent.findings
        if findings is not self.findings:
            self._show(findings)
            self.Outputs.noise.send(findings.noise.to_table())
        if not np.array_equal(np.flatnonzero(self.table.issues.chosen), np.sort(sent.rows)):
            self.table.choose(sent.rows)
        self.summary.setText(self._in_words(sent))
        self.Outputs.selected_data.send(sent.selected)
        self.Outputs.annotated_data.send(sent.annotated)
        self.Outputs.mended_data.send(sent.mended)

    def _in_words(self, sent: Sent) -> str:
        findings, rows = sent.findings, sent.rows
        if not len(rows):
            why = ": there is no evidence of noise" if self.rule == LIKELY and not has_evidence(findings.noise) else ""
            return f"No rows are selected{why}."
        errors = count_of(round(findings.p_wrong[rows].sum()), "real error")
        expected = (
            f"Expect about {errors} among them." if has_evidence(findings.noise) else "None of them need be wrong."
        )
        changed = int((findings.suggested[rows] != findings.data.Y[rows]).sum())
        mended = (
            f"{count_of(changed, 'label')} changed"
            if self.remedy == RELABEL
            else f"{count_of(len(rows), 'row')} removed"
        )
        return f"{count_of(len(rows), 'row')} selected. {expected}\nMended data: {mended}."

    def send_nothing(self) -> None:
        self._show(None)
        for output in (
            self.Outputs.selected_data,
            self.Outputs.annotated_data,
            self.Outputs.mended_data,
            self.Outputs.noise,
        ):
            output.send(None)

    def _show(self, findings: Findings | None) -> None:
        self.findings = findings
        self.table.show_findings(findings)
        if findings is None:
            self.verdict.say()
        else:
            self.verdict.say(findings.noise.verdict, findings.noise.warnings)
            self.show_warnings(findings.noise.warnings)

    def send_report(self) -> None:
        learner = "Naive Bayes (CCCN)" if self.learner is None else self.learner.name
        self.report_text("Settings", [("Learner", learner), ("Re-checked labels", self.verified_choice.currentText())])
        if self.findings is not None:
            self.report_text("Noise", noise_in_words(self.findings.noise))
            self.report_text("Selection", [(RULE_NAMES[self.rule], self.summary.text())])
            text, rows = self.table.issues.text, self.findings.order[:REPORTED_ROWS]
            self.report_grid(
                "Most suspect rows", [HEADERS, *([text(row, c) for c in range(len(HEADERS))] for row in rows)]
            )
