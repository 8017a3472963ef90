"""The widget Naive Bayes (CCCN)."""

from Orange.widgets.settings import Setting

from ..learners.naive_bayes import NaiveBayesCCCNLearner
from . import icon
from .parts.controls import METHOD_NAMES, Choice
from .parts.learner_widget import NoiseLearnerWidget


class OWNaiveBayesCCCN(NoiseLearnerWidget):
    name = "Naive Bayes (CCCN)"
    description = "Estimate how wrong the labels are, and learn the model that clean labels would give."
    icon = icon("NaiveBayesCCCN")
    priority = 50
    keywords = "naive bayes, label noise, noisy labels, noise rates, mislabeled"

    LEARNER = NaiveBayesCCCNLearner

    settings_version = 1
    method: str = Setting("auto")

    def add_main_layout(self) -> None:
        super().add_main_layout()
        self.fitting.insertRow(0, "Method:", Choice(self, "method", self._method_changed, METHOD_NAMES.items()))
        self.controls.method.setMinimumContentsLength(19)
        self.shares_editor.setEnabled(self.method == "auto")

    def _method_changed(self) -> None:
        """The paper's methods cannot use class shares."""
        self.shares_editor.setEnabled(self.method == "auto")
        self.settings_changed()

    def create_learner(self) -> NaiveBayesCCCNLearner:
        return NaiveBayesCCCNLearner(self.method, **self.shared_arguments())

    def get_learner_parameters(self) -> list[tuple[str, object]]:
        return [("Method", METHOD_NAMES[self.method]), *super().get_learner_parameters()]
