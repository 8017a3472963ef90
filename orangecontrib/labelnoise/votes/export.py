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
from ..tables.validation import check_rows
from .agreement import check_grade_order
from .ballots import Ballots
from .classes import NO_VOTE, NOT_APPLICABLE, Classes, natural, read_classes
from .guessing import DISTINCT, question_column
from .item_table import ItemTable, items_of_columns, items_of_rows
from .structure import combined, kappa_within
from .vote_cells import VoteCells, identities, read_cells
from .vote_forms import LONG, ORDINAL, TRANSPOSED, Reading, VoteForm

# Raters x classes x classes, and items x classes
MOST_MATRIX_CELLS, MOST_ITEM_CELLS = 10_000_000, 50_000_000
# "N/A" is a class if the raters agree on it by this much kappa. Skipping is mostly one rater's own doing.
AGREED = 0.5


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


def read_export(data: Table, form: VoteForm, reading: Reading) -> Export:
    check_rows(data)
    form = form.as_used()
    answers = named_column(data.domain, reading.verified, "re-checked labels") if reading.verified else None
    if answers is not None and form.form == TRANSPOSED:
        raise ValueError("With a row for each rater, no column can hold the items' answers. Choose none.")
    cells = read_cells(data, form, reading)
    has_lists = not form.tags and holds_tags(cells.texts)
    if has_lists and form.tags is not None:
        raise ValueError(
            "The votes look like lists of tags. Choose 'A vote is a list of tags', or in a script call "
            "combine_questions with tags=True. If each is one class, choose 'Do not look for tags', or take the "
            "separators out of their names in Edit Domain."
        )
    n_items = len(cells.columns) if cells.row_item is None else int(cells.row_item.max()) + 1
    questions, unanimous = [], []
    for question in _questions(data, form, reading, cells):
        labels = question.classes.of_text[cells.text[question.cells]]
        if len(classes := np.flatnonzero(np.bincount(labels[labels >= 0]))) > 1:
            questions.append((question, classes, _votes(cells, question, classes, n_items, reading.abstain)))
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
        named = [data.domain[name] for name in (form.rater, form.question) if name]
        used = [*([] if answers is None else [answers]), *named, *cells.columns]
        voted = [(found.once_each, [one.classes.values[k] for k in classes]) for one, classes, found in questions]
        items = items_of_rows(data, cells.row_item, data.domain[form.item] if form.item else None, used, reading, voted)
        items = replace(items, id_column=form.item if form.form == LONG or form.question else "")
    shared = [*cells.repairs, *items.repairs]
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
        check_grade_order(ballots)
        if answers is not None:
            ballots = ballots.with_answers(_answers(data, answers.name, question, cells, n_items))
        by_name[question.name] = ballots
    columns = tuple(var.name for var in (*data.domain.variables, *data.domain.metas))
    return Export(form, reading.verified, columns, items, by_name)


def _questions(data: Table, form: VoteForm, reading: Reading, cells: VoteCells) -> Iterator[Question]:
    names, of_row = [""], np.zeros(len(data), dtype=int)
    if form.question:
        names, of_row = identities(data, data.domain[form.question])
        if len(names) > MOST_TAGS:
            raise ValueError(
                f"'{form.question}' has {len(names):,} values, and the limit is {MOST_TAGS} questions. "
                "If it names the items, choose it as the item."
            )
    unasked = int(np.sum(of_row[cells.row] < 0))
    lost = (f"Left out: {count_of(unasked, 'vote')} without a question.",) if unasked else ()
    for name in sorted(names, key=natural):
        is_own = of_row == names.index(name)
        own, rows = np.flatnonzero(is_own[cells.row]), np.flatnonzero(is_own) if form.question else slice(None)
        counts = np.bincount(cells.text[own], minlength=len(cells.texts))
        if form.tags:
            texts = [text if count else "" for text, count in zip(cells.texts, counts, strict=True)]
            is_unsure = np.array([spelling(text) in NO_VOTE - {"", "n/a"} for text in texts])
            listing = ["" if unsure else text for text, unsure in zip(texts, is_unsure, strict=True)]
            for tag, has_tag in tag_table(listing, cells.columns[0].name).items():
                classes = Classes(NO_YES, np.where(is_unsure, -1, has_tag), repairs=lost)
                yield Question(f"{name}: {tag}" if name else tag, own, classes, rows, tag)
        else:
            classes = read_classes(
                cells.texts,
                counts,
                cells.columns,
                is_ordinal=reading.scale == ORDINAL,
                has_not_applicable=form.form == LONG
                and reading.scale != ORDINAL
                and _agree_on_not_applicable(cells, own),
                with_unused=not form.question,
            )
            yield Question(name, own, replace(classes, repairs=(*lost, *classes.repairs)), rows)


def _agree_on_not_applicable(cells: VoteCells, own: np.ndarray) -> bool:
    is_marked = np.array([spelling(text) == NOT_APPLICABLE for text in cells.texts], dtype=bool)
    if not is_marked.any():
        return False
    first = own[np.unique(combined(cells.item[own], cells.rater[own]), return_index=True)[1]]  # without repeats
    return kappa_within(cells.item[first], is_marked[cells.text[first]].astype(int)) >= AGREED


def _votes(cells: VoteCells, question: Question, classes: np.ndarray, n_items: int, abstain: bool) -> Repeats:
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
    return Repeats.of(Votes.of(cells.item[own], cells.rater[own], labels, shape, np.full(n_items, UNCHECKED), abstain))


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
