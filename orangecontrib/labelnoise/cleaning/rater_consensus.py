"""One label from several people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Table
from Orange.data.util import get_unique_names

from ..core.audit.record import Record
from ..core.data.rows import UNCHECKED
from ..core.methods.automatic import Automatic
from ..core.methods.consensus_features import FeatureEvidence, with_features
from ..core.progress import Progress, part, silent
from ..core.raters.consensus import agreement, by_likelihood, by_majority, tempered, worth_of_a_vote
from ..core.setting import NoiseSetting
from ..learners.method import AUTO_BINS
from ..results.consensus_result import Consensus, disputed_items
from ..tables.answers.answer_column import NO_CLASS
from ..tables.encoder import encode_features, usable_features
from ..tables.outputs import with_labels, with_metas
from ..tables.phrases import count_of, listed
from ..tables.sentences import worded
from ..tables.validation import seed_of
from ..tables.votes.ballots import Ballots, read_ballots
from .answered_table import AnsweredTable

CONSENSUS, CONFIDENCE, VOTES, WORTH = "Consensus", "Confidence", "Votes", "Worth of a vote"
RATER_METHODS = ("auto", "em", "majority")


def combine_raters(
    data: Table,
    raters: Sequence[str] | None = None,
    *,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    method: str = "auto",
    verified: str | None = None,
    abstain: bool = False,
    seed: int = 0,
) -> Consensus:
    """Combine raters' votes into one label for each item, and judge the raters.

    Votes may be categorical, text or whole numbers, and are matched whatever their case and spaces.

    Parameters
    ----------
    data : Table
        Its remaining features describe the items. Row weights are ignored.
    raters : sequence of str, optional
        For a table with a column for each rater: their names. By default, the table's targets.
    item, rater, label : str, optional
        For a table with a row for each vote: those columns. ``label`` defaults to the target.
        With ``rater`` alone each row is an item, and the features tell which rater or site is careless.
    method : {"auto", "em", "majority"}
        ``"auto"`` uses the features, and shrinks raters towards each other. ``"em"`` is Dawid and Skene's plain
        maximum likelihood on the votes. For a prevalence, use ``Consensus.shares``.
    verified : str, optional
        A column with the right label where someone has checked. An item with "no class" there gets no consensus,
        and its votes are left out of the raters' figures.
    abstain : bool
        A missing vote is an abstention that says something, as when a rule does not fire.
    seed : int

    Returns
    -------
    Consensus

    Examples
    --------
    >>> from Orange.data import Domain, StringVariable
    >>> columns = [StringVariable(name) for name in ("Ann", "Bo", "Cy")]
    >>> rows = [["cat", "Cat", "dog"], ["dog", "dog", ""], ["cat", "", "cat"]]
    >>> consensus = combine_raters(Table.from_list(Domain([], metas=columns), rows), ["Ann", "Bo", "Cy"])
    >>> [row["Consensus"].value for row in consensus.table]
    ['cat', 'dog', 'cat']
    """
    if method not in RATER_METHODS:
        raise ValueError(f"There is no method {method!r}. Use one of {listed(RATER_METHODS)}.")
    ballots = read_ballots(data, raters, item, rater, label, verified, bool(abstain))
    return ConsensusAudit(ballots, method, seed_of(seed)).consensus()


def _pool(ballots: Ballots, evidence: FeatureEvidence | None, method: str, seed: int, progress: Progress) -> Consensus:
    votes, kept, n_items = ballots.kept_votes, ballots.kept, len(ballots.items)
    if evidence is not None:
        places = np.searchsorted(ballots.classes, ballots.voted_classes)
        pooled = with_features(votes, evidence.take(kept, places, votes.n_classes), progress)
    elif method == "auto":
        pooled = tempered(votes, None, progress)
    else:
        pooled = by_majority(votes) if method == "majority" else by_likelihood(votes, progress)
    found, shares, worth = np.zeros((n_items, len(ballots.values))), np.zeros(len(ballots.values)), np.zeros(n_items)
    found[np.ix_(kept, ballots.classes)], shares[ballots.classes] = pooled.probabilities.T, pooled.class_shares
    worth[kept], n_votes = worth_of_a_vote(pooled), ballots.votes.by_class.sum(axis=0)
    is_silent = (n_votes == 0) & (ballots.answers == UNCHECKED) & (not votes.abstain or method == "majority")
    is_blank = is_silent | (ballots.answers == NO_CLASS)
    if is_silent.any():
        ballots = replace(
            ballots,
            warnings=(*ballots.warnings, worded("items_without_votes", count_of(int(is_silent.sum()), "item"))),
        )

    target = DiscreteVariable(get_unique_names(ballots.items.domain, CONSENSUS), ballots.values)
    columns = [
        (ContinuousVariable(CONFIDENCE, number_of_decimals=6), np.where(is_blank, np.nan, found.max(axis=1))),
        (ContinuousVariable(VOTES, number_of_decimals=0), n_votes),
        (ContinuousVariable(WORTH, number_of_decimals=6), worth),
    ]
    table = with_metas(with_labels(ballots.items, np.where(is_blank, np.nan, found.argmax(axis=1)), target), columns)
    return Consensus(
        table, ballots.values, found, shares, agreement(votes), pooled.log_likelihood, ballots, pooled, method, seed
    )


class ConsensusAudit(AnsweredTable):
    """The audit of a consensus, in which the raters' model is the model of the true class."""

    def __init__(self, ballots: Ballots, method: str, seed: int) -> None:
        variable = DiscreteVariable(CONSENSUS, ballots.values)
        super().__init__(ballots.items, variable, ballots.answers, Record.empty(len(ballots.items)))
        self.ballots, self.method, self.seed = ballots, method, seed
        self._consensus: Consensus | None = None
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
            self._consensus = _pool(ballots, self._evidence[0], self.method, self.seed, progress)
        return self._consensus

    def _queue(self, goal: str, count: int, progress: Progress = silent) -> np.ndarray:
        """The disputed items, from the one most worth another vote."""
        disputed = disputed_items(self.consensus(progress))
        return disputed[self._answers[disputed] == UNCHECKED]


def _evidence(ballots: Ballots, seed: int, progress: Progress) -> FeatureEvidence | None:
    items = ballots.items
    if not (features := usable_features(items.domain)):
        return None
    _, positions, codes = encode_features(items, features, np.ones(len(items)), AUTO_BINS, part(progress, 0, 0.05))
    blind = ballots.with_answers(np.full(len(items), UNCHECKED))
    automatic = Automatic(positions, NoiseSetting.unknown(2), 1.0, seed)
    return FeatureEvidence.of(blind.votes, automatic, codes, part(progress, 0.05, 1))
