"""Whether earlier answers are about the question at hand, and what its columns and classes are now called."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..core.randomness import mix
from ..tables.answers.row_keys import id_candidates
from ..tables.cells import matcher
from ..tables.splits import classes_apart
from ..tables.true_labels import label_checksum
from .comparison import Comparison, RowMatch
from .fingerprint import NO_LABEL, Fingerprint
from .row_index import RowIndex

# Labels must agree this well to show that a column or a class was only renamed.
SAME_LABELS = 0.95
FEWEST_FOR_A_SWAP, MOST_TRIED_IDS = 8, 20
A_NUMBER_AT_THE_END = re.compile(r" \(\d+\)$")


@dataclass(frozen=True)
class Match:
    """An earlier table with the same question, as it stands to the one at hand."""

    found: RowMatch
    classes: dict[str, int] = field(default_factory=dict)  # by old name; those that are gone are missing
    # By present row, the hashes that it would have had, if those can be told: its salted ones, and its plain key
    salted: np.ndarray | None = None  # (2, rows)
    plain: np.ndarray | None = None
    missing: tuple[str, ...] = ()  # the columns for want of which no salted hash can be made


def match(old: Fingerprint, index: RowIndex) -> Match | None:
    """None for another question."""
    if old not in index.matches:
        index.matches[old] = _matched(old, index)
    return index.matches[old]


def _matched(old: Fingerprint, index: RowIndex) -> Match | None:
    new, was, now = index.fingerprint, old.question, index.question
    in_place = RowMatch.certain(old.keys["position"].clip(-1), 0)
    if old.digest == new.digest:
        classes = {name: place for place, name in enumerate(new.classes)}
        return Match(in_place, classes, np.array([new.keys["salted"], new.label_salts]), new.keys["plain"])
    if old.labels_in_order is not None:
        is_same = old.labels_in_order == label_checksum(index.data.Y) and old.size <= new.size
        return Match(in_place) if is_same else None
    is_named_alike = bool(
        {*was.columns} & {*now.columns} if was.columns else was.positive in ("", now.positive, *now.columns)
    )
    may_be_renamed = not (set(was.columns) & _all_columns(new) or set(now.columns) & _all_columns(old))
    if not (is_named_alike or (may_be_renamed and old.parts)):
        return None

    names, plain, salted = _present_names(old, index), None, None
    if all(name in names for name in old.key_columns):
        plain = index.plain_keys([names[name] for name in old.key_columns], old.key_columns, by_id=bool(old.id_column))
    needed = [name for place in old.hashed_parts for name in old.parts[place].columns] + [old.id_column] * old.hashes_id
    if not (missing := tuple(name for name in needed if name not in names)) and old.parts:
        salted = index.salted_hashes(old, names)
    by_plain, by_salted = (
        _rows(plain, old.keys["plain"]),
        _rows(None if salted is None else salted[0], old.keys["salted"]),
    )

    def compared(classes: Sequence[str]) -> RowMatch:
        if not old.parts:
            return RowMatch.certain(by_plain) if (by_plain >= 0).any() else RowMatch.doubtful(by_plain)
        by_hash = np.where(old.keys["salted"] > 0, by_salted, by_plain)
        return Comparison(
            old, index, names, classes, by_hash, by_plain if old.id_column else np.full_like(by_plain, -1)
        ).match()

    # Equal rows have equal labels, so a doubtful candidate will do.
    became = _present_labels(old, index, (found := compared(new.classes)).rows)
    classes = _present_classes(old.classes, new.classes, became if found.is_same_table else {})
    if found.offset is None and (as_they_were := old_names(classes, new.classes)) != list(new.classes):
        found = compared(as_they_were)
    if not is_named_alike and not _agree(became, _present_classes(old.classes, new.classes, became)):
        return None
    if was.columns and now.positive and classes.get(was.positive) != new.classes.index(now.positive):
        return None
    if old.parts and now.positive and not _has_old_positives(old, found, index):
        found = RowMatch.doubtful(found.rows, found.offset)

    def fits(rows: np.ndarray, known: np.ndarray) -> bool:
        is_there = (found.rows >= 0) & (known > 0)
        return bool(2 * np.sum(is_there & (rows == found.rows)) >= is_there.sum())

    if old.label_salts is not None:
        # Every old row is known, so even one that has changed gets its old hashes. A new one gets arbitrary ones.
        salted, is_there = mix(np.arange(2 * new.size, dtype=np.uint64)).reshape(2, -1), found.rows >= 0
        salted[:, found.rows[is_there]] = old.keys["salted"][is_there], old.label_salts[is_there]
    elif not fits(by_salted, old.keys["salted"]):
        salted = None
    plain_keys = plain.to_numpy() if plain is not None and fits(by_plain, old.keys["plain"]) else None
    return Match(found, classes, salted, plain_keys, missing)


def old_names(classes: Mapping[str, int], present: Sequence[str]) -> list[str]:
    """Of the present classes. A new one has its own."""
    was_called = {place: name for name, place in classes.items()}
    return [was_called.get(place, name) for place, name in enumerate(present)]


def _rows(present: np.ndarray | pd.Index | None, wanted: np.ndarray) -> np.ndarray:
    return np.full(len(wanted), -1) if present is None else pd.Index(present).get_indexer(wanted.copy())


def _all_columns(table: Fingerprint) -> set[str]:
    return {*table.columns, *table.other_columns}


def _present_names(old: Fingerprint, index: RowIndex) -> dict[str, str]:
    """Columns that are gone are paired with new ones. Their values then show whether that was right."""
    domain, known, present = index.data.domain, _all_columns(old), _all_columns(index.fingerprint)
    names = {name: name for name in old.columns if name in domain}
    # Bag of Words gives the name "text" to the count of that word, and calls the column "text (1)".
    by_stem = {A_NUMBER_AT_THE_END.sub("", name): name for name in sorted(present - known)}
    stems = {name: A_NUMBER_AT_THE_END.sub("", name) for name in old.columns if name not in present}
    names |= {name: by_stem[stem] for name, stem in stems.items() if stem in by_stem}
    known |= {*names.values()}
    gone = [name for name in old.columns if name not in names]
    fresh = [name for name in index.fingerprint.columns if name not in known]
    if len(gone) == len(fresh):
        names.update(zip(gone, fresh, strict=True))
    if old.id_column not in gone:
        return names
    ids = [name for name in id_candidates(index.data) if name not in known][:MOST_TRIED_IDS]
    for name in ids:
        if index.plain_keys([name], [old.id_column], by_id=True).isin(old.keys["plain"]).any():
            return {was: now for was, now in names.items() if now != name} | {old.id_column: name}
    return {old.id_column: ids[0]} | names if len(ids) == 1 else names


def _present_labels(old: Fingerprint, index: RowIndex, rows: np.ndarray) -> dict[str, Counter[int]]:
    """For each old class, how many of its rows are now in each class."""
    is_known = (rows >= 0) & (old.keys["label"] != NO_LABEL)
    pairs = pd.DataFrame({"then": old.keys["label"][is_known], "now": index.labels[rows[is_known]]})
    became: dict[str, Counter[int]] = defaultdict(Counter)
    for (then, now), count in pairs.value_counts().items():
        became[old.classes[then]].update({} if now == NO_LABEL else {int(now): count})
    return became


def _present_classes(old: Sequence[str], new: Sequence[str], became: Mapping[str, Counter[int]]) -> dict[str, int]:
    by_label = {
        was: now for was, counts in became.items() for now in counts if counts[now] >= SAME_LABELS * counts.total()
    }
    find = matcher(new)
    # "train/cat" was once a class of its own.
    names = [*zip(old, (name for _, name in classes_apart(old)), strict=True), *zip(old, old, strict=True)]
    by_name = {was: place for was, name in names if (place := find(name)) is not None}
    # Names that were exchanged show as labels that have all changed, one for one.
    is_one_for_one = len({*by_label.values()}) == len(became) > 1 and all(len(now) == 1 for now in became.values())
    are_enough = sum(counts.total() for counts in became.values()) >= FEWEST_FOR_A_SWAP
    classes = by_name | by_label if is_one_for_one and are_enough else by_label | by_name
    left = [name for name in old if name not in classes]
    free = [place for place in range(len(new)) if place not in classes.values()]
    is_in_order = len(old) == len(new) and all(old.index(name) == place for name, place in classes.items())
    if became and not any(name in became for name in left) and (is_in_order or len(left) == len(free) == 1):
        classes.update(zip(left, free, strict=False))
    return classes


def _agree(became: Mapping[str, Counter[int]], classes: Mapping[str, int]) -> bool:
    """Two columns that are both nearly all "no" do not agree: the rare class must be kept too."""
    is_told_apart = len({classes.get(was) for was in became}) == len(became) > 1
    kept = [counts[classes.get(was, NO_LABEL)] / max(counts.total(), 1) for was, counts in became.items()]
    return is_told_apart and sum(kept) >= SAME_LABELS * len(kept)


def _has_old_positives(old: Fingerprint, found: RowMatch, index: RowIndex) -> bool:
    """With other positives beside the same pool, the question is likely another."""
    assert index.is_labeled is not None
    rows = found.rows[old.keys["label"] == old.classes.index(old.question.positive)]
    if found.offset is not None and (rows < 0).all():  # saved anchors have no positions
        return bool(index.is_labeled[found.offset : found.offset + old.size].any())
    return bool(index.is_labeled[rows[rows >= 0]].any())
