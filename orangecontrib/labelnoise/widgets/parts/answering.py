"""The base of the widgets in which rows are answered: it keeps the answers, and runs the audit's job."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from AnyQt.QtWidgets import QFormLayout, QTabWidget
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets.settings import Setting

from ...cleaning.answer_log import OWN, AnswerLog
from ...cleaning.answered_table import FIX
from ...core.audit.record import BY_FIX, BY_HAND
from ...core.data.rows import UNCHECKED
from ...core.progress import Progress, part
from ...tables.answer_column import NOT_SURE
from ...tables.phrases import count_of
from ...tables.row_keys import id_candidates
from .audit_job import Opened, Request, Update, update_audit
from .background import BackgroundWidget
from .controls import NONE, Choice, bound_spin, same, text_label
from .desk import Card, Desk
from .verdict import Verdict

GUESSED = ""


class View(Protocol):
    """An update as one widget shows and sends it."""

    @property
    def update(self) -> Update: ...

    @property
    def verdict(self) -> str: ...

    @property
    def tally(self) -> str: ...

    @property
    def warnings(self) -> list[object]: ...

    def card(self, row: int) -> Card: ...


Opener = Callable[[Progress], Opened]
Viewer = Callable[[Update, Progress], View]


class AnsweringWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass has the input Answers and the output ``batch``, and says how its audit is opened and shown."""

    WAITING = WORKING = ""
    goal = FIX

    answers: dict[str, Any] = Setting({}, schema_only=True)
    id_column: str = Setting(GUESSED, schema_only=True)
    batch: int = Setting(100, schema_only=True)
    seed: int = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.log, self.desk, self.tabs = AnswerLog.load(self.answers), Desk(), QTabWidget()
        self.verdict, self.tally = Verdict(self.WAITING), text_label()
        self.returned: Table | None = None
        self.shown: Any = None  # the View of the present input
        self._opened_by_hand: int | None = None
        self.desk.answered.connect(self._record)
        self.desk.undo_asked.connect(self._undo)
        self.tabs.currentChanged.connect(lambda _: self.tabs.currentWidget() is self.desk and self.desk.setFocus())
        for shown in (self.verdict, self.tally, self.tabs):
            self.mainArea.layout().addWidget(shown, shown is self.tabs)

    def steps(self) -> tuple[Opener, Viewer] | None:
        """The job's first and last step, with the settings as they are now. None without data."""
        raise NotImplementedError

    def show_view(self, view: Any, *, is_new: bool) -> None:
        """Also send the outputs. ``is_new`` where the table or its answers have changed."""
        raise NotImplementedError

    def clear_view(self) -> None:
        raise NotImplementedError

    def add_batch_controls(self, form: QFormLayout) -> None:
        self.id_choice = Choice(self, "id_column", self.refit)
        self.id_choice.setToolTip("Answers find their rows again by this column, or else by all of a row's values.")
        form.addRow("Row ID:", self.id_choice)
        form.addRow("Rows to send out:", bound_spin(self, "batch", 1, 10**6, self.commit, step=50))
        self.controls.batch.setToolTip(
            "The size of the output Rows to Check. Its answers come back on the input Answers."
        )
        self.offer_ids(None)

    def offer_ids(self, data: Table | None) -> None:
        self.id_choice.offer(
            [(GUESSED, "(automatic)"), (NONE, "(all values)"), *same([] if data is None else id_candidates(data))]
        )

    @property
    def id_argument(self) -> str | None:
        return {GUESSED: None, NONE: ""}.get(self.id_choice.key, self.id_choice.key)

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
        if (last := self.shown and self.shown.update) is None:
            self.verdict.say(self.WORKING)
        (open_audit, view), request = steps, Request(self.log, self.returned, self.goal, self.batch, self.seed)

        def job(progress: Progress) -> View:
            opened = open_audit(part(progress, 0, 0.7)) if last is None else last.opened
            return view(update_audit(opened, request, last, part(progress, 0.7, 0.85)), part(progress, 0.85, 1))

        self.run(job)

    def show_result(self, view: View) -> None:
        """Every change of the log restarts the job, so the job's log is never behind."""
        update, last, self.shown = view.update, self.shown, view
        self._keep(update.log)
        row, conflicts = self.desk.row, update.located.conflicts
        is_open = row is not None and (update.answers[row] == UNCHECKED or row in conflicts)
        queue = np.r_[np.fromiter(conflicts, np.intp), update.queue]
        self.desk.offer(view.card, queue, keep_row=is_open and (not conflicts or row in conflicts))
        self.tally.setText(view.tally)
        self.verdict.say(view.verdict, view.warnings)
        self.show_warnings(view.warnings)
        self.show_view(view, is_new=last is None or last.update.log.entries != update.log.entries)
        self.Outputs.batch.send(update.sheet)

    def send_nothing(self) -> None:
        self._clear()
        for output in vars(self.Outputs).values():
            if output.type is not Learner:  # which needs no data
                output.send(None)

    def _clear(self) -> None:
        self.shown = None
        self.desk.clear()
        self.verdict.say()
        kept = len({entry[:2] for entry in self.log.entries})
        self.tally.setText(f"{count_of(kept, 'answer')} kept." if kept else "")
        self.clear_view()

    def open_row(self, row: int) -> None:
        self._opened_by_hand = row
        self.desk.open(row)
        self.tabs.setCurrentWidget(self.desk)

    def _record(self, row: int, choice: int) -> None:
        update: Update = self.shown.update
        index, values, labels = update.opened.index, update.values, update.opened.labels
        label = None if labels is None or np.isnan(labels[row]) else values[int(labels[row])]
        entry = (index.keys([row])[0], None if choice == NOT_SURE else values[choice], label)
        picked_by = BY_FIX if update.goal == FIX and row != self._opened_by_hand else BY_HAND
        self._keep(self.log.with_entries(index.scheme, [entry], OWN, picked_by))
        self.commit()

    def _undo(self) -> None:
        log, row = self.log.undone(self.shown.update.opened.index)
        if row is not None:
            self._keep(log)
            self.desk.take_back(row)
            self.commit()

    def _keep(self, log: AnswerLog) -> None:
        self.log, self.answers = log, log.stored()
