"""The widget Rater Consensus."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QLineEdit
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput, Output

from ..audit.answered_table import BOTH, FIX, MEASURE
from ..audit.audit import Audit
from ..audit.consensus.export_audits import ExportAudits
from ..tables.phrases import listed
from ..votes.grades import UnknownOrder
from ..votes.vote_forms import NOMINAL, ORDINAL, Reading, VoteForm, possible_columns
from . import icon
from .parts.audits.answering import AnsweringWidget, Opener, Viewer
from .parts.audits.checking_widget import CheckingWidget, keep_single_goal
from .parts.audits.view import report_html
from .parts.controls import Choice, form_box, same, show_row
from .parts.desk.answer_bar import Button
from .parts.desk.list_page import ListPage
from .parts.desk.workspace import Offer
from .parts.votes.agreement_view import AgreementView, Overview
from .parts.votes.consensus_view import ConsensusView
from .parts.votes.feature_list import FeatureList
from .parts.votes.models_view import ModelsView
from .parts.votes.rater_key import rater_key, rater_with_key
from .parts.votes.rater_view import RaterView
from .parts.votes.vote_columns import VoteColumns

SCALE_NAMES = {NOMINAL: "Nominal (classes)", ORDINAL: "Ordinal (grades)"}
RATER_METHOD_NAMES = {"auto": "Automatic (recommended)", "em": "EM (Dawid and Skene)", "majority": "Majority"}
CONSENSUS_GOALS = {
    BOTH: "Settle disputes and measure",
    FIX: "Settle disputed items",
    MEASURE: "Measure how right the consensus is",
}
REPORTED_RATERS, REPORTED_ITEMS = 50, 10
LESS = " < "


class OWRaterConsensus(CheckingWidget):
    name = "Rater Consensus"
    description = "Combine several raters' votes into one label, and see whom to trust."
    icon = icon("RaterConsensus")
    priority = 20
    keywords = "rater consensus, annotators, crowd, agreement, kappa, krippendorff, dawid skene, weak supervision, llm"

    class Inputs:
        data = Input("Data", Table, default=True)
        answers = MultiInput("Answers", Table)

    class Outputs:
        noise = Output("Noise", Table)  # first, for a drag to an input Noise
        data = Output("Data", Table, default=True)
        selected_data = Output("Selected Data", Table)
        raters = Output("Raters", Table)
        agreement = Output("Agreement", Table)
        models = Output("Models", Table, explicit=True)
        batch = Output("Rows to Check", Table)
        answers = Output("Answers", Table)
        audit = Output("Audit", Audit, dynamic=False)

    WAITING, WORKING = "Connect a table with several raters' votes.", "Combining…"

    settings_version = 8
    chosen: dict[str, Any] = Setting({}, schema_only=True)  # fields of a VoteForm; no "form" while it is guessed
    features: dict[str, bool] = Setting({}, schema_only=True)  # where the user has overruled the guess
    scale: str = Setting(NOMINAL, schema_only=True)
    question: str = Setting("", schema_only=True)
    abstain: bool = Setting(False, schema_only=True)
    method: str = Setting("auto")
    rater_key: str = Setting("", schema_only=True)  # stands for the chosen rater's name
    model_keys: list[str] = Setting([], schema_only=True)  # likewise for the raters that are models
    epsilon: float = Setting(0.1, schema_only=True)
    order: list[str] = Setting([], schema_only=True)  # of the grades
    positive: str = Setting("", schema_only=True)
    picked: dict[str, Any] = Setting({}, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        version, chosen = version or 0, settings.get("chosen") or {}
        if version < 6 and (name := settings.pop("shown_rater", "")):
            settings["rater_key"] = rater_key(name)
        if version < 7 and chosen:
            settings["chosen"] = chosen = asdict(VoteForm(**chosen).as_used())
        # Answers from before questions and tags were looked for are about the whole column of votes.
        predates_tags = version < 5 or (version == 5 and chosen and not chosen["tags"])
        if settings.pop("as_one_question", False) or (predates_tags and settings.get("answers")):
            settings["chosen"] = chosen | {name: chosen.get(name) or None for name in ("question", "tags")}
        if version < 8 and "answers" in settings:
            keep_single_goal(settings)

    def __init__(self) -> None:
        super().__init__()
        self._votes: ExportAudits | None = None
        self._offered: ExportAudits | None = None  # what the controls were last filled from
        self.columns = VoteColumns()
        self.columns.edited.connect(self._columns_edited)
        self.votes_form = form = form_box(self.controlArea, "Votes")
        form.addRow(self.columns)
        hint = "For rules or tests that fire or stay blank, where a blank says something about the class."
        form.addRow(gui.checkBox(None, self, "abstain", "A blank is an abstention", callback=self.refit, tooltip=hint))
        form.addRow("Scale:", Choice(self, "scale", self.refit, SCALE_NAMES.items()))
        self.controls.scale.setToolTip("On an ordinal scale, grades that are close count as partly agreeing.")
        self.order_edit = QLineEdit(
            toolTip=f"The grades from the lowest, as in low{LESS}medium{LESS}high. Press Enter."
        )
        self.order_edit.returnPressed.connect(self._order_edited)
        form.addRow("Order:", self.order_edit)
        form.addRow("Show:", Choice(self, "question", super().refit))
        self.controls.question.setToolTip("The question or tag that the tabs show, and that you answer.")
        # The widest control, since Orange does not widen the control area for a row that appears later
        self.controls.scale.setMinimumContentsLength(24)
        self.add_checking_controls(form_box(self.controlArea, "Check the consensus"), CONSENSUS_GOALS)
        form = form_box(self.options.body, "Fitting")
        form.addRow("Method:", Choice(self, "method", self.refit, RATER_METHOD_NAMES.items()))
        self.add_fitting_rows(form, has_groups=False)
        self.verified_choice.follows_mark = False
        gui.rubber(self.controlArea)

        disputed = ListPage(self.workspace.pictures, "Ticked items are selected. Double-click one to see it in full.")
        self.table = disputed.table
        self.raters = RaterView(self, self._show_rater)
        self.raters.chosen.connect(self._choose_rater)
        self.table.ticked.connect(self._picked)
        self.table.opened.connect(self.workspace.open_row)
        self.agreement, self.overview, self.feature_list = AgreementView(), Overview(), FeatureList()
        self.overview.table.opened.connect(self._open_question)
        self.feature_list.changed.connect(self._choose_features)
        self.models = ModelsView(self, self.commit)
        self.models.marked.connect(self._mark_models)
        self.gold = Offer(Button("Use as the Answers", self._use_gold))
        self.mainArea.layout().insertWidget(1, self.gold)
        self.workspace.add_pages(
            ("Raters", self.raters),
            ("Agreement", self.agreement),
            ("Models", self.models),
            ("All questions", self.overview),
            ("Disputed items", disputed),
            ("Check", self.desk),
            ("Summary", self.summary),
            ("Features", self.feature_list),
        )
        self.summary.layout().addStretch(1)
        self.offer_columns()

    def sizeHint(self) -> QSize:
        return QSize(1120, 620)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.received["data"] = data

    set_answers = Inputs.answers(AnsweringWidget.set_answers)
    insert_answers = Inputs.answers.insert(AnsweringWidget.insert_answers)
    remove_answers = Inputs.answers.remove(AnsweringWidget.remove_answers)

    def offer_columns(self) -> None:
        data, self._votes = self.data, None
        fits = data is None or VoteForm(**self.chosen).fits(data.domain)
        self._offer_form(data, VoteForm(**self.chosen) if fits else VoteForm())
        self.columns.setEnabled(fits and "form" in self.chosen)
        self.verified_choice.offer_from(data, [])
        self.sampled_choice.offer_from(data)
        self.feature_list.show_items(None)
        self._offer_questions([])
        self.offer_ids(data)
        self.refit()

    def _offer_form(self, data: Table | None, form: VoteForm) -> None:
        self.columns.offer([] if data is None else [var.name for var in possible_columns(data)], form)

    def _show_guess(self, classes: list[str]) -> None:
        """With the columns that the table has once it is unpacked."""
        data, votes = self.data, self._votes
        if votes is not None and votes.source is not None:
            data = votes.source.table
            if votes.guess is not None and "form" not in votes.chosen:
                self._offer_form(data, replace(votes.guess.form, **votes.chosen))
            elif data is not self.data:
                self._offer_form(data, replace(VoteForm(), **votes.chosen))
        self.columns.setEnabled(True)
        gold = [] if self.shown is None else self.shown.votes.export.items.gold
        self.verified_choice.offer_from(data, classes, gold)

    def _offer_questions(self, names: list[str]) -> None:
        self.controls.question.offer(same(names))
        show_row(self.votes_form, self.controls.question, bool(names))
        self.tabs.setTabVisible(self.tabs.indexOf(self.overview), bool(names))

    def _columns_edited(self) -> None:
        self.chosen = asdict(self.columns.form.as_used())
        self.refit()

    def _open_question(self, row: int) -> None:
        self.question = list(self.shown.questions)[row]
        self.tabs.setCurrentWidget(self.raters)
        super().refit()

    def _choose_features(self, ticks: dict[str, bool]) -> None:
        self.features = self.features | ticks
        self.refit()

    def _order_edited(self) -> None:
        self.order = [grade.strip() for grade in self.order_edit.text().split(LESS) if grade.strip()]
        self.refit()

    def _mark_models(self, names: list[str]) -> None:
        self.model_keys = [*map(rater_key, names)]
        self.commit()

    def _use_gold(self) -> None:
        self.verified = self.shown.votes.export.items.gold[0]
        self.refit()

    def refit(self) -> None:
        """Showing another question needs no more than the base class's refit, and keeps what was read."""
        read = (None, None) if self._votes is None else (self._votes.guess, self._votes.source)
        show_row(self.votes_form, self.order_edit, self.scale == ORDINAL)
        self._votes = self._offered = None
        if self.data is not None:
            ticked = frozenset(name for name, is_on in self.features.items() if is_on)
            unticked = frozenset(self.features) - ticked
            reading = Reading(
                self.verified_choice.argument, self.abstain, self.scale, ticked, unticked, tuple(self.order)
            )
            options = self.method, self.seed, self.id_choice.argument, self.sampled_choice.argument
            self._votes = ExportAudits(self.data, self.chosen, reading, *options, *read)
        super().refit()

    def steps(self) -> tuple[Opener, Viewer] | None:
        if (votes := self._votes) is None:
            return None
        return partial(votes.audit, self.question), partial(
            ConsensusView.of, votes=votes, margin=self.margin, model_keys=self.model_keys, epsilon=self.epsilon
        )

    def show_view(self, view: ConsensusView, *, is_new: bool) -> None:
        consensus, question = view.consensus, view.audit.question
        self.raters.show_raters(consensus, view.rater_table)
        self.table.show_rows(view.columns(), view.audit.disputed, view.searches)
        self.agreement.show_figures(consensus.rater_agreement.for_a_paper, view.agreement)
        self.overview.table.show_rows(*view.overview)
        items = view.votes.export.items
        if view.votes is not self._offered:  # and not after every answer
            self._offered = view.votes
            self._offer_questions(list(view.questions) if question else [])
            self._show_guess([value for one in view.questions.values() for value in one.classes])
            self.feature_list.show_items(items)
            self.order_edit.setText(LESS.join(consensus.classes))
        self.models.show_test(consensus.ballots.raters, view.models)
        self.Outputs.models.send(view.models and view.models.table)
        gold = listed(items.gold[:1]) if not view.votes.reading.verified else ""
        self.gold.say(gold and f"{gold} seems to hold labels of its own, and is not used. Are they the right answers?")
        self.Outputs.data.send(view.table)
        self.Outputs.agreement.send(view.questions.agreements if question else consensus.agreements)
        self.Outputs.raters.send(view.rater_table)
        self._show_rater()
        self._send_selection()

    def _choose_rater(self, name: str) -> None:
        self.rater_key = rater_key(name)
        self._show_rater()

    def _show_rater(self) -> None:
        if self.shown is not None:
            raters = self.shown.consensus.raters
            name = rater_with_key(self.rater_key, raters) or next(iter(raters))
            self.raters.show_rater(name, raters[name])
            self.Outputs.noise.send(raters[name].to_table())

    def _picked(self, rows: np.ndarray) -> None:
        self.keep_ticks(rows)
        self._send_selection()

    def _send_selection(self) -> None:
        rows = self.ticks.on(self.shown.audit.index).found_rows
        self.table.tick(rows, len(self.shown.table))
        self.Outputs.selected_data.send(self.shown.table[rows] if len(rows) else None)

    def clear_view(self) -> None:
        self.raters.show_raters(None)
        self.table.show_rows()
        self.agreement.show_figures()
        self.overview.table.show_rows()
        self.gold.say("")
        self.models.show_test()

    def on_exception(self, ex: Exception) -> None:
        if isinstance(ex, UnknownOrder):
            self.order_edit.setText(LESS.join(ex.grades))
        super().on_exception(ex)

    def show_failure(self, reason: str) -> None:
        super().show_failure(reason)
        self._show_guess([])
        self._offer_questions([])
        self.feature_list.show_items(None)

    def send_report(self) -> None:
        blanks = "abstentions" if self.abstain else "missing votes"
        settings = [("Method", RATER_METHOD_NAMES[self.method]), ("Scale", SCALE_NAMES[self.scale]), ("Blanks", blanks)]
        self.report_text("Settings", settings)
        if self.shown is not None:
            measure = self.shown.status.figure or "not measured, which takes answers for random items"
            notes = [("Verdict", self.shown.verdict), ("Wrong labels", measure)]
            notes += [("Items", self.tally.text())]
            notes += [("Repair", repair) for repair in self.shown.repairs]
            self.report_text("Consensus", [*notes, *(("Warning", warning) for warning in self.shown.warnings)])
            self.report_text("Agreement", [("For a paper", self.shown.consensus.rater_agreement.for_a_paper)])
            lists = {"All questions": self.overview.table} if self.shown.audit.question else {}
            for title, table in (lists | {"Classes": self.agreement.classes, "Pairs": self.agreement.pairs}).items():
                self.report_grid(title, table.rows.grid(REPORTED_RATERS))
            if self.shown.models is not None:
                self.report_text("Can a model replace a rater?", [("Verdict", self.shown.models.verdict)])
                self.report_grid("Models", self.models.results.rows.grid(REPORTED_RATERS))
            self.report_grid("Raters", self.raters.table.rows.grid(REPORTED_RATERS))
            self.report_raw(
                "Where one more vote would help most",
                report_html(self.table.rows, REPORTED_ITEMS, self.workspace.pictures),
            )
