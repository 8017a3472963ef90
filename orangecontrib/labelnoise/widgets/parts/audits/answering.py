"""The base of the widgets in which rows are answered: it keeps the answers, and drives their audit."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtGui import QKeyEvent
from AnyQt.QtWidgets import QAction
from Orange.base import Learner
from Orange.widgets.settings import Setting

from ....answers.comparison import FOUND
from ....answers.draws import confirmed
from ....answers.log import AnswerLog
from ....answers.storage import load_log, stored_log
from ....answers.workbook import Guide
from ....audit.audit import Audit
from ....progress import Progress, part
from ..controls import text_label
from ..desk.answer_bar import Button
from ..desk.workspace import Offer
from ..recovery import keep_recoverable, mark_unsaved
from ..verdict import Verdict
from .answer_words import (
    count_in_words,
    count_without_a_table,
    damage_in_words,
    doubt_in_words,
    last_in_words,
)
from .batch_widget import GUESSED, BatchWidget
from .saving import save_sheets
from .view import Batch, View

MOST_STORED_AT_ONCE = 20_000  # answers; a larger log goes into the recovery file once the key press is over
Opener = Callable[[AnswerLog, Progress], Audit]
Viewer = Callable[[Any, Batch, Progress], View]


class AnsweringWidget(BatchWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass has the outputs ``batch``, ``answers`` and ``audit``, and opens and shows its audit."""

    WAITING = WORKING = ""
    picked: dict[str, Any] = {}  # a setting of the widgets in which rows are ticked

    answers: dict[str, Any] = Setting({}, schema_only=True)
    seed: int = Setting(0)
    budget: int = Setting(0, schema_only=True)  # 0 for none

    def __init__(self) -> None:
        super().__init__()
        keep_recoverable(self)
        self.log, self.ticks = load_log(self.answers), load_log(self.picked)
        # An earlier format held more than it needed.
        self.answers, self.picked = stored_log(self.log), stored_log(self.ticks)
        self._is_stored = True
        self._waiting: list[Callable[[View], None]] = []
        self.settingsAboutToBePacked.connect(self._store)
        self.audit: Audit | None = None  # with the log as it is now, which the view's may lag behind
        self.verdict, self.tally = Verdict(self.WAITING), text_label()
        self.desk, self.bar, self.tabs = self.workspace.desk, self.workspace.bar, self.workspace.tabs
        self.doubt = Offer(
            Button("Use Them", lambda: self._confirm(self.log.to_confirm)),
            Button("Keep Them Aside", lambda: self._change(self.log.kept_aside())),
        )
        self.damage = Offer(Button("Discard It", self._discard_unread))
        self.damage.say(damage_in_words(self.log, self.ticks))
        for shown in (self.verdict, self.damage, self.tally, self.doubt, self.workspace):
            self.mainArea.layout().addWidget(shown, shown is self.workspace)
        self.findChild(QAction, "action-copy-to-clipboard").setText("Copy to Clipboard")
        self.bar.answered.connect(self.answer)
        self.bar.undo_asked.connect(self._undo)
        self.workspace.moved.connect(self._offer_answers)
        self.workspace.answers.withdrawal_asked.connect(lambda places: self._change(self.log.withdrawn(places)))
        self.workspace.answers.confirmation_asked.connect(self._confirm)

    def steps(self) -> tuple[Opener, Viewer] | None:
        """The job's first and last step, with the settings as they are now. None without data."""
        raise NotImplementedError

    def show_view(self, view: Any, *, is_new: bool) -> None:
        """Also send the outputs. ``is_new`` where the table or its answers have changed."""
        raise NotImplementedError

    def clear_view(self) -> None:
        raise NotImplementedError

    def guesses_in_words(self, view: Any) -> str:
        return ""

    # Sheets

    def remove_answers(self, place: int) -> None:
        """A sheet that was withdrawn is taken in again if it is connected anew."""
        self._keep(self._sheets.without_withdrawn(self.log, self.on_answers.pop(place)))

    def save_sheets(self, path: Path) -> None:
        def save(view: View) -> None:
            if view.batch.sheet is None:
                return
            pictures, guide = self.workspace.pictures, Guide(self.instructions.strip(), self.definitions)
            options = self.people, self.overlap, guide, pictures.folder, pictures.may_fetch
            self.colleagues.status.start(path, "Saving…", partial(save_sheets, path, view, *options))
            self._change(replace(self.log, sent=self.log.sent | {self.log.here}))

        self.with_current_view(save)

    def with_current_view(self, action: Callable[[View], None]) -> None:
        """At once, or when the job is over: a saved file must not lack the last answer."""
        if self.task is not None:
            self._waiting.append(action)
        elif self.shown is not None:
            action(self.shown)

    # The job

    def refit(self) -> None:
        """For a new input, or a setting that the audit is opened with. The answers stay."""
        self.clear_results()
        self._clear()
        self.commit()

    def commit(self) -> None:
        if (steps := self.steps()) is None:
            self.send_nothing()
            return
        self.Error.failed.clear()
        if self.shown is None:
            self.audit, self.log = None, self.log.closed()
            self.verdict.say(self.WORKING)
        (open_audit, view), sheets = steps, self._sheets.waiting(is_new_audit=self.audit is None)
        current, log, ticks, notes = copy(self.audit), self.log, self.ticks, self._sheets.notes
        budget = self.budget or None
        batch_of = partial(Batch.of, self.goal, self.batch, self.is_blind, self.sheet_columns)

        def job(progress: Progress) -> tuple[View, dict[str, Any], AnswerLog, AnswerLog]:
            audit = current or open_audit(log, part(progress, 0, 0.7))
            audit.budget = budget
            batch = batch_of(audit, notes if sheets is None else audit.take_in(sheets))
            progress(0.85)
            shown = view(audit, batch, part(progress, 0.85, 1))
            return shown, stored_log(audit.log), ticks, ticks.on(audit.index)

        self.run(job)

    def show_result(self, result: tuple[View, dict[str, Any], AnswerLog, AnswerLog]) -> None:
        """Every change of the log restarts the job, so the job's log is never behind."""
        last, (view, self.answers, old_ticks, ticks) = self.shown, result
        audit, batch = view.audit, view.batch
        has_new_answers = bool(self._sheets.opened) or len(audit.log.entries) > len(self.log.entries)
        self.shown, self.audit, self.log, self._is_stored = view, copy(audit), audit.log, True
        self._sheets.were_taken_in(batch.sheet_notes)
        if self.ticks is old_ticks and ticks is not old_ticks:
            self.ticks, self.picked = ticks, stored_log(ticks)
        self._show_answers()
        if has_new_answers:
            mark_unsaved(self)
        row, conflicts = self.desk.row, audit.log.conflicts
        is_open = row is not None and (row in conflicts or not audit.has_answer(row))
        keep_row = self.desk.is_by_hand or (is_open and (not conflicts or row in conflicts))
        queue = np.r_[audit.disputed_answers, batch.queue]
        self.desk.offer(view.card, audit.items, queue, keep_row=keep_row)
        warnings = [*view.notes, *view.warnings]
        self.verdict.say(
            view.verdict, warnings, filter(None, [self.guesses_in_words(view), *view.repairs, view.remark])
        )
        self.show_warnings(warnings)
        self.workspace.offer_fetching(view.remote_pictures(self.workspace.pictures.folder))
        if self.id_choice.key == GUESSED:
            self.id_choice.setItemText(0, f"(automatic: {audit.index.id_column or 'all values'})")
        self.colleagues.offer(view)
        self.show_view(view, is_new=last is None or not np.array_equal(last.audit.log.entries, audit.log.entries))
        self.Outputs.batch.send(batch.sheet)
        self.Outputs.answers.send(batch.listed)
        self.Outputs.audit.send(copy(audit))
        waiting, self._waiting = self._waiting, []
        for action in waiting:
            action(view)

    def send_nothing(self) -> None:
        self._clear()
        for output in vars(self.Outputs).values():
            if output.type is not Learner:  # which needs no data
                output.send(None)

    def _clear(self) -> None:
        self.shown = self.audit = None
        self.log, self.ticks = self.log.closed(), self.ticks.closed()
        self.desk.clear()
        self.verdict.say()
        self.workspace.fetching.say("")
        self.colleagues.offer(None)
        self._waiting = []
        self.clear_view()
        self._show_answers()

    def onDeleteWidget(self) -> None:
        self.workspace.pictures.stop()
        self.colleagues.status.stop()
        super().onDeleteWidget()

    # Answers

    def _offer_answers(self) -> None:
        self.bar.show_shortcuts(not (self.is_blind and self.workspace.page is self.desk))
        if self.shown is None:
            self.bar.offer(())
        else:
            rows = self.workspace.at_hand
            self.bar.offer(self.shown.names, len(rows), *self.shown.shortcuts(self.workspace.page, rows))

    def answer(self, choice: int) -> None:
        """For the rows at hand. The desk and the lists move on without waiting for the job."""
        if self.audit is None or self.shown is None or (page := self.workspace.page) is None:
            return
        rows = np.sort(page.at_hand)  # many rows are stored much sooner in their order
        if not len(rows) or (choices := self.shown.choices(page, rows, choice)) is None:
            return
        names = pd.Series(choices).map(self.audit.answer_names)
        self.audit.answer(rows, names, goal=None if page.is_by_hand else self.shown.batch.goal)
        self.workspace.pass_over(rows.tolist())
        self._change(self.audit.log)

    def keep_ticks(self, rows: np.ndarray) -> None:
        self.ticks = AnswerLog(unread=self.ticks.unread).on(self.shown.audit.index).answered(rows)
        self.picked = stored_log(self.ticks)

    def _undo(self) -> None:
        if not len(places := self.log.to_undo):
            return
        if len(places) == 1 and places[0] in self.log.places(FOUND):
            self.desk.open(int(self.log.rows[places[0]]), is_by_hand=self.log.is_by_hand(places[0]))
        self._change(self.log.undone())

    def _confirm(self, places: np.ndarray) -> None:
        if self.audit is not None:
            self.log = confirmed(self.log, places, self.seed)
            self._clear()  # the record of the picks must be found anew
            self._change(self.log)

    def _discard_unread(self) -> None:
        self.ticks = replace(self.ticks, unread=())
        self.picked = stored_log(self.ticks)
        self.damage.say("")
        self._change(replace(self.log, unread=()))

    def _change(self, log: AnswerLog) -> None:
        self._keep(log)
        mark_unsaved(self, at_once=len(log.entries) <= MOST_STORED_AT_ONCE)
        self.commit()

    def _keep(self, log: AnswerLog) -> None:
        if self.audit is not None and log is not self.audit.log:
            self.audit.resume(log)
            log = self.audit.log
        self.log, self._is_stored = log, False
        self._show_answers()

    def _store(self) -> None:
        """For a save that does not wait for the job, which would store the log too."""
        if not self._is_stored:
            self.answers, self._is_stored = stored_log(self.log), True

    def _show_answers(self) -> None:
        view, log = self.shown, self.log
        if self.audit is None or view is None:
            self.tally.setText(count_without_a_table(log))
            self.workspace.answers.offer(log)
        else:
            said = count_in_words(self.audit.answers, log), view.outlook, view.batch.agreement
            self.tally.setText(" ".join(filter(None, said)))
            self.workspace.answers.offer(log, self.audit.answers_in_column, view.item_columns)
        self.doubt.say(doubt_in_words(log))
        self.bar.show_last(last_in_words(log, () if view is None else view.names))
        self._offer_answers()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.workspace.take_stray_key(event):
            super().keyPressEvent(event)

    def copy_to_clipboard(self) -> None:
        if self.workspace.page is None:
            super().copy_to_clipboard()
        else:
            self.workspace.copy()
