"""A column for Orange's Test and Score and Predictions. Defining the class registers it."""

import numpy as np
from Orange.data import Domain
from Orange.evaluation import Results
from Orange.evaluation.scoring import ClassificationScore

from ...audit.corrected_scores import measured_accuracies
from ...tables.answers.answer_column import marked_answers
from ...tables.answers.pick_column import pick_column


class MeasuredAccuracy(ClassificationScore):
    """Workflows store this class's name."""

    name, long_name = (
        "Measured CA",
        "Accuracy on the true classes, as measured by the rows that you checked in Label Issues",
    )
    priority = 200  # after Orange's own, since "Compare models by" is stored as an index

    @staticmethod
    def is_compatible(domain: Domain) -> bool:
        return domain.has_discrete_class and pick_column(domain) is not None and marked_answers(domain) is not None

    def compute_score(self, results: Results) -> np.ndarray:
        return measured_accuracies(results)
