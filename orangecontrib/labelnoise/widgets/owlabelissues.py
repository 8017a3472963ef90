"""The widget Label Issues."""

from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from Orange.base import Learner
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..cleaning.selection import (
    ABOVE,
    BY_HAND,
    KEEP,
    LIKELY,
    RELABEL,
    REMOVE,
    TOP,
    Selection,
    picked_rows,
    stored_picks,
)
from ..tables.probabilities import probability_families
from . import icon
from .parts.answering import Inbox
from .parts.checking_widget import GOAL_NAMES, CheckingWidget
from .parts.controls import Choice, bound_percent, bound_spin, class_values, form_box, same, show_row, text_label
from .parts.issues_job import Search, Searched, Sent, review
from .parts.noise_view import NoiseView
from .parts.row_list import RowList
from .parts.verdict import Verdict

RULE_NAMES = {LIKELY: "Likely errors", TOP: "The most suspect", ABOVE: "Above a probability", BY_HAND: "By hand"}
REMEDY_NAMES = {RELABEL: "Give them the suggested label", REMOVE: "Remove them", KEEP: "Leave them as they are"}
REPORTED_ROWS = 10


class OWLabelIssues(CheckingWidget):
    name = "Label Issues"
    description = "Find the rows whose labels are likely to be wrong, check them, and measure how many are."
    icon = icon("LabelIssues")
    priority = 10
    keywords = "label issues, mislabeled, wrong labels, re-check, review, clean, relabel, measure"

    class Inputs:
        data = Input("Data", Table, default=True)
        learner = Input("Learner", Learner)
        noise = Input("Noise", Table)
        results = Input("Evaluation Results", Results)
        answers = Input("Answers", Table, explicit=True)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        annotated_data = Output("Data", Table)
        mended_data = Output("Mended Data", Table)
        noise = Output("Noise", Table)
        batch = Output("Rows to Check", Table)

    settings_version = 2
    rule: str = Setting(LIKELY, schema_only=True)
    top: int = Setting(20)
    threshold: float = Setting(0.5)
    picked: dict[str, Any] = Setting({}, schema_only=True)
    remedy: str = Setting(RELABEL)
    probabilities: str = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learner: Learner | None = None
        self.noise_table: Table | None = None
        self.results: Results | None = None
        self.searched: Searched | None = None
        self.sent: Sent | None = None
        self.families: dict[str, list[str]] = {}
        self.add_checking_box(GOAL_NAMES, self.refit)
        self.form = form_box(self.controlArea, "Select and mend the other rows")
        self.form.addRow(Choice(self, "rule", self.commit, RULE_NAMES.items()))
        self.form.addRow("Rows:", bound_spin(self, "top", 1, 10**8, self.commit, step=10))
        self.form.addRow("P(wrong) above:", bound_percent(self, "threshold", self.commit))
        self.form.addRow(Choice(self, "remedy", self.commit, REMEDY_NAMES.items()))
        self.summary = text_label()
        self.form.addRow(self.summary)
        self.fitting = form_box(self.controlArea, "Fitting")
        self.probability_choice = Choice(self, "probabilities", self.refit)
        self.probability_choice.setToolTip("Columns with your own model's held-out probabilities, one for each class.")
        self.fitting.addRow("Probabilities:", self.probability_choice)
        self.add_fitting_rows(self.fitting, self.refit)
        gui.rubber(self.controlArea)

        self.verdict, self.table, self.view = (
            Verdict("Connect data to see which rows to re-check."),
            RowList(),
            NoiseView(),
        )
        self.table.picked.connect(self._picked)
        self.table.opened.connect(self.open_row)
        for page, title in ((self.table, "Suspects"), (self.desk, "Check"), (self.view, "Noise")):
            self.tabs.addTab(page, title)
        for shown in (self.verdict, self.tally, self.tabs):
            self.mainArea.layout().addWidget(shown, shown is self.tabs)
        self.handleNewSignals()

    def sizeHint(self) -> QSize:
        return QSize(1120, 620)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self.searched = data, None

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner, self.searched = learner, None

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table, self.searched = table, None

    @Inputs.results
    def set_results(self, results: Results | None) -> None:
        self.results, self.searched = results, None

    @Inputs.answers
    def set_answers(self, table: Table | None) -> None:
        self.returned = table

    @property
    def rows(self) -> Table | None:
        """Test and Score's results bring their table along."""
        return self.data if self.data is not None else getattr(self.results, "data", None)

    def handleNewSignals(self) -> None:
        if self.searched is not None:
            self.commit()
            return
        data = self.rows
        self.families = {} if data is None else probability_families(data.domain, class_values(data))
        self.probability_choice.offer([("", "(none)"), *same(self.families)])
        show_row(self.fitting, self.probability_choice, bool(self.families))
        self.verified_choice.offer_from(data)
        self.groups_choice.offer_from(data)
        self.offer_ids(data)
        self.refit()

    def refit(self) -> None:
        self.clear_results()
        self._clear()
        self.commit()

    def _picked(self, rows: np.ndarray) -> None:
        assert self.searched is not None
        self.rule, self.picked = BY_HAND, stored_picks(self.searched.index, rows)
        self.commit()

    def commit(self) -> None:
        """Search unless that is done, then apply the answers and select; all can take a while on a big table."""
        show_row(self.form, self.controls.top, self.rule == TOP)
        show_row(self.form, self.controls.threshold, self.rule == ABOVE)
        if (data := self.rows) is None:
            self.send_nothing()
            return
        self.Error.failed.clear()
        if (searched := self.searched) is None:
            self.verdict.say("Searching…")
        columns = self.families.get(self.probability_choice.key)
        roles = self.verified_choice.argument, self.groups_choice.key or None
        search = Search(
            data, self.learner, self.noise_table, *roles, columns, self.results, self.seed, self.id_argument
        )
        selection = Selection(self.rule, self.top, self.threshold, self.picked, self.remedy)
        wishes = Inbox(self.book, self.returned), selection, self.goal, self.margin, self.batch
        last = self.sent if searched else None
        self.run(lambda progress: review(searched or search.run(progress), *wishes, last, progress))

    def show_result(self, sent: Sent) -> None:
        findings, is_new = sent.findings, self.sent is None or self.sent.findings is not sent.findings
        self.searched, self.sent = sent.searched, sent
        if "rows" in self.picked and len(rows := picked_rows(self.picked, sent.searched.index)):
            self.picked = stored_picks(sent.searched.index, rows)
        self.adopt(sent.gathered, sent.card, sent.queue)
        self.show_tally(findings.noise.basis, sent.outlook)
        advice = "answer in the tab Check" if self.goal == "measure" else 'choose "Measure" and answer in the tab Check'
        self.verdict.say(findings.noise.verdict.replace("check rows in Label Issues", advice), sent.warnings)
        self.show_warnings(sent.warnings)
        if is_new:
            self.table.show_rows(sent.columns(), findings.listed, len(findings.data))
            self.view.show_noise(findings.noise)
            self.Outputs.noise.send(findings.noise.to_table())
        self.table.choose(sent.rows)
        self.summary.setText(sent.summary(self.rule))
        self.Outputs.selected_data.send(sent.selected)
        self.Outputs.annotated_data.send(sent.annotated)
        self.Outputs.mended_data.send(sent.mending.table)
        self.Outputs.batch.send(sent.batch)

    def send_nothing(self) -> None:
        self._clear()
        outputs = self.Outputs
        for output in (
            outputs.selected_data,
            outputs.annotated_data,
            outputs.mended_data,
            outputs.noise,
            outputs.batch,
        ):
            output.send(None)

    def _clear(self) -> None:
        self.searched = self.sent = None
        self.forget_rows()
        self.table.show_rows()
        self.view.show_noise(None)
        self.summary.clear()
        self.verdict.say()

    def send_report(self) -> None:
        if self.sent is None:
            return
        self.report_text("Labels", self.sent.for_a_manager())
        self.view.report_to(self, with_plots=False)
        self.report_grid("Most suspect rows that are not yet checked", self.table.rows.grid(REPORTED_ROWS))
        learner = [] if self.learner is None else [("Learner", self.learner.name)]
        self.report_text(
            "Settings",
            [
                *learner,
                ("Groups", self.groups_choice.currentText()),
                (RULE_NAMES[self.rule], REMEDY_NAMES[self.remedy]),
            ],
        )
