"""The base of the widgets in which rows are answered: it keeps the answers, and takes in a colleague's."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from AnyQt.QtWidgets import QFormLayout, QTabWidget
from Orange.data import Table
from Orange.widgets.settings import Setting

from ...cleaning.answer_book import OWN, AnswerBook, Located
from ...cleaning.batches import take_in
from ...cleaning.explanation import Explainer
from ...core.data.rows import UNCHECKED
from ...tables.answer_column import NOT_SURE, answer_cells, answer_variable, marked_answers
from ...tables.cells import set_aside, text_in
from ...tables.outputs import with_metas, without_metas
from ...tables.phrases import count_of, listed
from ...tables.row_keys import PASSING, RowIndex, id_candidates
from .background import BackgroundWidget
from .controls import NONE, Choice, bound_spin, same, text_label
from .desk import Card, Desk

GUESSED = ""
MOST_NAMED_CONFLICTS, MOST_SHOWN_FEATURES = 5, 40


@dataclass(frozen=True)
class Gathered:
    """All answers for one table."""

    index: RowIndex
    values: Sequence[str]
    labels: np.ndarray | None
    book: AnswerBook  # with what was returned
    located: Located
    notes: list[str]

    @property
    def answers(self) -> np.ndarray:
        return self.located.answers

    @property
    def id_column(self) -> str:
        return self.index.scheme["columns"][0] if self.index.scheme["id"] else ""

    def name_of(self, row: int) -> str:
        data, column = self.index.data, self.id_column
        return f"{column} {text_in(data, data.domain[column], row)}" if column else f"Row {row + 1}"

    def conflict_in(self, row: int) -> str:
        if row not in self.located.conflicts:
            return ""
        kept, other = (self.values[answer] for answer in self.located.conflicts[row])
        return f"It was answered with both '{kept}' and '{other}'. "

    def with_column(self, data: Table, target: str) -> Table:
        """With the marked column of answers, in place of one that came with the table."""
        if (self.answers == UNCHECKED).all():
            return data
        old = marked_answers(data.domain)
        data = without_metas(set_aside(data, [old]), [old]) if old is not None else data
        return with_metas(data, [(answer_variable(target, self.values), answer_cells(self.answers, len(self.values)))])

    def in_words(self, *, is_counted: bool = False) -> str:
        """``is_counted`` where the verdict already gives the number of answers."""
        given, unsure, absent = (
            int(np.sum(self.answers >= 0)),
            int(np.sum(self.answers == NOT_SURE)),
            self.located.n_absent,
        )
        parts = [] if is_counted else [count_of(given, "answer") if given else "No answers yet"]
        parts += [f"{unsure:,} not sure"] * bool(unsure) + [f"{absent:,} kept for rows that are absent"] * bool(absent)
        return ", ".join(parts) + "." * bool(parts)


@dataclass(frozen=True)
class Inbox:
    """What a job needs of the widget to gather the answers."""

    book: AnswerBook
    returned: Table | None
    synonyms: Mapping[str, int] = field(default_factory=dict)

    def gather(
        self, index: RowIndex, values: Sequence[str], labels: np.ndarray | None, in_column: np.ndarray
    ) -> Gathered:
        """The book's answers beat those ``in_column``."""
        book, notes = self.book, []
        if self.returned is not None and len(self.returned):
            try:
                book, strange = take_in(book, self.returned, index, values, labels, self.synonyms)
                notes += [f"Not taken as answers, since they are none of {listed(values)}: {listed(strange)}."] * bool(
                    strange
                )
            except ValueError as error:
                notes.append(str(error))
        located = book.locate(index, values, labels)
        own = located.answers
        differing = np.flatnonzero((own >= 0) & (in_column >= 0) & (own != in_column)).tolist()
        located = replace(located, answers=np.where((own >= 0) | (in_column == UNCHECKED), own, in_column))
        gathered = Gathered(index, values, labels, book, located, notes)
        for rows, remedy in (
            (list(located.conflicts), "They come first in Check; answer them again."),
            (differing, "Those given here count, and not the column's."),
        ):
            if rows:
                named = "; ".join(gathered.name_of(row) for row in rows[:MOST_NAMED_CONFLICTS]) + "; …" * (
                    len(rows) > MOST_NAMED_CONFLICTS
                )
                notes.append(f"Conflicting answers in {count_of(len(rows), 'row')} ({named}). {remedy}")
        return gathered


class AnsweringWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass has the input Answers, calls ``adopt`` with each result, and updates in ``commit``."""

    answers: dict[str, Any] = Setting({}, schema_only=True)
    id_column: str = Setting(GUESSED, schema_only=True)
    batch: int = Setting(100, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.book, self.desk, self.tabs = AnswerBook.load(self.answers), Desk(), QTabWidget()
        self.returned: Table | None = None
        self.gathered: Gathered | None = None
        self.tally = text_label()
        self.desk.answered.connect(self._record)
        self.desk.undo_asked.connect(self._undo)
        self.tabs.currentChanged.connect(lambda _: self.tabs.currentWidget() is self.desk and self.desk.setFocus())

    def add_batch_controls(self, form: QFormLayout, refit: Callable[[], object]) -> None:
        self.id_choice = Choice(self, "id_column", refit)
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

    def commit(self) -> None:
        raise NotImplementedError

    def forget_rows(self) -> None:
        """For a new input. The answers stay."""
        self.gathered = None
        self.desk.clear()
        kept = len({entry[:2] for entry in self.book.entries})
        self.tally.setText(f"{count_of(kept, 'answer')} kept." * bool(kept))

    def adopt(
        self, gathered: Gathered, describe: Callable[[int], Card], queue: np.ndarray, *, keep_row: bool = True
    ) -> None:
        """Every change of the book restarts the job, so the job's book is never behind."""
        self.gathered = gathered
        self._keep(gathered.book)
        row, conflicts = self.desk.row, gathered.located.conflicts
        is_open = row is not None and (gathered.answers[row] == UNCHECKED or row in conflicts)
        self.desk.offer(
            describe,
            np.r_[np.fromiter(conflicts, np.intp), queue],
            keep_row=keep_row and is_open and (not conflicts or row in conflicts),
        )
        self.tally.setText(gathered.in_words())

    def open_row(self, row: int) -> None:
        self.desk.open(row)
        self.tabs.setCurrentWidget(self.desk)

    def _record(self, row: int, choice: int) -> None:
        assert self.gathered is not None
        index, values, labels = self.gathered.index, self.gathered.values, self.gathered.labels
        label = None if labels is None or np.isnan(labels[row]) else values[int(labels[row])]
        entry = (index.keys([row])[0], None if choice == NOT_SURE else values[choice], label)
        self._keep(self.book.with_entries(index.scheme, [entry], OWN))
        self.commit()

    def _undo(self) -> None:
        assert self.gathered is not None
        book, row = self.book.undone(self.gathered.index)
        if row is not None:
            self._keep(book)
            self.desk.take_back(row)
            self.commit()

    def _keep(self, book: AnswerBook) -> None:
        self.book, self.answers = book, book.stored()


def texts_of_row(data: Table, row: int, *but: str) -> str:
    columns = [
        var for var in data.domain.metas if var.is_string and var.name not in but and not PASSING.fullmatch(var.name)
    ]
    return "\n".join(f"{var.name}: {text}" for var in columns if (text := text_in(data, var, row)))


def feature_grid(explainer: Explainer, row: int, rival: int | None, names: Sequence[str]) -> list[list[str]]:
    """The row's values, beside what is typical of its label and of the rival class."""
    classes = [explainer.label(row)] if rival is None else [explainer.label(row), rival]
    return [
        ["", "This row", *(f"Typical of {names[index]}" for index in classes)],
        *(
            [var.name, text_in(explainer.data, var, row), *(explainer.typical(index, var) for index in classes)]
            for var in explainer.features(row, rival, MOST_SHOWN_FEATURES)
        ),
    ]
