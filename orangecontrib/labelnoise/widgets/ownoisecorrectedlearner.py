"""The widget Noise-Corrected Learner."""

from Orange.base import Learner, Model
from Orange.widgets.widget import Input, Output

from ..learners.corrected_model import NoiseCorrectedModel
from ..learners.noise_corrected import NoiseCorrectedLearner
from . import icon
from .parts.learner_widget import NoiseLearnerWidget


class OWNoiseCorrectedLearner(NoiseLearnerWidget):
    name = "Noise-Corrected Learner"
    description = "Learn a strong model through wrong labels, or correct any classifier for them."
    icon = icon("NoiseCorrectedLearner")
    priority = 60
    keywords = "noise-corrected learner, label noise, wrapper, robust, noisy labels"

    LEARNER = NoiseCorrectedLearner

    class Inputs(NoiseLearnerWidget.Inputs):
        base_learner = Input("Base Learner", Learner)

    class Outputs(NoiseLearnerWidget.Outputs):
        base_model = Output("Base Model", Model, explicit=True)

    settings_version = 1

    def __init__(self) -> None:
        self.base_learner: Learner | None = None
        super().__init__()

    @Inputs.base_learner
    def set_base_learner(self, learner: Learner | None) -> None:
        self.base_learner = learner
        self.learner = self.model = None
        self.set_default_learner_name("" if learner is None else NoiseCorrectedLearner(learner).name)

    def create_learner(self) -> NoiseCorrectedLearner:
        return NoiseCorrectedLearner(self.base_learner, **self.shared_arguments())

    def show_result(self, model: NoiseCorrectedModel) -> None:
        super().show_result(model)
        self.Outputs.base_model.send(model.base_model)

    def send_nothing(self) -> None:
        super().send_nothing()
        self.Outputs.base_model.send(None)

    def get_learner_parameters(self) -> list[tuple[str, object]]:
        base = "none: our own blend of learners" if self.base_learner is None else self.base_learner.name
        return [("Base learner", base), *super().get_learner_parameters()]
