"""Rows that go out to a colleague as a table."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import scipy.sparse as sp
from Orange.data import Domain, StringVariable, Table, Variable
from Orange.data.variable import MISSING_VALUES

from ..tables.answers.answer_column import ANSWER, ANSWERS_FOR
from ..tables.answers.row_keys import PASSING, ROW_KEY, digest
from ..tables.cells import spelling
from ..tables.matching import columns_of
from ..tables.outputs import rearranged, with_metas
from .fingerprint import Fingerprint, Question
from .items import Items
from .row_index import RowIndex

COMMENT, ASKED = "Comment on the answer", "Asked about"
# The row's key; then, if they are known, a check, the table, the row's position, and "t" for a duplicate.
# The first letter keeps a spreadsheet from taking it for a number. Sheets that are out must still be read later.
PLAIN, SALTED = "k", "s"
KEY_FORM = re.compile(
    r"(?P<kind>[ks])(?P<key>[0-9a-f]{16})(?:-(?P<check>[0-9a-f]{4})(?P<table>[0-9a-f]{10})-(?P<position>\d+)(?P<duplicate>t?))?",
    re.IGNORECASE,
)
MOST_FEATURES, SEARCHED_ROWS, MOST_COLUMNS_WITHOUT_KEYS = 1000, 20, 3


def check_code(question: Question, key: int, position: int) -> str:
    """It shows a key that was mistyped, or that belongs to another question."""
    return f"{digest(f'{question} {key} {position}') >> 48:04x}"


def key_texts(table: Fingerprint, positions: np.ndarray, *, prefers_plain: bool = False) -> list[str]:
    """A plain key is a hash of the ID, so it is only for the list of answers, which shows the ID anyway."""
    texts = []
    for position, salted, plain, _, is_duplicate, _ in table.keys[table.places_of(positions)].tolist():
        kind, key = (PLAIN, plain) if prefers_plain and plain else (SALTED, salted)
        where = f"-{check_code(table.question, key, position)}{table.digest}-{position}{'t' * is_duplicate}"
        texts.append(f"{kind}{key:016x}{where * (position >= 0)}")
    return texts


def answers_in(table: Table) -> Variable | None:
    columns = (*table.domain.metas, *table.domain.variables)
    marked = next((var for var in columns if ANSWERS_FOR in var.attributes), None)
    return marked or next((var for var in columns if var.name.strip().lower() == ANSWER.lower()), None)


def is_sheet(table: Table) -> bool:
    """It has our keys, even under a misread header, or little else than answers."""
    domain, top = table.domain, table[:SEARCHED_ROWS]
    texts = [
        text for var in domain.attributes[:MOST_FEATURES] + domain.metas if var.is_discrete for text in var.values[:9]
    ]
    texts += [str(text) for var in domain.metas if var.is_string for text in top.get_column(var)]
    is_narrow = len(domain.variables) + len(domain.metas) <= MOST_COLUMNS_WITHOUT_KEYS
    return any(map(KEY_FORM.fullmatch, texts)) or (is_narrow and answers_in(table) is not None)


def sheet_columns(index: RowIndex, items: Items, chosen: Mapping[str, bool]) -> dict[str, bool]:
    """The columns that a sheet may have, and whether it has each. The user's ``chosen`` ones beat the default.

    By default it has what a row is judged by: its features, texts and pictures, and the label or the votes. The ID goes
    only where nothing else shows the row. A bag of words is not on offer: nobody reads it, and Save Data could not
    write it.
    """
    domain, table = index.data.domain, index.fingerprint
    features = domain.attributes
    if sp.issparse(index.data.X) and any(var.is_string for var in domain.metas) or len(features) > MOST_FEATURES:
        features = [var for var in features if var.name == table.id_column or var.is_discrete][:MOST_FEATURES]
    offered = [
        var
        for var in (*domain.class_vars, *domain.metas, *features)
        if not (PASSING.fullmatch(var.name) or ANSWERS_FOR in var.attributes or var.name == COMMENT)
    ]
    visible = {var.name for var in offered if not var.attributes.get("hidden")}
    needed = {var.name for var in features} - {table.id_column} | {var.name for var in (*items.texts, *items.pictures)}
    needed = needed & visible - items.influencing or {table.id_column}
    default = (needed | {*table.question.columns}) & visible
    return {var.name: chosen.get(var.name, var.name in default) for var in offered}


def sheet_table(index: RowIndex, rows: np.ndarray, columns: Collection[str], asked: Sequence[str] = ()) -> Table | None:
    """With these columns, and empty ones for the answer and a comment. ``asked`` says what each row stands for."""
    if not len(rows):
        return None
    batch, table = index.data[rows], index.fingerprint

    def shown(variables: Sequence[Variable]) -> list[Variable]:
        return [var for var in variables if var.name in columns]

    domain = batch.domain
    features = shown(domain.attributes)
    x = columns_of(batch, tuple(features))
    domain = Domain(features, shown(domain.class_vars), shown(domain.metas))
    batch = rearranged(batch, domain, x.toarray() if sp.issparse(x) else x)
    added = {ASKED: asked} if any(asked) else {}
    added |= {ROW_KEY: key_texts(table, rows), ANSWER: [""] * len(rows), COMMENT: [""] * len(rows)}
    batch = with_metas(batch, [(StringVariable(name), np.array(cells, dtype=object)) for name, cells in added.items()])
    batch.name = "Rows to check"
    return batch


def safe_names(classes: Sequence[str]) -> list[str]:
    """Quoted where Orange's File would read a blank, or a number that is another class too."""
    uses = Counter(map(spelling, classes))
    return [f"“{name}”" if name in MISSING_VALUES or uses[spelling(name)] > 1 else name for name in classes]
