"""The guided check that all widgets which take answers offer: its controls, its options and its summary."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QHideEvent, QShowEvent
from AnyQt.QtWidgets import QFormLayout
from Orange.widgets.settings import Setting

from ....audit.answered_table import BOTH, FIX, MEASURE
from ....tables.answers.own_sample import RANDOM
from ....tables.phrases import count_of
from ..canvas_links import source_file
from ..controls import (
    NONE,
    AnswersChoice,
    Choice,
    Dialog,
    GroupsChoice,
    bound_percent,
    bound_spin,
    form_box,
    seed_spin,
    show_row,
)
from ..desk.answer_bar import Button
from ..desk.workspace import Offer
from .answering import AnsweringWidget
from .file_work import FileWork
from .sampled_choice import NOT_SAID, SampledChoice
from .saving import save_table
from .summary_page import SummaryPage
from .view import View

GOAL_NAMES = {
    BOTH: "Find mistakes and measure",
    FIX: "Fix the likeliest mistakes",
    MEASURE: "Measure how many there are",
}
TABLE_KINDS = {"CSV file (*.csv)": "csv", "Excel workbook (*.xlsx)": "xlsx"}


def keep_single_goal(settings: dict[str, Any]) -> None:
    """For a workflow from before the goals could be mixed."""
    settings.setdefault("goal", FIX)
    settings.setdefault("batch", 100)
    settings["blind_goals"] = [BOTH, *settings.get("blind_goals", [MEASURE])]


class CheckingWidget(AnsweringWidget, openclass=True):  # type: ignore[call-arg]
    goal: str = Setting(BOTH, schema_only=True)
    margin: float = Setting(0.05, schema_only=True)
    verified: str = Setting("", schema_only=True)
    sampled: str = Setting(NOT_SAID, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        at_random, otherwise = (partial(self._set_sampled, way) for way in (RANDOM, NONE))
        self.how_picked = Offer(Button("At Random", at_random), Button("In Some Other Way", otherwise))
        self.mainArea.layout().insertWidget(self.mainArea.layout().indexOf(self.doubt), self.how_picked)
        self.options, self.summary = Dialog(self, f"Options of {self.name}"), SummaryPage(self._ask_to_save)
        self._ended: object = None  # the settings under which the summary last came up by itself

    def add_checking_controls(self, form: QFormLayout, goals: Mapping[str, str]) -> None:
        """The few that are in sight go into this form, and the others are the first box of the options."""
        form.addRow("Rows I can check:", budget := bound_spin(self, "budget", 0, 10**6, self.commit, step=50))
        budget.setSpecialValueText("any number")
        budget.setToolTip("Without a number, the widget says when further checking no longer pays.")
        budget.editingFinished.connect(self.workspace.focus_page)
        self.save_button, self.saving = Button("Save Table…", self._ask_to_save), FileWork(self._workflow_folder)
        self.save_button.setEnabled(False)
        for button in (
            Button("Work with Colleagues…", self.colleagues.bring_up),
            Button("Options…", self.options.bring_up),
            self.save_button,
        ):
            button.setFocusPolicy(Qt.TabFocus)
            form.addRow(button)
        form.addRow(self.saving)

        self.checking_form = form = form_box(self.options.body, "Checking")
        form.addRow("Goal:", Choice(self, "goal", self._goal_changed, goals.items()))
        form.addRow("Wanted precision, ±:", bound_percent(self, "margin", self.commit, highest=0.5))
        self.controls.margin.setSingleStep(1)
        self.add_batch_controls(form)
        show_row(form, self.controls.margin, self.goal != FIX)

    def add_fitting_rows(self, form: QFormLayout, *, has_groups: bool = True) -> None:
        self.verified_choice = AnswersChoice(self, partial(self._set_sampled, NOT_SAID))
        self.sampled_choice = SampledChoice(self, self.refit)
        self._fitting_form = form
        form.addRow("Answers column:", self.verified_choice)
        form.addRow("Rows were picked:", self.sampled_choice)
        show_row(form, self.sampled_choice, self.sampled != NOT_SAID)
        if has_groups:
            self.groups_choice = GroupsChoice(self, self.refit)
            form.addRow("Groups:", self.groups_choice)
        form.addRow("Seed:", seed_spin(self, self.refit))

    def _set_sampled(self, way: str) -> None:
        self.sampled = way
        self.refit()

    def show_result(self, result: Any) -> None:
        super().show_result(result)
        count = self.shown.n_without_design
        show_row(self._fitting_form, self.sampled_choice, bool(count) or self.sampled != NOT_SAID)
        others = " If a column has their probabilities, choose it under Options." * (self.sampled_choice.count() > 3)
        question = f"How were the rows of {count_of(count, 'answer')} picked? Only a random sample can measure.{others}"
        self.how_picked.say(question if count and self.sampled_choice.key == NOT_SAID else "")
        self._show_summary(self.shown)

    def _show_summary(self, view: View) -> None:
        """It comes up once. Whoever turns back to the rows may go on."""
        self.summary.offer(view)
        self.save_button.setEnabled(True)
        settings = self.goal, self.budget, self.margin
        if view.status.is_done and self._ended != settings and self.tabs.currentWidget() is self.desk:
            self._ended = settings
            self.tabs.setCurrentWidget(self.summary)

    def _clear(self) -> None:
        super()._clear()
        self.how_picked.say("")
        self.summary.offer(None)
        self.save_button.setEnabled(False)
        self.saving.say("")
        self._ended = None

    def _goal_changed(self) -> None:
        show_row(self.checking_form, self.controls.margin, self.goal != FIX)
        self.blind_box.setChecked(self.is_blind)
        self.desk.clear()
        self.tabs.setCurrentWidget(self.desk)
        self.desk.setFocus()
        self.commit()

    def table_name(self) -> str:
        source = source_file(self)
        return re.sub(r"[\\/:*?\"<>|]", " ", Path(source).stem if source else self.shown.audit.table.name)

    def _ask_to_save(self) -> None:
        if path := self.saving.ask_where_to_save("Save Table", f"{self.table_name()} checked", TABLE_KINDS):
            self.save_table(path)

    def save_table(self, path: Path) -> None:
        def save(view: View) -> None:
            source = source_file(self) or getattr(self.data, "__file__", None)
            self.saving.start(path, "Saving…", partial(save_table, path, view, source))

        self.with_current_view(save)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.workspace.focus_page()

    def hideEvent(self, event: QHideEvent) -> None:
        self.options.hide()
        self.colleagues.hide()
        super().hideEvent(event)

    def onDeleteWidget(self) -> None:
        self.saving.stop()
        super().onDeleteWidget()


def where_to_measure(goal: str) -> str:
    return "with another goal under Options" if goal == FIX else "in the tab Check"
