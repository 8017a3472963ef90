"""Learning from wrong or missing class labels, for Orange. Only the names in ``__all__`` are public."""

from .corrected_learner import NoiseCorrectedLearner, NoiseCorrectedModel
from .corruption import HidePositives, LabelNoise
from .estimate import NoiseEstimate
from .issues import find_label_issues
from .learner import NaiveBayesCCCNLearner
from .messages import NoiseWarning
from .model import NaiveBayesCCCNModel
from .prior import PriorEstimate
from .pu import NaiveBayesPULearner, estimate_prior
from .pu_tables import combine_positive_unlabeled
from .scores import corrected_scores
from .sweep import noise_curve
from .synthetic import naive_bayes_data

__all__ = [
    "HidePositives",
    "LabelNoise",
    "NaiveBayesCCCNLearner",
    "NaiveBayesCCCNModel",
    "NaiveBayesPULearner",
    "NoiseCorrectedLearner",
    "NoiseCorrectedModel",
    "NoiseEstimate",
    "NoiseWarning",
    "PriorEstimate",
    "combine_positive_unlabeled",
    "corrected_scores",
    "estimate_prior",
    "find_label_issues",
    "naive_bayes_data",
    "noise_curve",
]

# Pickles then name this package, and the modules behind it stay free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
