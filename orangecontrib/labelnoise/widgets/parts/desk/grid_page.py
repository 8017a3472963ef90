"""The suspects of one label and one suggestion side by side, where the odd one out is quick to see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QModelIndex, QSize, Qt, Signal
from AnyQt.QtGui import QPainter, QPalette
from AnyQt.QtWidgets import (
    QHBoxLayout,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from .columns import PICTURE, TEXT, Column
from .list_page import as_text
from .pictures import THUMBNAIL, Pictures, draw_picture
from .row_list import NO_ROWS, Highlighting, RowModel, in_short

PICTURE_TILE, TEXT_TILE, MARGIN, MOST_PAIRS = QSize(104, 116), QSize(280, 116), 5, 200


@dataclass(frozen=True)
class Suspects:
    rows: np.ndarray  # by falling suspicion
    labels: np.ndarray  # by row of the table
    competitors: np.ndarray
    classes: Sequence[str]
    columns: Sequence[Column]  # the name, the picture or the texts, and last the probability


class Tiles(Highlighting, QListView):
    moved = Signal()

    def __init__(self, pictures: Pictures) -> None:
        QListView.__init__(self, flow=QListView.LeftToRight, resizeMode=QListView.Adjust, uniformItemSizes=True)
        self.rows = RowModel(self)
        self.setWrapping(True)
        self.setSelectionMode(QListView.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollPerPixel)
        self.setModel(self.rows)
        self.setItemDelegate(TileDelegate(self, pictures))
        self.selectionModel().selectionChanged.connect(lambda *_: self.moved.emit())
        pictures.loaded.connect(self.viewport().update)

    def keyboardSearch(self, _text: str) -> None:
        """Letters are for answers."""


class TileDelegate(QStyledItemDelegate):
    def __init__(self, view: Tiles, pictures: Pictures) -> None:
        super().__init__(view)
        self.rows, self.pictures = view.rows, pictures

    def _cells(self, index: QModelIndex, kind: int) -> list[str]:
        row = int(self.rows.rows[index.row()])
        return [self.rows.text(row, place) for place, column in enumerate(self.rows.columns) if column.kind == kind]

    def sizeHint(self, _option: QStyleOptionViewItem, index: QModelIndex) -> QSize:
        return PICTURE_TILE if self._cells(index, PICTURE) else TEXT_TILE

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex) -> None:
        is_highlighted, palette = bool(option.state & QStyle.State_Selected), option.palette
        tile = option.rect.adjusted(1, 1, -2, -2)
        painter.save()
        painter.fillRect(tile, palette.color(QPalette.Highlight if is_highlighted else QPalette.AlternateBase))
        painter.setPen(palette.color(QPalette.HighlightedText if is_highlighted else QPalette.Text))
        inside, metrics = tile.adjusted(MARGIN, MARGIN, -MARGIN, -MARGIN), option.fontMetrics
        name, chance = (index.siblingAtColumn(place).data() for place in (0, len(self.rows.columns) - 1))
        name = metrics.elidedText(name, Qt.ElideLeft, inside.width() - metrics.horizontalAdvance(f" {chance}"))
        painter.drawText(inside, Qt.AlignBottom | Qt.AlignLeft, name)
        painter.drawText(inside, Qt.AlignBottom | Qt.AlignRight, chance)
        inside.setHeight(inside.height() - metrics.height() - 2)
        if sources := self._cells(index, PICTURE):
            draw_picture(painter, inside, in_short(self.pictures.get(sources[0], THUMBNAIL)))
        else:
            text, flags = " / ".join(self._cells(index, TEXT))[:2000], int(Qt.TextWordWrap)
            while len(text) > 20 and metrics.boundingRect(inside, flags, text).height() > inside.height():
                text = text[: len(text) * 9 // 10] + "…"
            painter.drawText(inside, flags, text)
        painter.restore()


class GridPage(QWidget):
    moved = Signal()
    opened = Signal(int)
    is_by_hand = True

    def __init__(self, pictures: Pictures) -> None:
        super().__init__()
        self.suspects: Suspects | None = None
        self.pair: tuple[int, int] | None = None
        self._pairs: list[tuple[int, int]] = []
        self.pairs, self.tiles = QListWidget(maximumWidth=170, wordWrap=True, focusPolicy=Qt.NoFocus), Tiles(pictures)
        self.pairs.setToolTip(
            "Each entry has a label, the class that is suggested instead, and the number of such rows."
        )
        self.pairs.currentRowChanged.connect(self._choose)
        self.tiles.moved.connect(self.moved)
        self.tiles.doubleClicked.connect(lambda index: self.opened.emit(int(self.tiles.rows.rows[index.row()])))
        layout = QHBoxLayout(self, spacing=4)
        layout.setContentsMargins(4, 4, 4, 4)
        layout.addWidget(self.pairs)
        layout.addWidget(self.tiles, 1)
        self.setFocusProxy(self.tiles)

    def show_suspects(self, suspects: Suspects | None) -> None:
        """While they are in sight the pairs keep their places, even those that have run out."""
        self.suspects, counts = suspects, {}
        if suspects is None:
            self.pair = None
        else:
            cells = np.column_stack([suspects.labels[suspects.rows], suspects.competitors[suspects.rows]]).astype(int)
            pairs, sizes = np.unique(cells, axis=0, return_counts=True)
            counts = {tuple(pairs[i].tolist()): sizes[i] for i in np.argsort(-sizes, kind="stable")[:MOST_PAIRS]}
            self.pair = self.pair if self.isVisible() and self.pair else next(iter(counts), None)
        in_sight = self._pairs if suspects is not None and self.isVisible() else []
        self._pairs = [*dict.fromkeys([*in_sight, *counts])]
        scrolled = self.pairs.verticalScrollBar().value()
        self.pairs.blockSignals(True)
        self.pairs.clear()
        if suspects is not None and self.pair is not None:
            names = suspects.classes
            self.pairs.addItems(f"{names[a]} → {names[b]}  ({counts.get((a, b), 0):,})" for a, b in self._pairs)
            self.pairs.verticalScrollBar().setValue(scrolled)
            self.pairs.setCurrentRow(self._pairs.index(self.pair))
        self.pairs.blockSignals(False)
        self._show_pair()

    def _choose(self, place: int) -> None:
        self.pair = self._pairs[place]
        self.tiles.scrollToTop()
        self._show_pair()
        self.tiles.setFocus()

    def _show_pair(self) -> None:
        found, rows = self.suspects, NO_ROWS
        if found is not None and self.pair is not None:
            rows = found.rows[
                (found.labels[found.rows] == self.pair[0]) & (found.competitors[found.rows] == self.pair[1])
            ]
        self.tiles.rearranging(lambda: self.tiles.rows.set_rows([] if found is None else found.columns, rows, []))

    @property
    def at_hand(self) -> np.ndarray:
        return self.tiles.at_hand

    def pass_over(self, answered: Sequence[int]) -> None:
        self.tiles.pass_over(answered)

    def copied(self) -> str:
        return as_text(self.tiles)
