"""Where the marked rows of an earlier table are in the one at hand, and whether that is certain.

Rows are looked for in their old places, then by their ID, then by their values. Each way must be borne out by the other
columns, since other tables have the same places and IDs, and rows with few values are equal by chance.
"""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binom

from .fingerprint import Fingerprint, Mark, checksum, joined, twin_rate
from .row_index import RowIndex

# What became of a row. For the last three there is a candidate, which only the user can confirm.
FOUND, ABSENT, OTHER_TABLE, TWIN, CHANGED = range(5)
# A part in which rows agree more often than this by chance says nothing.
COMMON = 0.9
# The share of matches that may be expected by chance, and the chance that all of them are
MOST_FALSE, LEVEL = 0.02, 1e-4
# How often a part that was left alone still differs, through edits
EDITED = 0.1


@dataclass(frozen=True)
class Whereabouts:
    """By mark."""

    rows: np.ndarray  # -1 where there is not even a candidate
    states: np.ndarray
    is_same_table: bool
    offset: int | None = None  # by which all rows have moved, if they are still in their order


class Comparison:
    """``names`` are the present names of the old columns, and ``classes`` the old names of the present classes.

    ``by_key`` is the row that each mark's key gives.
    """

    def __init__(
        self,
        old: Fingerprint,
        index: RowIndex,
        names: Mapping[str, str],
        classes: Sequence[str],
        marks: Sequence[Mark],
        by_key: np.ndarray,
    ) -> None:
        self.old, self.index, self.by_key, self.n_rows = old, index, by_key, len(index.data)
        self.places = np.flatnonzero([all(name in names for name in part.columns) for part in old.parts])
        self.parts = parts = [old.parts[place] for place in self.places]
        self.is_label = np.array([not part.columns for part in parts], dtype=bool)
        self.is_numbering = np.array([part.is_numbering for part in parts], dtype=bool)
        self.is_renamed = np.array([any(names[name] != name for name in part.columns) for part in parts], dtype=bool)
        self.collision = np.array([part.collision for part in parts])
        self.positions = np.array([mark.position for mark in marks])
        self.twins = np.array([mark.twins for mark in marks])
        self.is_hashed = np.array([bool(mark.hashes) for mark in marks])
        self.then = np.zeros((len(parts), len(marks)), dtype=np.uint32)
        for number in np.flatnonzero(self.is_hashed):
            self.then[:, number] = np.frombuffer(base64.b64decode(marks[number].hashes), dtype="<u4")[self.places]
        self.now = index.part_hashes(old, self.places, names, classes)
        self.uses = np.array([_counts(*pair) for pair in zip(self.then, self.now, strict=True)]).reshape(
            self.then.shape
        )
        # That a row of this table agrees by chance. In a small table, the old one's figure weighs in.
        self.chance = (self.uses + 5 * self.collision[:, None]) / (self.n_rows + 5)

    def whereabouts(self, *, has_id: bool) -> Whereabouts:
        found = next(filter(None, map(self._in_place, dict.fromkeys([0, self.n_rows - self.old.size]))), None)
        if found is not None and has_id and ((self.by_key >= 0) & (self.by_key != found.rows)).any():
            found = None
        if found is None and has_id:
            found = self._by_id()
        if found is not None and not (found.states == CHANGED).any():
            return found
        by_values = self._by_values(has_id)
        if found is not None:
            # Rows that are whole in other places were numbered anew, and then the numbers prove nothing.
            has_moved = (found.states == CHANGED) & (by_values.states == FOUND) & (by_values.rows != found.rows)
            return by_values if has_moved.any() else found
        if by_values.is_same_table:
            return by_values
        if has_id and (self.by_key >= 0).any():
            return doubted(self.by_key)
        return doubted(self.positions, 0) if self._has_the_same_labels() else by_values

    def _in_place(self, offset: int) -> Whereabouts | None:
        """If the old rows are all there in their order, with others before or after them."""
        if self.n_rows < self.old.size or not self.parts:
            return None
        rows, is_same, is_kept = self.positions + offset, *np.zeros((2, len(self.parts)), dtype=bool)
        for place, (part, now) in enumerate(zip(self.parts, self.now[:, offset : offset + self.old.size], strict=True)):
            is_same[place] = checksum(now, in_order=True) == part.in_order
            if not is_same[place] and checksum(now, in_order=False) == part.in_any_order and part.columns:
                return None
            codes, distinct = pd.factorize(now)
            has_pattern = 1 < len(distinct) < len(now) and checksum(codes, in_order=True) == part.pattern
            is_kept[place] = is_same[place] or has_pattern
        is_stable = self._stable(rows, share=0.8) | is_same
        counts = ~self.is_label & (is_stable | is_kept | ~self.is_renamed)
        tells = counts & ~self.is_numbering & (self.collision < 1)
        if not (is_stable | is_kept)[counts].all():
            return None
        if not tells.any() and not (is_same.all() and len(self.parts) == len(self.old.parts)):
            return None
        if not is_kept[counts].all() and 2 * is_kept[tells | self.is_label].sum() < (tells | self.is_label).sum():
            return None
        return Whereabouts(rows, self._states(rows, counts & is_stable & (is_same | ~is_kept)), True, offset)

    def _by_id(self) -> Whereabouts | None:
        rows = self.by_key
        is_there = self.is_hashed & (rows >= 0)
        if not is_there.any():
            return None
        is_stable, chance = self._stable(rows) & ~self.is_numbering, self.chance[:, is_there]
        counts = (chance.mean(axis=1) < COMMON) & ~self.is_numbering & (is_stable | ~self.is_renamed)
        agrees = self.then[:, is_there] == self.now[:, rows[is_there]]
        evidence = np.log(np.where(agrees, (1 - EDITED) / chance + EDITED, EDITED))[is_stable].sum()
        are_most = 2 * is_stable[counts].sum() > counts.sum()
        tell_rows_apart = self.n_rows * self.collision[is_stable & counts].prod() < MOST_FALSE
        if not (are_most or tell_rows_apart) or evidence < -np.log(10 * LEVEL):
            return None
        return Whereabouts(rows, self._states(rows, is_stable & ~self.is_label), True)

    def _stable(self, rows: np.ndarray, share: float = 0.5) -> np.ndarray:
        """The parts in which Cohen's kappa between the marks and these rows reaches ``share``."""
        is_there = self.is_hashed & (rows >= 0)
        agreement = (self.then[:, is_there] == self.now[:, rows[is_there]]).mean(axis=1)
        chance = self.chance[:, is_there].mean(axis=1)
        return ((agreement - chance >= share * (1 - chance)) & (chance < COMMON)) | (agreement >= 1 - EDITED / 2)

    def _states(self, rows: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Of rows that were found by their place or ID. One that differs in much may be another row."""
        differing = (self.then != self.now[:, rows])[used].sum(axis=0) * self.is_hashed
        allowed = np.full(len(rows), max(1, used.sum() // 4))
        if self.index.is_labeled is not None:
            allowed[self.index.is_labeled[rows]] = 0
        is_elsewhere = self._alone(used) & (self._only_row(used) >= 0) & (differing > 0)
        is_changed = (differing > allowed) | (is_elsewhere.any() & ((differing > 0) | ~self.is_hashed))
        return np.select([rows < 0, is_changed], [ABSENT, CHANGED], FOUND)

    def _by_values(self, has_id: bool) -> Whereabouts:
        # A part that has next to none of its old values was computed anew.
        kept = (self.uses[:, self.is_hashed] > 0).mean(axis=1)
        used = kept > 0.1 * kept[self.collision < 2 / self.old.size].max(initial=0)
        rows, is_alone = self._only_row(used), self._alone(used)
        is_exact = self.is_hashed & is_alone & (rows >= 0)
        # Without an ID, a key is a hash of the values too.
        by_key = np.full(len(rows), -1) if has_id else self.by_key
        is_keyed = ~self.is_hashed & (by_key >= 0) & (self.twins == 0) & ~self.index.has_twin(by_key)
        rows = np.select([is_exact, is_keyed], [rows, by_key], -1)
        is_same_table = self._has_the_same_rows() or self._is_beyond_chance(
            int(np.sum(rows >= 0)), int(np.sum(np.where(self.is_hashed, is_alone, self.twins == 0))), used
        )
        states = np.where(rows >= 0, FOUND if is_same_table else OTHER_TABLE, ABSENT)
        has_equal = _counts(joined(self.then[used]).sum(axis=0), joined(self.now[used]).sum(axis=0)) > 0
        is_twin = (rows < 0) & (by_key >= 0)
        if has_id:
            is_twin = (rows < 0) & self.is_hashed & has_equal & (self.by_key >= 0)
            is_twin &= (self.then == self.now[:, self.by_key])[used].all(axis=0)
        rows[is_twin], states[is_twin] = self.by_key[is_twin], TWIN
        if is_same_table:
            self._find_edited(rows, states, used, self.is_hashed & ~has_equal)
        return Whereabouts(rows, states, is_same_table)

    def _find_edited(self, rows: np.ndarray, states: np.ndarray, used: np.ndarray, is_gone: np.ndarray) -> None:
        """Rows that differ in one part. If that one alone told a row from another, the row is not looked for."""
        for place in np.flatnonzero(used) if is_gone.any() else ():
            rest = used & (np.arange(len(used)) != place)
            found = self._only_row(rest)
            is_new = is_gone & (states != FOUND) & self._alone(rest) & (found >= 0)
            is_new &= ~np.isin(found, rows[states == FOUND])
            if is_new.any():
                rows[is_new], states[is_new] = found[is_new], FOUND if self._by_chance(rest) < MOST_FALSE else CHANGED

    def _only_row(self, used: np.ndarray) -> np.ndarray:
        """The row that equals each mark in these parts; -1 if there is none, or several."""
        rows = np.arange(self.n_rows)
        for then, now in zip(self.then[used], self.now[used], strict=True):
            rows = rows[pd.Series(now[rows]).isin(then).to_numpy()]
        whole = pd.Series(joined(self.now[:, rows][used]).sum(axis=0), index=rows).drop_duplicates(keep=False)
        return np.r_[whole.index, -1][pd.Index(whole).get_indexer(joined(self.then[used]).sum(axis=0))]

    def _alone(self, used: np.ndarray) -> np.ndarray:
        """Whether no other old row is known to have equalled the mark in these parts."""
        ignored = set(range(len(self.old.parts) + 1)) - set(self.places[used].tolist())
        return self.twins & sum(1 << place for place in ignored) == 0

    def _has_the_same_rows(self) -> bool:
        is_whole = len(self.parts) == len(self.old.parts) and self.n_rows == self.old.size
        return is_whole and checksum(joined(self.now).sum(axis=0), in_order=False) == self.old.in_any_order

    def _by_chance(self, used: np.ndarray) -> float:
        """That a row of another table would equal one of this table's in these parts."""
        # Where other parts were replaced, a numbering is what two different tables would share.
        independent = self.collision[used if used.all() else used & ~self.is_numbering].prod()
        counts = pd.Series(joined(self.now[used]).sum(axis=0)).value_counts().to_numpy()
        return min(
            1, max(self.n_rows * independent, self.n_rows * self.old.twin_rate / self.old.size, twin_rate(counts))
        )

    def _is_beyond_chance(self, n_found: int, n_sought: int, used: np.ndarray) -> bool:
        if not n_found:
            return False
        chance = self._by_chance(used)
        n_false = (n_sought - n_found) * chance
        return bool(n_false <= MOST_FALSE * n_found * (1 - chance) and binom.sf(n_found - 1, n_sought, chance) < LEVEL)

    def _has_the_same_labels(self) -> bool:
        """Row for row, as when all features were transformed."""
        places = np.flatnonzero(self.is_label)
        return any(checksum(self.now[place], in_order=True) == self.parts[place].in_order for place in places)


def doubted(rows: np.ndarray, offset: int | None = None) -> Whereabouts:
    return Whereabouts(rows, np.where(rows >= 0, OTHER_TABLE, ABSENT), False, offset)


def _counts(wanted: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """How many of the cells hold each wanted value."""
    series = pd.Series(cells)
    return series[series.isin(wanted)].value_counts().reindex(wanted, fill_value=0).to_numpy()
