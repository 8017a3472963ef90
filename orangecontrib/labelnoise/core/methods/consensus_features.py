"""What the items' features add to a consensus. All that is slow is learned from the votes alone, and so only once."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from ...progress import Progress, part
from ..features.additive import normalise, probabilities
from ..features.codes import Codes
from ..features.rows import UNCHECKED, Rows, one_hot
from ..noise.estimate import NO_BASIS
from ..raters.consensus import Pooled, shrunk_em, tempered, tempered_scores
from ..raters.votes import Votes
from ..setting import NoiseSetting
from ..threads import one_thread
from ..truth.resemblance import Resemblance
from .automatic import Automatic

FEATURE_ROUNDS = 2
# Prior standard deviations, in log-odds: of a component's coefficient, a class's intercept, and the pick's effect
COMPONENT_SD, INTERCEPT_SD, PICK_SD = 0.8, 0.5, 10
MOST_STEPS = 60


@dataclass(frozen=True)
class FeatureEvidence:
    evidence_term: np.ndarray | None  # (classes, items): the log-likelihood ratios, if the features tell anything
    components: np.ndarray  # (items, components)
    is_consensus: np.ndarray  # (classes, items): the consensus before any answer

    @classmethod
    def of(cls, votes: Votes, automatic: Automatic, codes: Codes, progress: Progress) -> FeatureEvidence:
        """``votes`` have no answers."""
        evidence_term, n_items = None, votes.n_items
        for done in range(FEATURE_ROUNDS):
            step = part(progress, done / FEATURE_ROUNDS, (done + 1) / FEATURE_ROUNDS)
            pooled = shrunk_em(votes, evidence_term, part(step, 0, 0.1))
            if (found := _evidence_term(pooled, automatic, codes, part(step, 0.1, 1))) is None:
                break
            evidence_term = found
        labels = shrunk_em(votes, evidence_term, part(progress, 1, 1)).probabilities.argmax(axis=0)
        rows = Rows(codes, np.zeros(n_items, dtype=np.intp), np.ones(n_items), 1, votes.answers)
        return cls(evidence_term, Resemblance(rows, automatic.positions).components(), one_hot(labels, votes.n_classes))

    def take(self, items: np.ndarray, places: np.ndarray, n_classes: int) -> FeatureEvidence:
        """For these items, with the classes at ``places`` among ``n_classes``. Of the others it says nothing."""

        def placed(values: np.ndarray) -> np.ndarray:
            wider = np.zeros((n_classes, len(items)), dtype=values.dtype)
            wider[places] = values[:, items]
            return wider

        evidence_term = None if self.evidence_term is None else placed(self.evidence_term)
        return FeatureEvidence(evidence_term, self.components[items], placed(self.is_consensus))


def with_features(votes: Votes, evidence: FeatureEvidence, progress: Progress) -> Pooled:
    pooled = tempered(votes, evidence.evidence_term, progress)
    items = np.flatnonzero((votes.answers != UNCHECKED) & votes.is_open[votes.answers])
    if not len(items):
        return pooled
    unanswered = replace(pooled, votes=replace(pooled.votes, answers=np.full(votes.n_items, UNCHECKED)))
    terms = np.column_stack([COMPONENT_SD * evidence.components, np.full(votes.n_items, INTERCEPT_SD)])
    coefficients = _fit_correction(
        tempered_scores(unanswered)[:, items], terms[items], evidence.is_consensus[:, items], votes.answers[items]
    )
    return replace(pooled, probabilities=probabilities(tempered_scores(pooled) + coefficients @ terms.T))


@one_thread()
def _fit_correction(scores: np.ndarray, terms: np.ndarray, is_consensus: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """A logit on the answered items, for what the ``scores`` miss: (classes, terms), with standard normal priors.

    Items may have been answered because their consensus was wrong. As in a case-control study, one more coefficient
    takes that up and is then dropped; a list of corrections would otherwise turn the whole consensus round.
    """
    true, picks = (answers, np.arange(len(answers))), PICK_SD * is_consensus

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        residuals = scores + values[0] * picks + values[1:].reshape(len(scores), -1) @ terms.T
        log_likelihood = residuals[true].sum()
        log_likelihood -= normalise(residuals).sum()
        residuals[true] -= 1
        return values @ values / 2 - log_likelihood, values + np.append(np.vdot(residuals, picks), residuals @ terms)

    size = len(scores) * terms.shape[1]
    bounds, options = [(None, 0), *[(None, None)] * size], {"maxiter": MOST_STEPS}
    mode = minimize(loss, np.zeros(1 + size), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return mode[1:].reshape(len(scores), -1)


def _evidence_term(pooled: Pooled, automatic: Automatic, codes: Codes, progress: Progress) -> np.ndarray | None:
    """What the features say of each item, held out from the current consensus."""
    votes, items = pooled.votes, np.flatnonzero(pooled.votes.by_class.any(axis=0))
    classes, labels = np.unique(pooled.probabilities[:, items].argmax(axis=0), return_inverse=True)
    if len(classes) < 2:
        return None
    rows = Rows(codes.take(items), labels, np.ones(len(items)), len(classes), np.full(len(items), UNCHECKED))
    estimation = replace(automatic, setting=NoiseSetting.unknown(len(classes))).estimate(rows, progress, rank=True)
    if estimation.noise.basis == NO_BASIS or estimation.log_odds is None:
        return None
    found, evidence_term = probabilities(estimation.log_odds), np.zeros((votes.n_classes, votes.n_items))
    evidence_term[np.ix_(classes, items)] = np.log(found / found.mean(axis=1, keepdims=True))
    return evidence_term
