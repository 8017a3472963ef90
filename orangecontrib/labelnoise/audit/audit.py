"""One audit of a table's labels. Scripts and widgets drive the same object."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from Orange.base import Learner
from Orange.data import Table

from ..core.features.rows import UNCHECKED
from ..core.noise.estimate import NO_BASIS, Noise
from ..core.noise.ranking import Ranking
from ..core.progress import Progress, silent
from ..core.survey.state import AuditState
from ..core.truth.record import NOT_PICKED, Record
from ..core.warning import NoiseWarning
from ..results.noise_estimate import NoiseEstimate, estimate_for
from ..results.share_estimate import ShareEstimate
from ..tables.answers.answer_column import SUGGESTED, is_decided, with_answers
from ..tables.answers.mended_table import mended_table, were_applied
from ..tables.answers.own_sample import Design, probability_column
from ..tables.noise_table import NoiseLike
from ..tables.outputs import labels_like, ranking_column, rounded_column, with_metas
from ..tables.training import Training
from ..tables.two_class import with_two_valued_class
from ..tables.validation import number_in
from .answered_table import FIX, AnsweredTable
from .examination import Examination, examine
from .shares import ShareStudy

SUSPICION, P_WRONG = "Suspicion", "P(wrong)"
CONFIRMED = "confirmed"


class Audit(AnsweredTable):
    """Checks a table's labels: it picks rows, takes their true classes, learns from them and measures the rest.

    No feature or other column is required. Each one improves the ranking and narrows the intervals. A role that is
    None is guessed, and one that is "" has no column. ``noise.repairs`` says what was taken, and what was put right.

    Parameters
    ----------
    data : Table
        Its target holds the labels. It may be the ``data`` of an earlier audit, which is then continued.
    confidence : str, optional
        A column with the labeller's own confidence: numbers on any rising scale, or "low", "medium" and "high".
    text : str, optional
        A column whose words are used as features.
    probabilities, learner
        As for `find_label_issues`.
    verified, noise, groups, seed
        As for `NaiveBayesCCCNLearner`.
    sampled : str, optional
        How the rows in ``verified`` were picked: ``"random"``, or the name of a column with each row's chance of
        being checked. Without it they teach and mend but measure nothing, unless every row has an answer.
        The record then travels in ``data``.
    positive : str, optional
        The data is positive and unlabeled, and this is the positive class. Only unlabeled rows are picked.
    tag : str, optional
        The labels are lists of tags, such as "sport; politics", and this one is checked. The target of every table
        that comes back is then "no" or "yes" for it, and the lists are a meta.

    Attributes
    ----------
    noise : NoiseEstimate
        Its basis is ``"checked"`` once 50 drawn or sampled rows have answers.
    issues : Table
        As `find_label_issues` gives it.
    data : Table
        With the metas ``Answer`` and ``How picked``, which survive a file. Whatever takes ``verified`` reads both.

    Examples
    --------
    >>> iris = Table("iris")
    >>> audit = Audit(LabelNoise(0.2)(iris))
    >>> rows = audit.next_rows(60)
    >>> audit.answer(rows, [iris[row].get_class().value for row in rows])
    >>> audit.noise.basis, round(audit.noise.overall_rate, 1)
    ('checked', 0.2)
    """

    def __init__(
        self,
        data: Table,
        *,
        verified: str | None = None,
        confidence: str | None = None,
        probabilities: Any = None,
        text: str | None = None,
        learner: Learner | None = None,
        noise: NoiseLike = None,
        groups: str | None = None,
        positive: str | None = None,
        seed: int = 0,
        tag: str | None = None,
        sampled: str | None = None,
    ) -> None:
        given = None if probabilities is None else (probabilities,)
        columns: dict[str, Any] = {
            "verified": verified,
            "confidence": confidence,
            "text": text,
            "groups": groups,
            "tag": tag,
        }
        columns["aside"] = [probability_column(data, sampled)]
        found = examine(
            data, **columns, probabilities=given, learner=learner, noise=noise, positive=positive, seed=seed
        )
        self._begin(found, sampled)
        if sampled and self._record.own_sample is None and not self._record.frames:
            raise ValueError(
                "sampled= says how the rows with an answer were picked, and there are none. "
                "Name the column of answers with verified=."
            )

    @classmethod
    def _of(cls, examination: Examination, sampled: str | None = None) -> Self:
        audit = cls.__new__(cls)
        audit._begin(examination, sampled)
        return audit

    def _begin(self, examination: Examination, sampled: str | None) -> None:
        labels, self._examination = examination.training.labels, examination
        self._design = Design.of(examination.data, sampled) if sampled else None
        record = examination.training.settled(labels.record)
        super().__init__(examination.data, labels.variable, labels.answers, record)
        self._record = self._with_own_sample(labels.answers, record)

    def _unrecorded(self, answers: np.ndarray, record: Record) -> np.ndarray:
        """By row: whether its answer came without a record, in the table or from an old workflow."""
        given = self._examination.training.labels
        in_table = (given.answers != UNCHECKED) & (given.record.picked_by == NOT_PICKED)
        return in_table | ((answers != UNCHECKED) & (record.picked_by == NOT_PICKED))

    @property
    def _n_without_design(self) -> int:
        """The answers that would measure if it were known how their rows were picked."""
        if self._state.sample is not None and not self._state.sample.n_draws:
            return 0
        return int(np.sum(self._unrecorded(self._answers, self._record) & ~self._record.is_random))

    def _with_own_sample(self, answers: np.ndarray, record: Record) -> Record:
        """Rows that came with a record of their own were no part of the user's sampling."""
        training = self._examination.training
        given = training.labels
        if self._design is None:
            return replace(record, own_sample=given.record.own_sample)
        members = np.zeros(len(answers), dtype=bool)
        members[training.audited] = training.answered.in_doubt
        members &= (given.answers == UNCHECKED) | (given.record.picked_by == NOT_PICKED)
        is_sampled = self._unrecorded(answers, record)
        if is_sampled.any() and were_applied(self._table, is_sampled, answers):
            raise ValueError(
                "The labels were mended with these answers, so they agree and measure nothing. "
                "Use the table as it was before mending, or check new random rows."
            )
        return replace(record, own_sample=self._design.sample(is_sampled, members, given.by_row < 0))

    @property
    def _is_changed(self) -> bool:
        labels = self._examination.training.labels
        return not (
            np.array_equal(self._answers, labels.answers)
            and np.array_equal(self._record.picked_by, labels.record.picked_by)
            and self._design is None
        )

    def __repr__(self) -> str:
        return f"<Audit of {len(self._table):,} rows, {np.sum(self._answers != UNCHECKED):,} answered>"

    @property
    def data(self) -> Table:
        return self._with_answers(self._table)

    def _with_answers(self, table: Table) -> Table:
        return with_answers(table, self._variable, self._training.answers, self._record)

    @cached_property
    def noise(self) -> NoiseEstimate:
        return estimate_for(self._training, self._core_noise, self._examination.known)

    def shares(self, by: str | None = None, *, period: str = "month", population: bool = False) -> ShareEstimate:
        """The true share of each class: measured by the answers, or else from the given ``noise``.

        ``by`` names a column whose values are counted apart; a date is split by ``period``, "month" or "year".
        Measured intervals are for this table. With ``population`` they are for whatever its rows are a sample of.
        """
        return ShareStudy(self, by, period).estimate(population=bool(population))

    @property
    def issues(self) -> Table:
        return self._with_ranking(self.data if self._is_changed else self._table)

    def _with_ranking(self, table: Table) -> Table:
        columns = [
            (ranking_column(SUSPICION, len(self._table)), self._ranking.suspicion),
            (rounded_column(P_WRONG), self._ranking.p_wrong),
            (labels_like(self._variable, SUGGESTED), self._ranking.suggested),
        ]
        return with_metas(table, columns)

    def mended(self, threshold: float | str | None = CONFIRMED) -> Table:
        """The table as `mend_labels` gives it, with its ``threshold``."""
        if isinstance(threshold, str) and threshold == CONFIRMED:
            return self._relabeled(self._confirmed)
        return self._relabeled(self._above(1 if threshold is None else number_in(threshold, "The threshold", 0, 1)))

    def _set_answers(self, answers: np.ndarray, record: Record, broken: NoiseWarning | None = None) -> None:
        if (labels := self._examination.training.labels).is_pool:
            answers = np.where(labels.by_row == 1, UNCHECKED, answers)
        super()._set_answers(answers, self._with_own_sample(answers, record), broken)
        self._record = self._training.settled(self._record)

    def _decoded(self, names: list[Any]) -> list[int]:
        """In a pool, any other class than the positive one clears a row."""
        training = self._examination.training
        if training.labels.is_pool:
            negative, positive = (self._variable.values[index] for index in training.classes)
            others = set(self._table.domain.class_var.values) - {positive}
            names = [negative if str(name) in others else name for name in names]
        return super()._decoded(names)

    def _queue(self, goal: str, count: int, progress: Progress = silent) -> np.ndarray:
        audited = self._training.audited
        if goal == FIX:
            return audited[self._state.suggestions.to_fix]
        before = self._record.take(audited)
        record, rows = self._state.to_measure(before, count, self._examination.analysis.method.seed)
        if record is not before:
            self._record = self._record.updated(audited, record)
        return audited[rows]

    @cached_property
    def _training(self) -> Training:
        training = self._examination.training.with_answers(self._answers, self._record)
        return training if self._broken is None else replace(training, warnings=(*training.warnings, self._broken))

    @cached_property
    def _state(self) -> AuditState:
        return self._examination.analysis.audit(self._training)

    @cached_property
    def _core_noise(self) -> Noise:
        """Answers that measure prevail here even over given noise."""
        prior, known = self._examination.analysis.by_features, self._examination.known
        if known is not None and known.intervals is not None:
            prior = replace(prior, intervals=known.intervals[self._training.classes])
        return self._state.noise(prior)

    @cached_property
    def _ranking(self) -> Ranking:
        """By row of the table and value of the class. Rows without a label or a weight have NaN."""
        ranking, kept, values = self._state.ranking, self._training.kept, np.r_[self._training.all_classes, np.nan]

        def by_row(column: np.ndarray) -> np.ndarray:
            spread = np.full(len(self._table), np.nan)
            spread[kept] = column
            return spread

        return Ranking(
            log_odds=by_row(ranking.log_odds),
            p_wrong=by_row(ranking.p_wrong),
            suspicion=by_row(ranking.suspicion),
            competitor=by_row(values[ranking.competitor]),
            gain=by_row(ranking.gain),
            suggested=by_row(values[ranking.suggested]),
            order=kept[ranking.order],
        )

    @cached_property
    def _listed(self) -> np.ndarray:
        """The rows in doubt by falling suspicion, with one for each group that is checked as a whole."""
        return self._training.kept[self._state.suggestions.suspects]

    def _with_company(self, rows: np.ndarray) -> np.ndarray:
        """The rows without an answer that are among these, or are checked with them."""
        unit, order = np.arange(len(self._table)), self._ranking.order
        if self._training.unit is not None:
            unit = np.full(len(self._table), -1)
            unit[self._training.kept] = self._training.unit
        return order[np.isin(unit[order], unit[rows])]

    def _above(self, threshold: float) -> np.ndarray:
        """The rows without an answer whose P(wrong) is higher, by falling suspicion."""
        return self._ranking.order[self._ranking.p_wrong[self._ranking.order] > threshold]

    @cached_property
    def _confirmed(self) -> np.ndarray:
        """The rows whose suggestions are applied by default, by falling suspicion."""
        order = self._state.ranking.order
        return self._training.kept[order[self._state.suggestions.to_apply(noise_is_stated=self._is_stated)[order]]]

    @property
    def _is_stated(self) -> bool:
        """Rates that were estimated or measured say nothing of whether mistakes are random. Typed ones assert it."""
        known = self._examination.known
        return known is not None and known.is_exact and self._core_noise.basis != NO_BASIS

    def _relabeled(self, changed: np.ndarray, removed: np.ndarray | None = None) -> Table:
        """With the answers, and the suggestions for the ``changed`` rows."""
        table, training = self._table, self._training
        if training.labels.is_pool:
            table = with_two_valued_class(table, self._variable.values[training.classes[1]])
        labels = table.Y.copy()
        labels[changed] = self._ranking.suggested[changed]
        if is_decided(training.answers).all():  # the column shows that every label is an answer, and no guess
            table = with_answers(table, self._variable, training.answers, Record.empty(len(table)))
        return mended_table(table, training.answers, labels, removed)
