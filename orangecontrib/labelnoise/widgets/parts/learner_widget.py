"""The base of the two learner widgets: where the noise comes from, fitting in the background, and the estimate."""

from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from Orange.data import Table
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input
from Orange.widgets.widget import Input, Msg, Output

from ...learners.base import NoiseLearner
from ...results import FEATURES, NO_BASIS
from ...results.noise_estimate import NoiseEstimate
from ...tables.validation import target_problem
from .background import Background
from .controls import AnswersChoice, Choice, GroupsChoice, class_values, form_box, seed_spin, text_label
from .noise_editor import NoiseEditor, typed_noise
from .plots.noise_view import NoiseView
from .shares_editor import SharesEditor
from .verdict import Verdict

ESTIMATED, TYPED, FROM_INPUT = "estimated", "typed", "input"
SOURCE_NAMES = {ESTIMATED: "Estimate them from the data", TYPED: "Type them in", FROM_INPUT: "From the Noise input"}
SHARES_HINT = (
    "The data alone cannot pin down every noise rate. If you know roughly how common each class really is, "
    "type that in under True class shares. It narrows the rates and improves the model."
)


class NoiseLearnerWidget(OWBaseLearner, Background, openclass=True):  # type: ignore[call-arg]
    LEARNER: Any = NoiseLearner
    want_main_area = True
    resizing_enabled = True

    class Inputs(OWBaseLearner.Inputs):
        noise = Input("Noise", Table, explicit=True)

    class Outputs(OWBaseLearner.Outputs):
        # Or else a drag to Test and Score would send this table as its data.
        noise = Output("Noise", Table, explicit=True)

    class Error(OWBaseLearner.Error):
        failed = Msg("{}")

    class Warning(OWBaseLearner.Warning):
        doubtful = Msg("{}")

    noise_source: str = Setting(ESTIMATED, schema_only=True)
    typed: dict[str, Any] = Setting(typed_noise(0.1), schema_only=True)
    verified: str = Setting("", schema_only=True)
    groups: str = Setting("", schema_only=True)
    knows_shares: bool = Setting(False, schema_only=True)
    class_shares: dict[str, float] = Setting({}, schema_only=True)
    seed: int = Setting(0)

    def __init__(self) -> None:
        self.noise_table: Table | None = None
        Background.__init__(self)
        OWBaseLearner.__init__(self)
        self.resize(self.sizeHint())

    def sizeHint(self) -> QSize:
        return QSize(1100, 620)

    def add_main_layout(self) -> None:
        self.fitting = form_box(self.controlArea, "Fitting")
        self.verified_choice = AnswersChoice(self, self.settings_changed)
        self.groups_choice = GroupsChoice(self, self.settings_changed)
        self.fitting.addRow("Answers column:", self.verified_choice)
        self.fitting.addRow("Groups:", self.groups_choice)
        self.fitting.addRow("Seed:", seed_spin(self, self.settings_changed))
        form = form_box(self.controlArea, "Noise rates")
        self.source_choice = Choice(self, "noise_source", self._source_changed)
        self.editor = NoiseEditor(self, "typed")
        self.editor.edited.connect(lambda: self.settings_changed())
        form.addRow(self.source_choice)
        form.addRow(self.editor)
        self.shares_editor = SharesEditor(self, self.settings_changed)
        self.shares_editor.set_classes(self.editor.state["classes"])
        form_box(self.controlArea, "True class shares").addRow(self.shares_editor)
        self.controlArea.layout().addStretch(1)
        self.verdict, self.view = Verdict("Connect data to see how wrong its labels are."), NoiseView()
        self.hint = text_label(SHARES_HINT)
        self.mainArea.layout().addWidget(self.verdict)
        self.mainArea.layout().addWidget(self.hint)
        self.hint.hide()
        self.mainArea.layout().addWidget(self.view, stretch=1)
        self._offer_sources()

    def _offer_sources(self) -> None:
        sources = (ESTIMATED, TYPED) if self.noise_table is None else (FROM_INPUT,)
        self.source_choice.offer((source, SOURCE_NAMES[source]) for source in sources)
        self.editor.setVisible(self.source_choice.key == TYPED)

    def _source_changed(self) -> None:
        self._offer_sources()
        self.settings_changed()

    @OWBaseLearner.Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.editor.set_classes(class_values(data))
        self.shares_editor.set_classes(self.editor.state["classes"])
        self.verified_choice.offer_from(data)
        self.groups_choice.offer_from(data)
        self.model = None
        if self.source_choice.key == TYPED or self.verified or self.groups or self.knows_shares:
            self.learner = None

    @Inputs.noise
    def set_noise(self, table: Table | None) -> None:
        self.noise_table, self.learner, self.model = table, None, None
        self._offer_sources()

    def shared_arguments(self) -> dict[str, Any]:
        noise = self.editor.noise() if self.source_choice.key == TYPED else self.noise_table
        roles = {"verified": self.verified_choice.argument, "groups": self.groups_choice.argument}
        known = {"noise": noise, "class_shares": self.shares_editor.shares()}
        return {**known, **roles, "seed": self.seed, "preprocessors": self.preprocessors}

    def update_model(self) -> None:
        self.clear_results()
        self.Error.data_error.clear()
        self.view.show_noise(None)
        self.hint.hide()
        self.model = None
        if self.data is None or self.learner is None:
            self.send_nothing()
        elif problem := target_problem(self.data.domain):
            self.Error.data_error(problem)
            self.send_nothing()
            self.show_failure(problem)
        else:
            self.verdict.say("Fitting…")
            self.run(partial(self.learner, self.data))

    def show_result(self, model: Any) -> None:
        # Not ``model.instances``, as Orange sets it: that would put the training rows into saved models.
        self.model, model.name = model, self.effective_learner_name()
        self.verdict.say(model.noise.verdict, model.noise.warnings, model.noise.repairs)
        self.view.show_noise(model.noise, getattr(model, "trace", None))
        self.hint.setVisible(self._shares_would_help(model.noise))
        self.show_warnings(model.noise.warnings)
        self.Outputs.model.send(model)
        self.Outputs.noise.send(model.noise.to_table())

    def _shares_would_help(self, noise: NoiseEstimate) -> bool:
        is_estimated = noise.basis in (FEATURES, NO_BASIS) and not noise.is_given
        can_be_given = self.shares_editor.isEnabled() and self.shares_editor.shares() is None
        return is_estimated and can_be_given and not noise.determined[noise.class_shares > 0].all()

    def send_nothing(self) -> None:
        self.hint.hide()
        self.verdict.say()
        self.view.show_noise(None)
        self.Outputs.model.send(None)
        self.Outputs.noise.send(None)

    def get_learner_parameters(self) -> list[tuple[str, object]]:
        source = self.source_choice.key
        return [
            (
                "Noise rates",
                self.editor.in_words() if source == TYPED else {ESTIMATED: "estimated"}.get(source, "from the input"),
            ),
            ("True class shares", self.shares_editor.in_words()),
            ("Answers column", self.verified_choice.currentText()),
            ("Groups", self.groups_choice.currentText()),
            ("Seed", self.seed),
        ]

    def send_report(self) -> None:
        self.report_text("Settings", [("Name", self.effective_learner_name()), *self.get_learner_parameters()])
        if (noise := self.view.noise) is not None:
            warnings = [("Warning", warning) for warning in noise.warnings]
            self.report_text(
                "Noise", [("Verdict", noise.verdict), *warnings, *(("Repair", one) for one in noise.repairs)]
            )
        self.view.report_to(self)

    def onDeleteWidget(self) -> None:
        self.let_go()
        super().onDeleteWidget()
