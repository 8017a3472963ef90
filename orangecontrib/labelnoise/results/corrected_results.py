"""Corrected scores as tables and in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..core.noise.corrected_scores import CLIPPED, IMPOSSIBLE, SOUND, TOO_WIDE, UNDEFINED, UNFOUNDED, Correction, Figure
from ..core.noise.estimate import CHECKED
from ..core.warning import NoiseWarning
from ..tables.noise_table import BASIS
from ..tables.outputs import from_records

ASSUMED, LEAD = "assumption", "Lead in accuracy"
FIGURES = ("Corrected", "Low", "High", "Observed")
OF_THE_TARGET = ("Recall", "Specificity", "Precision", "F1")
MOST_SHOWN_CLASSES = 30
PREMISES = {
    CHECKED: "These scores are measured by the answers in the tested table, and so against the checker's judgement.",
    ASSUMED: (
        "These scores are not measured: they assume that labels are wrong at random, at the given rates. To measure "
        "them, check rows in Label Issues, and give its output Data to Test and Score."
    ),
}
NOTES = {
    SOUND: "",
    CLIPPED: "The formula gives {:.3f}, which is past the limit by no more than chance, so the limit is shown.",
    TOO_WIDE: "Withheld: the rows are too few or the rates too uncertain, so only the range is given.",
    IMPOSSIBLE: "Withheld: the result is impossible, so the rates are wrong or the mistakes are not random.",
    UNDEFINED: "Not defined for these test rows.",
}
FOOTNOTES = {
    CLIPPED: ("*", "The corrected score came out just past 0 or 1, as can happen by chance, so that limit is shown."),
    TOO_WIDE: ("?", NOTES[TOO_WIDE]),
    UNFOUNDED: ("–", "Withheld, for the reason at the top. A range, if there is one, is all that is still possible."),
    IMPOSSIBLE: ("!", NOTES[IMPOSSIBLE]),
}
OF_ONE_CLASS = (
    "Recall, specificity, precision and F1 are those of the class '{}'. "
    "Test and Score shows their average over the classes, unless you choose that class there."
)


@dataclass(frozen=True)
class CorrectedResults:
    classes: tuple[str, ...]
    target: str | None
    models: list[tuple[str, Correction]]
    n_rows: int
    basis: str  # CHECKED, ASSUMED, or NO_BASIS if the scores are withheld
    warnings: tuple[NoiseWarning, ...]
    leads: Sequence[tuple[str, str, Figure]] = ()  # of the most accurate model over each other one
    withheld: str = ""  # the cause, and the step that leads to a figure

    @property
    def is_measured(self) -> bool:
        return self.basis == CHECKED

    @property
    def headline(self) -> str:
        return self.withheld or PREMISES[self.basis]

    @property
    def footnotes(self) -> list[str]:
        """For the marks that the grids have."""
        rows = (row for _, one in self.models for row in (one.scores.values(), *one.confusion))
        statuses = {figure.status for row in rows for figure in row}
        footnotes = [" ".join(FOOTNOTES[status]) for status in FOOTNOTES if status in statuses]
        return footnotes if self.target is None else [*footnotes, OF_ONE_CLASS.format(self.target)]

    def note(self, figure: Figure) -> str:
        return f"Withheld. {self.withheld}" if self.withheld else NOTES[figure.status].format(figure.corrected.value)

    def score_grid(self) -> list[list[str]]:
        names, corrections = zip(*self.models, strict=True)
        rows = ([score, *(cell(one.scores[score]) for one in corrections)] for score in corrections[0].scores)
        return [["", *names], *rows]

    def confusion_grid(self, model: int) -> list[list[str]]:
        classes = self.classes[:MOST_SHOWN_CLASSES]
        rows = (
            [f"Actual {name}", *(cell(figure, self.n_rows) for figure in row[: len(classes)])]
            for name, row in zip(classes, self.models[model][1].confusion, strict=False)
        )
        return [["", *(f"Predicted {name}" for name in classes)], *rows]

    def scores_table(self) -> Table:
        records = [
            (model, name, *_shown(figure), self.note(figure), self.basis, self.target if name in OF_THE_TARGET else "")
            for model, correction in self.models
            for name, figure in correction.scores.items()
        ]
        for best, other, lead in self.leads:
            note = lead_in_words(best, other, lead)
            records.append((f"{best} − {other}", LEAD, *lead.corrected, lead.observed, note, self.basis, ""))
        metas = "Model", "Score", *FIGURES, "Note", BASIS, "Class"
        return from_records("Corrected scores", metas, (), records, dict.fromkeys(FIGURES, 3))

    def confusion_table(self) -> Table:
        records = (
            (model, actual, predicted, *_shown(figure) * self.n_rows, self.note(figure))
            for model, correction in self.models
            for actual, row in zip(self.classes, correction.confusion, strict=True)
            for predicted, figure in zip(self.classes, row, strict=True)
        )
        metas = "Model", "Actual", "Predicted", *FIGURES, "Note"
        return from_records("Corrected confusion", metas, (), records, dict.fromkeys(FIGURES, 2))


def lead_in_words(best: str, other: str, lead: Figure) -> str:
    size = "{:.3f} ({:.3f} to {:.3f})".format(*lead.corrected)
    if lead.corrected.low > 0:
        return f"{best} is more accurate than {other}, by {size}."
    return f"The answers do not show that {best} is more accurate than {other}: its lead is {size}."


def cell(figure: Figure, scale: float = 1) -> str:
    """``scale`` turns shares into counts of rows."""
    if figure.status == UNDEFINED:
        return "not defined"
    corrected, low, high, observed = (
        "" if np.isnan(one) else f"{one:.3f}" if scale == 1 else f"{one * scale:,.0f}" for one in _shown(figure)
    )
    mark = FOOTNOTES.get(figure.status, ("", ""))[0]
    if not observed:
        return mark
    return f"{observed} → {corrected}{mark}" + (f"\n({low} to {high})" if low else "")


def _shown(figure: Figure) -> np.ndarray:
    """As FIGURES names them; NaN where withheld."""
    value, *ends = figure.corrected
    value = value if figure.status in (SOUND, CLIPPED) else np.nan
    ends = [np.nan, np.nan] if figure.status == IMPOSSIBLE else ends
    return np.clip([value, *ends, figure.observed], 0, 1)
