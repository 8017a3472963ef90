"""Where the known rows of an earlier table are in the one at hand, and whether that is certain.

`Comparison.match` tries one rule after another. Each must be borne out by the other columns, since other tables have
the same positions and IDs, and rows with few values are equal by chance. The rules that use the hashes of single
cells can follow more changes at once, but a saved workflow does not have those.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from .fingerprint import NO_LABEL, Fingerprint, checksum, duplicate_rate, joined
from .row_index import RowIndex

# What became of a row. For the doubts there is a candidate, which only the user can confirm.
FOUND, OTHER_TABLE, DUPLICATE, CHANGED, ABSENT = range(5)
DOUBTS = (OTHER_TABLE, DUPLICATE, CHANGED)
# A part in which rows agree more often than this by chance says nothing.
COMMON = 0.9
# The share of matches that may be expected by chance, and the chance that all of them are
MOST_FALSE, LEVEL = 0.02, 1e-4
LEAST_EVIDENCE = np.log(1000)  # a log likelihood ratio
# How often a part that was left alone still differs, through edits
EDITED = 0.1


@dataclass(frozen=True)
class RowMatch:
    """The arrays have an element for each of the earlier table's keys."""

    rows: np.ndarray  # -1 where there is not even a candidate
    states: np.ndarray
    is_same_table: bool = True
    offset: int | None = None  # by which all rows have moved, if they are still in their order

    @classmethod
    def certain(cls, rows: np.ndarray, offset: int | None = None) -> RowMatch:
        return cls(rows, np.where(rows >= 0, FOUND, ABSENT), True, offset)

    @classmethod
    def doubtful(cls, rows: np.ndarray, offset: int | None = None) -> RowMatch:
        return cls(rows, np.where(rows >= 0, OTHER_TABLE, ABSENT), False, offset)


class _Window(NamedTuple):
    """What the checksums say of as many rows as the old table had, from some offset on."""

    offset: int
    rows: np.ndarray  # by key
    is_possible: bool  # no row that is recognised is elsewhere
    is_kept: np.ndarray  # by part: it has its old values in their order, or new names for them
    n_differing: int  # parts
    has_same_values: bool  # in all parts but the label
    has_same_labels: bool
    has_same_ids: bool


class Comparison:
    """``names`` are the present names of the old columns, and ``classes`` the old names of the present classes.

    ``by_hash`` has the row that each key's salted hash gives, and ``by_id`` the one that its ID gives, or -1.
    """

    def __init__(
        self,
        old: Fingerprint,
        index: RowIndex,
        names: Mapping[str, str],
        classes: Sequence[str],
        by_hash: np.ndarray,
        by_id: np.ndarray,
    ) -> None:
        self.old, self.index, self.names, self.classes = old, index, names, classes
        self.by_hash, self.by_id, self.n_rows = by_hash, by_id, len(index.data)
        places = [place for place, part in enumerate(old.parts) if all(name in names for name in part.columns)]
        self.now = index.part_hashes(old, places, names, classes)
        self.then = np.zeros((len(places), len(old.keys)), np.uint32) if old.cells is None else old.cells[places]
        # By part, of those whose columns are still there
        self.parts = parts = [old.parts[place] for place in places]
        self.is_hashed = np.isin(places, old.hashed_parts)
        self.is_label = np.array([not part.columns for part in parts], dtype=bool)
        self.is_numbering = np.array([part.is_numbering for part in parts], dtype=bool)
        self.is_renamed = np.array([any(names[name] != name for name in part.columns) for part in parts], dtype=bool)
        self.collision = np.array([part.collision for part in parts])
        self.tells = ~self.is_numbering & ~self.is_label & (self.collision < 1)
        # By key
        self.has_cells, self.is_salted = self.then.any(axis=0), old.keys["salted"] > 0
        has_id = np.where(self.is_salted, old.hashes_id, bool(old.id_column))
        self.was_alone = has_id | ~old.keys["is_duplicate"]
        codes = pd.factorize(joined(self.now[self.is_hashed]))[0]
        self.n_equal = np.bincount(codes)[codes]  # by row: how many have its values, whatever their IDs and labels
        self.is_alone = has_id | (self.was_alone & (self.n_equal[by_hash] == 1))
        offsets = dict.fromkeys([0, self.n_rows - old.size]) if self.n_rows >= old.size else {}
        self.windows = [*map(self._window, offsets)]

    def match(self) -> RowMatch:
        windows = [window for window in self.windows if window.is_possible]
        return (
            next(filter(None, map(self._in_place_by_checksums, windows)), None)
            or next(filter(None, map(self._in_place_by_cells, windows)), None)
            or self._by_ids_and_cells()
            or self._by_cells
            or next(filter(None, map(self._in_place_by_hashes, windows)), None)
            or self._by_hashes()
        )

    # The rules

    def _in_place_by_checksums(self, window: _Window) -> RowMatch | None:
        """Whole columns show that the old rows are all there in their order, with others before or after them."""
        witnesses = window.is_kept & self.tells
        if window.has_same_values:
            has_its_ids = window.has_same_ids or not self.old.ids_in_order
            is_certain = self.tells.any() or (window.has_same_labels and has_its_ids)
        else:
            are_most_kept = window.n_differing < (witnesses.sum() if window.has_same_ids else min(witnesses.sum(), 1))
            is_certain = self._tell_apart(witnesses, self.old.size) or (are_most_kept and window.has_same_labels)
        return RowMatch.certain(window.rows, window.offset) if is_certain else None

    def _in_place_by_cells(self, window: _Window) -> RowMatch | None:
        """Half of the columns are as they were, and the others have only a few edits."""
        if not (is_known := self.has_cells & (window.rows >= 0)).any():
            return None
        then, now = self.then[:, is_known], self.now[:, window.rows[is_known]]
        agreement = (then == now).mean(axis=1)
        was_sorted = (agreement < 1) & ~self.is_label & (then.sum(axis=1) == now.sum(axis=1))
        is_kept = (agreement == 1) | [*map(_has_the_same_pattern, then, now)]
        is_stable = self._is_stable(agreement, kappa=0.8)
        counts = ~self.is_label & (is_stable | is_kept | ~self.is_renamed)
        tells = counts & self.tells
        if was_sorted.any() or not tells.any() or not (is_stable | is_kept)[counts].all():
            return None
        if is_kept[tells | self.is_label].mean() < 0.5:
            return None
        return self._with_edits(window.rows, counts & is_stable & ((agreement == 1) | ~is_kept), window.offset)

    def _by_ids_and_cells(self) -> RowMatch | None:
        """The rows with the old IDs mostly have the old values."""
        if not (is_there := self.has_cells & (self.by_id >= 0)).any():
            return None
        agreement = (self.then[:, is_there] == self.now[:, self.by_id[is_there]]).mean(axis=1)
        is_stable = self._is_stable(agreement, kappa=0.5) & ~self.is_numbering
        counts = (self.collision < COMMON) & ~self.is_numbering & (is_stable | ~self.is_renamed)
        evidence = agreement * np.log((1 - EDITED) / self.collision + EDITED) + (1 - agreement) * np.log(EDITED)
        are_enough = 2 * is_stable[counts].sum() > counts.sum() or self._tell_apart(is_stable & counts, self.n_rows)
        if not are_enough or is_there.sum() * evidence[is_stable].sum() < LEAST_EVIDENCE:
            return None
        return self._with_edits(self.by_id, is_stable & ~self.is_label)

    @cached_property
    def _by_cells(self) -> RowMatch | None:
        """Rows equal old ones in the columns that are left, or in all of them but one."""
        if not self.has_cells.any():
            return None
        # A part that has next to none of its old values was computed anew.
        kept = np.array([pd.Series(now).isin(then).mean() for then, now in zip(self.then, self.now, strict=True)])
        used = kept > 0.1 * kept[self.collision < 2 / self.old.size].max(initial=0)
        rows, was_alone = self._only_equal_row(used)
        is_sought = was_alone & self.is_salted
        if not self._is_beyond_chance(int(np.sum(is_sought & (rows >= 0))), int(is_sought.sum()), used):
            return None
        is_found = (rows >= 0) | (~self.has_cells & self.is_alone & (self.by_hash >= 0))
        rows = np.where(rows >= 0, rows, self.by_hash)
        states = np.select([is_found, rows >= 0], [FOUND, DUPLICATE], ABSENT)
        is_gone = self.has_cells & ~pd.Series(joined(self.then[used])).isin(joined(self.now[used])).to_numpy()
        for place in np.flatnonzero(used):
            is_free = np.bincount(rows[states == FOUND], minlength=self.n_rows) == 0
            if not (is_free.any() and (is_gone := is_gone & (states != FOUND)).any()):
                break
            edited = self._only_equal_row(rest := used & (np.arange(len(used)) != place))[0]
            if (is_new := is_gone & (edited >= 0) & is_free[edited]).any():
                rows[is_new], states[is_new] = edited[is_new], FOUND if self._chance(rest) < MOST_FALSE else CHANGED
        return RowMatch(rows, states)

    def _in_place_by_hashes(self, window: _Window) -> RowMatch | None:
        """Most rows are unchanged and in their places, so the others may have been edited."""
        has_witness = (window.is_kept & self.tells).any()
        is_in_order = has_witness or (self._has_old_hashes and (window.has_same_ids or window.has_same_labels))
        if not is_in_order or 2 * np.sum(self.is_salted & (self.by_hash >= 0)) <= self.is_salted.sum():
            return None
        is_slight = (window.has_same_ids or has_witness) and window.n_differing <= max(1, len(self.parts) // 4)
        is_unchanged = (self.by_hash == window.rows) & (self.is_alone | has_witness)
        states = np.select([window.rows < 0, is_unchanged | is_slight], [ABSENT, FOUND], CHANGED)
        return RowMatch(window.rows, states, True, window.offset)

    def _by_hashes(self) -> RowMatch:
        """Unchanged rows, wherever they are. If too few are there, whatever fits is a question for the user."""
        if not self._has_old_hashes:
            if (self.has_cells & (self.by_id >= 0)).any():
                return RowMatch.doubtful(self.by_id)
            for window in self.windows:
                has_the_same_labels = window.has_same_labels and self.is_label.any() and self.n_rows == self.old.size
                if window.has_same_ids or has_the_same_labels or (window.is_kept & self.tells).any():
                    return RowMatch.doubtful(window.rows, window.offset)
        state = FOUND if self._has_old_hashes else OTHER_TABLE
        states = np.select([self.by_hash < 0, ~self.is_alone], [ABSENT, DUPLICATE], state)
        return RowMatch(self.by_hash, states, self._has_old_hashes)

    # The evidence

    def _window(self, offset: int) -> _Window:
        old, inside, positions = self.old, slice(offset, offset + self.old.size), self.old.keys["position"]
        rows = np.where(positions >= 0, positions + offset, self.by_hash)
        is_elsewhere = (self.is_alone & (self.by_hash >= 0) & (self.by_hash != rows)) | (
            (self.by_id >= 0) & (self.by_id != rows)
        )
        sums = [checksum(now) for now in self.now[:, inside]]
        is_kept = np.zeros(len(self.parts), dtype=bool)
        for place, (part, now) in enumerate(zip(self.parts, self.now[:, inside], strict=True)):
            is_kept[place] = old.salted_checksum(sums[place]) == part.in_order
            if part.pattern and not is_kept[place]:
                codes, distinct = pd.factorize(now)
                is_kept[place] = old.salted_checksum(checksum(codes)) == part.pattern and 1 < len(distinct) < len(now)
        # A part under another name may be another column, and one without a checksum cannot be told.
        has_checksum = np.array([bool(part.in_order) for part in self.parts], dtype=bool)
        of_values = [one for one, part in zip(sums, self.parts, strict=True) if part.columns]
        ids = self.index.hashes([self.names[old.id_column]])[inside] if old.id_column in self.names else None
        return _Window(
            offset,
            rows,
            not is_elsewhere.any(),
            is_kept,
            int(np.sum(has_checksum & ~is_kept & ~self.is_label & ~self.is_renamed)),
            old.salted_checksum(of_values) == old.in_order,
            bool(is_kept[self.is_label].all()),
            ids is not None and old.salted_checksum(checksum(ids)) == old.ids_in_order,
        )

    def _tell_apart(self, used: np.ndarray, n_rows: int) -> bool:
        return bool(n_rows * self.collision[used].prod() < MOST_FALSE)

    def _is_stable(self, agreement: np.ndarray, kappa: float) -> np.ndarray:
        """By part: whether Cohen's kappa between its old and its present values reaches this one."""
        is_beyond_chance = agreement - self.collision >= kappa * (1 - self.collision)
        return (is_beyond_chance & (self.collision < COMMON)) | (agreement >= 1 - EDITED / 2)

    def _with_edits(self, rows: np.ndarray, used: np.ndarray, offset: int | None = None) -> RowMatch | None:
        """For rows that were found by their position or ID. One that differs in much may be another row."""
        is_there = self.has_cells & (rows >= 0)
        n_differing = (self.then != self.now[:, rows])[used].sum(axis=0) * is_there
        is_changed = n_differing > max(1, used.sum() // 4)
        # Old rows that are whole in other places, or many that differ in much, show that rows were numbered anew.
        if n_differing.any() and (self._only_equal_row(used)[0][n_differing > 0] >= 0).any():
            if self._by_cells is not None:
                return None
            is_changed = (n_differing > 0) | ~self.has_cells
        if 2 * is_changed[is_there].sum() > max(np.count_nonzero(n_differing), EDITED * is_there.sum(), 4):
            is_changed = (n_differing > 0) | ~self.has_cells | self.old.keys["is_duplicate"]
        if self.index.is_labeled is not None:
            is_changed |= self.index.is_labeled[rows] & (n_differing > 0)
        return RowMatch(rows, np.select([rows < 0, is_changed], [ABSENT, CHANGED], FOUND), True, offset)

    def _only_equal_row(self, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By key: the row that equals it in these parts if both are alone, or -1; and whether the key was alone."""
        then, now = pd.Series(joined(self.then[used])), pd.Series(joined(self.now[used])).drop_duplicates(keep=False)
        was_alone = self.has_cells & ~then.duplicated(keep=False).to_numpy()
        return np.where(was_alone, np.r_[now.index, -1][pd.Index(now).get_indexer(then)], -1), was_alone

    def _chance(self, used: np.ndarray) -> float:
        """That a row of another table would equal one of this table's in these parts."""
        # Where other parts were replaced, a numbering is what two different tables would share.
        independent = self.collision[used if used[self.is_hashed].all() else used & ~self.is_numbering].prod()
        here = duplicate_rate(np.bincount(pd.factorize(joined(self.now[used]))[0]))
        return min(1, max(self.n_rows * independent, self.n_rows * self.old.duplicate_rate / self.old.size, here))

    def _is_beyond_chance(self, n_found: int, n_sought: int, used: np.ndarray) -> bool:
        if self.old.salted_checksum(checksum(joined(self.now), in_order=False)) == self.old.in_any_order:
            return True
        chance = self._chance(used)
        are_few_false = (n_sought - n_found) * chance <= MOST_FALSE * n_found * (1 - chance)
        return bool(n_found and are_few_false and binom.sf(n_found - 1, n_sought, chance) < LEVEL)

    @cached_property
    def _has_old_hashes(self) -> bool:
        """Whether more salted hashes were found than another table would have. Cells, if known, have said no."""
        if self.has_cells.any():
            return False
        is_sought = self.is_salted & self.was_alone
        n_sought, n_found = int(is_sought.sum()), int(np.sum(is_sought & self.is_alone & (self.by_hash >= 0)))
        if not self.old.hashes_id:
            return self._is_beyond_chance(n_found, n_sought, self.is_hashed)
        # Another table may have all the same IDs. Then a row has its old values as often as two rows agree.
        chance = max(self.collision[self.is_hashed & self.tells].prod(), np.mean(self.n_equal - 1) / self.n_rows)
        by_values = -binom.logsf(n_found - 1, min(n_sought, self.n_rows), chance)
        by_labels, by_renamed_labels = self._evidence_of_labels()
        # Few values also agree where two tables are merely sorted alike, so then the labels must speak for themselves.
        is_sorted = any(not part.is_shuffled for part, tells in zip(self.parts, self.tells, strict=True) if tells)
        if is_sorted and not self._tell_apart(self.is_hashed, self.n_rows) and by_renamed_labels < LEAST_EVIDENCE:
            return False
        return bool(n_found and by_values + max(by_labels, 0) >= LEAST_EVIDENCE)

    def _evidence_of_labels(self) -> list[float]:
        """The log likelihood ratio that the found rows have their old labels: by name, and under any names."""
        labels, old_labels = self.index.labels, self.old.keys["label"]
        rows, first = np.unique(np.where(old_labels == NO_LABEL, -1, self.by_hash), return_index=True)
        then, now = old_labels[first[rows >= 0]], labels[rows[rows >= 0]]
        # In a small table, an even share weighs in.
        shares = (np.bincount(labels - NO_LABEL)[now - NO_LABEL] + 5 / len(self.classes)) / (self.n_rows + 5)
        by_name = np.array(self.old.classes, dtype=object)[then] == np.array([*self.classes, None])[now]
        by_any = now == pd.Series(now).groupby(then).transform(lambda its: its.mode()[0]).to_numpy()
        return [np.log(EDITED + (1 - EDITED) * agrees / shares).sum() for agrees in (by_name, by_any)]


def _has_the_same_pattern(then: np.ndarray, now: np.ndarray) -> bool:
    """Whether the same rows share a value, as after values were renamed or scaled."""
    codes, distinct = pd.factorize(now)
    return 1 < len(distinct) < len(now) and np.array_equal(codes, pd.factorize(then)[0])
