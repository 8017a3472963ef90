"""The base of the widgets that check rows to fix or to measure."""

from collections.abc import Callable, Mapping

from AnyQt.QtWidgets import QFormLayout
from Orange.widgets.settings import Setting

from ...cleaning.findings import FIX, MEASURE, Findings
from ...core.fit import CHECKED
from ...tables.phrases import percent
from .answering import AnsweringWidget
from .controls import AnswersChoice, Choice, GroupsChoice, bound_percent, form_box, seed_spin, show_row

GOAL_NAMES = {FIX: "Fix the likeliest mistakes", MEASURE: "Measure how many there are"}


class CheckingWidget(AnsweringWidget, openclass=True):  # type: ignore[call-arg]
    goal: str = Setting(FIX, schema_only=True)
    margin: float = Setting(0.05, schema_only=True)
    verified: str = Setting("", schema_only=True)
    groups: str = Setting("", schema_only=True)
    seed: int = Setting(0)

    def add_checking_box(self, goals: Mapping[str, str], refit: Callable[[], object]) -> None:
        self.checking_form = form = form_box(self.controlArea, "Check rows")
        form.addRow(Choice(self, "goal", self._goal_changed, goals.items()))
        form.addRow("To within ±:", bound_percent(self, "margin", self.commit, highest=0.5))
        self.controls.margin.setSingleStep(1)
        self.add_batch_controls(form, refit)
        show_row(form, self.controls.margin, self.goal == MEASURE)

    def add_fitting_rows(self, form: QFormLayout, refit: Callable[[], object]) -> None:
        self.verified_choice, self.groups_choice = AnswersChoice(self, refit), GroupsChoice(self, refit)
        form.addRow("Answers column:", self.verified_choice)
        form.addRow("Groups:", self.groups_choice)
        form.addRow("Seed:", seed_spin(self, refit))

    def show_tally(self, basis: str, ahead: str) -> None:
        assert self.gathered is not None
        self.tally.setText((self.gathered.in_words(is_counted=basis == CHECKED) + ahead).strip())

    def _goal_changed(self) -> None:
        show_row(self.checking_form, self.controls.margin, self.goal == MEASURE)
        self.desk.clear()
        self.tabs.setCurrentWidget(self.desk)
        self.desk.setFocus()
        self.commit()


def outlook(findings: Findings, goal: str, margin: float) -> str:
    """How far the measuring has to go."""
    if goal != MEASURE or not findings.can_measure:
        return ""
    if not (needed := findings.checking.answers_needed(margin)):
        return f" That is enough for about ±{percent(margin)}."
    return f" About {needed:,} more answers would measure to within ±{percent(margin)}."
