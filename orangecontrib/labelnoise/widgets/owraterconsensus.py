"""The widget Rater Consensus."""

from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput, Output

from ..cleaning.answered_table import AnsweredTable
from ..cleaning.answers.storage import picked_rows, stored_picks
from ..results.consensus_result import rater_table
from ..tables.cells import texts_of
from ..tables.votes.vote_forms import LONG, WIDE, VoteForm, guess_form, possible_columns
from . import icon
from .parts.audits.answering import AnsweringWidget, Opener, Viewer
from .parts.audits.consensus_view import ConsensusView, open_votes
from .parts.audits.view import report_html
from .parts.controls import AnswersChoice, Choice, form_box, seed_spin
from .parts.desk.list_page import ListPage
from .parts.plots.rater_view import RaterView
from .parts.vote_columns import VoteColumns

FORM_TITLES = {WIDE: "A column for each rater", LONG: "A row for each vote"}
RATER_METHOD_NAMES = {"auto": "Automatic (recommended)", "em": "EM (Dawid and Skene)", "majority": "Majority"}
REPORTED_RATERS, REPORTED_ITEMS = 50, 10


class OWRaterConsensus(AnsweringWidget):
    name = "Rater Consensus"
    description = "Combine several raters' votes into one label, and see whom to trust."
    icon = icon("RaterConsensus")
    priority = 20
    keywords = "rater consensus, annotators, crowd, votes, agreement, dawid skene, krippendorff, weak supervision"

    class Inputs:
        data = Input("Data", Table, default=True)
        answers = MultiInput("Answers", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        selected_data = Output("Selected Data", Table)
        raters = Output("Raters", Table)
        noise = Output("Noise", Table)
        batch = Output("Rows to Check", Table)
        answers = Output("Answers", Table)
        audit = Output("Audit", AnsweredTable, dynamic=False)

    WAITING, WORKING = "Connect a table with several raters' votes.", "Combining…"

    settings_version = 4
    chosen: dict[str, Any] = Setting({}, schema_only=True)  # a VoteForm; empty while the guess stands
    abstain: bool = Setting(False, schema_only=True)
    method: str = Setting("auto")
    verified: str = Setting("", schema_only=True)
    shown_rater: str = Setting("", schema_only=True)
    positive: str = Setting("", schema_only=True)
    picked: dict[str, Any] = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.columns = VoteColumns(FORM_TITLES)
        self.columns.edited.connect(self._columns_edited)
        form = form_box(self.controlArea, "Votes")
        form.addRow(self.columns)
        hint = "For rules or tests that fire or stay blank, where a blank says something about the class."
        form.addRow(gui.checkBox(None, self, "abstain", "A blank is an abstention", callback=self.refit, tooltip=hint))
        form = form_box(self.controlArea, "Fitting")
        form.addRow("Method:", Choice(self, "method", self.refit, RATER_METHOD_NAMES.items()))
        self.controls.method.setMinimumContentsLength(19)
        self.verified_choice = AnswersChoice(self, self.refit)
        form.addRow("Answers column:", self.verified_choice)
        form.addRow("Seed:", seed_spin(self, self.refit))
        self.add_batch_controls(form_box(self.controlArea, "Settle disputed items"))
        gui.rubber(self.controlArea)

        disputed = ListPage(self.workspace.pictures, "Ticked items are selected. Double-click one to see it in full.")
        self.table = disputed.table
        self.raters = RaterView(self, self._show_rater)
        self.raters.chosen.connect(self._choose_rater)
        self.table.ticked.connect(self._picked)
        self.table.opened.connect(self.workspace.open_row)
        self.workspace.add_pages(("Raters", self.raters), ("Disputed items", disputed), ("Check", self.desk))
        self.refit()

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
        data, form = self.data, VoteForm(**self.chosen)
        if data is not None and len(data) and not (self.chosen and form.fits(data.domain)):
            form = guess_form(data)
        self.columns.offer([] if data is None else [var.name for var in possible_columns(data.domain)], form)
        self.offer_ids(data)
        self.refit()

    def _columns_edited(self) -> None:
        self.chosen = asdict(self.columns.form)
        self.refit()

    def refit(self) -> None:
        form, data, votes = self.columns.form, self.data, []
        if data is not None:
            names = filter(None, form.raters[:5] if form.form == WIDE else [form.label])
            votes = [text for name in names for text in texts_of(data[:1000], data.domain[name])[0]]
        self.verified_choice.offer_from(data, votes)
        super().refit()

    def steps(self) -> tuple[Opener, Viewer] | None:
        if self.data is None:
            return None
        opener = partial(
            open_votes,
            self.data,
            form=self.columns.form,
            verified=self.verified_choice.argument,
            abstain=self.abstain,
            id_column=self.id_argument,
            method=self.method,
            seed=self.seed,
        )
        return opener, ConsensusView.of

    def show_view(self, view: ConsensusView, *, is_new: bool) -> None:
        consensus = view.consensus
        self.raters.show_raters(consensus)
        self.table.show_rows(view.columns(), view.update.queue, view.searches)
        self.Outputs.data.send(view.table)
        self.Outputs.raters.send(rater_table(consensus))
        self._show_rater()
        self._send_selection()

    def _choose_rater(self, name: str) -> None:
        self.shown_rater = name
        self._show_rater()

    def _show_rater(self) -> None:
        if self.shown is not None:
            raters = self.shown.consensus.raters
            name = self.shown_rater if self.shown_rater in raters else next(iter(raters))
            self.raters.show_rater(name, raters[name])
            self.Outputs.noise.send(raters[name].to_table())

    def _picked(self, rows: np.ndarray) -> None:
        self.picked = stored_picks(self.shown.update.opened.index, rows)
        self._send_selection()

    def _send_selection(self) -> None:
        rows = picked_rows(self.picked, self.shown.update.opened.index)
        self.table.tick(rows, len(self.shown.table))
        self.Outputs.selected_data.send(self.shown.table[rows] if len(rows) else None)

    def clear_view(self) -> None:
        self.raters.show_raters(None)
        self.table.show_rows()

    def send_report(self) -> None:
        blanks = "abstentions" if self.abstain else "missing votes"
        self.report_text("Settings", [("Method", RATER_METHOD_NAMES[self.method]), ("Blanks", blanks)])
        if self.shown is not None:
            notes = [("Verdict", self.shown.consensus.verdict), ("Items", self.tally.text())]
            self.report_text("Consensus", [*notes, *(("Warning", warning) for warning in self.shown.warnings)])
            self.report_grid("Raters", self.raters.table.rows.grid(REPORTED_RATERS))
            self.report_raw(
                "Most worth another vote", report_html(self.table.rows, REPORTED_ITEMS, self.workspace.pictures)
            )
