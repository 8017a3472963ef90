"""A noise matrix as a picture: the darker a cell, the more of that true class gets that label."""

from typing import Any

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QPainter, QPalette
from AnyQt.QtWidgets import QWidget

from ....results.noise_estimate import NoiseEstimate
from ....results.verdicts import shown_classes
from ....tables.phrases import percent
from .base import colour

MOST_CLASSES_SHOWN = 20
LONGEST_NAME = 110


class MatrixPicture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.shares = np.empty((0, 0))
        self.setMinimumSize(240, 150)
        self.setToolTip(
            "Each row is a true class, with the most mislabeled first. The columns are the labels that it gets."
        )

    def show_noise(self, noise: NoiseEstimate) -> None:
        """Of many classes: the worst, and those that they are most often taken for."""
        worst = shown_classes(noise)
        wrong = noise.matrix - np.diag(noise.matrix.diagonal() + 1)
        wanted = list(dict.fromkeys(np.column_stack([worst, wrong[worst].argmax(axis=1)]).ravel()))[:MOST_CLASSES_SHOWN]
        shown = worst[np.isin(worst, wanted)]
        self.names, self.shares = [noise.classes[index] for index in shown], noise.matrix[np.ix_(shown, shown)]
        self.update()

    def grid(self) -> list[list[str]]:
        return [
            ["True class \\ label", *self.names],
            *([name, *map(percent, row)] for name, row in zip(self.names, self.shares, strict=True)),
        ]

    def paintEvent(self, _event: Any) -> None:
        if not (size := len(self.names)):
            return
        painter, metrics = QPainter(self), self.fontMetrics()
        line, ink = metrics.height() + 2, self.palette().color(QPalette.WindowText)
        left = min(max(map(metrics.horizontalAdvance, [*self.names, "True class"])), LONGEST_NAME) + 12
        width, height = min((self.width() - left - 4) / size, 130), min((self.height() - 2 * line - 4) / size, 44)

        def write(box: QRectF, text: str, side: Any = Qt.AlignCenter) -> None:
            painter.drawText(box, side, metrics.elidedText(text, Qt.ElideMiddle, int(box.width())))

        painter.setPen(ink)
        write(QRectF(left, 0, size * width, line), "Labeled as")
        write(QRectF(0, line, left - 6, line), "True class", Qt.AlignRight | Qt.AlignVCenter)
        strongest = max((self.shares * (1 - np.eye(size))).max(), 0.1)
        for row, name in enumerate(self.names):
            write(QRectF(left + row * width, line, width, line), name)
            if height >= 0.7 * line:
                write(QRectF(0, 2 * line + row * height, left - 6, height), name, Qt.AlignRight | Qt.AlignVCenter)
            for column, share in enumerate(self.shares[row]):
                box = QRectF(left + column * width, 2 * line + row * height, width - 1, height - 1)
                painter.fillRect(box, colour(6, 60) if row == column else colour(5, int(10 + 200 * share / strongest)))
                if share >= 0.005 and height >= 0.7 * line and width >= metrics.horizontalAdvance("99%"):
                    write(box, f"{share:.0%}")
        painter.end()
