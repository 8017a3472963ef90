"""A short list in which the user ticks columns."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy


class TickList(QListWidget):
    """Its setting holds the ticked names, or None while the guess stands."""

    def __init__(self, widget: Any, setting: str, changed: Callable[[], object], height: int) -> None:
        super().__init__(maximumHeight=height, minimumHeight=height // 2)
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        self._stored: Callable[[], list[str] | None] = lambda: getattr(widget, setting)

        def tick(_item: QListWidgetItem) -> None:
            setattr(widget, setting, self.ticked)
            changed()

        self.itemChanged.connect(tick)

    def offer(self, names: Iterable[str], guess: Collection[str] = ()) -> None:
        ticked = guess if (stored := self._stored()) is None else stored
        self.clear()
        for name in names:
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in ticked else Qt.Unchecked)
            self.addItem(item)

    @property
    def ticked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        return [item.text() for item in items if item.checkState() == Qt.Checked]
