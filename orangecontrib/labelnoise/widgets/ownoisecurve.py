"""The widget Noise Curve."""

from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from Orange.base import Learner
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.concurrent import TaskState
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from ..lab.noise_curve import ESTIMATED_RATE, SCORES, Point, Sweep
from . import icon
from .parts.background import BackgroundWidget, progress_of
from .parts.controls import Choice, bound_percent, bound_spin, class_values, form_box, same, seed_spin, show_row
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.plots.sweep_plot import SweepPlot

RATES, SIZES = "rates", "sizes"
SWEEP_NAMES = {RATES: "The noise rate", SIZES: "The number of training rows"}
SMALLEST_SIZE = 30


class OWNoiseCurve(BackgroundWidget):
    name = "Noise Curve"
    description = "Plot how learners fare on clean labels as their training labels get noisier."
    icon = icon("NoiseCurve")
    priority = 90
    keywords = "noise curve, robustness, learning curve, sweep, experiment"
    graph_name = "plot.plotItem"

    class Inputs:
        data = Input("Data", Table, default=True)
        test_data = Input("Test Data", Table)
        learners = MultiInput("Learner", Learner, filter_none=True)

    class Outputs:
        scores = Output("Scores", Table)

    class Information(OWWidget.Information):
        stopped = Msg("Stopped. The plot and the output hold the points computed so far.")
        waiting = Msg("Connect data with clean labels, and one or more learners.")
        no_estimates = Msg("None of these learners estimates the noise rates.")
        true_labels = Msg("The table has been through Label Noise, so its True label is used.")

    settings_version = 1
    swept: str = Setting(RATES)
    noisy_class: str = Setting("", schema_only=True)
    highest_rate: float = Setting(0.4)
    steps: int = Setting(5)
    typed: dict[str, Any] = Setting(typed_noise(0.0), schema_only=True)
    folds: int = Setting(5)
    seed: int = Setting(0)
    measure: str = Setting(SCORES[0])
    target: str = Setting("", schema_only=True)
    auto_apply: bool = Setting(True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test_data: Table | None = None
        self.learners: list[Learner] = []
        self.sweep: Sweep | None = None
        self.points: list[Point] = []
        self.is_stopped = False
        self.sweep_form = form = form_box(self.controlArea, "Vary")
        form.addRow(Choice(self, "swept", self._changed, SWEEP_NAMES.items()))
        self.class_choice = Choice(self, "noisy_class", self._changed, [("", "All classes")])
        form.addRow("In the class:", self.class_choice)
        form.addRow("From 0 up to:", bound_percent(self, "highest_rate", self._changed))
        form.addRow("Steps:", bound_spin(self, "steps", 2, 30, self._changed))
        form.addRow("Folds or repeats:", bound_spin(self, "folds", 2, 200, self._changed))
        form.addRow("Seed:", seed_spin(self, self._changed))
        self.editor = NoiseEditor(self, "typed")
        self.editor.edited.connect(self._changed)
        self.editor.setToolTip("The noise in the classes whose rate is not varied.")
        form_box(self.controlArea, "Noise that stays fixed").addRow(self.editor)
        self.plot_form = form = form_box(self.controlArea, "Plot")
        form.addRow(
            Choice(
                self, "measure", self._draw, [*same(SCORES), (ESTIMATED_RATE, "The noise rate that learners estimate")]
            )
        )
        self.target_choice = Choice(self, "target", self._changed)
        form.addRow("Recall of:", self.target_choice)
        gui.rubber(self.controlArea)
        self.stop_button = gui.button(self.buttonsArea, self, "Stop", callback=self.stop, autoDefault=False)
        gui.auto_apply(self.buttonsArea, self)
        self.plot = SweepPlot()
        self.mainArea.layout().addWidget(self.plot)
        self.commit.now()

    def sizeHint(self) -> QSize:
        return QSize(920, 560)

    @Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data, values = data, class_values(data)
        self.editor.set_classes(values)
        self.class_choice.offer([("", "All classes"), *same(values)])
        self.target_choice.offer([("", "The noisy or last class"), *same(values)])

    @Inputs.test_data
    @check_sql_input
    def set_test_data(self, data: Table | None) -> None:
        self.test_data = data

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    def handleNewSignals(self) -> None:
        self.commit.now()

    def _changed(self) -> None:
        self._show_controls()
        self.commit.deferred()

    def _show_controls(self) -> None:
        show_row(self.sweep_form, self.controls.highest_rate, self.swept == RATES)
        self.sweep_form.labelForField(self.class_choice).setText(
            "In the class:" if self.swept == RATES else "Show the rate of:"
        )
        self.editor.setEnabled(self.swept == SIZES or bool(self.class_choice.key))

    def _make_sweep(self, data: Table) -> Sweep:
        rates: list[float] | None = np.linspace(0, self.highest_rate, self.steps).round(6).tolist()
        sizes = None
        if self.swept == SIZES:
            largest = max(len(data) * (1 if self.test_data is not None else 1 - 1 / self.folds), 2)
            rates, sizes = (
                None,
                np.unique(np.geomspace(min(SMALLEST_SIZE, largest), largest, self.steps).round().astype(int)).tolist(),
            )
        noisy_class, target = self.class_choice.key or None, self.target_choice.key or None
        noise = self.editor.noise() if self.editor.isEnabled() else 0
        # Copies, because the learners' widgets may be fitting them at the same time.
        return Sweep(
            data,
            deepcopy(self.learners),
            rates,
            sizes,
            noisy_class,
            noise,
            target,
            self.test_data,
            self.folds,
            self.seed,
        )

    @gui.deferred
    def commit(self) -> None:
        self.clear_results()
        self.is_stopped = False
        self._show_controls()
        self.sweep = None if self.data is None or not self.learners else self._make_sweep(self.data)
        self.points = []
        self._draw()
        if self.sweep is None:
            self.send_nothing()
        else:
            self.run_with_state(partial(_run, self.sweep))
            self.stop_button.setEnabled(True)

    def on_partial_result(self, point: Point) -> None:
        self.points.append(point)
        self._draw()

    def show_result(self, points: list[Point]) -> None:
        assert self.sweep is not None
        self.points = points
        self._draw()
        self.stop_button.setEnabled(False)
        failures = {p.learner: f"{self.sweep.names[p.learner]} failed: {p.failure}" for p in points if p.failure}
        self.show_warnings(list(failures.values()))
        self.Outputs.scores.send(self.sweep.table(points) if points else None)

    def stop(self) -> None:
        if self.task is not None:
            self.cancel()
            self.is_stopped = True
            self.show_result(self.points)

    def send_nothing(self) -> None:
        self.stop_button.setEnabled(False)
        self.Outputs.scores.send(None)

    def _draw(self) -> None:
        show_row(self.plot_form, self.target_choice, self.measure == "Recall")
        sweep = self.sweep
        by_size = self.swept == SIZES if sweep is None else sweep.sizes is not None
        self.plot.show_points(self.points, sweep.names if sweep else [], self.measure, by_size=by_size)
        none = self.task is None and bool(self.points) and all(np.isnan(point.mean[-1]) for point in self.points)
        self.Information.clear()
        if sweep is None:
            self.Information.waiting()
        elif self.is_stopped:
            self.Information.stopped()
        elif self.measure == ESTIMATED_RATE and none:
            self.Information.no_estimates()
        elif sweep.has_been_flipped:
            self.Information.true_labels()

    def send_report(self) -> None:
        testing = (
            f"{self.folds}-fold cross-validation" if self.test_data is None else f"test data, {self.folds} repeats"
        )
        fixed = self.editor.in_words() if self.editor.isEnabled() else "none"
        self.report_text(
            "Settings",
            [
                ("Varied", SWEEP_NAMES[self.swept]),
                ("Class", self.class_choice.currentText()),
                ("Fixed noise", fixed),
                ("Scored on clean labels by", testing),
                ("Bands", "one standard error"),
                ("Seed", self.seed),
            ],
        )
        if self.points:
            self.plot.report_to(self)


def _run(sweep: Sweep, state: TaskState) -> list[Point]:
    points = []
    for point in sweep.points(progress_of(state)):
        points.append(point)
        state.set_partial_result(point)
    return points
