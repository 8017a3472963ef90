"""The votes on one question, with all that is slow to compute and needs no answer."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from Orange.data import Table, Variable

from ...answers.fingerprint import Question
from ...answers.items import Items
from ...answers.row_index import RowIndex
from ...core.features.rows import UNCHECKED
from ...core.methods.automatic import Automatic
from ...core.methods.combined_votes import CombinedVotes, combine_votes
from ...core.methods.consensus_features import FeatureEvidence
from ...core.noise.ranking import find_suspects
from ...core.raters.copies import copy_groups, counted_once
from ...core.raters.order import Order
from ...core.setting import NoiseSetting
from ...core.tolerances import NEVER
from ...learners.evidence import Evidence
from ...learners.method import AUTO_BINS
from ...progress import Progress, part, silent
from ...tables.answers.row_keys import content_hashes
from ...tables.encoder import encode_features, usable_features
from ...votes.agreement import RaterAgreement
from ...votes.ballots import Ballots
from ...votes.export import Export
from ..opening import evidence_of_labels
from .result import Consensus

RATER_METHODS = ("auto", "em", "majority")


class Pooling:
    """The audits of a question share it. ``row_id`` is as for `Audit`, and counts where no column names the items."""

    def __init__(
        self,
        export: Export,
        question: str,
        method: str,
        seed: int,
        row_id: str | None = None,
        progress: Progress = silent,
    ) -> None:
        self.export, self.question, self.ballots = export, question, export.questions[question]
        self.method, self.seed, self._row_id = method, seed, row_id
        self._features = _feature_evidence(self.ballots, seed, progress) if method == "auto" else None
        self._agreement = RaterAgreement(self.ballots)
        self._last: tuple[Ballots, CombinedVotes] | None = None
        self._unanswered: tuple[Table, np.ndarray] | None = None

    def consensus(self, answers: np.ndarray, progress: Progress = silent) -> Consensus:
        """It follows from these answers alone, so that one which was taken back leaves no trace."""
        ballots, last, agreement = self.ballots.with_answers(answers), self._last, self._agreement
        if not np.array_equal(agreement.ballots.kept, ballots.kept) or not np.array_equal(
            agreement.ballots.classes, ballots.classes
        ):
            self._agreement = agreement = RaterAgreement(ballots)
        if last is None or not np.array_equal(last[0].answers, ballots.answers):
            votes, places = ballots.kept_votes, np.searchsorted(ballots.classes, ballots.voted_classes)
            features = self._features and self._features.take(ballots.kept, places, votes.n_classes)
            self._last = last = ballots, combine_votes(votes, ballots.kept_readings, features, self.method, progress)
        return Consensus(self, *last, agreement)

    def before_answers(self, progress: Progress = silent) -> tuple[Table, np.ndarray]:
        """The table and the probabilities of the consensus that answers measure, and so must not have changed."""
        if self._unanswered is None:
            consensus = self.consensus(np.full(len(self.ballots.items), UNCHECKED), progress)
            self._unanswered = consensus.table, consensus.probabilities
        return self._unanswered

    @property
    def is_measurable(self) -> bool:
        labels = self.before_answers()[0].Y
        return len(np.unique(labels[~np.isnan(labels)])) > 1

    @cached_property
    def evidence(self) -> Evidence:
        """Its labels are the consensus before any answer, and its prior is the raters' posterior."""
        table, probabilities = self.before_answers()
        if not self.is_measurable:
            raise ValueError(
                "No two items have a different consensus, and measuring needs two classes. Settle the disputed items "
                "instead, or measure the votes of one rater in Label Issues."
            )
        evidence = evidence_of_labels(table, "", "", self.seed)
        training, inputs = evidence.training, evidence.state.inputs
        scores = np.log(probabilities[np.ix_(training.kept, training.classes)].T.clip(NEVER))
        suspects = find_suspects(scores, inputs.labels, np.ones((len(scores),) * 2), 1)
        prior = replace(evidence.prior, warnings=())
        evidence = replace(evidence, prior=prior, inputs=replace(inputs, suspects=suspects))
        return evidence.with_answers(self.ballots.answers, training.labels.record)

    @cached_property
    def index(self) -> RowIndex:
        """An item is known by the class that most voted for, which no method and no answer changes."""
        export, ballots, counts = self.export, self.ballots, self.ballots.votes.by_class
        row_id = None if self._row_id and self._row_id not in ballots.items.domain else self._row_id
        # With the other questions among the columns, none of them is taken for this one under a new name.
        asked = [column for question in export.questions for column in export.form.asked(question)]
        return RowIndex(
            ballots.items,
            Question(export.form.asked(self.question)),
            ballots.values,
            np.where(counts.any(axis=0), ballots.classes[counts.argmax(axis=0)], np.nan),
            export.items.id_column or row_id,
            leave_out=[export.verified],
            source_columns=[*export.columns, *asked],
        )

    @cached_property
    def items(self) -> Items:
        export, ballots = self.export, self.ballots
        influencing = [export.verified, *export.form.vote_columns, *export.items.gold, *export.items.own]
        return Items.of(ballots.items, ballots.values, self.index.fingerprint.id_column, influencing=influencing)


def _feature_evidence(ballots: Ballots, seed: int, progress: Progress) -> FeatureEvidence | None:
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
