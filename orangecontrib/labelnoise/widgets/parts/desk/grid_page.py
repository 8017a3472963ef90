"""The suspects of one label and one suggestion side by side, where the odd one out is quick to see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtCore import QModelIndex, QRect, QSize, Qt, Signal
from AnyQt.QtGui import QPainter, QPalette, QResizeEvent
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

# The least widths, and the most heights
PICTURE_TILE, TEXT_TILE = QSize(104, 116), QSize(280, 116)
MARGIN, MOST_PAIRS, MEASURED_TEXTS, WRAPPED = 5, 200, 30, int(Qt.TextWordWrap)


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
        self.rows, self.tile = RowModel(self), TEXT_TILE
        self.setWrapping(True)
        self.setSelectionMode(QListView.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollPerPixel)
        self.setModel(self.rows)
        self.setItemDelegate(TileDelegate(self, pictures))
        self.selectionModel().selectionChanged.connect(lambda *_: self.moved.emit())
        pictures.loaded.connect(self.viewport().update)

    def fit_tiles(self) -> None:
        """They fill the width, and those with texts are as high as most of the first ones need."""
        width, metrics = self.width() - self.verticalScrollBar().sizeHint().width() - 2 * MARGIN, self.fontMetrics()
        has_pictures = any(column.kind == PICTURE for column in self.rows.columns)
        width //= max(width // (PICTURE_TILE if has_pictures else TEXT_TILE).width(), 1)
        height = PICTURE_TILE.height()
        if not has_pictures and len(self.rows.rows):
            room = QRect(0, 0, width - 3 * MARGIN, 0)
            texts = (self.text(row) for row in self.rows.rows[:MEASURED_TEXTS].tolist())
            needed = np.percentile(
                [metrics.boundingRect(room, WRAPPED, text).height() for text in texts], 80, method="higher"
            )
            height = min(int(needed) + metrics.height() + 3 * MARGIN, TEXT_TILE.height())
        if self.tile != QSize(width, height):
            self.tile = QSize(width, height)
            self.scheduleDelayedItemsLayout()

    def cells(self, row: int, kind: int) -> list[str]:
        return [self.rows.text(row, place) for place, column in enumerate(self.rows.columns) if column.kind == kind]

    def text(self, row: int) -> str:
        return " / ".join(self.cells(row, TEXT))[:2000]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit_tiles()
        super().resizeEvent(event)

    def keyboardSearch(self, _text: str) -> None:
        """Letters are for answers."""


class TileDelegate(QStyledItemDelegate):
    def __init__(self, view: Tiles, pictures: Pictures) -> None:
        super().__init__(view)
        self.rows, self.pictures = view.rows, pictures

    def sizeHint(self, _option: QStyleOptionViewItem, _index: QModelIndex) -> QSize:
        return self.parent().tile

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
        row = int(self.rows.rows[index.row()])
        if sources := self.parent().cells(row, PICTURE):
            draw_picture(painter, inside, in_short(self.pictures.get(sources[0], THUMBNAIL)))
        else:
            text = self.parent().text(row)
            while len(text) > 20 and metrics.boundingRect(inside, WRAPPED, text).height() > inside.height():
                text = text[: len(text) * 9 // 10] + "…"
            painter.drawText(inside, WRAPPED, text)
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
        self.tiles.fit_tiles()

    @property
    def at_hand(self) -> np.ndarray:
        return self.tiles.at_hand

    def pass_over(self, answered: Sequence[int]) -> None:
        self.tiles.pass_over(answered)

    def copied(self) -> str:
        return as_text(self.tiles)
