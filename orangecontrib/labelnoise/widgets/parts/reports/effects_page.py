"""The tab of True Shares with a regression on the true class."""

from collections.abc import Callable
from typing import Any

import numpy as np
from AnyQt.QtWidgets import QFormLayout, QHBoxLayout, QVBoxLayout, QWidget
from Orange.data import Table

from ....audit.report.effects import Effects
from ....core.intervals import Estimate
from ....tables.grouping import describing_columns
from ..controls import Choice, class_values, same, show_row, text_label
from ..plots.interval_plot import IntervalPlot, Line
from ..tick_list import TickList

WAITING = "Tick one or more predictors, to see their effects corrected for the wrong labels."
LEGEND = "Corrected, by the checker's judgement (95% interval)", "By the labels"
MOST_VALUES = 100


class EffectsPage(QWidget):
    """For a widget with the settings ``outcome``, ``outcome_value`` and ``predictors``."""

    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__()
        self._data: Table | None = None
        self._changed = changed
        self.outcome = Choice(widget, "outcome", self._outcome_changed)
        self.value = Choice(widget, "outcome_value", changed)
        self.predictors = TickList(widget, "predictors", changed, 100)
        self.note, self.plot, self.methods = text_label(WAITING), IntervalPlot(), text_label()
        self.form, beside, layout = QFormLayout(), QHBoxLayout(), QVBoxLayout(self)
        self.form.addRow("Outcome:", self.outcome)
        self.form.addRow("Its value:", self.value)
        ticks = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        ticks.addRow("Predictors:", self.predictors)
        beside.addLayout(self.form)
        beside.addLayout(ticks, 1)
        layout.addLayout(beside)
        layout.addWidget(self.note)
        layout.addWidget(self.plot.in_scroll_area(), 1)
        layout.addWidget(self.methods)

    def offer_from(self, data: Table | None) -> None:
        self._data = data if class_values(data) else None
        self.outcome.offer([("", "(the true class)"), *same(describing_columns(self._data))])
        self._offer_for_outcome()

    def _outcome_changed(self) -> None:
        self._offer_for_outcome()
        self._changed()

    def _offer_for_outcome(self) -> None:
        data, outcome = self._data, self.outcome.key
        column = None if data is None else data.domain[outcome] if outcome else data.domain.class_var
        values = getattr(column, "values", ())[:MOST_VALUES]
        self.value.offer(same(values), values[-1] if values else "")
        show_row(self.form, self.value, bool(values))
        self.predictors.offer(name for name in describing_columns(data) if name != outcome)

    @property
    def model(self) -> tuple[str, list[str], str | None] | None:
        """The outcome, the predictors and the target. The true class is a predictor unless it is the outcome."""
        if self._data is None or not (self.outcome.key or self.predictors.ticked):
            return None
        label, outcome = self._data.domain.class_var.name, self.outcome.key
        return outcome or label, [*[label] * bool(outcome), *self.predictors.ticked], self.value.key or None

    def show_effects(self, effects: Effects | None, refusal: str) -> None:
        self.note.setText(WAITING if self.model is None else refusal if effects is None else effects.reason)
        self.note.setVisible(bool(self.note.text()))
        self.methods.setText("" if effects is None or effects.reason else effects.methods)
        if effects is None:
            self.plot.show_lines([])
            return
        shown = np.exp if effects.is_logistic else np.asarray
        lines = [
            Line(
                term, _text(Estimate(*shown(one)), float(shown(effects.by_labels[term]))), one, effects.by_labels[term]
            )
            for term, one in effects.items()
        ]
        axis = f"{'Odds ratio for' if effects.is_logistic else 'Change in'} '{effects.outcome}'"
        self.plot.show_lines(lines, axis, LEGEND, mark=0)
        self.plot.getAxis("bottom").setTicks(_odds_ticks(*self.plot.viewRange()[0]) if effects.is_logistic else None)


def _text(found: Estimate, by_labels: float) -> str:
    corrected = "no figure" if np.isnan(found.value) else "{:.3g} ({:.3g} to {:.3g})".format(*found)
    return corrected if np.isnan(by_labels) else f"{by_labels:.3g} → {corrected}"


def _odds_ticks(low: float, high: float) -> list[list[tuple[float, str]]]:
    """The axis is in log-odds."""
    step = max(-low, high) / 3
    digits = int(np.clip(1 - np.floor(np.log10(step)), 1, 10))
    odds = {float(f"{np.exp(np.clip(step * place, -300, 300)):.{digits}g}") for place in range(-3, 4)}
    return [[(np.log(one), f"{one:g}") for one in odds]]
