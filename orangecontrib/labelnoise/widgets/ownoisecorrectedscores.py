"""The widget Noise-Corrected Scores."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QVBoxLayout, QWidget
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..audit.audit import Audit
from ..audit.corrected_scores import correct_results
from ..core.survey.labellers import ACCURACY, TITLES
from ..results.corrected_results import CorrectedResults, lead_in_words
from ..tables.grouping import MONTH
from ..tables.predictions.evaluation import results_class
from . import icon
from .parts.background import BackgroundWidget
from .parts.controls import (
    AnswersChoice,
    Choice,
    GroupsChoice,
    SplitChoice,
    bound_percent,
    fill_table,
    form_box,
    read_only_table,
    same,
    text_label,
    tooltip,
)
from .parts.noise_editor import NoiseEditor, typed_noise
from .parts.reports.card_page import CardPage
from .parts.reports.card_view import CardView
from .parts.verdict import Verdict

LEGEND = "Each cell has the score on your labels → the score that clean labels would give (95% interval)."


class OWNoiseCorrectedScores(BackgroundWidget):
    name = "Noise-Corrected Scores"
    description = "How good a labeller or a model really is: the scores that clean labels would give."
    icon = icon("NoiseCorrectedScores")
    priority = 40
    keywords = (
        "noise-corrected scores, evaluation, noisy test labels, true accuracy, imperfect reference, report card, llm"
    )

    class Inputs:
        results = Input("Evaluation Results", Results, default=True)
        audit = Input("Audit", Audit, default=True)
        # Explicit, or else a drag would bring the sender's main table. Now it proposes the sender's first output.
        noise = Input("Noise", Table, explicit=True)

    class Outputs:
        scores = Output("Scores", Table, default=True)
        confusion = Output("Confusion Matrices", Table)

    class Information(OWWidget.Information):
        unused_noise = Msg("The input Noise is not used, because the input Audit brings answers.")

    settings_version = 1
    typed: dict[str, Any] = Setting(typed_noise(0.0), schema_only=True)
    verified: str = Setting("", schema_only=True)
    groups: str = Setting("", schema_only=True)
    target: str = Setting("", schema_only=True)
    shown_model: str = Setting("", schema_only=True)
    measure: str = Setting(ACCURACY, schema_only=True)
    bar: float = Setting(0.0, schema_only=True)  # none, if 0
    by: str = Setting("", schema_only=True)
    period: str = Setting(MONTH, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.results: Results | None = None
        self.noise_table: Table | None = None
        self.corrected: CorrectedResults | None = None
        self.audit: Audit | None = None
        self.card: CardView | None = None
        self.for_results = gui.vBox(self.controlArea, margin=0)
        self.verified_choice = AnswersChoice(self, self.commit)
        form_box(self.for_results, "Measure by answers").addRow("Answers column:", self.verified_choice)
        form = form_box(self.for_results, "Or assume this noise")
        self.editor, self.from_input = NoiseEditor(self, "typed"), text_label("From the Noise input")
        self.editor.edited.connect(self.commit)
        form.addRow(self.editor)
        form.addRow(self.from_input)
        self.groups_choice = GroupsChoice(self, self.commit)
        form_box(self.for_results, "Related rows").addRow("Groups:", self.groups_choice)
        self.card_form = form = form_box(self.controlArea, "Report card")
        form.addRow("Plot:", Choice(self, "measure", self._show_card, TITLES.items()))
        form.addRow("It must reach:", bound_percent(self, "bar", self._show_card))
        self.controls.bar.setSpecialValueText("no bar")
        self.split = SplitChoice(self, form, self.commit)
        self.show_form = form = form_box(self.controlArea, "Show")
        self.target_choice = Choice(self, "target", self._target_changed)
        self.model_choice = Choice(self, "shown_model", self._show_confusion)
        form.addRow("Target class:", self.target_choice)
        form.addRow("Confusion matrix of:", self.model_choice)
        gui.rubber(self.controlArea)

        self.verdict = Verdict("Connect Label Issues, or the Evaluation Results of Test and Score or Predictions.")
        self.card_page, self.results_page = CardPage(), QWidget()
        QVBoxLayout(self.results_page).setContentsMargins(0, 0, 0, 0)
        self.scores, self.confusion, self.footnotes = read_only_table(), read_only_table(), text_label()
        self.leads = text_label()
        caption = text_label("Confusion matrix (numbers of rows)")
        for part, stretch in (
            (self.leads, 0),
            (self.scores, 7),
            (caption, 0),
            (self.confusion, 3),
            (self.footnotes, 0),
        ):
            self.results_page.layout().addWidget(part, stretch)
        for part in (self.verdict, self.results_page, self.card_page):
            self.mainArea.layout().addWidget(part, part is not self.verdict)
        self.commit()

    def sizeHint(self) -> QSize:
        return QSize(1160, 620)

    @Inputs.results
    def set_results(self, results: Results | None) -> None:
        self.results = results

    @Inputs.audit
    def set_audit(self, audit: Audit | None) -> None:
        self.audit = audit

    def _offer_from(self, results: Results | None) -> None:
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
        self.Information.unused_noise(shown=self.audit is not None and self.noise_table is not None)
        self._offer_from(self.results)
        self.split.offer_from(None if self.audit is None else self.audit.table)
        self.commit()

    def commit(self) -> None:
        self.clear_results()
        self._show_parts()
        self._show(None)
        if self.audit is not None:
            self.verdict.say("Scoring…")
            self.run(partial(CardView.of, self.audit, self.results, *self.split.arguments(self.audit.table)))
            return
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

    def _show_parts(self) -> None:
        self.card, has_audit = None, self.audit is not None
        self.card_page.show_nothing()
        for part in (self.card_page, self.card_form.parentWidget()):
            part.setVisible(has_audit)
        for part in (self.results_page, self.for_results):
            part.setVisible(not has_audit)
        self.show_form.labelForField(self.model_choice).setText("Labeller:" if has_audit else "Confusion matrix of:")

    def _target_changed(self) -> None:
        if self.audit is None:
            self.commit()
        else:
            self._show_card()

    def _show_card(self) -> None:
        if self.card is not None:
            self.card_page.show_card(self.card, self.model_choice.key, self.measure, self.target_choice.key, self.bar)

    def show_result(self, corrected: CorrectedResults | CardView) -> None:
        if isinstance(corrected, CardView):
            self.card, classes = corrected, corrected.card.listed_classes
            self.target_choice.offer(same(classes), classes[-1])
            self.model_choice.offer(same(corrected.card.labellers))
            self.verdict.say(corrected.card.verdict)
            self._show_card()
            self.Outputs.scores.send(corrected.table)
            self.Outputs.confusion.send(corrected.confusion_table)
            return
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
        self._show_card()

    def _confusion_grid(self) -> list[list[str]]:
        return [] if self.corrected is None else self.corrected.confusion_grid(self.model_choice.currentIndex())

    def send_report(self) -> None:
        if self.card is not None:
            self.card_page.report_to(self)
            return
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
