"""The widget True Shares."""

from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTabWidget, QVBoxLayout, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..audit.audit import Audit
from ..audit.consensus.audit import ConsensusAudit
from ..core.intervals import Estimate
from ..progress import Progress, part
from ..results.share_estimate import ALL_ROWS, ShareEstimate
from ..results.share_words import differences_in_words, leading_class, percents, share_verdict, true_share_in_words
from ..tables.grouping import MONTH
from . import icon
from .parts.audits.sampled_choice import NOT_SAID, SampledChoice
from .parts.audits.shares_view import SharesView, audit_of
from .parts.background import BackgroundWidget
from .parts.controls import (
    AnswersChoice,
    Choice,
    GroupsChoice,
    SplitChoice,
    bound_percent,
    class_values,
    form_box,
    same,
    text_label,
)
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.plots.interval_plot import IntervalPlot, Line
from .parts.reports.effects_page import EffectsPage
from .parts.verdict import Verdict


class OWTrueShares(BackgroundWidget):
    name = "True Shares"
    description = "The true share of each class, overall and by group, and its effects, with intervals."
    icon = icon("TrueShares")
    priority = 15
    keywords = "true shares, prevalence, proportion, pass rate, llm judge, prediction-powered, rogan gladen, "
    keywords += "regression, odds ratio"
    graph_name = "plot.plotItem"

    class Inputs:
        audit = Input("Audit", Audit, default=True)
        noise = Input("Noise", Table, explicit=True)  # before Data, for a drag from a learner
        data = Input("Data", Table)

    class Outputs:
        shares = Output("Shares", Table, default=True)
        effects = Output("Effects", Table)

    class Information(OWWidget.Information):
        unused_data = Msg("The input Data is not used, because the input Audit brings its own table.")

    settings_version = 6
    by: str = Setting("", schema_only=True)
    period: str = Setting(MONTH, schema_only=True)
    shown_class: str = Setting("", schema_only=True)
    margin: float = Setting(0.05, schema_only=True)
    population: bool = Setting(False, schema_only=True)
    noise_is_known: bool = Setting(False, schema_only=True)
    typed: dict[str, Any] = Setting(typed_noise(0.1), schema_only=True)
    verified: str = Setting("", schema_only=True)
    sampled: str = Setting(NOT_SAID, schema_only=True)
    groups: str = Setting("", schema_only=True)
    outcome: str = Setting("", schema_only=True)  # the true class, if empty
    outcome_value: str = Setting("", schema_only=True)
    predictors: list[str] = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.audit: Audit | None = None
        self.data: Table | None = None
        self.noise_table: Table | None = None
        self.shown: SharesView | None = None
        self._opened: Audit | None = None  # the audit of ``data``, which other options do not change
        self._add_controls()
        self.verdict = Verdict("Connect Label Issues. Or connect a table, and type in its noise rates.")
        self.differences, self.outlook, self.plot = text_label(), text_label(), IntervalPlot()
        self.tabs, self.effects, area = QTabWidget(), EffectsPage(self, self.commit), self.plot.in_scroll_area()
        layout = QVBoxLayout(shares := QWidget())
        for shown in (self.differences, area, self.outlook):
            layout.addWidget(shown, shown is area)
        self.tabs.addTab(shares, "Shares")
        self.tabs.addTab(self.effects, "Effects")
        self.mainArea.layout().addWidget(self.verdict)
        self.mainArea.layout().addWidget(self.tabs, 1)
        self.handleNewSignals()

    def _add_controls(self) -> None:
        self.form = form = form_box(self.controlArea, "Shares")
        form.addRow("Class:", Choice(self, "shown_class", self._show))
        self.split = SplitChoice(self, form, self.commit)
        form.addRow("Wanted precision, ±:", bound_percent(self, "margin", self.commit, highest=0.5))
        self.controls.margin.setSingleStep(1)
        hint = "Widen the intervals, so that they hold for all cases like these and not just for this table."
        form.addRow(gui.checkBox(None, self, "population", "The rows are a sample", callback=self.commit, tooltip=hint))
        self.noise_form = form = form_box(self.controlArea, "Without answers")
        form.addRow(gui.checkBox(None, self, "noise_is_known", "The noise is known", callback=self.commit))
        self.editor, self.from_input = NoiseEditor(self, "typed"), text_label("The noise comes from the Noise input.")
        self.editor.edited.connect(self.commit)
        form.addRow(self.editor)
        form.addRow(self.from_input)
        self.columns_form = form = form_box(self.controlArea, "Columns")
        self.verified_choice = AnswersChoice(self, self._answers_changed)
        self.sampled_choice, self.groups_choice = SampledChoice(self, self._reopen), GroupsChoice(self, self._reopen)
        form.addRow("Answers column:", self.verified_choice)
        form.addRow("Rows were picked:", self.sampled_choice)
        form.addRow("Groups:", self.groups_choice)
        gui.rubber(self.controlArea)

    def sizeHint(self) -> QSize:
        return QSize(1000, 560)

    @Inputs.audit
    def set_audit(self, audit: Audit | None) -> None:
        self.audit = audit

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, self._opened = data, None

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table = table

    @property
    def _table(self) -> Table | None:
        return self.data if self.audit is None else self.audit.table

    def handleNewSignals(self) -> None:
        self.Information.unused_data(shown=self.audit is not None and self.data is not None)
        self.split.offer_from(self._table)
        self.effects.offer_from(self._table)
        self.editor.set_classes(class_values(self.data) if self.audit is None else self.audit.target.values)
        self.verified_choice.offer_from(self.data)
        self.sampled_choice.offer_from(self.data)
        self.groups_choice.offer_from(self.data)
        self.columns_form.parentWidget().setVisible(self.audit is None and self.data is not None)
        has_votes = isinstance(self.audit, ConsensusAudit)
        self.noise_form.parentWidget().setVisible(not has_votes)
        self.commit()

    def _answers_changed(self) -> None:
        self.sampled = NOT_SAID
        self._reopen()

    def _reopen(self) -> None:
        self._opened = None
        self.commit()

    def commit(self) -> None:
        self.clear_results()
        self.shown, table, model = None, self._table, self.effects.model
        self._show()
        self.effects.show_effects(None, "")
        by, period = self.split.arguments(table)
        self.controls.noise_is_known.setVisible(self.noise_table is None)
        self.editor.setVisible(self.noise_table is None and self.noise_is_known)
        self.from_input.setVisible(self.noise_table is not None)
        if table is None:
            self.send_nothing()
            return
        self.verdict.say("Estimating…")
        noise = self.editor.noise() if self.noise_table is None and self.noise_is_known else self.noise_table
        noise = None if isinstance(self.audit, ConsensusAudit) else noise
        options = by, period, noise, self.population, self.margin
        audit = self.audit or self._opened
        roles = self.verified_choice.argument, self.sampled_choice.argument, self.groups_choice.argument

        def job(progress: Progress) -> SharesView:
            opened = audit or audit_of(table, *roles, part(progress, 0, 0.8))
            return SharesView.of(opened, *options, part(progress, 0.8, 1)).with_effects(model)

        self.run(job)

    def show_result(self, view: SharesView) -> None:
        self.shown, estimate = view, view.estimate
        self._opened = view.audit if self.audit is None else None
        self.controls.shown_class.offer(same(estimate.classes), estimate.classes[leading_class(estimate)])
        self._show()
        self.show_warnings(estimate.warnings)
        self.Outputs.shares.send(view.table)
        self.effects.show_effects(view.effects, view.refusal)
        self.Outputs.effects.send(None if view.effects is None else view.effects.to_table())

    def send_nothing(self) -> None:
        self.controls.shown_class.offer([])
        self.Outputs.shares.send(None)
        self.Outputs.effects.send(None)

    def _show(self) -> None:
        differences, outlook, measure = "", "", ""
        if self.shown is None:
            self.verdict.say()
        else:
            estimate, index = self.shown.estimate, self.controls.shown_class.currentIndex()
            self.verdict.say(share_verdict(estimate, index), estimate.warnings, estimate.repairs)
            differences, outlook = differences_in_words(estimate, index), self.shown.outlook
            of_class = f" that are '{estimate.classes[index]}'" * bool(estimate.groups)
            measure = f"Percent of the {estimate.subject}{of_class}"
        for label, text in ((self.differences, differences), (self.outlook, outlook)):
            label.setText(text)
            label.setVisible(bool(text))
        basis = "measured" if any(one.is_measured for _, one, _ in self._lines()) else "as assumed"
        names = f"True share, {basis} (95% interval)", "Share of the labels"
        self.plot.show_lines([_plotted(*line) for line in self._lines()], measure, names, shown=[0, 1])

    def _lines(self) -> list[tuple[str, ShareEstimate, int]]:
        """A title, its estimate and its class."""
        if self.shown is None:
            return []
        estimate, index = self.shown.estimate, self.controls.shown_class.currentIndex()
        if estimate.groups:
            return [(name, one, index) for name, one in [(ALL_ROWS, estimate), *estimate.groups.items()]]
        return [(name, estimate, index) for index, name in enumerate(estimate.classes)]

    def send_report(self) -> None:
        if self.shown is None:
            return
        estimate = self.shown.estimate
        notes = [
            ("Verdict", self.verdict.line.text()),
            ("Differences", self.differences.text()),
            ("Answers", self.shown.outlook),
            *(("Warning", warning) for warning in estimate.warnings),
        ]
        self.report_text("True shares", [(title, text) for title, text in notes if text])
        self.plot.report_to(self)
        rows = (
            [name, percents(one, index)[0], true_share_in_words(one, index), f"{one.n_rows:,}", f"{one.n_answers:,}"]
            for name, one, index in self._lines()
        )
        title = f"'{self.controls.shown_class.key}' by {self.controls.by.key}" if estimate.groups else "Classes"
        self.report_grid(title, [["", "Labels", "True share (95% interval)", "Rows", "Answers"], *rows])
        is_typed = self.noise_table is None and self.noise_is_known
        is_stated = estimate.has_figure and not estimate.is_measured
        noise = [("Noise", self.editor.in_words() if is_typed else "from the input")] * is_stated
        scope = "what the rows are a sample of" if self.population or is_stated else "this table"
        self.report_text("Settings", [*noise, ("The intervals are for", scope)])
        if self.shown.effects is not None:
            self.report_text("Effects", [("Methods", self.shown.effects.methods)])
            self.effects.plot.report_to(self)


def _plotted(title: str, estimate: ShareEstimate, index: int) -> Line:
    share = estimate.shares[index] if estimate.has_figure else float("nan")
    found = Estimate(*(100 * one for one in (share, *estimate.intervals[index])))
    return Line(title, true_share_in_words(estimate, index), found, 100 * estimate.label_shares[index])
