"""The tab Overview: a line for each thing that is wrong with the table, over the rows of the chosen line."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt, Signal
from AnyQt.QtGui import QKeyEvent
from AnyQt.QtWidgets import QGridLayout, QRadioButton, QSizePolicy, QStackedLayout, QVBoxLayout, QWidget

from ....audit.overview import CONFLICTS, COPIES, GIVEAWAYS, KINDS, LEAKS, OUTLIERS, REMOVALS, UNREADABLE
from ....tables.phrases import count_of
from ..controls import text_label, tooltip
from ..desk.answer_bar import Button
from ..desk.columns import table_column
from ..desk.copies_page import CopiesPage
from ..desk.list_page import as_text
from ..desk.pictures import Pictures
from ..desk.row_list import NO_ROWS, RowList
from .copies_view import copies_in
from .issues_view import IssuesView

REMEDIES = {
    CONFLICTS: ("Keep One Copy", "The one with an answer stays, or else the one whose label is likeliest."),
    COPIES: ("Keep One Copy", "A test row stays rather than a training row."),
    LEAKS: ("Drop the Training Side", "Of copies in several splits, those in the last one stay."),
    GIVEAWAYS: ("Drop the Column", "Do so if new rows will not have it, or it was filled in from the label."),
    OUTLIERS: ("Drop Them", "Look first: an unusual row may be a sound one."),
    UNREADABLE: ("Drop Them", "Their files are missing or damaged."),
}
IN_GROUPS = CONFLICTS, COPIES, LEAKS
NOTHING = "No copies, no leaks, no column that gives the label away, and no row that resembles nothing else."


class OverviewPage(QWidget):
    moved = Signal()
    toggled = Signal(str)  # the kind of finding whose button was pressed
    is_by_hand = True

    def __init__(self, pictures: Pictures) -> None:
        super().__init__(focusPolicy=Qt.StrongFocus)
        self.view: IssuesView | None = None
        self.kind = ""
        self.nothing, self.copies, self.table = text_label(), CopiesPage(pictures), RowList(pictures)
        self.lines = {kind: QRadioButton(focusPolicy=Qt.NoFocus) for kind in KINDS}
        self.buttons = {kind: Button("", partial(self.toggled.emit, kind)) for kind in KINDS}
        layout, lines, self.below = QVBoxLayout(self, spacing=6), QGridLayout(spacing=2), QStackedLayout()
        lines.setColumnStretch(0, 1)
        for place, (kind, line) in enumerate(self.lines.items()):
            line.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
            line.clicked.connect(lambda _=False, kind=kind: self.choose(kind))
            self.buttons[kind].setToolTip(f"In Mended Data and in what you save. {REMEDIES[kind][1]}")
            lines.addWidget(line, place, 0)
            lines.addWidget(self.buttons[kind], place, 1)
        for page in (self.copies, self.table):
            page.moved.connect(self.moved)
            page.setFocusProxy(self)
            self.below.addWidget(page)
        layout.addWidget(self.nothing)
        layout.addLayout(lines)
        layout.addLayout(self.below, 1)
        self.offer(None, ())

    def offer(self, view: IssuesView | None, dropped: Collection[str]) -> None:
        self.view = view
        found = {} if view is None else {kind: one for kind, one in view.audit.overview().items() if one.count}
        for kind in KINDS:
            self.lines[kind].setVisible(kind in found)
            self.buttons[kind].setVisible(kind in found)
            if view is not None and kind in found:
                gone = count_of(view.labels.counts.get(REMOVALS[kind], 0), "Row") if kind in REMOVALS else "the Column"
                self.lines[kind].setText(found[kind].words.replace("&", "&&"))
                self.lines[kind].setToolTip(tooltip(found[kind].words))
                self.buttons[kind].setText(f"Bring Back {gone}" if kind in dropped else REMEDIES[kind][0])
        self.nothing.setText(NOTHING * (view is not None))
        self.nothing.setVisible(not found)
        self.choose(self.kind if self.kind in found else next(iter(found), ""))

    def choose(self, kind: str) -> None:
        is_other, self.kind, view = kind != self.kind, kind, self.view
        if is_other:
            self.table.clearSelection()
            self.copies.offer(NO_ROWS, lambda _: [])
        self.below.setCurrentWidget(self.copies if kind in IN_GROUPS else self.table)
        self.below.currentWidget().setVisible(bool(kind))
        if view is None or not kind:
            self.table.show_rows()
            return
        self.lines[kind].setChecked(True)
        audit, finding = view.audit, view.audit.overview()[kind]
        if kind in IN_GROUPS:
            self.copies.offer(finding.groups, partial(copies_in, audit))
        else:
            names = audit.overview().columns * (kind == GIVEAWAYS)
            first, *others = view.columns()
            self.table.show_rows(
                [first, *(table_column(audit.table, audit.table.domain[name]) for name in names), *others], finding.rows
            )

    @property
    def _page(self) -> Any:
        return self.below.currentWidget()

    @property
    def at_hand(self) -> np.ndarray:
        return self._page.at_hand

    def pass_over(self, answered: Sequence[int]) -> None:
        self.copies.pass_over(answered)

    def copied(self) -> str:
        return self.copies.copied() if self._page is self.copies else as_text(self.table)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._page.keyPressEvent(event)
