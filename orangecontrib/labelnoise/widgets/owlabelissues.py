"""The widget Label Issues."""

from functools import partial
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
from . import icon
from .parts.answering import Opener, Viewer
from .parts.checking_widget import GOAL_NAMES, CheckingWidget
from .parts.controls import Choice, bound_percent, bound_spin, form_box, show_row, text_label
from .parts.issues_view import IssuesView, open_table
from .parts.noise_view import NoiseView
from .parts.role_choices import AUTOMATIC, ROLES, RoleChoices
from .parts.row_list import RowList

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

    WAITING, WORKING = "Connect data to see which rows to re-check.", "Searching…"

    settings_version = 3
    rule: str = Setting(LIKELY, schema_only=True)
    top: int = Setting(20)
    threshold: float = Setting(0.5)
    picked: dict[str, Any] = Setting({}, schema_only=True)
    remedy: str = Setting(RELABEL)
    text: str = Setting(AUTOMATIC, schema_only=True)
    confidence: str = Setting(AUTOMATIC, schema_only=True)
    probabilities: str = Setting(AUTOMATIC, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        """No role was guessed before, and old answers must keep the ranking that they were picked by."""
        if (version or 0) < 3 and "picked" in settings:  # a workflow's, not the defaults for new widgets
            settings.update({role: settings.get(role, "") for role in ROLES})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learner: Learner | None = None
        self.noise_table: Table | None = None
        self.results: Results | None = None
        self.add_checking_box(GOAL_NAMES)
        self.form = form_box(self.controlArea, "Select and mend the other rows")
        self.form.addRow(Choice(self, "rule", self.commit, RULE_NAMES.items()))
        self.form.addRow("Rows:", bound_spin(self, "top", 1, 10**8, self.commit, step=10))
        self.form.addRow("P(wrong) above:", bound_percent(self, "threshold", self.commit))
        self.form.addRow(Choice(self, "remedy", self.commit, REMEDY_NAMES.items()))
        self.summary = text_label()
        self.form.addRow(self.summary)
        form = form_box(self.controlArea, "Columns")
        self.roles = RoleChoices(self, form, self.refit)
        self.add_fitting_rows(form)
        gui.rubber(self.controlArea)

        self.table, self.view = RowList(), NoiseView()
        self.table.picked.connect(self._picked)
        self.table.opened.connect(self.open_row)
        for page, title in ((self.table, "Suspects"), (self.desk, "Check"), (self.view, "Noise")):
            self.tabs.addTab(page, title)
        self.handleNewSignals()

    def sizeHint(self) -> QSize:
        return QSize(1120, 620)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self.shown = data, None

    @Inputs.learner
    def set_learner(self, learner: Learner | None) -> None:
        self.learner, self.shown = learner, None

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table, self.shown = table, None

    @Inputs.results
    def set_results(self, results: Results | None) -> None:
        self.results, self.shown = results, None

    @Inputs.answers
    def set_answers(self, table: Table | None) -> None:
        self.returned = table

    @property
    def rows(self) -> Table | None:
        """Test and Score's results bring their table along."""
        return self.data if self.data is not None else getattr(self.results, "data", None)

    def handleNewSignals(self) -> None:
        if self.shown is not None:
            self.commit()
            return
        data = self.rows
        self.roles.offer_from(data)
        self.verified_choice.offer_from(data)
        self.groups_choice.offer_from(data)
        self.offer_ids(data)
        self.refit()

    def _picked(self, rows: np.ndarray) -> None:
        self.rule, self.picked = BY_HAND, stored_picks(self.shown.update.opened.index, rows)
        self.commit()

    def steps(self) -> tuple[Opener, Viewer] | None:
        show_row(self.form, self.controls.top, self.rule == TOP)
        show_row(self.form, self.controls.threshold, self.rule == ABOVE)
        if (data := self.rows) is None:
            return None
        columns: dict[str, Any] = {"groups": self.groups_choice.key, "confidence": self.roles.key("confidence")}
        opener = partial(
            open_table,
            data,
            **columns,
            text=self.roles.key("text"),
            verified=self.verified_choice.argument,
            probability_names=self.roles.probability_names,
            results=self.results,
            learner=self.learner,
            noise=self.noise_table,
            id_column=self.id_argument,
            seed=self.seed,
        )
        selection = Selection(self.rule, self.top, self.threshold, self.picked, self.remedy)
        return opener, partial(IssuesView.of, selection=selection, margin=self.margin, **columns)

    def show_view(self, view: IssuesView, *, is_new: bool) -> None:
        audit, index = view.update.audit, view.update.opened.index
        if "rows" in self.picked and len(rows := picked_rows(self.picked, index)):
            self.picked = stored_picks(index, rows)
        if is_new:
            self.table.show_rows(view.columns(), audit._listed, len(view.annotated))
            self.view.show_noise(audit.noise)
            self.Outputs.noise.send(audit.noise.to_table())
        self.table.choose(view.rows)
        self.summary.setText(view.summary)
        self.Outputs.selected_data.send(view.selected)
        self.Outputs.annotated_data.send(view.annotated)
        self.Outputs.mended_data.send(view.mending.table)

    def clear_view(self) -> None:
        self.table.show_rows()
        self.view.show_noise(None)
        self.summary.clear()

    def send_report(self) -> None:
        if self.shown is None:
            return
        self.report_text("Labels", self.shown.for_a_manager())
        self.view.report_to(self, with_plots=False)
        self.report_grid("Most suspect rows that are not yet checked", self.table.rows.grid(REPORTED_ROWS))
        learner = [] if self.learner is None else [("Learner", self.learner.name)]
        self.report_text(
            "Settings",
            [
                *learner,
                *self.roles.in_words(),
                ("Groups", self.groups_choice.currentText()),
                (RULE_NAMES[self.rule], REMEDY_NAMES[self.remedy]),
            ],
        )
