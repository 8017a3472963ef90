"""The widget Positive-Unlabeled Prior."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize
from AnyQt.QtGui import QColor
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..cleaning.pool import Histogram, RankedPool, rank_pool
from ..learners.positive_unlabeled import NaiveBayesPULearner
from ..results.prior_estimate import ASSUMPTION, figures_in_words
from ..tables.outputs import value_counts
from ..tables.validation import MOST_CLASSES
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import METHOD_NAMES, Choice, bound_percent, form_box, same, seed_spin, text_label
from .parts.noise_view import Verdict
from .parts.plots import Plot, colour

# Keys of the label column that no column's name can clash with
UNSET, ALL_POSITIVE = "", " all rows "
NOT_POSITIVE = {"0", "-1", "no", "false", "negative", "unlabeled", "unlabelled", "unknown", "other"}


class ScorePlot(Plot):
    def show_histogram(self, histogram: Histogram) -> None:
        self.reset("Score (log-odds that an unlabeled row is positive)", "Rows")
        left, right = histogram.edges[:-1], histogram.edges[1:]
        for heights, brush, name in (
            (histogram.pool, QColor(150, 150, 150, 130), "Unlabeled rows"),
            (histogram.hidden, colour(1), "Of those, estimated positive"),
        ):
            self.addItem(bars := pg.BarGraphItem(x0=left, x1=right, height=heights, brush=brush, pen=pg.mkPen(None)))
            self.name(bars, name)
        outline = self.plot(histogram.edges, histogram.positives, stepMode="center", pen=pg.mkPen(colour(0), width=2))
        self.name(outline, "Labeled positives")
        self.autoRange()


class OWPositiveUnlabeledPrior(BackgroundWidget):
    name = "Positive-Unlabeled Prior"
    description = "Estimate how many positives hide among the unlabeled rows, and rank those rows."
    icon = icon("PositiveUnlabeledPrior")
    priority = 60
    keywords = "positive-unlabeled prior, pu learning, class prior, hidden positives, prevalence"
    graph_name = "plot.plotItem"

    class Inputs:
        data = Input("Data", Table, default=True)
        unlabeled = Input("Unlabeled Data", Table)

    class Outputs:
        candidates = Output("Candidates", Table, default=True)
        data = Output("Data", Table)
        two_class_data = Output("Two-Class Data", Table)
        estimate = Output("Estimate", Table)
        learner = Output("Learner", Learner, dynamic=False)
        model = Output("Model", Model, dynamic=False)

    settings_version = 1
    label_column: str = Setting(UNSET, schema_only=True)
    positive: str = Setting("", schema_only=True)
    method: str = Setting("auto")
    share_is_known: bool = Setting(False, schema_only=True)
    known_share: float = Setting(0.1, schema_only=True)
    seed: int = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.unlabeled: Table | None = None
        self.result: RankedPool | None = None
        form = form_box(self.controlArea, "Labeled positives")
        self.label_choice = Choice(self, "label_column", self._label_changed)
        self.positive_choice = Choice(self, "positive", self.commit)
        form.addRow("Column:", self.label_choice)
        form.addRow("Value:", self.positive_choice)
        form.addRow(text_label("All other rows count as unlabeled."))
        form = form_box(self.controlArea, "Share of positives among the unlabeled")
        methods = [item for item in METHOD_NAMES.items() if item[0] != "unlabeled"]
        form.addRow("Method:", Choice(self, "method", self.commit, methods))
        self.controls.method.setMinimumContentsLength(19)
        known = gui.checkBox(None, self, "share_is_known", "It is known:", callback=self.commit)
        form.addRow(known, bound_percent(self, "known_share", self.commit, highest=0.999))
        form.addRow("Seed:", seed_spin(self, self.commit))
        gui.rubber(self.controlArea)

        self.verdict = Verdict("Connect data with some positives labeled, or positives and a pool.")
        self.figures, self.plot = text_label(), ScorePlot()
        for part in (self.verdict, self.figures):
            self.mainArea.layout().addWidget(part)
        self.mainArea.layout().addWidget(self.plot, stretch=1)
        self.commit()

    def sizeHint(self) -> QSize:
        return QSize(900, 540)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.unlabeled
    @check_sql_input
    def set_unlabeled(self, data: Table | None) -> None:
        self.unlabeled = data

    def handleNewSignals(self) -> None:
        items = [] if self.unlabeled is None else [(ALL_POSITIVE, "(all rows of Data)")]
        default = ALL_POSITIVE
        if self.data is not None:
            domain = self.data.domain
            columns = [var for var in domain.class_vars + domain.metas + domain.attributes if var.is_discrete]
            items += same(var.name for var in columns if 0 < len(var.values) <= MOST_CLASSES)
            default = next((var.name for var in domain.class_vars if var.is_discrete), default)
            if self.unlabeled is None and default == ALL_POSITIVE:
                items.insert(0, (UNSET, "(choose one)"))
        self.label_choice.offer(items, default)
        self._label_changed()

    def _label(self) -> DiscreteVariable | None:
        name = self.label_choice.key
        return None if self.data is None or name in (UNSET, ALL_POSITIVE) else self.data.domain[name]

    def _label_changed(self) -> None:
        if (label := self._label()) is None:
            self.positive_choice.offer([])
        else:
            assert self.data is not None
            self.positive_choice.offer(same(label.values), _likely_positive(label, self.data.get_column(label)))
        self.commit()

    def commit(self) -> None:
        self.clear_results()
        self._show(None)
        self.controls.known_share.setEnabled(self.share_is_known)
        if self.data is None:
            self.send_nothing()
            self.Outputs.learner.send(None)
            return
        share = self.known_share if self.share_is_known else None
        learner = NaiveBayesPULearner(
            self.positive_choice.key or "positive", self.method, unlabeled_share=share, seed=self.seed
        )
        self.Outputs.learner.send(learner)
        self.verdict.say("Estimating…")
        self.run(partial(rank_pool, self.data, self.unlabeled, self._label(), learner))

    def on_done(self, result: RankedPool) -> None:
        self._show(result)
        self.show_warnings(result.prior.warnings)
        self.Outputs.candidates.send(result.candidates)
        self.Outputs.data.send(result.all_rows)
        self.Outputs.two_class_data.send(result.two_class)
        self.Outputs.estimate.send(result.prior.to_table())
        self.Outputs.model.send(result.model)

    def send_nothing(self) -> None:
        self._show(None)
        outputs = self.Outputs
        for output in (outputs.candidates, outputs.data, outputs.two_class_data, outputs.estimate, outputs.model):
            output.send(None)

    def _show(self, result: RankedPool | None) -> None:
        self.result = result
        if result is None:
            self.verdict.say()
            self.figures.clear()
            self.plot.reset()
        else:
            self.verdict.say(result.prior.verdict, result.prior.warnings)
            figures = (f"• {name}: {text}" for name, text in figures_in_words(result.prior))
            self.figures.setText("\n".join([ASSUMPTION, *figures]))
            self.plot.show_histogram(result.histogram)

    def send_report(self) -> None:
        positives = ": ".join(filter(None, [self.label_choice.currentText(), self.positive_choice.key]))
        self.report_text(
            "Settings", [("Positives", positives), ("Method", METHOD_NAMES[self.method]), ("Seed", self.seed)]
        )
        if self.result is not None:
            prior = self.result.prior
            notes = [("Assumption", ASSUMPTION), *(("Warning", warning) for warning in prior.warnings)]
            self.report_text("Estimate", [("Verdict", prior.verdict), *figures_in_words(prior), *notes])
            self.report_plot()


def _likely_positive(label: DiscreteVariable, column: np.ndarray) -> str:
    """The rarest value that occurs and does not read as "no"."""
    ranked = (
        (not count, value.casefold() in NOT_POSITIVE, count, value)
        for count, value in zip(value_counts(label, column), label.values, strict=True)
    )
    return min(ranked)[-1]
