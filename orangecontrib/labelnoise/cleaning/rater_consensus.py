"""One label from several people."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..core.audit.record import Record
from ..core.data.rows import UNCHECKED
from ..core.methods.automatic import Automatic
from ..core.methods.consensus_features import FeatureEvidence, with_features
from ..core.progress import Progress, part, silent
from ..core.raters.consensus import by_likelihood, by_majority, tempered, worth_of_a_vote
from ..core.raters.order import Order
from ..core.setting import NoiseSetting
from ..core.tolerances import ROUNDING
from ..learners.method import AUTO_BINS
from ..results.agreement_result import RaterAgreement
from ..results.consensus_result import Consensus, disputed_items
from ..tables.answers.answer_column import NO_CLASS
from ..tables.answers.row_keys import content_hashes
from ..tables.encoder import encode_features, usable_features
from ..tables.outputs import rounded_column, with_labels, with_metas
from ..tables.phrases import count_of
from ..tables.sentences import worded
from ..tables.votes.ballots import Ballots
from .answered_table import AnsweredTable

CONSENSUS, CONFIDENCE, VOTES, WORTH = "Consensus", "Confidence", "Votes", "Worth of a vote"
RATER_METHODS = ("auto", "em", "majority")


def _pool(
    ballots: Ballots,
    agreement: RaterAgreement,
    evidence: FeatureEvidence | None,
    method: str,
    seed: int,
    progress: Progress,
) -> Consensus:
    votes, kept, n_items = ballots.kept_votes, ballots.kept, len(ballots.items)
    if evidence is not None:
        places = np.searchsorted(ballots.classes, ballots.voted_classes)
        pooled = with_features(votes, evidence.take(kept, places, votes.n_classes), progress)
    elif method == "auto":
        pooled = tempered(votes, None, progress)
    else:
        pooled = by_majority(votes) if method == "majority" else by_likelihood(ballots.kept_readings, progress)
    found, shares, worth = np.zeros((n_items, len(ballots.values))), np.zeros(len(ballots.values)), np.zeros(n_items)
    found[np.ix_(kept, ballots.classes)], shares[ballots.classes] = pooled.probabilities.T, pooled.class_shares
    worth[kept], n_votes = worth_of_a_vote(pooled), ballots.votes.by_class.sum(axis=0).round()
    is_silent = (n_votes == 0) & (ballots.answers == UNCHECKED) & (not votes.abstain or method == "majority")
    is_blank = is_silent | (ballots.answers == NO_CLASS)
    best = found.max(axis=1)
    is_tied = ((found > best[:, None] - ROUNDING).sum(axis=1) > 1) & ~is_blank
    for code, which in (("items_without_votes", is_silent), ("tied_votes", is_tied)):
        if which.any():
            ballots = replace(ballots, warnings=(*ballots.warnings, worded(code, count_of(int(which.sum()), "item"))))

    target = DiscreteVariable(get_unique_names(ballots.items.domain, CONSENSUS), ballots.values)
    columns = [
        (rounded_column(CONFIDENCE), np.where(is_blank, np.nan, best)),
        (rounded_column(VOTES, 0), n_votes),
        (rounded_column(WORTH), worth),
    ]
    table = with_labels(ballots.items, np.where(is_blank | is_tied, np.nan, found.argmax(axis=1)), target)
    figures = found, shares, pooled.log_likelihood
    return Consensus(with_metas(table, columns), ballots.values, *figures, ballots, agreement, pooled, method, seed)


class ConsensusAudit(AnsweredTable):
    """The audit of a consensus, in which the raters' model is the model of the true class."""

    def __init__(self, ballots: Ballots, method: str, seed: int) -> None:
        variable = DiscreteVariable(CONSENSUS, ballots.values)
        super().__init__(ballots.items, variable, ballots.answers, Record.empty(len(ballots.items)))
        self.ballots, self.method, self.seed = ballots, method, seed
        self._consensus: Consensus | None = None
        self._agreement = RaterAgreement(ballots)  # which few answers change
        self._evidence: list[FeatureEvidence | None] = []  # filled once, for this audit and all its copies

    def _set_answers(self, answers: np.ndarray, record: Record, n_relabeled: int = 0) -> None:
        super()._set_answers(answers, record, n_relabeled)
        self._consensus = None

    def consensus(self, progress: Progress = silent) -> Consensus:
        if self._consensus is None:
            if not self._evidence:
                first = part(progress, 0, 0.9)
                self._evidence.append(_evidence(self.ballots, self.seed, first) if self.method == "auto" else None)
                progress = progress if self._evidence[0] is None else part(progress, 0.9, 1)
            ballots = self.ballots.with_answers(self._answers)
            last = self._agreement.ballots
            if not (np.array_equal(last.kept, ballots.kept) and np.array_equal(last.classes, ballots.classes)):
                self._agreement = RaterAgreement(ballots)
            self._consensus = _pool(ballots, self._agreement, self._evidence[0], self.method, self.seed, progress)
        return self._consensus

    def _queue(self, goal: str, count: int, progress: Progress = silent) -> np.ndarray:
        """The disputed items, from the one most worth another vote."""
        disputed = disputed_items(self.consensus(progress))
        return disputed[self._answers[disputed] == UNCHECKED]


def _evidence(ballots: Ballots, seed: int, progress: Progress) -> FeatureEvidence | None:
    """It is learned in an order of the items and classes that neither their rows nor their names affect."""
    if not (features := _varying_features(ballots.items)):
        return None
    votes = ballots.with_answers(np.full(len(ballots.items), UNCHECKED)).votes
    order, names = Order.of(votes), [var.name for var in features]
    rows = np.lexsort((order.item_keys, content_hashes(ballots.items, names, [*map(str, range(len(names)))])))
    weights, encoding = np.ones(len(rows)), part(progress, 0, 0.05)
    _, positions, codes = encode_features(ballots.items[rows], features, weights, AUTO_BINS, encoding)
    automatic = Automatic(positions, NoiseSetting.unknown(2), 1.0, seed)
    evidence = FeatureEvidence.of(order.applied_to(votes).take(rows), automatic, codes, part(progress, 0.05, 1))
    return evidence.take(np.argsort(rows), order.classes, votes.n_classes)


def _varying_features(items: Table) -> tuple[Variable, ...]:
    if sp.issparse(items.X):
        return usable_features(items.domain)
    is_constant = (items.X[0] == items.X).all(axis=0) | np.isnan(items.X).all(axis=0)
    return tuple(var for var, constant in zip(items.domain.attributes, is_constant, strict=True) if not constant)
