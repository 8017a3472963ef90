"""A table of votes as people have it, read into the ballots of each of its questions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from Orange.data import DiscreteVariable, Table

from ..core.features.rows import UNCHECKED
from ..core.raters.repeats import Repeats
from ..core.raters.votes import Votes
from ..tables.answers.answer_column import decode_answers, is_decided, read_answers
from ..tables.cells import named_column, spelling, texts_of
from ..tables.phrases import count_of, listed
from ..tables.tags import MOST_TAGS, NO_YES, holds_tags, split_tags, tag_table
from ..tables.validation import row_weights
from .ballots import Ballots
from .classes import ALPHABET, NO_VOTE, Classes, natural, read_classes
from .grades import check_order
from .guessing import DISTINCT, question_column
from .item_table import ItemTable, items_of_columns, items_of_rows
from .misreading import check_not_counts, check_same_words
from .missing_codes import no_votes
from .tools import Unpacked
from .vote_cells import VoteCells, read_cells
from .vote_forms import COUNTS, IN_THE_NAMES, LONG, ORDINAL, TRANSPOSED, WIDE, Reading, VoteForm

# Raters x classes x classes, and items x classes
MOST_MATRIX_CELLS, MOST_ITEM_CELLS = 10_000_000, 50_000_000
MOST_WEIGHTED = 1_000_000


@dataclass(frozen=True)
class Export:
    form: VoteForm
    verified: str | None
    columns: tuple[str, ...]  # all that the table has
    items: ItemTable
    questions: dict[str, Ballots]  # a lone question has the name ""


@dataclass(frozen=True)
class Question:
    name: str
    cells: np.ndarray  # indices
    classes: Classes
    rows: np.ndarray | slice  # of the table
    tag: str = ""


def read_export(source: Unpacked, form: VoteForm, reading: Reading) -> Export:
    data, weighted = _counted_by_weight(source.table, form := form.as_used())
    answers = named_column(data.domain, reading.verified, "re-checked labels") if reading.verified else None
    if answers is not None and form.form == TRANSPOSED:
        raise ValueError("With a row for each rater, no column can hold the items' answers. Choose none.")
    if answers is not None and form.question == IN_THE_NAMES:
        raise ValueError("One column cannot hold the answers to several questions. Choose none, or take one question.")
    cells = read_cells(data, form, reading)
    has_lists = not form.tags and form.form != COUNTS and holds_tags(cells.texts)
    if has_lists and form.tags is not None:
        raise ValueError(
            "The votes look like lists of tags. Choose 'A vote is a list of tags', or in a script call "
            "combine_questions with tags=True. If each is one class, choose 'Do not look for tags', or take the "
            "separators out of their names in Edit Domain."
        )
    n_items = len(cells.columns) if cells.row_item is None else int(cells.row_item.max()) + 1
    questions, unanimous = [], []
    for question in _questions(form, reading, cells):
        labels = question.classes.of_text[cells.text[question.cells]]
        if len(classes := np.flatnonzero(np.bincount(labels[labels >= 0]))) > 1:
            votes = _votes(cells, question, classes, n_items, reading.abstain and form.form != COUNTS)
            as_counted = Repeats(votes, np.zeros(1, dtype=int), votes.counts.data)
            questions.append((question, classes, as_counted if form.form == COUNTS else Repeats.of(votes)))
        else:
            found = f"Every vote is '{question.classes.values[classes[0]]}'" if len(classes) else "There are no votes"
            unanimous.append((question.name, found))
    if not questions:
        found = unanimous[0][1] if unanimous else "There are no votes"
        raise ValueError(f"{found}, and two classes are needed. Check which columns hold the votes.")

    has_repeats = any(repeats.by_rater.sum() > (1 - DISTINCT) * len(cells.row) for _, _, repeats in questions)
    if has_repeats and form.form == LONG and form.question == "" and (asked := question_column(data, form)):
        raise ValueError(
            f"The rows answer several questions, which '{asked}' tells apart. Choose it as the Question, or in a "
            "script call combine_questions. If they all answer one, remove that column with Select Columns."
        )

    if cells.row_item is None:
        items = items_of_columns(cells.columns)
    else:
        named = [data.domain[name] for name in (form.rater, form.question_column, *source.replaced) if name]
        used = [*([] if answers is None else [answers]), *named, *cells.columns]
        voted = [(found.once_each, [one.classes.values[k] for k in classes]) for one, classes, found in questions]
        items = items_of_rows(data, cells.row_item, data.domain[form.item] if form.item else None, used, reading, voted)
        items = replace(items, id_column=form.item if form.form == LONG or form.question_column else "")
    shared = [*source.repairs, *weighted, *cells.repairs, *items.repairs]
    if unanimous:
        shared.append(f"Left out, since all their votes are the same: {listed((name for name, _ in unanimous), 3)}.")
    if has_lists:
        shared.append("Each list of tags counts as one class.")

    by_name = {}
    for question, classes, repeats in questions:
        votes, names = repeats.once_each, tuple(cells.raters)
        ballots = Ballots(
            items=items.table,
            votes=votes,
            raters=names,
            values=question.classes.values,
            classes=classes,
            warnings=question.classes.warnings,
            repairs=(*shared, *question.classes.repairs, *_raters_in_words(repeats, names)),
            answers=votes.answers.astype(np.int16),
            readings=repeats.readings,
            is_ordinal=reading.scale == ORDINAL and not form.tags,
        )
        check_same_words(ballots)
        if form.form == WIDE and not form.question and not reading.abstain:
            check_not_counts(ballots)
        if question.classes.order_from:
            check_order(ballots, is_by_the_alphabet=question.classes.order_from == ALPHABET)
        if answers is not None:
            ballots = ballots.with_answers(_answers(data, answers.name, question, cells, n_items))
        by_name[question.name] = ballots
    columns = tuple(var.name for var in (*data.domain.variables, *data.domain.metas))
    return Export(form, reading.verified, columns, items, by_name)


def _questions(form: VoteForm, reading: Reading, cells: VoteCells) -> Iterator[Question]:
    names, is_ordinal = cells.questions, reading.scale == ORDINAL
    if len(names) > MOST_TAGS:
        raise ValueError(
            f"'{form.question}' has {len(names):,} values, and the limit is {MOST_TAGS} questions. "
            "If it names the items, choose it as the item."
        )
    unasked = int(np.sum(cells.question < 0))
    lost = (f"Left out: {count_of(unasked, 'vote')} without a question.",) if unasked else ()
    for name in sorted(names, key=natural):
        own = np.flatnonzero(cells.question == names.index(name))
        rows = slice(None) if cells.row_question is None else np.flatnonzero(cells.row_question == names.index(name))
        counts = np.bincount(cells.text[own], minlength=len(cells.texts))
        if form.tags:
            texts = [text if count else "" for text, count in zip(cells.texts, counts, strict=True)]
            is_unsure = np.array([spelling(text) in NO_VOTE - {"", "n/a"} for text in texts])
            listing = ["" if unsure else text for text, unsure in zip(texts, is_unsure, strict=True)]
            for tag, has_tag in tag_table(listing, cells.columns[0].name).items():
                classes = Classes(NO_YES, np.where(is_unsure, -1, has_tag), repairs=lost)
                yield Question(f"{name}: {tag}" if name else tag, own, classes, rows, tag)
            continue
        no_vote = NO_VOTE if form.form == COUNTS else no_votes(cells, own, is_long=form.form == LONG, reading=reading)
        classes = read_classes(
            cells.texts,
            counts,
            [DiscreteVariable("the columns", cells.texts)] if form.form == COUNTS else cells.columns,
            no_vote=no_vote,
            is_ordinal=is_ordinal,
            order=reading.order,
            with_unused=not form.question,
        )
        yield Question(name, own, replace(classes, repairs=(*lost, *classes.repairs)), rows)


def _counted_by_weight(data: Table, form: VoteForm) -> tuple[Table, list[str]]:
    """A row with the weight 3 stands for three items with those votes, as in a table of frequencies."""
    weights = row_weights(data)
    if (weights == weights[0]).all() and (weights[0] == 1 or weights[0] % 1):
        return data, []
    rows_are_items = form.form in (WIDE, COUNTS) and not form.question_column
    if (weights % 1).any() or weights.sum() > MOST_WEIGHTED or (weights.max() > 1 and not rows_are_items):
        raise ValueError(
            "The rows have weights, which can only count items: whole numbers, with a row for each item, up to "
            f"{MOST_WEIGHTED:,} in all. Remove the weights, or repeat the rows instead."
        )
    table = data[np.repeat(np.arange(len(data)), weights.astype(int))]
    return table, [f"Each row is taken as many times as its weight says, which gives {count_of(len(table), 'row')}."]


def _votes(cells: VoteCells, question: Question, classes: np.ndarray, n_items: int, abstain: bool) -> Votes:
    n_raters, n_classes = len(cells.raters), len(classes)
    if n_raters * n_classes**2 > MOST_MATRIX_CELLS or n_items * n_classes > MOST_ITEM_CELLS:
        most = int(min(np.sqrt(MOST_MATRIX_CELLS / n_raters), MOST_ITEM_CELLS / n_items))
        raise ValueError(
            f"{n_classes:,} classes are too many: with {count_of(n_raters, 'rater')} and {count_of(n_items, 'item')} "
            f"the limit is {most:,}. Check that no column is an ID, or merge the rare classes with Edit Domain."
        )
    labels = question.classes.of_text[cells.text[question.cells]]
    own, labels = question.cells[labels >= 0], np.searchsorted(classes, labels[labels >= 0])
    shape = (n_items, n_raters, n_classes)
    return Votes.of(cells.item[own], cells.rater[own], labels, shape, np.full(n_items, UNCHECKED), abstain)


def _raters_in_words(repeats: Repeats, raters: tuple[str, ...]) -> Iterator[str]:
    if repeating := listed((raters[index] for index in np.flatnonzero(repeats.by_rater)), 3):
        count = count_of(int(repeats.by_rater.sum()), "repeated vote")
        yield f"Not counted as agreement: {count} by {repeating}."
    if silent := listed((raters[index] for index in np.flatnonzero(~repeats.once_each.by_rater.any(axis=1))), 3):
        yield f"No votes came from {silent}."


def _answers(data: Table, name: str, question: Question, cells: VoteCells, n_items: int) -> np.ndarray:
    """By item."""
    assert cells.row_item is not None
    own, item = data[question.rows], cells.row_item[question.rows]
    if question.tag:
        texts, index = texts_of(own, own.domain[name])
        has_tag = (spelling(question.tag) in map(spelling, tags) for tags in split_tags(texts))
        pairs = zip(decode_answers(texts, ()), has_tag, strict=True)
        given = np.array([int(has) if special is None else special for special, has in pairs])[index]
    else:
        given = read_answers(own, own.domain[name], DiscreteVariable("the votes", question.classes.values))
    rows, answers = np.flatnonzero(is_decided(given) & (item >= 0)), np.full(n_items, UNCHECKED)
    answers[item[rows]] = given[rows]
    if (answers[item[rows]] != given[rows]).any():
        raise ValueError(f"Rows of one item have different answers in '{name}'. Give each item one answer.")
    return answers
