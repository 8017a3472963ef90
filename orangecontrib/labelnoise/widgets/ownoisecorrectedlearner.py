"""The widget Noise-Corrected Learner."""

from Orange.base import Learner, Model
from Orange.classification import LogisticRegressionLearner
from Orange.widgets.widget import Input, Output

from ..learners.noise_corrected import NoiseCorrectedLearner, NoiseCorrectedModel
from . import icon
from .parts.learner_widget import NoiseLearnerWidget


class OWNoiseCorrectedLearner(NoiseLearnerWidget):
    name = "Noise-Corrected Learner"
    description = "Correct any classifier for wrong labels."
    icon = icon("NoiseCorrectedLearner")
    priority = 60
    keywords = "noise-corrected learner, label noise, wrapper, robust, noisy labels"

    LEARNER = NoiseCorrectedLearner

    class Inputs(NoiseLearnerWidget.Inputs):
        base_learner = Input("Base Learner", Learner)

    class Outputs(NoiseLearnerWidget.Outputs):
        base_model = Output("Base Model", Model)

    settings_version = 1

    def __init__(self) -> None:
        self.base_learner = LogisticRegressionLearner()
        super().__init__()

    @Inputs.base_learner
    def set_base_learner(self, learner: Learner | None) -> None:
        self.base_learner = LogisticRegressionLearner() if learner is None else learner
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
        return [("Base learner", self.base_learner.name), *super().get_learner_parameters()]
