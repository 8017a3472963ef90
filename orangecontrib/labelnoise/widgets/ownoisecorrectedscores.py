"""The widget Noise-Corrected Scores."""

from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..audit.corrected_scores import correct_results
from ..core.noise.corrected_scores import CLIPPED, IMPOSSIBLE, TOO_WIDE, UNDEFINED, UNFOUNDED, Figure
from ..core.noise.estimate import CHECKED
from ..results.corrected_results import ASSUMED, CorrectedResults, lead_in_words, shown
from ..tables.outputs import leading_with
from ..tables.predictions.evaluation import results_class
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import AnswersChoice, Choice, fill_table, form_box, read_only_table, same, text_label, tooltip
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.verdict import Verdict

PREMISES = {
    CHECKED: "These scores are measured by the answers in the tested table.",
    ASSUMED: (
        "These scores are not measured: they assume that labels are wrong at random, at the given rates. To measure "
        "them, check rows in Label Issues, and give its output Data to Test and Score."
    ),
}
LEGEND = "Each cell has the score on your labels → the score that clean labels would give (95% interval)."
FOOTNOTES = {
    CLIPPED: ("*", "The corrected score came out just past 0 or 1, as can happen by chance, so that limit is shown."),
    TOO_WIDE: ("?", "Withheld: the rows are too few or the rates too uncertain, so only the range is given."),
    UNFOUNDED: ("–", "Withheld, for the reason at the top. A range, if there is one, is all that is still possible."),
    IMPOSSIBLE: ("!", "Withheld: the result is impossible, so the rates are wrong or the mistakes are not random."),
}
OF_ONE_CLASS = (
    "Recall, specificity, precision and F1 are those of the class '{}'. "
    "Test and Score shows their average over the classes, unless you choose that class there."
)
MOST_SHOWN_CLASSES = 30
FIGURES = ("Corrected", "Low", "High", "Observed")


def cell(figure: Figure, scale: float = 1) -> str:
    """``scale`` turns shares into counts of rows."""
    observed, corrected, low, high = (f"{v:.3f}" if scale == 1 else f"{v * scale:,.0f}" for v in shown(figure))
    if figure.status == UNDEFINED:
        return "not defined"
    mark = FOOTNOTES.get(figure.status, ("", ""))[0]
    is_missing = np.isnan(shown(figure))
    if is_missing[0]:
        return mark
    value = mark if is_missing[1] else corrected + mark
    return f"{observed} → {value}" + ("" if is_missing[2] else f"\n({low} to {high})")


def headline(corrected: CorrectedResults) -> str:
    return corrected.withheld or PREMISES[corrected.basis]


class OWNoiseCorrectedScores(BackgroundWidget):
    name = "Noise-Corrected Scores"
    description = "The scores that clean test labels would give."
    icon = icon("NoiseCorrectedScores")
    priority = 40
    keywords = "noise-corrected scores, evaluation, noisy test labels, true accuracy, imperfect reference"

    class Inputs:
        results = Input("Evaluation Results", Results, default=True)
        # Explicit, or else a drag would bring the sender's main table. Now it proposes the sender's first output.
        noise = Input("Noise", Table, explicit=True)

    class Outputs:
        scores = Output("Scores", Table, default=True)
        confusion = Output("Confusion Matrices", Table)

    settings_version = 1
    typed: dict[str, Any] = Setting(typed_noise(0.0), schema_only=True)
    verified: str = Setting("", schema_only=True)
    target: str = Setting("", schema_only=True)
    shown_model: str = Setting("", schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.results: Results | None = None
        self.noise_table: Table | None = None
        self.corrected: CorrectedResults | None = None
        self.verified_choice = AnswersChoice(self, self.commit)
        form_box(self.controlArea, "Measure by answers").addRow("Answers column:", self.verified_choice)
        form = form_box(self.controlArea, "Or assume this noise")
        self.editor, self.from_input = NoiseEditor(self, "typed"), text_label("From the Noise input")
        self.editor.edited.connect(self.commit)
        form.addRow(self.editor)
        form.addRow(self.from_input)
        form = form_box(self.controlArea, "Show")
        self.target_choice = Choice(self, "target", self.commit)
        self.model_choice = Choice(self, "shown_model", self._show_confusion)
        form.addRow("Target class:", self.target_choice)
        form.addRow("Confusion matrix of:", self.model_choice)
        gui.rubber(self.controlArea)

        self.verdict = Verdict("Connect the Evaluation Results of Test and Score or Predictions.")
        self.scores, self.confusion, self.footnotes = read_only_table(), read_only_table(), text_label()
        self.leads = text_label()
        caption = text_label("Confusion matrix (numbers of rows)")
        for part, stretch in (
            (self.verdict, 0),
            (self.leads, 0),
            (self.scores, 7),
            (caption, 0),
            (self.confusion, 3),
            (self.footnotes, 0),
        ):
            self.mainArea.layout().addWidget(part, stretch)
        self.commit()

    def sizeHint(self) -> QSize:
        return QSize(900, 640)

    @Inputs.results
    def set_results(self, results: Results | None) -> None:
        self.results = results
        try:
            values = tuple(results_class(results).values)
        except ValueError:  # the job will report it
            values = ()
        self.editor.set_classes(values)
        self.verified_choice.offer_from(getattr(results, "data", None))
        two = len(values) == 2
        self.target_choice.offer(same(values) if two else [("", "(none)"), *same(values)], values[1] if two else "")

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table = table

    def handleNewSignals(self) -> None:
        self.commit()

    def commit(self) -> None:
        self.clear_results()
        self._show(None)
        self.editor.setVisible(self.noise_table is None)
        self.from_input.setVisible(self.noise_table is not None)
        if self.results is None:
            self.send_nothing()
            return
        # Rates of 0 are what the widget starts with, and no statement that the labels are clean.
        typed = self.editor.noise() if self.editor.has_noise() else None
        noise = typed if self.noise_table is None else self.noise_table
        self.verdict.say("Correcting…")
        verified = self.verified_choice.argument if self.results.data is not None else None
        self.run(partial(correct_results, self.results, noise, self.target_choice.key or None, verified))

    def show_result(self, corrected: CorrectedResults) -> None:
        self._show(corrected)
        self.show_warnings(corrected.warnings)
        self.Outputs.scores.send(leading_with(corrected.scores_table(), ("Model", "Score", *FIGURES)))
        self.Outputs.confusion.send(
            leading_with(corrected.confusion_table(), ("Model", "Actual", "Predicted", *FIGURES))
        )

    def send_nothing(self) -> None:
        self.verdict.say()
        self.Outputs.scores.send(None)
        self.Outputs.confusion.send(None)

    def _show(self, corrected: CorrectedResults | None) -> None:
        self.corrected = corrected
        self.verdict.say(*(() if corrected is None else (headline(corrected), corrected.warnings)))
        leads = [] if corrected is None else [*(lead_in_words(*lead) for lead in corrected.leads), LEGEND]
        self.leads.setText("\n".join(leads))
        fill_table(self.scores, self._score_grid())
        models = [] if corrected is None else corrected.models
        for column, (_, correction) in enumerate(models):
            for row, figure in enumerate(correction.scores.values()):
                if corrected is not None and (note := corrected.note(figure)):
                    self.scores.item(row, column).setToolTip(tooltip(note))
        figures = [f for _, c in models for row in (c.scores.values(), *c.confusion) for f in row]
        statuses = {figure.status for figure in figures}
        footnotes = [" ".join(FOOTNOTES[status]) for status in FOOTNOTES if status in statuses]
        if corrected is not None and corrected.target is not None:
            footnotes.append(OF_ONE_CLASS.format(corrected.target))
        self.footnotes.setText("\n".join(footnotes))
        self.model_choice.offer(same(name for name, _ in models))
        self._show_confusion()

    def _show_confusion(self) -> None:
        fill_table(self.confusion, self._confusion_grid())

    def _score_grid(self) -> list[list[str]]:
        if self.corrected is None:
            return []
        names, corrections = zip(*self.corrected.models, strict=True)
        return [
            ["", *names],
            *([score, *(cell(c.scores[score]) for c in corrections)] for score in corrections[0].scores),
        ]

    def _confusion_grid(self) -> list[list[str]]:
        if self.corrected is None:
            return []
        classes, n_rows = self.corrected.classes[:MOST_SHOWN_CLASSES], self.corrected.n_rows
        matrix = self.corrected.models[self.model_choice.currentIndex()][1].confusion
        rows = (
            [f"Actual {name}", *(cell(f, n_rows) for f in row[: len(classes)])]
            for name, row in zip(classes, matrix, strict=False)
        )
        return [["", *(f"Predicted {name}" for name in classes)], *rows]

    def send_report(self) -> None:
        noise = self.editor.in_words() if self.noise_table is None else "from the input"
        measured = self.corrected is not None and self.corrected.basis == CHECKED
        source = ("Answers column", self.verified_choice.currentText()) if measured else ("Noise", noise)
        self.report_text("Settings", [source, ("Target class", self.target_choice.currentText())])
        if self.corrected is not None:
            self.report_grid("Scores", self._score_grid())
            self.report_grid(f"Confusion matrix of {self.model_choice.key}", self._confusion_grid())
            notes = [
                headline(self.corrected),
                *self.leads.text().splitlines(),
                *self.footnotes.text().splitlines(),
                *self.corrected.warnings,
            ]
            self.report_text("Notes", [("Note", text) for text in notes])
