"""The widget Label Noise."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.evaluation import Results
from Orange.preprocess import Preprocess
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Output

from ..lab.corruption import HidePositives, LabelNoise
from ..lab.ground_truth import GroundTruth, with_ground_truth
from ..lab.simulated_raters import RatedTable, with_raters
from ..tables.phrases import percent
from ..tables.true_labels import with_clean_labels
from ..tables.validation import labeled_table
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import (
    Choice,
    bound_percent,
    bound_spin,
    class_values,
    fill_table,
    form_box,
    read_only_table,
    same,
    seed_spin,
    show_row,
    text_label,
)
from .parts.link_rules import LABEL_NOISE_LINKS
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.verdict import Verdict
from .parts.wiring import LinkWatcher

FLIP, HIDE, SIMULATE = "flip", "hide", "raters"
ACTION_NAMES = {FLIP: "Flip labels", HIDE: "Hide positives", SIMULATE: "Simulate raters"}
WIRING = (
    "Two ways to use this with Test and Score:\n"
    "• Noisy Data → Data: learners are trained and tested on noisy labels, as in real life.\n"
    "• Preprocessor → Preprocessor, with the clean table as Data: they are trained on noisy labels and tested on "
    "clean ones. A drag gives this once Test and Score has data."
)


class OWLabelNoise(BackgroundWidget):
    name = "Label Noise"
    description = "Flip class labels at random, or hide positives, to see what that does to learners."
    icon = icon("LabelNoise")
    priority = 70
    keywords = "label noise, corrupt, flip, mislabel, hide positives, unlabeled"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        noise = Output("Noise", Table)  # first, for a drag to Noise-Corrected Scores
        data = Output("Noisy Data", Table, default=True)
        # Explicit, or else a drag to a learner that has data would replace that learner's own preprocessing.
        preprocessor = Output("Preprocessor", Preprocess, dynamic=False, explicit=True)
        results = Output("Evaluation Results", Results, explicit=True)

    settings_version = 1
    action: str = Setting(FLIP)
    typed: dict[str, Any] = Setting(typed_noise(0.2), schema_only=True)
    positive: str = Setting("", schema_only=True)
    label_frequency: float = Setting(0.5)
    n_raters: int = Setting(3, schema_only=True)
    blanks: float = Setting(0.2, schema_only=True)
    exact: bool = Setting(True)
    seed: int = Setting(0)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.counts: list[list[str]] = []
        self.form = form_box(self.controlArea, "Noise")
        self.form.addRow(Choice(self, "action", self._changed, ACTION_NAMES.items()))
        self.editor = NoiseEditor(self, "typed")
        self.editor.edited.connect(self._changed)
        self.form.addRow(self.editor)
        self.positive_choice = Choice(self, "positive", self._changed, same(filter(None, [self.positive])))
        self.form.addRow("Positive class:", self.positive_choice)
        self.form.addRow("Positives left labeled:", bound_percent(self, "label_frequency", self._changed))
        self.form.addRow("Raters:", bound_spin(self, "n_raters", 2, 100, self._changed))
        self.controls.n_raters.setToolTip(
            "The best rater errs at a quarter of the rates above, and the worst at nearly twice those rates."
        )
        self.form.addRow("Blank votes:", bound_percent(self, "blanks", self._changed, highest=0.95))
        chance = form_box(self.controlArea, "Randomness")
        hint = "Change exactly the given share of each class. Otherwise each row has that chance, and the counts vary."
        chance.addRow(gui.checkBox(None, self, "exact", "Exact counts", callback=self._changed, tooltip=hint))
        chance.addRow("Seed:", seed_spin(self, self._changed))
        gui.rubber(self.controlArea)
        self.controls.action.setMinimumContentsLength(30)  # room for a matrix of three classes
        gui.auto_apply(self.buttonsArea, self)

        self.verdict, self.table = Verdict("Connect data to see how many labels change."), read_only_table()
        for part in (self.verdict, self.table, text_label(WIRING)):
            self.mainArea.layout().addWidget(part)
        LinkWatcher(self, LABEL_NOISE_LINKS)
        self._show_controls()
        self.commit.now()

    def sizeHint(self) -> QSize:
        return QSize(760, 400)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data
        if values := class_values(data):
            self.editor.set_classes(values)
            self.positive_choice.offer(same(values), default=values[-1])
        self.commit.now()

    def _show_controls(self) -> None:
        self.editor.setVisible(self.action != HIDE)
        for field in (self.controls.n_raters, self.controls.blanks):
            show_row(self.form, field, self.action == SIMULATE)
        for field in (self.positive_choice, self.controls.label_frequency):
            show_row(self.form, field, self.action == HIDE)

    def _changed(self) -> None:
        self._show_controls()
        self.commit.deferred()

    def _corruptor(self, *, as_unknown: bool) -> LabelNoise | HidePositives:
        if self.action == FLIP:
            return LabelNoise(self.editor.noise(), exact=self.exact, seed=self.seed)
        positive = self.positive_choice.key
        return HidePositives(positive, self.label_frequency, as_unknown=as_unknown, exact=self.exact, seed=self.seed)

    @gui.deferred
    def commit(self) -> None:
        self.clear_results()
        self._show_counts(None)
        ready = self.action == FLIP or (self.action == HIDE and self.positive_choice.count())
        self.Outputs.preprocessor.send(self._corruptor(as_unknown=False) if ready else None)
        if self.data is None:
            self.send_nothing()
        elif self.action == SIMULATE:
            data, options = self.data, (self.editor.noise(), self.n_raters, self.blanks)
            simulate = partial(with_raters, exact=self.exact, seed=self.seed)
            self.run(lambda _progress: simulate(with_clean_labels(labeled_table(data)), *options))
        else:
            data, corruptor = self.data, self._corruptor(as_unknown=True)
            self.run(lambda _progress: with_ground_truth(data, corruptor))

    def show_result(self, truth: GroundTruth | RatedTable) -> None:
        if isinstance(truth, RatedTable):
            self._send_raters(truth)
            return
        self._show_counts(truth)
        self.show_warnings(truth.warnings)
        self.Outputs.data.send(truth.data)
        self.Outputs.results.send(truth.results)
        self.Outputs.noise.send(truth.noise)

    def _send_raters(self, rated: RatedTable) -> None:
        self.verdict.say(f"{len(rated.n_votes)} raters gave {rated.n_votes.sum():,} votes.")
        raters = zip(rated.data.domain.class_vars, rated.n_votes, rated.n_wrong, strict=True)
        self.counts = [["", "Votes", "Wrong", "Share"]]
        self.counts += [
            [var.name, f"{votes:,}", f"{wrong:,}", percent(wrong / max(votes, 1))] for var, votes, wrong in raters
        ]
        fill_table(self.table, self.counts)
        self.Outputs.data.send(rated.data)
        self.Outputs.results.send(None)
        self.Outputs.noise.send(None)

    def send_nothing(self) -> None:
        for output in (self.Outputs.data, self.Outputs.results, self.Outputs.noise):
            output.send(None)

    def _show_counts(self, truth: GroundTruth | None) -> None:
        self.counts = []
        self.verdict.say()
        if truth is not None:
            done = "flipped" if self.action == FLIP else "hidden"
            self.verdict.say(f"{truth.changed.sum():,} of {truth.rows.sum():,} labels {done}.", truth.warnings)
            classes = zip(truth.data.domain.class_var.values, truth.rows, truth.changed, strict=True)
            self.counts = [["", "Rows", done.capitalize(), "Share"]]
            self.counts += [[name, f"{rows:,}", f"{n:,}", percent(n / rows)] for name, rows, n in classes if rows]
        fill_table(self.table, self.counts)

    def send_report(self) -> None:
        hidden = f"all but {percent(self.label_frequency)} of '{self.positive_choice.key}'"
        noise = ("Flipped", self.editor.in_words()) if self.action != HIDE else ("Hidden", hidden)
        self.report_text("Settings", [noise, ("Counts", "exact" if self.exact else "drawn"), ("Seed", self.seed)])
        self.report_grid("Labels", self.counts)
