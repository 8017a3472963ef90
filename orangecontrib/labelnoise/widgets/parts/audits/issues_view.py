"""How Label Issues opens its audit, and how that reads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ....answers.log import AnswerLog
from ....audit.answered_table import BOTH, FIX, MEASURE
from ....audit.audit import Audit
from ....audit.ranked_rows import P_WRONG
from ....audit.selection import Mending, Selection
from ....audit.status import AuditStatus, status_of
from ....progress import Progress
from ....results import ABOUT_THE_FEATURES, NoiseWarning
from ....results.share_estimate import ShareEstimate
from ....results.share_words import overall_in_words
from ....results.verdicts import verdict_of
from ....tables.answers.answer_column import SUGGESTED
from ....tables.answers.checked_labels import CheckedLabels
from ....tables.cells import text_in
from ....tables.outputs import dense_for_saving, sharing_features, with_metas, without_metas
from ....tables.validation import labeled_table
from ..desk.cards import feature_grid, plain_grid
from ..desk.columns import Column, class_column, name_columns, number_column
from ..desk.grid_page import Suspects
from ..desk.row_page import Card
from .checking_widget import where_to_measure
from .copies_view import copies_in_words
from .mending_words import selection_in_words
from .summary_page import table_in_words
from .view import Batch, View

FEWEST_IN_THE_GRID = 200
CLASSES_IN_THE_SUMMARY, CLASSES_IN_THE_REPORT = 5, 30
# Each class's interval takes time, after every answer. True Shares has no limit.
MOST_CLASSES_WITH_SHARES = 100
NOT_TO_COUNT = "Quote these, and not counts of the mended table, which still has some mistakes."
OPENINGS = {
    BOTH: "Give the right class of each row below. Your answers find the wrong labels, and measure how many there are.",
    FIX: "Give the right class of each row below. Your answers find the wrong labels.",
    MEASURE: "Give the right class of each row below. Your answers measure how many labels are wrong.",
}


def open_table(data: Table, log: AnswerLog, progress: Progress, *, refusal: str, **options: Any) -> Audit:
    if refusal:
        raise ValueError(refusal)
    if len(data.domain.class_vars) > 1:
        raise ValueError(
            "The data has several targets. Choose one as the Label; "
            "if they are raters, combine them with Rater Consensus."
        )
    audit = Audit(sharing_features(labeled_table(data)), log=log, progress_callback=progress, **options)
    audit.prepare()
    return audit


@dataclass(frozen=True)
class IssuesView(View):
    audit: Audit
    batch: Batch
    status: AuditStatus
    labels: CheckedLabels
    verdict: str
    shares: ShareEstimate | None  # if they are measured
    selection_in_words: str
    selected: Table | None
    annotated: Table
    mending: Mending
    mended: Table

    @classmethod
    def of(
        cls,
        audit: Audit,
        batch: Batch,
        progress: Progress,
        *,
        selection: Selection,
        margin: float,
        keep_sparse: bool,
    ) -> IssuesView:
        has_shares = audit.evidence.state.measures_all_rows and len(audit.target.values) <= MOST_CLASSES_WITH_SHARES
        rows = selection.rows(audit)
        audit.overview()  # which the widget must not wait for
        progress(0.3)
        annotated, flags = audit.issues, np.zeros(len(audit.table))
        flags[rows] = 1
        flagged = with_metas(annotated, [(DiscreteVariable("Selected", ("No", "Yes")), flags)])
        progress(0.7)
        mending = selection.mend(audit, rows)
        status = status_of(audit, mending.labels, batch.goal, margin)
        return cls(
            audit,
            batch,
            status,
            mending.labels,
            status.headline if status.n_checked or status.figure else OPENINGS[audit.feasible(batch.goal)],
            audit.shares() if has_shares else None,
            selection_in_words(audit, selection.rule, len(rows), mending),
            _suggestions_first(annotated[rows]) if len(rows) else None,
            flagged,
            mending,
            mending.table if keep_sparse else dense_for_saving(mending.table),
        )

    @property
    def details(self) -> list[str]:
        noise = self.audit.noise
        if self.shares is not None:
            found = f"True shares: {overall_in_words(self.shares, CLASSES_IN_THE_SUMMARY)}. {NOT_TO_COUNT}"
        else:
            found = "" if self.status.figure else verdict_of(noise, where_to_measure(self.batch.goal))
        return [self.selection_in_words, found, *(f"⚠ {one}" for one in self._about_the_features[:1])]

    @property
    def _about_the_features(self) -> list[NoiseWarning]:
        """Doubts about an estimate that only the summary shows."""
        is_given = self.audit.evidence.known is not None
        codes = ABOUT_THE_FEATURES if is_given else ABOUT_THE_FEATURES | {"contradicted"}
        return [warning for warning in self.audit.noise.warnings if warning.code in codes]

    @property
    def warnings(self) -> list[object]:
        notes = [*self.notes, *(one for one in self.audit.noise.warnings if one not in self._about_the_features)]
        if len(self.mended.domain.attributes) < len(self.mending.table.domain.attributes):
            notes.append(
                "Mended Data is without the sparse features, too many to save. To learn from them, keep it sparse."
            )
        return notes

    @property
    def repairs(self) -> tuple[str, ...]:
        return self.audit.noise.repairs

    @property
    def _group(self) -> Variable | None:
        """If its groups are checked as wholes."""
        evidence = self.audit.evidence
        return None if evidence.training.unit is None else evidence.dataset.groups

    def _leading_columns(self) -> list[Column]:
        name = self.audit.index.fingerprint.id_column if self._group is None else self._group.name
        return [*name_columns(self.audit.table, [name]), *self.item_columns]

    def columns(self) -> list[Column]:
        audit, values = self.audit, self.audit.target.values
        reasons = Column("Values that do not fit the label", lambda row: ", ".join(self._reasons(row)))
        return [
            *self._leading_columns(),
            class_column("Label", audit.table.Y, values),
            class_column(SUGGESTED, audit.ranking.suggested, values),
            number_column(P_WRONG, audit.ranking.p_wrong),
            *([] if self.item_columns else [reasons]),
        ]

    def suspects(self) -> Suspects | None:
        """The likely errors, or the top of the list if they are few. None with nothing to look at."""
        audit = self.audit
        if not self.item_columns:
            return None
        listed, ranking = audit.ranking.suspects, audit.ranking
        rows = listed[: max(np.sum(ranking.p_wrong[listed] > 0.5), min(FEWEST_IN_THE_GRID, len(listed) // 5))]
        columns = [*self._leading_columns(), number_column(P_WRONG, ranking.p_wrong, ".2f")]
        return Suspects(rows, audit.table.Y, ranking.competitor, self.audit.target.values, columns)

    def listed_classes(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.audit.table.Y[rows], self.audit.ranking.suggested[rows]

    def _reasons(self, row: int) -> list[str]:
        audit, data = self.audit, self.audit.table
        if np.isnan(audit.ranking.competitor[row]):  # it has no label
            return []
        reasons = audit.explainer.reasons(row, int(audit.ranking.competitor[row]))
        if (confidence := audit.evidence.dataset.confidence) is not None and audit.ranking.is_unconfident(row):
            return [f"{confidence.name}: {text_in(data, confidence, row)}", *reasons]
        return reasons

    @cached_property
    def _spot_checks(self) -> list[int]:
        return self.audit.ranking.spot_checks.tolist()

    def card(self, row: int) -> Card:
        audit, batch = self.audit, self.batch
        data, values, remark, ranking = audit.table, audit.target.values, self.conflict_in(row), audit.ranking
        name, explainer = audit.index.name_of(row), audit.explainer
        if batch.is_blind and audit.items.pictures:  # whose path often names the label
            name = "this picture"
        if np.isnan(ranking.competitor[row]):
            grid = plain_grid(explainer, row, audit.items.influencing if batch.is_blind else ())
            return Card(f"Which class is {name}?", remark=remark, grid=grid)
        if (group := self._group) is not None:
            remark += f"The answer stands for all rows of {group.name} {text_in(data, group, row)}. "
        if batch.is_blind:
            return Card(
                f"Which class is {name}?", remark=remark, grid=plain_grid(explainer, row, audit.items.influencing)
            )
        label, competitor = int(data.Y[row]), None if self.is_random(row) else int(ranking.competitor[row])
        if competitor is not None:
            remark += copies_in_words(audit, row) + "A spot check of the suggestions. " * (row in self._spot_checks)
            remark += (
                f"The label is wrong with probability {ranking.p_wrong[row]:.2f}. " if audit.answers[row] < 0 else ""
            )
            reasons = "" if audit.items.pictures else ", ".join(self._reasons(row))
            remark += (
                f"These values point to '{values[competitor]}': {reasons}."
                if reasons
                else f"The likeliest other class is '{values[competitor]}'."
            )
        return Card(
            f"{name} is labeled '{values[label]}'",
            label,
            competitor,
            remark,
            feature_grid(explainer, row, competitor, values),
        )

    def for_a_manager(self) -> list[tuple[str, object]]:
        lines = [("Before mending", self.status.figure or self.audit.noise.verdict)]
        if self.shares is not None:
            lines.append(("True shares", f"{overall_in_words(self.shares, CLASSES_IN_THE_REPORT)}. {NOT_TO_COUNT}"))
        return [
            *lines,
            *(("Overview", found.words) for found in self.audit.overview().values() if found.count),
            ("After mending", table_in_words(self)),
            ("Checking", self.status.advice),
            *(("Warning", warning) for warning in (*self.warnings, *self._about_the_features)),
        ]


def _suggestions_first(issues: Table) -> Table:
    *_, p_wrong, suggested = issues.domain.metas
    columns = [(var, issues.get_column(var)) for var in (suggested, p_wrong)]
    return with_metas(without_metas(issues, [suggested, p_wrong]), columns, at=0)
