"""One label from several people."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table, Variable
from Orange.data.util import get_unique_names

from ...core.features.rows import UNCHECKED
from ...core.methods.automatic import Automatic
from ...core.methods.combined_votes import combine_votes
from ...core.methods.consensus_features import FeatureEvidence
from ...core.noise.ranking import find_suspects
from ...core.raters.consensus import worth_of_a_vote
from ...core.raters.copies import copy_groups, counted_once
from ...core.raters.order import Order
from ...core.setting import NoiseSetting
from ...core.tolerances import NEVER, ROUNDING
from ...learners.evidence import Evidence
from ...learners.method import AUTO_BINS
from ...progress import Progress, part, silent
from ...tables.answers.answer_column import NO_CLASS
from ...tables.answers.row_keys import content_hashes
from ...tables.encoder import encode_features, usable_features
from ...tables.outputs import labels_like, rounded_column, with_labels, with_metas
from ...tables.phrases import count_of, listed, some_of
from ...votes.agreement import RaterAgreement
from ...votes.ballots import Ballots
from ..opening import evidence_of_labels
from .result import Consensus

CONSENSUS, CONFIDENCE, VOTES, WORTH = "Consensus", "Confidence", "Votes", "Worth of a vote"
AIDED_CONSENSUS, AIDED_CONFIDENCE = "Consensus with features", "Confidence with features"
RATER_METHODS = ("auto", "em", "majority")


def _pool(
    pooling: Pooling, ballots: Ballots, agreement: RaterAgreement, evidence: FeatureEvidence | None, progress: Progress
) -> Consensus:
    method = pooling.method
    votes, kept, n_items = ballots.kept_votes, ballots.kept, len(ballots.items)
    if evidence is not None:
        places = np.searchsorted(ballots.classes, ballots.voted_classes)
        evidence = evidence.take(kept, places, votes.n_classes)
    combined = combine_votes(votes, ballots.kept_readings, evidence, method, progress)
    pooled, n_votes = combined.pooled, ballots.votes.by_class.sum(axis=0).round()
    is_silent = (n_votes == 0) & (ballots.answers == UNCHECKED) & (not votes.abstain or method == "majority")
    is_blank = is_silent | (ballots.answers == NO_CLASS)
    is_unknown, worth = is_blank.copy(), np.zeros(n_items)
    is_unknown[kept] |= ~combined.has_confidence
    worth[kept] = np.where(combined.has_confidence | combined.is_judged.any(), worth_of_a_vote(pooled), np.nan)

    def decided(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of all items and values: the probabilities, the labels and their confidences."""
        found = np.zeros((n_items, len(ballots.values)))
        found[np.ix_(kept, ballots.classes)] = probabilities.T
        best = found.max(axis=1)
        is_tied = (found > best[:, None] - ROUNDING).sum(axis=1) > 1
        return found, np.where(is_blank | is_tied, np.nan, found.argmax(axis=1)), np.where(is_unknown, np.nan, best)

    # A target that the features had helped to make would flatter any model that is tested on those features.
    _, labels, confidence = decided(combined.by_votes)
    found, aided_labels, aided_confidence = decided(pooled.probabilities)
    target = DiscreteVariable(get_unique_names(ballots.items.domain, CONSENSUS), ballots.values)
    columns = [
        (rounded_column(CONFIDENCE), confidence),
        (rounded_column(VOTES, 0), n_votes),
        (rounded_column(WORTH), worth),
    ]
    is_aided = pooled.evidence_term is not None or not np.array_equal(labels, aided_labels, equal_nan=True)
    if is_aided:
        columns.append((labels_like(target, AIDED_CONSENSUS), aided_labels))
        columns.append((rounded_column(AIDED_CONFIDENCE), aided_confidence))
    shares = np.zeros(len(ballots.values))
    shares[ballots.classes] = pooled.class_shares
    return Consensus(
        table=with_metas(with_labels(ballots.items, labels, target), columns),
        classes=ballots.values,
        probabilities=found,
        class_shares=shares,
        log_likelihood=pooled.log_likelihood,
        repairs=(
            *_copies_in_words(combined.groups, ballots.raters),
            *ballots.repairs,
            *_unlabeled_in_words(int(is_silent.sum()), int(np.sum(np.isnan(labels) & ~is_blank))),
        ),
        _ballots=ballots,
        _agreement=agreement,
        _combined=combined,
        _confidence=confidence,
        _worth=worth,
        _aided_labels=aided_labels if is_aided else None,
        _pooling=pooling,
    )


def _copies_in_words(groups: np.ndarray, raters: tuple[str, ...]) -> list[str]:
    copied = np.flatnonzero(np.bincount(groups) > 1)
    names = [listed((raters[index] for index in np.flatnonzero(groups == group)), 3) for group in copied]
    return [f"Raters who vote like copies count once: {some_of(names, 2)}."] if names else []


def _unlabeled_in_words(n_silent: int, n_tied: int) -> list[str]:
    counts = {"without a vote": n_silent, "with a tie": n_tied}
    parts = [f"{count_of(count, 'item')} {reason}" for reason, count in counts.items() if count]
    return [f"No consensus for {' and '.join(parts)}."] if parts else []


class Pooling:
    """The votes on one question, with what is slow to learn and needs no answer."""

    def __init__(self, ballots: Ballots, method: str, seed: int) -> None:
        self.ballots, self.method, self.seed = ballots, method, seed
        self._agreement = RaterAgreement(ballots)  # which few answers change
        self._features: list[FeatureEvidence | None] = []  # filled once

    def consensus(self, answers: np.ndarray, progress: Progress = silent) -> Consensus:
        if not self._features:
            first = part(progress, 0, 0.9)
            self._features.append(_of_features(self.ballots, self.seed, first) if self.method == "auto" else None)
            progress = progress if self._features[0] is None else part(progress, 0.9, 1)
        ballots, agreement = self.ballots.with_answers(answers), self._agreement
        last = agreement.ballots
        if not (np.array_equal(last.kept, ballots.kept) and np.array_equal(last.classes, ballots.classes)):
            self._agreement = agreement = RaterAgreement(ballots)
        return _pool(self, ballots, agreement, self._features[0], progress)

    @cached_property
    def evidence(self) -> Evidence:
        """Its labels are the consensus before any answer, and its prior is the raters' posterior."""
        consensus = self.consensus(np.full(len(self.ballots.items), UNCHECKED, dtype=np.int16))
        evidence = evidence_of_labels(consensus.table, "", "", self.seed)
        training, inputs = evidence.training, evidence.state.inputs
        scores = np.log(consensus.probabilities[np.ix_(training.kept, training.classes)].T.clip(NEVER))
        suspects = find_suspects(scores, inputs.labels, np.ones((len(scores),) * 2), 1)
        evidence = replace(
            evidence, prior=replace(evidence.prior, warnings=()), inputs=replace(inputs, suspects=suspects)
        )
        return evidence.with_answers(self.ballots.answers.astype(np.int16), training.labels.record)


def _of_features(ballots: Ballots, seed: int, progress: Progress) -> FeatureEvidence | None:
    """It is learned in an order of the items and classes that neither their rows nor their names affect."""
    if not (features := _varying_features(ballots.items)):
        return None
    votes = ballots.with_answers(np.full(len(ballots.items), UNCHECKED)).votes
    votes = counted_once(votes, copy_groups(votes))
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
