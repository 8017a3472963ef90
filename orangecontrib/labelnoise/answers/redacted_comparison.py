"""Where the marked rows of a redacted table are in the one at hand, and whether that is certain.

A row that is unchanged is found by its salted hash. One that has changed can be found only in its old place, if the
checksums of whole columns show that no row has moved.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binom

from .comparison import ABSENT, CHANGED, EDITED, FOUND, LEVEL, MOST_FALSE, OTHER_TABLE, TWIN, Whereabouts, doubted
from .fingerprint import Fingerprint, Mark, checksum, joined, twin_rate
from .redaction import salted_checksum
from .row_index import RowIndex


class _Checks(NamedTuple):
    """What the checksums say of as many rows as the old table had, from some offset on."""

    offset: int
    is_kept: np.ndarray  # by part: it has its old values in their order, or new names for them
    has_same_values: bool  # in all parts but the label
    has_same_labels: bool
    has_same_ids: bool


class RedactedComparison:
    """The arguments are those of `Comparison`."""

    def __init__(
        self,
        old: Fingerprint,
        index: RowIndex,
        names: Mapping[str, str],
        classes: Sequence[str],
        marks: Sequence[Mark],
        by_key: np.ndarray,
    ) -> None:
        self.old, self.index, self.names, self.classes, self.marks = old, index, names, classes, marks
        self.by_key, self.n_rows = by_key, len(index.data)
        places = [place for place, part in enumerate(old.parts) if all(name in names for name in part.columns)]
        self.parts = parts = [old.parts[place] for place in places]
        self.now = index.part_hashes(old, places, names, classes)
        self.is_hashed = np.isin(places, old.hashed_parts)
        self.is_label = np.array([not part.columns for part in parts], dtype=bool)
        self.collision = np.array([part.collision for part in parts])
        self.tells = np.array([not part.is_numbering for part in parts], dtype=bool) & ~self.is_label
        self.tells &= self.collision < 1
        self.positions = np.array([mark.position for mark in marks])
        self.is_salted = np.array([bool(mark.salted) for mark in marks])
        has_id = np.where(self.is_salted, old.hashes_id, bool(old.id_column))
        self.was_alone = has_id | np.array([not mark.twins for mark in marks])
        self.is_alone = has_id | (self.was_alone & (self._copies[by_key] == 1))

    def whereabouts(self) -> Whereabouts:
        offsets = dict.fromkeys([0, self.n_rows - self.old.size]) if self.n_rows >= self.old.size else {}
        checks = [self._checks(offset) for offset in offsets]
        if found := next(filter(None, map(self._in_place, checks)), None):
            return found
        if not self._is_same_table:
            for check in checks:
                has_the_same_labels = check.has_same_labels and self.is_label.any() and self.n_rows == self.old.size
                if check.has_same_ids or has_the_same_labels or (check.is_kept & self.tells).any():
                    return doubted(self._rows_at(check.offset), check.offset)
        found_state = FOUND if self._is_same_table else OTHER_TABLE
        states = np.select([self.by_key < 0, ~self.is_alone], [ABSENT, TWIN], found_state)
        return Whereabouts(self.by_key, states, self._is_same_table)

    def _checks(self, offset: int) -> _Checks:
        old, window = self.old, slice(offset, offset + self.old.size)
        sums, is_kept = [], np.zeros(len(self.parts), dtype=bool)
        for place, (part, now) in enumerate(zip(self.parts, self.now[:, window], strict=True)):
            sums.append(checksum(now, in_order=True))
            is_kept[place] = salted_checksum(old, sums[-1]) == part.in_order
            if part.pattern and not is_kept[place]:
                codes, distinct = pd.factorize(now)
                has_pattern = salted_checksum(old, checksum(codes, in_order=True)) == part.pattern
                is_kept[place] = has_pattern and 1 < len(distinct) < len(now)
        of_values = [one for one, part in zip(sums, self.parts, strict=True) if part.columns]
        has_same_ids = False
        if old.id_column in self.names:
            ids = self.index.hashes([self.names[old.id_column]], ())[window]
            has_same_ids = salted_checksum(old, checksum(ids, in_order=True)) == old.ids_in_order
        has_same_values = salted_checksum(old, of_values) == old.in_order
        return _Checks(offset, is_kept, has_same_values, bool(is_kept[self.is_label].all()), has_same_ids)

    def _rows_at(self, offset: int) -> np.ndarray:
        return np.where(self.positions >= 0, self.positions + offset, self.by_key)

    def _in_place(self, check: _Checks) -> Whereabouts | None:
        """If the old rows are all there in their order, with others before or after them."""
        rows = self._rows_at(check.offset)
        if (self.is_alone & (self.by_key >= 0) & (self.by_key != rows)).any():
            return None
        witnesses, n_differing = check.is_kept & self.tells, self._n_differing(check)
        if check.has_same_values:
            has_its_ids = check.has_same_ids or not self.old.ids_in_order
            is_certain = self.tells.any() or (check.has_same_labels and has_its_ids)
        else:
            are_most_kept = n_differing < (witnesses.sum() if check.has_same_ids else min(witnesses.sum(), 1))
            tell_rows_apart = self.old.size * self.collision[witnesses].prod() < MOST_FALSE
            is_certain = tell_rows_apart or (are_most_kept and check.has_same_labels)
        if is_certain:
            return Whereabouts(rows, np.where(rows >= 0, FOUND, ABSENT), True, check.offset)

        # Otherwise most rows must be unchanged, and the others may have been edited.
        is_in_order = witnesses.any() or (self._is_same_table and (check.has_same_ids or check.has_same_labels))
        if not is_in_order or 2 * np.sum(self.is_salted & (self.by_key >= 0)) <= self.is_salted.sum():
            return None
        is_slight = (check.has_same_ids or witnesses.any()) and n_differing <= max(1, len(self.parts) // 4)
        is_unchanged = (self.by_key == rows) & (self.is_alone | witnesses.any())
        states = np.select([rows < 0, is_unchanged | is_slight], [ABSENT, FOUND], CHANGED)
        return Whereabouts(rows, states, True, check.offset)

    def _n_differing(self, check: _Checks) -> int:
        """A part under another name may be another column, and one without a checksum cannot be told."""
        return sum(
            bool(part.columns and part.in_order) and all(self.names[name] == name for name in part.columns)
            for part, is_kept in zip(self.parts, check.is_kept, strict=True)
            if not is_kept
        )

    @cached_property
    def _copies(self) -> np.ndarray:
        """By row: how many rows have its values, whatever their IDs and labels."""
        codes = pd.factorize(joined(self.now[self.is_hashed]).sum(axis=0))[0]
        return np.bincount(codes)[codes]

    @cached_property
    def _is_same_table(self) -> bool:
        """Whether more salted hashes were found than another table would have by chance."""
        is_sought = self.is_salted & self.was_alone
        n_sought, n_found = int(is_sought.sum()), int(np.sum(is_sought & self.is_alone & (self.by_key >= 0)))
        independent = self.collision[self.is_hashed].prod()
        if self.old.hashes_id:
            # Another table may have all the same IDs. Then a row has its old values as often as two rows agree.
            chance = max(self.collision[self.is_hashed & self.tells].prod(), np.mean(self._copies - 1) / self.n_rows)
            by_values = -binom.logsf(n_found - 1, min(n_sought, self.n_rows), chance)
            return bool(n_found and by_values + max(self._evidence_of_labels(), 0) >= -np.log(10 * LEVEL))
        if self._has_the_same_rows():
            return True
        sizes = np.bincount(self._copies, minlength=3)
        here = twin_rate(np.repeat([1, 2], [sizes[1], sizes[2] // 2]))
        chance = min(1, max(self.n_rows * independent, self.n_rows * self.old.twin_rate / self.old.size, here))
        are_few_false = (n_sought - n_found) * chance <= MOST_FALSE * n_found * (1 - chance)
        return bool(n_found and are_few_false and binom.sf(n_found - 1, n_sought, chance) < LEVEL)

    def _evidence_of_labels(self) -> float:
        """The log of the likelihood ratio that the found rows have their old labels, against random ones."""
        codes = np.nan_to_num(self.index.labels, nan=len(self.classes)).astype(np.intp)
        # In a small table, an even share weighs in.
        shares = (np.bincount(codes) + 5 / len(self.classes)) / (self.n_rows + 5)
        names, evidence = [*self.classes, None], 0.0
        for mark, row in {mark.salted: (mark, row) for mark, row in zip(self.marks, self.by_key, strict=True)}.values():
            if row >= 0 and mark.label is not None:
                evidence += np.log(EDITED + (1 - EDITED) * (names[codes[row]] == mark.label) / shares[codes[row]])
        return evidence

    def _has_the_same_rows(self) -> bool:
        if len(self.parts) < len(self.old.parts) or self.n_rows != self.old.size:
            return False
        found = checksum(joined(self.now).sum(axis=0), in_order=False)
        return salted_checksum(self.old, found) == self.old.in_any_order
