"""The controls for the rows that a widget sends out, and the inputs on which they come back."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from AnyQt.QtWidgets import QCheckBox, QFormLayout
from Orange.data import Table
from Orange.widgets.settings import Setting

from ....answers.workbook import Sheet
from ....audit.answered_table import BOTH, MEASURE
from ....tables.answers.row_keys import id_candidates
from ....tables.pictures import is_on_a_share
from ..background import BackgroundWidget
from ..controls import NONE, Choice, same
from ..desk.workspace import Workspace
from ..recovery import mark_unsaved
from .colleagues_dialog import ColleaguesDialog
from .sheet_inputs import ReturnedSheets, sorted_inputs

GUESSED = ""


class BatchWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass has the input Answers, and the methods ``commit``, ``refit`` and ``save_sheets``.

    Its other tables go into ``received``, since a sheet may arrive on any input, and come out in ``tables``.
    """

    TABLES: tuple[str, ...] = ("data",)
    goal = BOTH

    id_column: str = Setting(GUESSED, schema_only=True)
    batch: int = Setting(25, schema_only=True)
    people: int = Setting(1, schema_only=True)
    overlap: int = Setting(10, schema_only=True)
    instructions: str = Setting("", schema_only=True)
    definitions: dict[str, str] = Setting({}, schema_only=True)  # by class
    sheet_columns: dict[str, bool] = Setting({}, schema_only=True)  # by name: whether it is sent out
    blind_goals: list[str] = Setting([BOTH, MEASURE], schema_only=True)
    picture_folder: str = Setting("", schema_only=True)  # for relative paths; the workflow's if empty

    def __init__(self) -> None:
        super().__init__()
        self.shown: Any = None  # the View of the present input
        self.received: dict[str, Table | None] = dict.fromkeys(self.TABLES)
        self.tables = dict(self.received)
        self.on_answers: list[Table | None] = []
        self._sheets, self._has_chosen_folder = ReturnedSheets(), False
        self.workspace = Workspace()
        self.workspace.folder_chosen.connect(self._set_picture_folder)
        self.colleagues = ColleaguesDialog(self, self._workflow_folder)
        self.colleagues.columns_chosen.connect(self._set_sheet_columns)
        self.colleagues.save_asked.connect(self.save_sheets)
        self.colleagues.status.read.connect(self._open_sheet)

    def offer_columns(self) -> None:
        """For new inputs: fill the controls, and refit."""
        raise NotImplementedError

    # Controls

    def add_batch_controls(self, form: QFormLayout) -> None:
        self.blind_box = QCheckBox("Hide the label and the votes", checked=self.is_blind)
        self.blind_box.setToolTip(
            "Seeing them sways whoever answers. This hides them in the tab Check and in the rows that you send out."
        )
        self.blind_box.clicked.connect(self._set_blind)
        form.addRow(self.blind_box)
        self.id_choice = Choice(self, "id_column", self.refit)
        self.id_choice.setToolTip(
            "If the table changes, answers find their rows by this column, or else by all of a row's values."
        )
        form.addRow("Row ID:", self.id_choice)
        self.offer_ids(None)

    def offer_ids(self, data: Table | None) -> None:
        self.id_choice.offer(
            [(GUESSED, "(automatic)"), (NONE, "(all values)"), *same([] if data is None else id_candidates(data))]
        )

    @property
    def is_blind(self) -> bool:
        return self.goal in self.blind_goals

    def _set_blind(self, is_on: bool) -> None:
        self.blind_goals = [goal for goal in self.blind_goals if goal != self.goal] + [self.goal] * is_on
        self.commit()

    # Inputs

    @property
    def data(self) -> Table | None:
        return self.tables["data"]

    def set_answers(self, place: int, table: Table | None) -> None:
        self.on_answers[place] = table

    def insert_answers(self, place: int, table: Table | None) -> None:
        self.on_answers.insert(place, table)

    def handleNewSignals(self) -> None:
        tables, returned = sorted_inputs(self.received, self.on_answers)
        self._sheets.connect(returned)
        if self.shown is not None and all(self.tables[name] is table for name, table in tables.items()):
            self.commit()
            return
        self.tables = tables
        self.workspace.pictures.forget(self.where_paths_start())
        self.offer_columns()

    def _workflow_folder(self) -> str:
        return self.workflowEnv().get("basedir") or str(Path.home())

    def where_paths_start(self) -> str:
        """A stored folder on a share counts only once it is chosen here, since the workflow may be someone else's."""
        is_trusted = self._has_chosen_folder or not is_on_a_share(self.picture_folder)
        return (is_trusted and self.picture_folder) or self._workflow_folder()

    def _set_picture_folder(self, folder: str) -> None:
        self.picture_folder, self._has_chosen_folder = folder, True
        self.workspace.pictures.forget(folder)
        self.refit()

    def _open_sheet(self, sheet: Sheet) -> None:
        self._sheets.opened = [*(other for other in self._sheets.opened if other.path != sheet.path), sheet]
        self.commit()

    def _set_sheet_columns(self, ticks: dict[str, bool]) -> None:
        self.sheet_columns = self.sheet_columns | ticks
        mark_unsaved(self)
        self.commit()
