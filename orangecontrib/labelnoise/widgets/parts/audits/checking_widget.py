"""The goals and the columns that all widgets which take answers offer."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from AnyQt.QtWidgets import QFormLayout
from Orange.widgets.settings import Setting

from ....audit.answered_table import FIX, MEASURE
from ....audit.audit import Audit
from ....tables.answers.own_sample import RANDOM
from ....tables.phrases import count_of, percent
from ..controls import NONE, AnswersChoice, Choice, GroupsChoice, bound_percent, form_box, seed_spin, show_row
from ..desk.answer_bar import Button
from ..desk.workspace import Offer
from .answering import AnsweringWidget
from .sampled_choice import NOT_SAID, SampledChoice

GOAL_NAMES = {FIX: "Fix the likeliest mistakes", MEASURE: "Measure how many there are"}


class CheckingWidget(AnsweringWidget, openclass=True):  # type: ignore[call-arg]
    goal: str = Setting(FIX, schema_only=True)
    margin: float = Setting(0.05, schema_only=True)
    verified: str = Setting("", schema_only=True)
    sampled: str = Setting(NOT_SAID, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        at_random, otherwise = (partial(self._set_sampled, way) for way in (RANDOM, NONE))
        self.how_picked = Offer(Button("At Random", at_random), Button("In Some Other Way", otherwise))
        self.mainArea.layout().insertWidget(self.mainArea.layout().indexOf(self.doubt), self.how_picked)

    def add_checking_box(self, goals: Mapping[str, str]) -> None:
        self.checking_form = form = form_box(self.controlArea, "Your goal in checking rows")
        form.addRow(Choice(self, "goal", self._goal_changed, goals.items()))
        form.addRow("Wanted precision, ±:", bound_percent(self, "margin", self.commit, highest=0.5))
        self.controls.margin.setSingleStep(1)
        self.add_batch_controls(form)
        show_row(form, self.controls.margin, self.goal == MEASURE)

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
        others = " If a column has their probabilities, choose it under Columns." * (self.sampled_choice.count() > 3)
        question = f"How were the rows of {count_of(count, 'answer')} picked? Only a random sample can measure.{others}"
        self.how_picked.say(question if count and self.sampled_choice.key == NOT_SAID else "")

    def _clear(self) -> None:
        super()._clear()
        self.how_picked.say("")

    def _goal_changed(self) -> None:
        show_row(self.checking_form, self.controls.margin, self.goal == MEASURE)
        self.blind_box.setChecked(self.is_blind)
        self.desk.clear()
        self.tabs.setCurrentWidget(self.desk)
        self.desk.setFocus()
        self.commit()


def where_to_measure(goal: str) -> str:
    return "in the tab Check" if goal == MEASURE else "with the goal Measure"


def outlook(audit: Audit, goal: str, margin: float) -> str:
    """How far the measuring has to go."""
    if goal != MEASURE:
        return ""
    if not (needed := audit.answers_needed(margin)):
        return f"That is enough for a precision of about ±{percent(margin)}."
    return f"About {needed:,} more answers would give a precision of ±{percent(margin)}."
