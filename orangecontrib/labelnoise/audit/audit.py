"""One audit of a table's labels. Scripts and widgets drive the same object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from Orange.base import Learner
from Orange.data import Table, Variable
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from ..answers.colleagues import doubt_of_answers
from ..answers.items import Items
from ..answers.log import AnswerLog
from ..answers.row_index import RowIndex
from ..core.features.rows import BLANK, UNCHECKED
from ..core.intervals import Estimate
from ..core.truth.record import NOT_PICKED, OwnSample, Record
from ..learners.evidence import Evidence
from ..progress import Progress, rising
from ..results.noise_estimate import NoiseEstimate
from ..results.prior_estimate import PriorEstimate
from ..results.share_estimate import ShareEstimate
from ..tables.answers.answer_column import is_decided, with_answers
from ..tables.answers.checked_labels import CheckedLabels
from ..tables.answers.mended_table import RowStatus, mended_table, were_applied
from ..tables.answers.own_sample import own_sample, probability_column
from ..tables.cells import set_aside
from ..tables.folders import save_pictures
from ..tables.grouping import Grouping
from ..tables.label_column import with_label
from ..tables.noise_table import NoiseLike
from ..tables.outputs import without_metas
from ..tables.predictions.probabilities import predictions_in
from ..tables.true_labels import FLIPPED
from ..tables.two_class import with_two_valued_class
from ..tables.validation import number_in, whole_number_in
from .answered_table import BOTH, row_indices
from .explanation import Explainer
from .opening import audit_evidence, passing_columns, row_index
from .overview import GIVEAWAYS, Kinds, Overview, kinds_in
from .picking import Picking
from .ranked_rows import RankedRows
from .report.card import ReportCard
from .report.effects import Effects, effects_of
from .report.measured_rows import MeasuredRows
from .shares import ShareStudy
from .status import OF_A_POOL, OF_LABELS, AuditStatus, Wording, status_of
from .withheld_scores import has_learned_the_answers

CONFIRMED = "confirmed"


class Audit(Picking):
    """Checks a table's labels: it picks rows, takes their true classes, learns from them and measures the rest.

    No feature or other column is required. Each one improves the ranking and narrows the intervals. A role that is
    None is guessed, and one that is "" has no column. ``noise.repairs`` says what was taken, and what was put right.

    Parameters
    ----------
    data : Table
        Its target holds the labels. It may be the ``data`` of an earlier audit, which is then continued.
    label : str, optional
        The column of labels, if it is not the target. It may hold text or whole numbers.
    confidence : str, optional
        A column with the labeller's own confidence: numbers on any rising scale, or "low", "medium" and "high".
    labellers : list of str, optional
        Further columns that label the same rows, such as other models or prompts. Their values match the target's
        by name. Where they differ, mistakes are sought and rows are drawn, and ``report_card`` scores them all.
    text : str, optional
        A column whose words are used as features.
    image : str, optional
        A column of pictures' paths. Their pixels are features, unless the table has an embedding. Nothing is fetched.
    folder : str, optional
        Where relative paths start. Pictures on a network share are read only if they are in this folder.
    split : str, optional
        A column that says which rows are for training, validation and testing.
    test : Table, optional
        Test rows in a table of their own. They are only searched for copies of the rows in ``data``.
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
    results : Results, optional
        A cross-validation on the same rows. Its models' probabilities join as ``probabilities`` do.
    row_id : str, optional
        The column that names the rows on a sheet, and by which stored answers find them.
    log : optional
        The ``log`` of another audit, whose answers are then looked for in this table.
    budget : int, optional
        How many rows you can check. ``status`` ends there, and the goal ``"both"`` has a measure by then if it can.
    progress_callback : callable, optional

    Attributes
    ----------
    noise : NoiseEstimate
        Its basis is ``"checked"`` once 50 drawn or sampled rows have answers.
    prior_estimate : PriorEstimate or None
        With ``positive``: how many positives hide among the unlabeled rows.
    issues : Table
        As `find_label_issues` gives it.
    data : Table
        With the metas ``Answer`` and ``How picked``, which survive a file. Whatever takes ``verified`` reads both.
    log
        The answers and picks that were made here, by the keys of their rows.

    Examples
    --------
    >>> iris = Table("iris")
    >>> audit = Audit(LabelNoise(0.2)(iris))
    >>> while not audit.status().is_done:
    ...     rows = audit.next_rows(10, "both")
    ...     audit.answer(rows, [iris[row].get_class().value for row in rows])
    >>> audit.noise.basis, round(audit.noise.overall_rate, 1)
    ('checked', 0.2)
    """

    _passing: list[str | None]  # as `passing_columns` gives them
    _results: Results | None = None
    _evidence: Evidence | None
    _ranking: RankedRows | None
    _overview: Overview | None

    def __init__(
        self,
        data: Table,
        *,
        label: str | None = None,
        verified: str | None = None,
        labellers: Sequence[str] | str | None = None,
        confidence: str | None = None,
        probabilities: Any = None,
        text: str | None = None,
        image: str | None = None,
        folder: str | Path = "",
        split: str | None = None,
        test: Table | None = None,
        learner: Learner | None = None,
        noise: NoiseLike = None,
        groups: str | None = None,
        positive: str | None = None,
        seed: int = 0,
        tag: str | None = None,
        sampled: str | None = None,
        results: Results | None = None,
        row_id: str | None = None,
        log: AnswerLog | None = None,
        budget: int | None = None,
        progress_callback: Progress | None = None,
    ) -> None:
        self.budget = None if budget is None else whole_number_in(budget, "The budget", 1, 10**12)
        data = data if label is None else with_label(data, label)
        evidence = audit_evidence(
            data,
            rising(progress_callback),
            verified=verified,
            labellers=labellers,
            confidence=confidence,
            probabilities=probabilities,
            results=results,
            text=text,
            image=image,
            folder=folder,
            split=split,
            test=test,
            learner=learner,
            noise=noise,
            groups=groups,
            positive=positive,
            seed=seed,
            tag=tag,
            log=log,
            row_id=row_id,
            aside=[probability_column(data, sampled)],
        )
        self._begin(evidence, evidence.dataset.data, sampled, row_id)
        self._passing, self._results = passing_columns(self.table, verified, probabilities), results
        if log is not None:
            self.resume(log)
        elif sampled and self._record_with_own_sample().own_sample is None and not self._record.frames:
            raise ValueError(
                "sampled= says how the rows with an answer were picked, and there are none. "
                "Name the column of answers with verified=."
            )

    @classmethod
    def from_evidence(cls, evidence: Evidence, sampled: str | None = None) -> Self:
        audit = cls.__new__(cls)
        audit._begin(evidence, evidence.dataset.data, sampled)
        return audit

    def _begin(self, evidence: Evidence, table: Table, sampled: str | None, row_id: str | None = None) -> None:
        training, self._given, self._row_id = evidence.training, evidence, row_id
        self._passing = []
        self.has_own_labels = not training.labels.is_pool  # a hit may be moved to the positives
        record = training.settled(training.labels.record)
        self._start(table, training.variable, training.labels.answers, record, evidence.method.seed, sampled)
        if training.unit is not None and evidence.dataset.groups is not None:
            self._answer_as_wholes(evidence.dataset.groups, training.kept, training.unit)

    def _start(
        self, table: Table, target: Variable, answers: np.ndarray, record: Record, seed: int, sampled: str | None
    ) -> None:
        super().__init__(table, target, answers, record, seed)
        self._sampled = sampled
        self._forget_findings()

    @property
    def _first(self) -> Evidence:
        """With only the answers that came in the table."""
        return self._given

    def __repr__(self) -> str:
        return f"<Audit of {len(self.table):,} rows, {np.sum(self.answers != UNCHECKED):,} answered>"

    # What no answer changes

    @cached_property
    def index(self) -> RowIndex:
        return row_index(self.table, self._first.dataset.positive, self._row_id, self._passing)

    @cached_property
    def items(self) -> Items:
        dataset, id_column = self._first.dataset, self.index.fingerprint.id_column
        text, confidence = (var.name if var else "" for var in (dataset.text, dataset.confidence))
        hidden = [*self._passing, confidence, FLIPPED, *(var.name for var in dataset.labellers)]
        classes = self.table.domain.class_var.values
        return Items.of(self.table, classes, id_column, text, hidden, dataset.image)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self._first.dataset.table, self._first.training, self._first.found)

    def prepare(self) -> None:
        """Compute now what the first answer and the first explanation would otherwise wait for."""
        training = self._first.training
        self._first.state.inputs.prepare()
        self.explainer.reasons(int(training.kept[0]), int(training.classes[0]))

    # What the answers so far say

    @property
    def evidence(self) -> Evidence:
        if self._evidence is None:
            record = replace(self._record, own_sample=self._own_sample())
            doubt = None if self._logged is None else doubt_of_answers(self._logged, len(self.target.values))
            self._evidence = replace(self._first.with_answers(self.answers, record, self._broken), doubt=doubt)
        return self._evidence

    @property
    def ranking(self) -> RankedRows:
        if self._ranking is None:
            self._ranking = RankedRows.of(self.evidence)
        return self._ranking

    @property
    def noise(self) -> NoiseEstimate:
        return self.evidence.estimate

    @property
    def prior_estimate(self) -> PriorEstimate | None:
        return self.evidence.prior_estimate

    @property
    def data(self) -> Table:
        return self._with_answers(self.table)

    @property
    def issues(self) -> Table:
        return self.ranking.added_to(self.table if self._logged is None and not self._sampled else self.data)

    @property
    def n_without_design(self) -> int:
        """The answers that would measure if it were known how their rows were picked."""
        state, record = self.evidence.state, self.evidence.training.labels.record
        if state.sample is not None and not state.sample.n_draws:
            return 0
        return int(np.sum(self._is_unrecorded() & ~record.is_random))

    def shares(self, by: str | None = None, *, period: str = "month", population: bool = False) -> ShareEstimate:
        """The true share of each class: measured by the answers, or else from the given ``noise``.

        ``by`` names a column whose values are counted apart; a date is split by ``period``, "month" or "year".
        Measured intervals are for this table. With ``population`` they are for whatever its rows are a sample of.
        """
        return ShareStudy(self.evidence, by, period).estimate(population=bool(population))

    def report_card(
        self, by: str | None = None, *, period: str = "month", results: Results | None = None
    ) -> ReportCard:
        """A `ReportCard` of the target and each of the ``labellers``, by column name.

        ``by`` and ``period`` are as for `shares`. The models of ``results`` on the same rows join by their names, as
        do those of the audit's own.
        """
        rows, labels = self._measured_rows(), self._labellers()
        for tested in dict.fromkeys(one for one in (self._results, results) if one is not None):
            if has_learned_the_answers(tested):
                raise ValueError(
                    "These models have learned from mended labels, so the checked rows would flatter them. "
                    "Train and test them on the labels as they were."
                )
            for name, predicted in predictions_in(tested, self.table, self.target):
                labels[get_unique_names([*labels], name)] = predicted
        everywhere = np.ones(len(rows.rows), dtype=bool)
        return ReportCard(
            rows, labels, None if by is None else Grouping.of(rows.data, by, period, rows.in_table, everywhere)
        )

    def effects(self, outcome: str, predictors: Sequence[str] | str, *, target: str | None = None) -> Effects:
        """The `Effects` of a regression in which the target's name stands for the true class.

        It is linear for a numeric ``outcome``. Otherwise it is logistic, for the value ``target`` or else the last.
        """
        return effects_of(self._measured_rows(), outcome, predictors, target)

    def _measured_rows(self) -> MeasuredRows:
        return MeasuredRows.all_of(self.evidence, self.agreement_in_words())

    def _labellers(self) -> dict[str, np.ndarray]:
        labels, dataset = self._first.training.labels, self._first.dataset
        own = np.r_[labels.classes, BLANK][labels.by_row.clip(-1)]
        return {dataset.data.domain.class_var.name: own, **dataset.other_labels}

    def overview(self) -> Overview:
        """An `Overview` of copies, leaks between the splits, columns that give the label away, and outliers."""
        if self._overview is None:
            self._overview = Overview(self.ranking)
        return self._overview

    def mended(
        self, threshold: float | str | None = CONFIRMED, *, rows: Any = None, remove: bool = False, drop: Kinds = ()
    ) -> Table:
        """The table as `mend_labels` gives it, with its ``threshold``.

        ``rows`` get their suggestions in place of those that the threshold picks. With ``remove`` the rows are left
        out, and not relabeled. A row that has an answer always keeps it.

        ``drop`` names findings of the ``overview``. Of ``"conflicts"`` and ``"copies"`` one row stays in each group,
        of ``"leaks"`` the training side goes, and the others go whole.
        """
        training, rows = self.evidence.training, self._to_change(threshold, rows)
        table, removals = self._without_giveaways(self._two_valued, drop), self._removals(drop)
        labels = table.Y.copy()
        if remove:
            removals[RowStatus.REMOVED] = rows
        else:
            labels[rows] = self.ranking.suggested[rows]
        if is_decided(training.answers).all():  # the column shows that every label is an answer, and no guess
            table = with_answers(table, self.target, training.answers, Record.empty(len(table)))
        return mended_table(table, training.answers, labels, removals)

    def status(self, goal: str = BOTH, *, margin: float = 0.05) -> AuditStatus:
        """An `AuditStatus`: what was found, what is measured, and whether to stop.

        Checking pays while the next suspects are clearly likelier to be wrong than other rows, or while the share of
        wrong labels is not known to ± ``margin``. The goals ``"fix"`` and ``"measure"`` heed only one of the two.
        """
        return status_of(self, self.checked_labels(), goal, number_in(margin, "The margin", 0, 1))

    def export(self, *, drop: Kinds = ()) -> pd.DataFrame:
        """Every row with your own columns, as a pandas DataFrame. The labels are those of ``mended(drop=drop)``.

        Two columns are added, named after the labels': ``"… (old)"``, and ``"… (status)"``, which says what each
        label rests on, or why the row has gone and has none. If the table was loaded from a file, the columns are in
        the file's order.
        """
        return self.checked_labels(drop=drop).to_frame(getattr(self.table, "__file__", None))

    def save_pictures(self, folder: str | Path, *, drop: Kinds = ()) -> list[str]:
        """Copy the pictures into a new folder, as ``split/label/name`` with the labels of ``export(drop=drop)``.

        That table is saved there too, as ``labels.csv``. Returns the pictures that were not there to be copied.
        """
        return save_pictures(Path(folder), self._first.dataset, self.checked_labels(drop=drop))

    def checked_labels(self, rows: Any = None, *, remove: bool = False, drop: Kinds = ()) -> CheckedLabels:
        """The arguments are those of `mended`."""
        ranking, old, answers = self.ranking, self._two_valued.Y, self.evidence.training.answers
        removals, suggested, rows = self._removals(drop), old.copy(), self._to_change(CONFIRMED, rows)
        if remove:
            removals, rows = {RowStatus.REMOVED: rows, **removals}, rows[:0]
        gone = np.unique(np.concatenate([rows[:0], *removals.values()]))
        rows, gone = rows[(ranking.suggested[rows] != old[rows]) & ~np.isin(rows, gone)], gone[answers[gone] < 0]
        suggested[rows] = ranking.suggested[rows]
        gain = Estimate(*np.add(ranking.gain_of_changing(rows), (np.nansum(ranking.p_wrong[gone]), 0, len(gone))))
        others = {RowStatus.UNCONFIRMED: rows, RowStatus.SUGGESTED: np.intersect1d(rows, ranking.released)}
        others |= {RowStatus.DISPUTED: self.disputed_answers, **removals}
        return CheckedLabels.of(
            self._without_giveaways(self.table, drop), self.target, old, suggested, answers, others, gain
        )

    def _removals(self, drop: Kinds) -> dict[RowStatus, np.ndarray]:
        return self.overview().removals(kinds) if (kinds := kinds_in(drop)) else {}

    def _without_giveaways(self, table: Table, drop: Kinds) -> Table:
        columns = [table.domain[name] for name in self.overview().columns] if GIVEAWAYS in kinds_in(drop) else []
        return without_metas(set_aside(table, columns), columns) if columns else table

    @property
    def wording(self) -> Wording:
        return OF_A_POOL if self._first.training.labels.is_pool else OF_LABELS

    @property
    def _two_valued(self) -> Table:
        """The table, whose target in a pool has only the positive class and one other."""
        training = self._first.training
        if not training.labels.is_pool:
            return self.table
        return with_two_valued_class(self.table, self.target.values[training.classes[1]])

    def _to_change(self, threshold: float | str | None, rows: Any) -> np.ndarray:
        if rows is not None:
            rows = row_indices(rows, len(self.table))
            return rows[self.ranking.suspicion[rows] > 0]
        if isinstance(threshold, str) and threshold == CONFIRMED:
            return self.ranking.confirmed
        return self.ranking.above(1 if threshold is None else number_in(threshold, "The threshold", 0, 1))

    def _with_answers(self, table: Table) -> Table:
        return with_answers(table, self.target, self.evidence.training.answers, self._record_with_own_sample())

    def _forget_findings(self) -> None:
        self._evidence = self._ranking = self._overview = None

    def _settled(self, answers: np.ndarray, record: Record) -> Record:
        return self._first.training.with_answers(answers, record).settled(record)

    def _decoded(self, names: list[Any]) -> np.ndarray:
        """In a pool, any other class than the positive one clears a row."""
        if positive := self.index.question.positive:
            (negative,) = set(self.target.values) - {positive}
            others = set(self.table.domain.class_var.values) - {positive}
            names = [negative if str(name) in others else name for name in names]
        return super()._decoded(names)

    # The user's own sample

    def _is_unrecorded(self) -> np.ndarray:
        """By row: whether its answer came without a record, in the table or from an old workflow."""
        given = self._first.training.labels
        in_table = (given.answers != UNCHECKED) & (given.record.picked_by == NOT_PICKED)
        return in_table | ((self.answers != UNCHECKED) & (self._record.picked_by == NOT_PICKED))

    def _own_sample(self) -> OwnSample | None:
        """Rows that came with a record of their own were no part of the user's sampling."""
        training, is_sampled = self._first.training, self._is_unrecorded()
        given, table = training.labels, self._first.dataset.data
        if not self._sampled:
            return given.record.own_sample
        members = np.zeros(len(table), dtype=bool)
        members[training.audited] = training.answered.in_doubt
        members &= (given.answers == UNCHECKED) | (given.record.picked_by == NOT_PICKED)
        if is_sampled.any() and were_applied(table, is_sampled, self.answers):
            raise ValueError(
                "The labels were mended with these answers, so they agree and measure nothing. "
                "Use the table as it was before mending, or check new random rows."
            )
        return own_sample(table, self._sampled, is_sampled, members, given.by_row < 0)
