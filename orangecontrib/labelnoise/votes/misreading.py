"""Refusals of votes that were read in a way that would give wrong figures."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from Orange.data import Table, Variable

from ..core.raters.agreement import Agreement
from ..tables.cells import texts_of
from ..tables.phrases import listed
from ..tables.rater_names import PERSON_NAME, RATER_NAME
from ..tables.table_warnings import NUMBER, ROWS_ABOVE_A_HEADER
from ..tables.validation import REREAD
from .ballots import Ballots
from .structure import agree_down_the_columns, combined, kappa_within
from .vote_forms import VoteForm

# A number in a table keeps this many binary digits.
EXACT = 2.0**53
FEWEST_TURNED_COLUMNS, MOST_TURNED_ROWS, ROWS_FOR_EACH_VALUE = 8, 500, 4
# A word is a rater's own if they gave this share of its votes.
OWN_WORD, FEWEST_WITH_A_WORD = 0.95, 10


def check_not_cut(texts: Sequence[str]) -> None:
    if cut := [text for text in texts if text.startswith('"') and text.count('"') % 2]:
        raise ValueError(
            f"Some votes were cut short when the file was read, such as {cut[0]}. Read it with CSV File Import."
        )


def check_no_header_row(data: Table, columns: Sequence[Variable]) -> None:
    """A header that was read as a row has a word of its own in each of these columns that have few values."""
    is_header, words, of_numbers = np.ones(min(len(data), ROWS_ABOVE_A_HEADER + 1), dtype=bool), [], True
    for column in columns:
        texts, index = texts_of(data, column)
        if len(texts) * ROWS_FOR_EACH_VALUE <= len(data):
            is_word = np.array([bool(text) and not NUMBER.fullmatch(text) for text in texts])
            is_name, top = is_word & (np.bincount(index) == 1), index[: len(is_header)]
            if not (is_header := is_header & is_name[top]).any():
                return
            words.append([texts[place] for place in top])
            of_numbers &= not (is_word & ~is_name).any()
    row = int(is_header.argmax())
    # Raters may agree on a rare class.
    if len(words) > 1 and (of_numbers or len({own[row] for own in words}) > 1):
        raise ValueError(f"Row {row + 1} holds names or units, as under a title or a second header. {REREAD}")


def check_not_transposed(
    data: Table, raters: Sequence[Variable], row: np.ndarray, column: np.ndarray, codes: np.ndarray
) -> None:
    """Raters with strong habits agree down their columns too, so a second sign is needed."""
    names_people = any(PERSON_NAME.search(var.name) for var in (*data.domain.metas, *data.domain.variables))
    if len(raters) < (2 if names_people else FEWEST_TURNED_COLUMNS) or len(data) > MOST_TURNED_ROWS:
        return
    if any(RATER_NAME.search(var.name) for var in raters) or not agree_down_the_columns(row, column, codes):
        return
    if names_people or len(raters) > len(data) or not kappa_within(row, codes):
        raise ValueError(
            "The votes agree down the columns and not across the rows, so the raters seem to be in the rows. Choose "
            "'A row for each rater', or in a script give the columns as items=. If the columns are the raters, put "
            "the word 'rater' in the name of one."
        )


def check_same_words(ballots: Ballots) -> None:
    """A rater who writes "pos" wherever the others write "positive" would seem to be always wrong."""
    votes = ballots.votes
    if votes.abstain or ballots.is_ordinal:
        return
    by_rater = votes.by_rater
    is_own_word = (by_rater >= OWN_WORD * by_rater.sum(axis=0)) & (by_rater >= FEWEST_WITH_A_WORD)
    for rater, word in zip(*np.nonzero(is_own_word), strict=True):
        items = votes.counts[:, [rater * votes.n_classes + word]].nonzero()[0]
        others = votes.by_class[:, items].sum(axis=1) * (np.arange(votes.n_classes) != word)
        if 2 * others.max() > others.sum() >= FEWEST_WITH_A_WORD and not by_rater[rater, others.argmax()]:
            own, theirs = (ballots.values[ballots.classes[label]] for label in (word, others.argmax()))
            if by_rater[rater].max() < by_rater[rater].sum():
                raise ValueError(
                    f"'{ballots.raters[rater]}' never votes '{theirs}', and votes '{own}' where the others do. If that "
                    "is one class, give it one name in Edit Domain. Otherwise leave that rater out."
                )


def check_not_counts(ballots: Ballots) -> None:
    """Counts with blanks for zeros and totals that differ show only in this: as raters, they agree less than chance."""
    values, votes = ballots.values, ballots.votes
    if (
        len(values) < 3
        or not all(map(str.isdecimal, values))
        or "0" in values
        or any(map(RATER_NAME.search, ballots.raters))
    ):
        return
    if Agreement(votes).alpha.high < 0:
        raise ValueError(
            f"As raters, {listed(ballots.raters, 3)} agree less than chance would. If they hold counts of votes, "
            "choose 'A column for each class', or in a script give counts=. Otherwise put 'rater' in the name of one."
        )


def check_ids(data: Table, form: VoteForm, row: np.ndarray, roles: Sequence[np.ndarray]) -> list[str]:
    """IDs that were read as numbers have lost their 17th digit, and the zeros at the end of a fraction.

    ``row`` is by vote, as are the ``roles``: the codes of its item, rater and question. It returns the repairs.
    """
    repairs = []
    for name in filter(None, (form.item, form.rater)):
        if not data.domain[name].is_continuous or data.domain[name].is_time:
            continue
        cells = np.asarray(data.get_column(name), dtype=float)[row]
        if np.abs(cells).max(initial=0) < EXACT and not np.modf(cells)[0].any():
            continue
        ids, place, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        is_long = np.abs(ids) >= EXACT
        # Where 1.9 occurs, 1.10 may have followed it.
        is_short = (ids.round(1) == ids) & (np.modf(ids)[0] > 0)
        slot = reduce(combined, roles)
        repeats = np.bincount(place, np.bincount(slot)[slot]) / sizes
        is_doubtful = is_long | (
            is_short & (np.isin((np.floor(ids) + 0.9).round(1), ids) | (repeats >= 2 * repeats.min()))
        )
        looks_merged = repeats > 1
        looks_merged[1:] |= np.diff(ids) <= np.spacing(np.abs(ids[1:]))
        looks_merged |= ~is_long & (sizes >= 2 * np.median(sizes)) & (name == form.item)
        if (is_doubtful & looks_merged).any():
            loss = "long IDs lose their last digits" if is_long.any() else "1.1 equals 1.10"
            raise ValueError(
                f"The IDs in '{name}' were read as numbers, in which {loss}, so different IDs seem to have become "
                "one. Read the file with CSV File Import, and set that column's type to Text."
            )
        if is_long.any():
            repairs.append(f"The long IDs in '{name}' were read without their last digits, but still differ.")
    return repairs
