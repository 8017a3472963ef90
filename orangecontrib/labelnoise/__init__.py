"""Learning from wrong or missing class labels, for Orange. Only the names in ``__all__`` are public."""

from .audit.audit import Audit
from .audit.consensus.combining import combine_questions, combine_raters
from .audit.consensus.questions import QuestionConsensus
from .audit.consensus.result import Consensus
from .audit.corrected_scores import corrected_scores
from .audit.issues import find_label_issues, mend_labels
from .audit.overview import Overview
from .audit.report.card import ReportCard
from .audit.report.effects import Effects
from .audit.status import AuditStatus
from .core.intervals import Estimate
from .core.warning import NoiseWarning
from .lab.corruption import HidePositives, LabelNoise
from .lab.generated_data import naive_bayes_data
from .lab.noise_curve import noise_curve
from .learners.corrected_model import NoiseCorrectedModel
from .learners.model import NaiveBayesCCCNModel
from .learners.naive_bayes import NaiveBayesCCCNLearner
from .learners.noise_corrected import NoiseCorrectedLearner
from .learners.positive_unlabeled import NaiveBayesPULearner, combine_positive_unlabeled, estimate_prior
from .results.noise_estimate import NoiseEstimate
from .results.prior_estimate import PriorEstimate
from .results.share_estimate import ShareEstimate
from .tables.folders import read_pictures
from .votes.alternative_test import AlternativeTest

__all__ = [
    "AlternativeTest",
    "Audit",
    "AuditStatus",
    "Consensus",
    "Effects",
    "Estimate",
    "HidePositives",
    "LabelNoise",
    "NaiveBayesCCCNLearner",
    "NaiveBayesCCCNModel",
    "NaiveBayesPULearner",
    "NoiseCorrectedLearner",
    "NoiseCorrectedModel",
    "NoiseEstimate",
    "NoiseWarning",
    "Overview",
    "PriorEstimate",
    "QuestionConsensus",
    "ReportCard",
    "ShareEstimate",
    "combine_positive_unlabeled",
    "combine_questions",
    "combine_raters",
    "corrected_scores",
    "estimate_prior",
    "find_label_issues",
    "mend_labels",
    "naive_bayes_data",
    "noise_curve",
    "read_pictures",
]

# Pickles then name this package, and the modules behind it stay free to move.
for _name in __all__:
    globals()[_name].__module__ = __name__
