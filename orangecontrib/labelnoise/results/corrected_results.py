"""Corrected scores as tables and in words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ..core.noise.corrected_scores import CLIPPED, IMPOSSIBLE, SOUND, TOO_WIDE, UNDEFINED, Correction, Figure
from ..core.warning import NoiseWarning
from ..tables.noise_table import BASIS
from ..tables.outputs import from_records

ASSUMED, LEAD = "assumption", "Lead in accuracy"
COLUMNS = ("Observed", "Corrected", "Low", "High")
OF_THE_TARGET = ("Recall", "Specificity", "Precision", "F1")
NOTES = {
    SOUND: "",
    CLIPPED: "The formula gives {:.3f}, which is past the limit by no more than chance, so the limit is shown.",
    TOO_WIDE: "Withheld: the rows are too few or the rates too uncertain, so only the range is given.",
    IMPOSSIBLE: "Withheld: the result is impossible, so the rates are wrong or the mistakes are not random.",
    UNDEFINED: "Not defined for these test rows.",
}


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

    def note(self, figure: Figure) -> str:
        return f"Withheld. {self.withheld}" if self.withheld else NOTES[figure.status].format(figure.corrected)

    def scores_table(self) -> Table:
        records = [
            (model, name, self.note(figure), self.basis, self.target if name in OF_THE_TARGET else "", *shown(figure))
            for model, correction in self.models
            for name, figure in correction.scores.items()
        ]
        records += [
            (
                f"{best} − {other}",
                LEAD,
                lead_in_words(best, other, lead),
                self.basis,
                "",
                lead.observed,
                lead.corrected,
                lead.low,
                lead.high,
            )
            for best, other, lead in self.leads
        ]
        return from_records("Corrected scores", ("Model", "Score", "Note", BASIS, "Class"), COLUMNS, records)

    def confusion_table(self) -> Table:
        records = (
            (model, actual, predicted, self.note(figure), *shown(figure) * self.n_rows)
            for model, correction in self.models
            for actual, row in zip(self.classes, correction.confusion, strict=True)
            for predicted, figure in zip(self.classes, row, strict=True)
        )
        texts, decimals = ("Model", "Actual", "Predicted", "Note"), dict.fromkeys(COLUMNS, 2)
        return from_records("Corrected confusion", texts, COLUMNS, records, decimals)


def lead_in_words(best: str, other: str, lead: Figure) -> str:
    size = f"{lead.corrected:.3f} ({lead.low:.3f} to {lead.high:.3f})"
    if lead.low > 0:
        return f"{best} is more accurate than {other}, by {size}."
    return f"The answers do not show that {best} is more accurate than {other}: its lead is {size}."


def shown(figure: Figure) -> np.ndarray:
    """Observed, corrected, low and high; NaN where withheld."""
    corrected = figure.corrected if figure.status in (SOUND, CLIPPED) else np.nan
    ends = (np.nan, np.nan) if figure.status == IMPOSSIBLE else (figure.low, figure.high)
    return np.clip([figure.observed, corrected, *ends], 0, 1)
