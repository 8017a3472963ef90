"""The widget Noise-Corrected Scores."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..audit.corrected_scores import correct_results
from ..results.corrected_results import CorrectedResults, lead_in_words
from ..tables.predictions.evaluation import results_class
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import (
    AnswersChoice,
    Choice,
    GroupsChoice,
    fill_table,
    form_box,
    read_only_table,
    same,
    text_label,
    tooltip,
)
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.verdict import Verdict

LEGEND = "Each cell has the score on your labels → the score that clean labels would give (95% interval)."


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
    groups: str = Setting("", schema_only=True)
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
        self.groups_choice = GroupsChoice(self, self.commit)
        form_box(self.controlArea, "Related rows").addRow("Groups:", self.groups_choice)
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
        self.groups_choice.offer_from(getattr(results, "data", None))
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
        choices = self.verified_choice, self.groups_choice
        verified, groups = (None if self.results.data is None else choice.argument for choice in choices)
        self.run(partial(correct_results, self.results, noise, self.target_choice.key or None, verified, groups))

    def show_result(self, corrected: CorrectedResults) -> None:
        self._show(corrected)
        self.show_warnings(corrected.warnings)
        self.Outputs.scores.send(corrected.scores_table())
        self.Outputs.confusion.send(corrected.confusion_table())

    def send_nothing(self) -> None:
        self.verdict.say()
        self.Outputs.scores.send(None)
        self.Outputs.confusion.send(None)

    def _show(self, corrected: CorrectedResults | None) -> None:
        self.corrected = corrected
        self.verdict.say(*(() if corrected is None else (corrected.headline, corrected.warnings)))
        leads = [] if corrected is None else [*(lead_in_words(*lead) for lead in corrected.leads), LEGEND]
        self.leads.setText("\n".join(leads))
        self.footnotes.setText("" if corrected is None else "\n".join(corrected.footnotes))
        fill_table(self.scores, [] if corrected is None else corrected.score_grid())
        models = [] if corrected is None else corrected.models
        for column, (_, correction) in enumerate(models):
            for row, figure in enumerate(correction.scores.values()):
                if corrected is not None and (note := corrected.note(figure)):
                    self.scores.item(row, column).setToolTip(tooltip(note))
        self.model_choice.offer(same(name for name, _ in models))
        self._show_confusion()

    def _show_confusion(self) -> None:
        fill_table(self.confusion, self._confusion_grid())

    def _confusion_grid(self) -> list[list[str]]:
        return [] if self.corrected is None else self.corrected.confusion_grid(self.model_choice.currentIndex())

    def send_report(self) -> None:
        noise = self.editor.in_words() if self.noise_table is None else "from the input"
        measured = self.corrected is not None and self.corrected.is_measured
        source = ("Answers column", self.verified_choice.currentText()) if measured else ("Noise", noise)
        self.report_text("Settings", [source, ("Target class", self.target_choice.currentText())])
        if self.corrected is not None:
            self.report_grid("Scores", self.corrected.score_grid())
            self.report_grid(f"Confusion matrix of {self.model_choice.key}", self._confusion_grid())
            notes = [
                self.corrected.headline,
                *self.leads.text().splitlines(),
                *self.footnotes.text().splitlines(),
                *self.corrected.warnings,
            ]
            self.report_text("Notes", [("Note", text) for text in notes])
