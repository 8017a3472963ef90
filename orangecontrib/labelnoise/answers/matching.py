"""Whether earlier answers are about the question at hand, and what its columns and classes are now called."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..tables.answers.row_keys import id_candidates
from ..tables.cells import matcher
from .comparison import ABSENT, FOUND, Comparison, Whereabouts, doubted
from .fingerprint import REDACTED, Fingerprint, Mark
from .redacted_comparison import RedactedComparison
from .row_index import RowIndex

# Labels must agree this well to show that a column or a class was only renamed.
SAME_LABELS = 0.95
FEWEST_FOR_A_SWAP, MOST_TRIED_IDS = 8, 20


@dataclass(frozen=True)
class Match:
    """An earlier table, as it stands to the one at hand."""

    is_same_question: bool
    is_same_table: bool = False
    classes: dict[str, int] = field(default_factory=dict)  # by old name; those that are gone are missing
    keys: pd.Index | None = None  # that the present rows would have had, if they still can be made
    offset: int | None = None  # by which all rows have moved, if they are still in their order
    label_salts: np.ndarray | None = None  # by row, beside the keys
    missing: tuple[str, ...] = ()  # the columns for want of which no salted hash can be made
    rows: dict[tuple[int, int, int, bool], tuple[int, int]] = field(default_factory=dict)

    def find(self, mark: Mark) -> tuple[int, int]:
        """The row, or -1, and its state."""
        if not self.is_same_question:
            return -1, ABSENT
        return self.rows.get(_name(mark)) or (mark.position, FOUND)


def _name(mark: Mark) -> tuple[int, int, int, bool]:
    return mark.key, mark.salted, mark.position, bool(mark.hashes)


def match(old: Fingerprint, index: RowIndex, marks: Iterable[Mark], purpose: str = "answers") -> Match:
    """The result can find these marks. The last one for each table and ``purpose`` is remembered."""
    new = index.fingerprint
    if old.digest.removeprefix(REDACTED) == new.digest:
        keys, salts = (index.salted, index.label_salts) if old.is_redacted else (index.own_keys, index.own_keys)
        return Match(True, True, {name: place for place, name in enumerate(new.classes)}, pd.Index(keys), 0, salts)
    known: Match | None = index.matches.get((old.digest, purpose))
    wanted = {_name(mark): mark for mark in (*marks, *old.anchors)}
    if known is not None and (not known.is_same_question or wanted.keys() <= known.rows.keys()):
        return known
    index.matches[old.digest, purpose] = found = _matched(old, index, [*wanted.values()])
    return found


def _matched(old: Fingerprint, index: RowIndex, marks: Sequence[Mark]) -> Match:
    new, was, now = index.fingerprint, old.question, index.fingerprint.question
    is_named_alike = bool(set(was.columns) & set(now.columns)) if was.columns else was.positive == index.old_target
    may_be_renamed = not (set(was.columns) & _all_columns(new) or set(now.columns) & _all_columns(old))
    if not (is_named_alike or (may_be_renamed and old.parts)):
        return Match(False)
    names, keys = _present_names(old, index), None
    if all(name in names for name in old.key_columns):
        keys = index.keys([names[name] for name in old.key_columns], old.key_columns, by_id=bool(old.id_column))
    wanted = np.array([mark.key for mark in marks], dtype=np.uint64)
    by_key = np.full(len(marks), -1) if keys is None else keys.get_indexer(wanted)
    has_id = bool(old.id_column) and keys is not None
    salts, missing = None if keys is None else keys.to_numpy(), _missing(old, names)
    if old.is_redacted:
        keys = salts = None
        if not missing:
            hashes, salts = index.salted_hashes(old, names)
            keys, wanted = pd.Index(hashes), np.array([mark.salted for mark in marks], dtype=np.uint64)
            by_key = np.where(wanted > 0, keys.get_indexer(wanted), by_key)

    def compared(classes: Sequence[str]) -> Whereabouts:
        if not old.parts:
            return Whereabouts(by_key, np.where(by_key >= 0, FOUND, ABSENT), bool((by_key >= 0).any()))
        if old.is_redacted:
            return RedactedComparison(old, index, names, classes, marks, by_key).whereabouts()
        return Comparison(old, index, names, classes, marks, by_key).whereabouts(has_id=has_id)

    found = compared(new.classes)
    # Equal rows have equal labels, so a doubtful candidate will do.
    pairs = [
        (mark.label, index.label(row))
        for mark, row in zip(marks, found.rows.tolist(), strict=True)
        if row >= 0 and mark.label is not None
    ]
    classes = _present_classes(old.classes, new.classes, pairs if found.is_same_table else [])
    was_called = {place: name for name, place in classes.items()}
    if found.offset is None and any(new.classes[place] != name for place, name in was_called.items()):
        found = compared([was_called.get(place, name) for place, name in enumerate(new.classes)])
    now_called = {name: new.classes[place] for name, place in classes.items()}
    if not is_named_alike and not _agree(pairs, _present_classes(old.classes, new.classes, pairs), new.classes):
        return Match(False)
    if was.columns and now.positive and now_called.get(was.positive) != now.positive:
        return Match(False)
    if old.parts and now.positive and not _has_old_positives(old, marks, found, index):
        found = doubted(found.rows, found.offset)
    is_there = found.rows >= 0
    if 2 * np.sum(by_key[is_there] == found.rows[is_there]) < is_there.sum():
        keys = None
    rows = dict(zip(map(_name, marks), zip(found.rows.tolist(), found.states.tolist(), strict=True), strict=True))
    return Match(True, found.is_same_table, classes, keys, found.offset, salts, missing, rows)


def _missing(old: Fingerprint, names: dict[str, str]) -> tuple[str, ...]:
    if not old.is_redacted:
        return ()
    needed = [name for place in old.hashed_parts for name in old.parts[place].columns]
    return tuple(name for name in (*needed, *[old.id_column] * old.hashes_id) if name not in names)


def _all_columns(table: Fingerprint) -> set[str]:
    return {*table.columns, *table.other_columns}


def _present_names(old: Fingerprint, index: RowIndex) -> dict[str, str]:
    """Columns that are gone are paired with new ones. Their values then show whether that was right."""
    domain, known = index.data.domain, _all_columns(old)
    names = {name: name for name in old.columns if name in domain}
    gone = [name for name in old.columns if name not in names]
    fresh = [name for name in index.fingerprint.columns if name not in known]
    if len(gone) == len(fresh):
        names.update(zip(gone, fresh, strict=True))
    if old.id_column in gone and old.is_redacted:
        if len(ids := [name for name in id_candidates(index.data) if name not in known]) == 1:
            names.setdefault(old.id_column, ids[0])
    elif old.id_column in gone:
        keys = np.array([mark.key for mark in old.anchors], dtype=np.uint64)
        for name in [name for name in id_candidates(index.data) if name not in known][:MOST_TRIED_IDS]:
            if index.keys([name], [old.id_column], by_id=True).isin(keys).any():
                return {was: now for was, now in names.items() if now != name} | {old.id_column: name}
    return names


def _present_classes(
    old: Sequence[str], new: Sequence[str], pairs: Sequence[tuple[str | None, str | None]]
) -> dict[str, int]:
    """``pairs`` are the old and the present labels of the same rows."""
    became: dict[str | None, Counter[str | None]] = defaultdict(Counter)
    for was, now in pairs:
        became[was].update([now] * (now is not None))
    shown = {
        was: new.index(now)
        for was, counts in became.items()
        for now, count in counts.items()
        if was is not None and now is not None and count >= SAME_LABELS * counts.total()
    }
    by_name = matcher(new)
    classes = {name: place for name in old if (place := by_name(name)) is not None}
    # Names that were exchanged show as labels that have all changed, one for one.
    is_one_for_one = len(set(shown.values())) == len(shown) == len(became) and all(len(c) == 1 for c in became.values())
    classes = (
        classes | shown if is_one_for_one and len(shown) > 1 and len(pairs) >= FEWEST_FOR_A_SWAP else shown | classes
    )
    left = [name for name in old if name not in classes]
    free = [place for place in range(len(new)) if place not in classes.values()]
    is_in_order = len(old) == len(new) and all(old.index(name) == place for name, place in classes.items())
    if pairs and not any(name in became for name in left) and (is_in_order or len(left) == len(free) == 1):
        classes.update(zip(left, free, strict=False))
    return classes


def _agree(pairs: Sequence[tuple[str | None, str | None]], classes: dict[str, int], new: Sequence[str]) -> bool:
    """Two columns that are both nearly all "no" do not agree: the rare class must be kept too."""
    seen = {was for was, _ in pairs}
    agreeing = sum(was in classes and new[classes[was]] == now for was, now in pairs)
    is_told_apart = len({classes.get(was or "") for was in seen}) == len(seen) > 1
    return is_told_apart and agreeing >= SAME_LABELS * len(pairs)


def _has_old_positives(old: Fingerprint, marks: Sequence[Mark], found: Whereabouts, index: RowIndex) -> bool:
    """With other positives beside the same pool, the question is likely another."""
    assert index.is_labeled is not None
    rows = found.rows[[mark.label == old.question.positive for mark in marks]]
    if old.is_redacted and found.offset is not None and (rows < 0).all():  # its anchors have no positions
        return bool(index.is_labeled[found.offset : found.offset + old.size].any())
    return bool(index.is_labeled[rows[rows >= 0]].any())
