"""The job of Noise-Corrected Scores when it has an audit, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from Orange.data import Table
from Orange.evaluation import Results

from ....audit.audit import Audit
from ....audit.report import card_words as words
from ....audit.report.card import ReportCard
from ....core.intervals import Estimate
from ....core.survey.labellers import OF_ALL_CLASSES, TITLES
from ....progress import Progress
from ....results.share_estimate import ALL_ROWS
from ..plots.interval_plot import Line

Grid = list[list[str]]


@dataclass(frozen=True)
class CardView:
    """The card keeps what the job has computed, so that showing it is quick."""

    card: ReportCard
    table: Table
    confusions: dict[str, Estimate]
    confusion_table: Table
    methods: str

    @classmethod
    def of(cls, audit: Audit, results: Results | None, by: str | None, period: str, progress: Progress) -> CardView:
        card = audit.report_card(by, period=period, results=results)
        table = words.scores_table(card, progress)
        confusions = {name: card.confusion(name, card.listed_classes) for name in card.labellers}
        return cls(card, table, confusions, words.confusion_table(card.listed_classes, confusions), card.methods)

    def score_grid(self, target: str) -> Grid:
        titles = [title if how in OF_ALL_CLASSES else f"{title}\nof '{target}'" for how, title in TITLES.items()]
        best, leads = self.card.leads_of_the_best
        grid = [["", *titles, *[f"Accuracy behind\n'{best}'"] * bool(leads)]]
        for name in self.card.labellers:
            behind = [_cell(leads[name]) if name in leads else ""] * bool(leads)
            grid.append([name, *(_cell(self.card.score(name, how, target)) for how in TITLES), *behind])
        return grid

    def lines(self, labeller: str, measure: str, target: str, bar: float) -> list[Line]:
        """Of each labeller, or of this one in each group. A bar of 0 is none."""
        shown = [(name, self.card, name) for name in self.card.labellers]
        if self.card.groups:
            shown = [(group, card, labeller) for group, card in [(ALL_ROWS, self.card), *self.card.groups.items()]]
        lines = []
        for title, card, name in shown:
            text = words.figure(found := card.score(name, measure, target), 2)
            if bar and not np.isnan(found.value):
                text += f": {words.decision(card, name, bar, measure, target)}"
            lines.append(Line(title, text, found))
        return lines

    def confusion_grid(self, labeller: str) -> Grid:
        classes, cells = self.card.listed_classes, np.stack(self.confusions[labeller], axis=-1)
        rows = (
            [f"True {name}", *(_cell(Estimate(*one), 0) for one in row)]
            for name, row in zip(classes, cells, strict=True)
        )
        return [["", *(f"Labeled {name}" for name in classes)], *rows]


def _cell(found: Estimate, digits: int = 2) -> str:
    return words.figure(found, digits).replace(" (", "\n(")
