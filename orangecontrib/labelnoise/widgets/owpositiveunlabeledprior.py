"""The widget Positive-Unlabeled Prior."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, MultiInput, Output

from ..audit.answered_table import BOTH, FIX, MEASURE
from ..audit.audit import Audit
from ..learners.positive_unlabeled import NaiveBayesPULearner
from ..results import FEATURES, NO_BASIS
from ..results.prior_estimate import ASSUMPTION, figures_in_words
from ..tables.two_class import likely_positive
from ..tables.validation import MOST_CLASSES
from . import icon
from .parts.audits.answering import AnsweringWidget, Opener, Viewer
from .parts.audits.checking_widget import CheckingWidget, keep_single_goal
from .parts.audits.pool_view import PoolView, open_pool
from .parts.audits.view import report_html
from .parts.controls import METHOD_NAMES, Choice, bound_percent, form_box, same
from .parts.desk.list_page import ListPage
from .parts.link_rules import PRIOR_LINKS
from .parts.plots.score_plot import ScorePlot
from .parts.wiring import LinkWatcher

# Keys of the label column that no column's name can clash with
UNSET, ALL_POSITIVE = "", " all rows "
POOL_GOALS = {
    BOTH: "Find positives and measure",
    FIX: "Find the likeliest positives",
    MEASURE: "Measure how many there are",
}
REPORTED_ROWS = 10
ONLY_RANKED = "The likeliest positives come first. To learn how many there are, check random rows."


class OWPositiveUnlabeledPrior(CheckingWidget):
    name = "Positive-Unlabeled Prior"
    description = "Estimate how many positives hide among the unlabeled rows, and check the likeliest."
    icon = icon("PositiveUnlabeledPrior")
    priority = 30
    keywords = "positive-unlabeled prior, pu learning, class prior, hidden positives, prevalence"
    graph_name = "plot.plotItem"

    class Inputs:
        data = Input("Data", Table, default=True)
        unlabeled = Input("Unlabeled Data", Table)
        answers = MultiInput("Answers", Table)

    class Outputs:
        estimate = Output("Estimate", Table)  # first, for a drag to an input Noise
        # With two defaults, a drag to a Test and Score that has data proposes the earlier.
        learner = Output("Learner", Learner, default=True, dynamic=False)
        candidates = Output("Candidates", Table, default=True)
        data = Output("Data", Table)
        two_class_data = Output("Two-Class Data", Table)
        model = Output("Model", Model, dynamic=False)
        batch = Output("Rows to Check", Table)
        answers = Output("Answers", Table)
        audit = Output("Audit", Audit, dynamic=False)

    WAITING, WORKING = (
        "Connect a table in which some positives are labeled, or a table of positives and one of unlabeled rows.",
        "Estimating…",
    )
    TABLES = ("data", "unlabeled")

    settings_version = 7
    label_column: str = Setting(UNSET, schema_only=True)
    positive: str = Setting("", schema_only=True)
    margin: float = Setting(0.02, schema_only=True)
    groups: str = Setting("", schema_only=True)
    method: str = Setting("auto")
    share_is_known: bool = Setting(False, schema_only=True)
    known_share: float = Setting(0.1, schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int | None) -> None:
        if (version or 0) < 7 and "label_column" in settings:  # a workflow's, and not the defaults for new widgets
            keep_single_goal(settings)

    def __init__(self) -> None:
        super().__init__()
        form = form_box(self.controlArea, "Labeled positives (all other rows are unlabeled)")
        self.label_choice = Choice(self, "label_column", self._label_changed)
        self.positive_choice = Choice(self, "positive", self.refit)
        form.addRow("Column:", self.label_choice)
        form.addRow("Value:", self.positive_choice)
        self.add_checking_controls(form_box(self.controlArea, "Check the unlabeled rows"), POOL_GOALS)
        form = form_box(self.options.body, "Fitting")
        methods = [item for item in METHOD_NAMES.items() if item[0] != "unlabeled"]
        form.addRow("Method:", Choice(self, "method", self.refit, methods))
        known = gui.checkBox(
            None,
            self,
            "share_is_known",
            "Known share:",
            callback=self.refit,
            tooltip="Tick this if you already know what share of the unlabeled rows is positive.",
        )
        form.addRow(known, bound_percent(self, "known_share", self.refit, highest=0.999))
        self.add_fitting_rows(form)
        gui.rubber(self.controlArea)

        self.plot, candidates = ScorePlot(), ListPage(self.workspace.pictures)
        self.hits, self.table = candidates.hint, candidates.table
        self.table.opened.connect(self.workspace.open_row)
        self.summary.layout().addWidget(self.plot, stretch=1)
        self.workspace.add_pages(("Summary", self.summary), ("Candidates", candidates), ("Check", self.desk))
        LinkWatcher(self, PRIOR_LINKS)
        self.refit()

    def sizeHint(self) -> QSize:
        return QSize(1080, 640)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.received["data"] = data

    @Inputs.unlabeled
    @check_sql_input
    def set_unlabeled(self, data: Table | None) -> None:
        self.received["unlabeled"] = data

    set_answers = Inputs.answers(AnsweringWidget.set_answers)
    insert_answers = Inputs.answers.insert(AnsweringWidget.insert_answers)
    remove_answers = Inputs.answers.remove(AnsweringWidget.remove_answers)

    @property
    def unlabeled(self) -> Table | None:
        return self.tables["unlabeled"]

    def offer_columns(self) -> None:
        pool = self.data if self.unlabeled is None else self.unlabeled
        self.groups_choice.offer_from(pool)
        self.sampled_choice.offer_from(pool)
        self.offer_ids(pool)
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
            self.positive_choice.offer(same(label.values), likely_positive(self.data, label))
        pool = self.data if self.unlabeled is None else self.unlabeled
        self.verified_choice.offer_from(pool, ["positive"] if label is None else label.values)
        self.refit()

    def refit(self) -> None:
        self.controls.known_share.setEnabled(self.share_is_known)
        self.Outputs.learner.send(None if self.data is None else self._learner())
        super().refit()

    def _learner(self) -> NaiveBayesPULearner:
        roles: dict[str, Any] = {"verified": self.verified_choice.argument, "groups": self.groups_choice.argument}
        share = self.known_share if self.share_is_known else None
        return NaiveBayesPULearner(
            self.positive_choice.key or "positive", self.method, unlabeled_share=share, seed=self.seed, **roles
        )

    def steps(self) -> tuple[Opener, Viewer] | None:
        if self.data is None:
            return None
        columns: dict[str, Any] = {"row_id": self.id_choice.argument, "sampled": self.sampled_choice.argument}
        opener = partial(open_pool, self.data, self.unlabeled, self._label(), self._learner(), **columns)
        return opener, partial(PoolView.of, margin=self.margin)

    def show_view(self, view: PoolView, *, is_new: bool) -> None:
        prior, audit = view.prior, view.audit
        is_estimated = prior.basis != NO_BASIS
        self.plot.show_histogram(view.histogram, is_estimated=is_estimated)
        self.hits.setText(view.expected_hits(self.batch) if is_estimated else ONLY_RANKED)
        self.table.show_rows(view.columns(), audit.ranking.suspects, view.searches)
        self.Outputs.candidates.send(view.candidates)
        self.Outputs.data.send(view.all_rows)
        self.Outputs.two_class_data.send(view.two_class)
        self.Outputs.estimate.send(prior.to_table())
        self.Outputs.model.send(view.model)

    def clear_view(self) -> None:
        self.hits.clear()
        self.plot.reset()
        self.table.show_rows()

    def send_report(self) -> None:
        positives = ": ".join(filter(None, [self.label_choice.currentText(), self.positive_choice.key]))
        self.report_text(
            "Settings", [("Positives", positives), ("Method", METHOD_NAMES[self.method]), ("Seed", self.seed)]
        )
        if self.shown is not None:
            prior = self.shown.prior
            lines = [("Verdict", prior.verdict), *figures_in_words(prior)]
            lines += [("Checked", self.tally.text()), ("Candidates", self.hits.text())]
            lines += [("Assumption", ASSUMPTION)] * (prior.basis == FEATURES)
            self.report_text("Estimate", [*lines, *(("Warning", one) for one in self.shown.warnings)])
            self.plot.report_to(self)
            self.report_raw(
                "Likeliest positives that are not yet checked",
                report_html(self.table.rows, REPORTED_ROWS, self.workspace.pictures),
            )
