"""What is wrong with a table besides single labels, and which rows go if the user wants that put right."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..core.features.copies import NO_COPY
from ..tables.answers.answer_column import NO_CLASS, is_decided
from ..tables.answers.mended_table import RowStatus
from ..tables.phrases import count_of, listed
from ..tables.splits import NO_STAGE
from .ranked_rows import RankedRows

CONFLICTS, COPIES, LEAKS = "conflicts", "copies", "leaks"
GIVEAWAYS, OUTLIERS, UNREADABLE = "giveaways", "outliers", "unreadable"
KINDS = CONFLICTS, COPIES, LEAKS, GIVEAWAYS, OUTLIERS, UNREADABLE
Kinds = Collection[str] | str
# In the order in which they are applied, so that the copy which is kept is not one that leaks
REMOVALS = {
    UNREADABLE: RowStatus.UNREADABLE,
    LEAKS: RowStatus.LEAK,
    CONFLICTS: RowStatus.CONFLICT,
    COPIES: RowStatus.COPY,
    OUTLIERS: RowStatus.OUTLIER,
}


@dataclass(frozen=True)
class Finding:
    count: int  # of groups, columns or rows
    rows: np.ndarray
    words: str
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))  # if it counts those


class Overview(Mapping[str, Finding]):
    """What is wrong with a table, as `Audit`'s ``overview`` gives it. ``str()`` gives a line for each finding.

    It maps ``"conflicts"``, ``"copies"``, ``"leaks"``, ``"giveaways"``, ``"outliers"`` and ``"unreadable"`` to a
    finding, which has a ``count`` (of groups, columns or rows), the ``rows`` and ``words``.

    Attributes
    ----------
    columns : tuple of str
        Those that give the label away.

    Examples
    --------
    >>> heart = Table("heart_disease")
    >>> Audit(heart[:200], test=heart[190:]).overview()["leaks"].rows.tolist()
    [190, 191, 192, 193, 194, 195, 196, 197, 198, 199]
    """

    def __init__(self, ranking: RankedRows) -> None:
        evidence, training = ranking.evidence, ranking.evidence.training
        contents, data = evidence.dataset.contents, evidence.dataset.data
        if contents is None:
            raise ValueError("A consensus has no overview. Give its table to Audit.")
        rows = np.flatnonzero(contents.copies.group[: len(data)] != NO_COPY)
        group, labels = contents.copies.group, training.labels.by_row[rows]
        last_stage = np.full(group.max() + 2, NO_STAGE)
        np.maximum.at(last_stage, group, contents.stages)
        # One line for each row that has a copy
        self._copies = copies = pd.DataFrame(
            {
                "group": group[rows],
                "item": contents.copies.item[rows],
                "label": np.where(labels < 0, np.nan, labels),
                "answer": training.answers[rows],
                "p_wrong": ranking.p_wrong[rows].round(6),
                "stage": contents.stages[rows],
            },
            index=rows,
        )
        by_group = copies.groupby("group")
        copies["is_training_side"] = (copies.stage != NO_STAGE) & (copies.stage < last_stage[group[rows]])
        copies["is_conflict"] = by_group.label.transform("nunique") > 1
        plain = copies[~copies.is_conflict & (by_group.label.transform("size") > 1)]
        leaking = copies[by_group.is_training_side.transform("any").astype(bool)]
        outliers = np.flatnonzero(contents.copies.is_outlier[: len(data)])
        self.columns = tuple(name for name in evidence.giveaways if name in data.domain)
        self._findings = {
            CONFLICTS: _of_groups(copies[copies.is_conflict], "with different labels"),
            COPIES: _of_groups(plain, "with the same label"),
            LEAKS: _of_groups(leaking, "across the splits"),
            GIVEAWAYS: Finding(
                len(self.columns),
                training.kept if self.columns else rows[:0],
                f"{count_of(len(self.columns), 'column')} giving the label away: {listed(self.columns, 3)}.",
            ),
            OUTLIERS: Finding(len(outliers), outliers, f"{count_of(len(outliers), 'row')} resembling nothing else."),
            UNREADABLE: Finding(
                len(contents.unreadable),
                contents.unreadable,
                f"{count_of(len(contents.unreadable), 'picture')} that cannot be read.",
            ),
        }

    def __getitem__(self, kind: str) -> Finding:
        return self._findings[kind]

    def __iter__(self) -> Iterator[str]:
        return iter(self._findings)

    def __len__(self) -> int:
        return len(self._findings)

    def __str__(self) -> str:
        return "\n".join(finding.words for finding in self.values() if finding.count) or "Nothing found."

    def __repr__(self) -> str:
        return f"<Overview: {self}>"

    def removals(self, kinds: Iterable[str]) -> dict[RowStatus, np.ndarray]:
        """The rows that go, by the reason."""
        removals, left = {}, self._copies[self._copies.answer != NO_CLASS]
        for kind in filter({*kinds}.__contains__, REMOVALS):
            rows = self[kind].rows
            if kind == LEAKS:
                rows = left.index[left.is_training_side].to_numpy()
            elif kind in (CONFLICTS, COPIES):
                rows = _all_but_one(left[left.index.isin(rows)], kind)
            removals[REMOVALS[kind]], left = rows, left[~left.index.isin(rows)]
        return removals


def kinds_in(drop: Kinds) -> list[str]:
    kinds = [drop] if isinstance(drop, str) else list(drop)
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise ValueError(f"There is nothing called {unknown[0]!r} to drop. Use any of {listed(KINDS, 6)}.")
    return kinds


def _of_groups(copies: pd.DataFrame, kind: str) -> Finding:
    by_group = copies.groupby("group")
    n_near = int((by_group.item.nunique() > 1).sum())
    n_answered = int(copies.answer.pipe(is_decided).groupby(copies.group).all().sum())
    words = f"{count_of(by_group.ngroups, 'group')} of copies {kind}, in {count_of(len(copies), 'row')}."
    words += f" Not exact: {n_near:,}." * bool(n_near) + f" Answered: {n_answered:,}." * bool(n_answered)
    rows = copies.sort_values("group", kind="stable").index.to_numpy()
    return Finding(by_group.ngroups, rows, words, np.unique(copies.group))


def _all_but_one(copies: pd.DataFrame, kind: str) -> np.ndarray:
    """The one that stays has an answer, or else the likeliest label. Among equal labels, a test row stays.

    Rows that were answered with different classes are no copies, and one stays for each class.
    """
    copies = copies.assign(is_open=copies.answer < 0, is_blank=copies.label.isna(), earliness=-copies.stage)
    first = ["is_open", "p_wrong", "earliness"] if kind == CONFLICTS else ["is_blank", "earliness", "is_open"]
    copies = copies.sort_values(first, kind="stable")
    agree = copies.answer.where(~copies.is_open).groupby(copies.group).transform("nunique") < 2
    stays = np.where(agree, ~copies.duplicated("group"), ~copies.duplicated(["group", "answer"]) & ~copies.is_open)
    return np.sort(copies.index[~stays.astype(bool)].to_numpy())
