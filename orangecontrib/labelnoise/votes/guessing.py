"""A guess at how a table holds its votes. Names propose the columns, and the structure of the data must agree."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from Orange.data import Table

from ..tables import rater_names as names
from ..tables.own_columns import own_columns
from ..tables.tags import MOST_TAGS, holds_tags
from ..tables.validation import MOST_CLASSES, check_rows
from .counts import count_columns
from .misreading import FEWEST_TURNED_COLUMNS, MOST_TURNED_ROWS
from .raters import questions_in_names
from .structure import (
    Coded,
    agree_down_the_columns,
    cells_of,
    combined,
    kappa_within,
    n_differing,
    n_distinct,
    varies_within,
)
from .tools import Unpacked
from .vote_forms import COUNTS, IN_THE_NAMES, LONG, TRANSPOSED, WIDE, VoteForm, possible_columns

MOST_VALUES, MOST_TRIED, MOST_TRIED_VOTES = 50, 8, 40
# An item and a rater together tell at least this part of the rows apart, unless their names vouch for them.
DISTINCT = 0.9
# Within one of several questions, the votes on an item agree better than across them by this much kappa.
CLEARER = 0.1
SLIPS = 0.01
FOLD = "Fold"  # Test and Score adds it
# Beside a target, columns with like values are mostly features. They are raters if they agree by this much kappa.
LIKE_RATERS = 0.2


@dataclass(frozen=True)
class Guess:
    form: VoteForm
    other_votes: tuple[str, ...] = ()  # columns that could as well be the vote


def guess_unpacked(found: Unpacked) -> Guess:
    if found.form is None:
        return guess_form(found.table, found.replaced)
    return Guess(_with_tags(found.form, [Coded.of(found.table, found.table.domain[found.form.label])]))


def guess_form(data: Table, ignored: frozenset[str] = frozenset()) -> Guess:
    """The columns of the other forms are guessed too, so that changing the form starts from something."""
    check_rows(data)
    own = own_columns(data) | ignored
    columns = _columns_with_roles(data, own)
    targets = [one for one in columns if one.variable in data.domain.class_vars]
    few = [one for one in columns if one.size <= MOST_VALUES and one.values and not names.BOOKKEEPING.search(one.name)]
    named_raters = targets if len(targets) > 1 else _family(_named(few, names.RATER_NAME))
    has_target = bool(targets) or any(var.name in own for var in data.domain.class_vars)
    raters = named_raters or _unnamed_raters(few, has_target=has_target)
    if len(of_raters := tuple(var.name for var in data.domain.class_vars if var.name not in own)) > 1:
        return Guess(_wide(VoteForm(WIDE, of_raters), targets, targets, targets))

    wide = VoteForm(WIDE, tuple(one.name for one in raters))
    others = [one for one in columns if one not in targets and one.size > 1]
    for item, rater, is_named in _items_and_raters(others, named_raters, len(data)):
        votes = targets or _votes(columns, item, rater, is_named)
        if is_named or (votes and kappa_within(item.codes, votes[0].codes)):
            return _long(replace(wide, form=LONG, item=item.name, rater=rater.name), others, item, rater, votes)
    turned = None if named_raters else _transposed(columns, few, len(data))
    if turned is not None and (not has_target or names.PERSON_NAME.search(turned.rater)):
        return Guess(turned)
    giver = next((one for one in _named(others, names.RATER_NAME) if one not in raters and one.size < len(data)), None)
    label = next(iter(targets or [one for one in _named(few, names.LABEL_NAME) if one is not giver]), None)
    form = replace(wide, rater=giver.name if giver else "", label=label.name if label else "")
    if giver and label and not named_raters:  # each row is an item
        return Guess(_with_tags(replace(form, form=LONG), [label]))
    return Guess(_wide(form, raters, [] if has_target else few, [one for one in columns if one not in targets]))


def _wide(form: VoteForm, raters: Sequence[Coded], few: Sequence[Coded], columns: Sequence[Coded]) -> VoteForm:
    """Unless the columns are those of several questions, or of the classes."""
    if asked := questions_in_names(few):
        return replace(form, raters=tuple(asked), question=IN_THE_NAMES)
    if counts := count_columns([one for one in columns if not names.BOOKKEEPING.search(one.name)]):
        return VoteForm(COUNTS, tuple(one.name for one in counts))
    return _with_tags(form, raters)


def _columns_with_roles(data: Table, own: set[str]) -> list[Coded]:
    variables = [var for var in possible_columns(data) if var.name not in own and var.name != FOLD]
    coded = (Coded.of(data, var) for var in variables if not names.CHECKED_NAME.search(var.name))
    # A measurement has no role, and its codes take room.
    return [one for one in coded if one.size and (not one.has_fractions or _is_named_for_a_role(one.name))]


def _is_named_for_a_role(name: str) -> bool:
    return any(pattern.search(name) for pattern in (names.ITEM_NAME, names.PERSON_NAME, names.LABEL_NAME))


def _named(columns: Iterable[Coded], pattern: re.Pattern[str]) -> list[Coded]:
    return [one for one in columns if pattern.search(one.name)]


def _with_tags(form: VoteForm, votes: Iterable[Coded]) -> VoteForm:
    return replace(form, tags=holds_tags([text for one in votes for text in one.texts[:MOST_CLASSES]]))


def _family(columns: Sequence[Coded]) -> list[Coded]:
    """The most columns that share their values; or all, if they are rules that fire or stay blank."""
    sets = Counter(one.values for one in columns)

    def fits(one: frozenset[str], other: frozenset[str]) -> bool:
        return 2 * len(one & other) > min(len(one), len(other))

    sizes = {seed: sum(count for own, count in sets.items() if fits(own, seed)) for seed in sets if len(seed) > 1}
    if not sizes:
        return list(columns) if len(columns) > 1 else []
    best = max(sizes, key=lambda seed: (sizes[seed], -len(seed)))
    return [one for one in columns if fits(one.values, best)] if sizes[best] > 1 else []


def _unnamed_raters(few: Sequence[Coded], *, has_target: bool) -> list[Coded]:
    """By preference those with blanks. Other columns with the very same words are raters too."""
    family = _family([one for one in few if (one.codes < 0).any() or len(one.values) < one.size]) or _family(few)
    words = {one.values for one in family if not all(text.isdigit() for text in one.values)}
    family = [one for one in few if one in family or one.values in words or _votes_like(one, family)]
    if all(len(one.values) == 1 for one in family) or not has_target:
        return family
    _, row, codes = cells_of(family)
    return family if kappa_within(row, codes) >= LIKE_RATERS else []


def _votes_like(column: Coded, raters: Sequence[Coded]) -> bool:
    """Numbers are common to many columns, so this one must also agree with the raters half as well as they do."""
    if not raters or not column.values <= {value for one in raters for value in one.values}:
        return False
    place, row, codes = cells_of([column, *raters])
    own, others = np.full(len(column.codes), -1), place > 0
    own[row[~others]] = codes[~others]
    others &= own[row] >= 0
    pairs = np.tile(np.arange(others.sum()), 2)
    kappa = kappa_within(pairs, np.r_[own[row[others]], codes[others]]) if others.any() else 0
    return kappa > kappa_within(row[place > 0], codes[place > 0]) / 2


def _items_and_raters(
    columns: Sequence[Coded], wide_raters: Sequence[Coded], n_rows: int
) -> Iterator[tuple[Coded, Coded, bool]]:
    """From the likeliest, each with whether both are named for their roles."""
    repeating = [one for one in columns if one.size < n_rows]
    plain = [one for one in repeating if not names.BOOKKEEPING.search(one.name)]
    as_items = [_named(repeating, names.TOOLS_ITEM), _named(plain, names.ITEM_NAME), plain]
    as_raters = [_named(repeating, names.TOOLS_RATER), _named(plain, names.RATER_NAME), plain]
    tried = set()
    for items, raters in sorted(product(range(3), repeat=2), key=lambda tiers: (tiers.count(2), sum(tiers))):
        found = []
        largest = sorted(as_items[items], key=lambda one: (-one.size, one.variable.is_string))[:MOST_TRIED]
        for item, rater in product(largest, sorted(as_raters[raters], key=lambda one: one.size)[-3 * MOST_TRIED :]):
            if (item, rater) in tried or item is rater:
                continue
            tried.add((item, rater))
            n_pairs = n_distinct(pairs := combined(item.codes, rater.codes))
            is_named = max(items, raters) < 2 and rater not in wide_raters
            # A file that was pasted twice has every pair twice.
            n_copies = np.gcd.reduce(np.bincount(pairs[pairs >= 0]), initial=0)
            if n_pairs > item.size and n_pairs > rater.size and (is_named or n_pairs * n_copies >= DISTINCT * n_rows):
                found.append(((-n_pairs, rater.size, -item.size), item, rater, is_named))
        yield from (one[1:] for one in sorted(found, key=lambda one: one[0]))


def _votes(columns: Sequence[Coded], item: Coded, rater: Coded, by_name_too: bool) -> list[Coded]:
    """From the likeliest. Votes differ on some items, yet agree beyond chance; an item's own column never differs."""
    others = (names.BOOKKEEPING, names.REMARK_NAME, names.ID_NAME)
    possible = [
        one
        for one in columns
        if one not in (item, rater) and one.size > 1 and not any(pattern.search(one.name) for pattern in others)
    ]
    named = [one for one in _named(possible, names.LABEL_NAME) if not one.name.startswith("Input.")]
    varying = [
        one
        for one in sorted(possible, key=lambda one: one not in named)
        if (one in named or one.size <= min(MOST_CLASSES, item.size / 2)) and varies_within(item.codes, one.codes)
    ]
    varying = [one for one in varying[:MOST_TRIED_VOTES] if varies_within(rater.codes, one.codes)]
    kappa = {one: kappa_within(item.codes, one.codes) for one in varying}
    # An item's own column with a typing error or two agrees too well.
    most_slips = max(2, SLIPS * item.size)
    varying = [
        one for one in varying if one in named or not kappa[one] or n_differing(item.codes, one.codes) > most_slips
    ]
    rank = {one: (one not in named, -kappa[one] * np.mean(one.codes >= 0)) for one in varying}
    if (agreeing := sorted(filter(kappa.__getitem__, varying), key=rank.__getitem__)) or not by_name_too:
        return agreeing
    return sorted(named, key=lambda one: (one not in varying, one.size))[:1] or varying * (len(varying) == 1)


def _long(form: VoteForm, columns: Sequence[Coded], item: Coded, rater: Coded, votes: Sequence[Coded]) -> Guess:
    if not votes:
        return Guess(form)
    form = replace(form, label=votes[0].name, question=_question(columns, item, rater, votes[0]))
    return Guess(_with_tags(form, votes[:1]), tuple(one.name for one in votes[1:] if one.size <= MOST_VALUES))


def question_column(data: Table, form: VoteForm) -> str:
    """In a table with a row for each vote: the column that tells several questions apart, or ""."""
    roles = (form.item, form.rater, form.label)
    others = [one for one in _columns_with_roles(data, own_columns(data)) if one.name not in roles and one.size > 1]
    return _question(others, *(Coded.of(data, data.domain[name]) for name in roles))


def _question(columns: Sequence[Coded], item: Coded, rater: Coded, vote: Coded) -> str:
    pairs = combined(item.codes, rater.codes)
    pooled, asked = kappa_within(item.codes, vote.codes), []
    if n_distinct(pairs) < DISTINCT * np.sum(pairs >= 0):
        for one in columns:
            if one not in (item, rater, vote) and one.size <= MOST_TAGS and not names.BOOKKEEPING.search(one.name):
                n_triples = n_distinct(combined(pairs, one.codes))
                gain = kappa_within(combined(item.codes, one.codes), vote.codes) - pooled
                if DISTINCT * n_triples > n_distinct(pairs) and (
                    gain > CLEARER or names.QUESTION_NAME.search(one.name)
                ):
                    asked.append((-n_triples, one.size, one.name))
    return min(asked)[-1] if asked else ""


def _transposed(columns: Sequence[Coded], few: Sequence[Coded], n_rows: int) -> VoteForm | None:
    """The items are the columns that share their values with others, and the rater has a value for each row."""
    if n_rows > MOST_TURNED_ROWS:
        return None
    uses = Counter(value for one in few for value in one.values)
    items = [one for one in few if 2 * sum(uses[value] > 1 for value in one.values) > len(one.values)]
    distinct = [
        one for one in columns if one.size == n_rows and (one not in items or names.RATER_NAME.search(one.name))
    ]
    rater = next(iter(_named(distinct, names.RATER_NAME) or distinct), None)
    items = [one for one in items if one is not rater]
    if len(items) < (2 if rater and names.PERSON_NAME.search(rater.name) else FEWEST_TURNED_COLUMNS):
        return None
    column, row, codes = cells_of(items)
    if not agree_down_the_columns(row, column, codes):
        return None
    return VoteForm(TRANSPOSED, tuple(one.name for one in items), rater=rater.name if rater else "")
