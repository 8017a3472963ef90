"""The columns that speak about the labels besides the features: a text, and the labeller's confidence."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from sklearn.feature_extraction.text import CountVectorizer

from ..cells import BLANKS, categorical, named_column, numbers_of, spelling, texts_of, unnumbered
from ..outputs import rebuilt
from ..pictures import SUFFIXES
from ..table_warnings import some_texts
from ..tags import NO_YES, tag_source
from .answer_column import ANSWER
from .mended_table import CHANGED_BY, OLD, OLD_LABEL, STATUS
from .row_keys import PASSING

# Chinese and Japanese have no spaces, so there each character is a word. Marks belong to the letter before them.
WORD = re.compile(r"[\u3040-\u9fff]|(?:[^\W\u3040-\u9fff]|[\u0300-\u036f\u0900-\u0963\u0966-\u0eff])+|[?!]")
MOST_WORDS, FEWEST_USES = 3000, 2
# A column follows the checking if chance would this seldom put all of its values in answered rows.
BY_CHANCE, SCREENED_ROWS = 1e-9, 200
# In Variable.attributes
IS_WORD, IS_PIXELS = "word", "pixels"
CONFIDENCE_NAME = re.compile(r"confidence|certainty|log_?prob|(^|[\W_])conf($|[\W_])|^prob(ability)?$", re.IGNORECASE)
CONFIDENCE_WORDS = {"very low": 0, "low": 1, "medium": 2, "moderate": 2, "high": 3, "very high": 4}
GUESSED_FROM_ROWS, WORDS_IN_A_TEXT = 200, 4
# The metas that our outputs add together. A plain file makes features of them.
RANKING_COLUMNS = "Copy group", "Suspicion", "P(wrong)", "Suggested label"
MENDING_COLUMNS = OLD_LABEL, CHANGED_BY, ANSWER


def role_column(domain: Domain, name: str | None, purpose: str) -> Variable | None:
    if name is None or name == "":
        return None
    if (column := named_column(domain, name, purpose)) in domain.class_vars:
        raise ValueError(f"'{column.name}' is the target itself. Name another column of {purpose}.")
    return column


def read_confidence(data: Table, column: Variable) -> np.ndarray:
    """Numbers, or the words from "very low" to "very high"; NaN where blank."""
    if not column.is_continuous:
        texts, index = texts_of(data, column)
        if all(spelling(text) in CONFIDENCE_WORDS or spelling(text) in BLANKS for text in texts):
            return np.array([CONFIDENCE_WORDS.get(spelling(text), np.nan) for text in texts], dtype=float)[index]
    return numbers_of(data, column)


def with_words(data: Table, column: Variable) -> Table:
    """With a feature for each of the commonest words, which is 1 in the rows that use it."""
    texts, index = texts_of(data, column)
    if not any(map(WORD.search, texts)):
        raise ValueError(f"The column '{column.name}' has no words. Choose another column of text, or none.")
    counter = CountVectorizer(token_pattern=WORD.pattern, binary=True, dtype=float)
    found = counter.fit_transform(texts)
    uses = found.T @ np.bincount(index)
    kept = np.sort(np.argsort(-uses, kind="stable")[: min(MOST_WORDS, np.sum(uses >= FEWEST_USES))])
    names = [f"“{word}”" for word in counter.get_feature_names_out()[kept]]
    return with_features(data, names, found[:, kept][index], IS_WORD)


def with_features(data: Table, names: list[str], values: Any, mark: str) -> Table:
    domain = data.domain
    names = get_unique_names([var.name for var in (*domain.variables, *domain.metas)], names)
    features = [ContinuousVariable(name) for name in names]
    for feature in features:
        feature.attributes[mark] = True
    parts = [data.X, values]
    x = sp.hstack([*map(sp.csr_matrix, parts)], format="csr") if any(map(sp.issparse, parts)) else np.hstack(parts)
    return rebuilt(
        data, Domain((*domain.attributes, *features), domain.class_vars, domain.metas), data.Y, data.metas, x
    )


def text_columns(domain: Domain) -> list[Variable]:
    """Orange reads a text that often repeats as categories."""
    columns = [var for var in domain.metas if not var.is_continuous]
    columns += [var for var in categorical(domain.attributes) if _typical_length(var.values) >= WORDS_IN_A_TEXT]
    return [var for var in columns if not PASSING.fullmatch(var.name)]


def guess_text(data: Table, taken: Collection[Variable | None]) -> str:
    """The column with the longest texts, if most rows have a few words. Sparse features are its words already."""
    if sp.issparse(data.X) and data.X.shape[1]:
        return ""
    some = data[:: len(data) // GUESSED_FROM_ROWS + 1]
    lengths = {
        var.name: _typical_length(some.get_column(var).astype(str))
        for var in text_columns(data.domain)
        if var.is_string and var not in taken and not holds_images(some, var) and not _lists_tags(data.domain, var)
    }
    texts = [name for name, length in lengths.items() if length >= WORDS_IN_A_TEXT and not _lists_votes(some, name)]
    return max(texts, key=lengths.__getitem__, default="")


def _lists_votes(some: Table, name: str) -> bool:
    """A cell such as "yes yes no yes" has no words but the classes' names, and gives the label away."""
    classes = " ".join(value for var in some.domain.class_vars if var.is_discrete for value in var.values)
    words = WORD.findall(" ".join(some.get_column(name).astype(str)).casefold())
    return {*words} <= {*WORD.findall(classes.casefold())}


def holds_images(data: Table, column: Variable) -> bool:
    texts = some_texts(data, column)
    by_name = bool(texts) and all(
        text.startswith("data:image/") or text.lower().partition("?")[0].endswith(SUFFIXES) for text in texts
    )
    return column.attributes.get("type") == "image" or by_name


def guess_image(data: Table, taken: Collection[Variable | None]) -> str:
    columns = (var for var in data.domain.metas if not var.is_continuous and var not in taken)
    return next((var.name for var in columns if holds_images(data, var)), "")


def holds_sentences(some: Table, column: Variable) -> bool:
    texts = column.values if column.is_discrete else some.get_column(column).astype(str)
    return _typical_length(texts) >= WORDS_IN_A_TEXT


def guess_confidence(data: Table, taken: Collection[Variable | None]) -> str:
    """A column that is named like one, and can be read as one."""
    # In a bag of words, "confidence" is a word.
    for column in data.domain.metas + (() if sp.issparse(data.X) else data.domain.attributes):
        if CONFIDENCE_NAME.search(column.name) and column not in taken:
            with suppress(ValueError):
                read_confidence(data, column)
                return column.name
    return ""


def columns_from_labels(columns: Sequence[Variable], domain: Domain) -> list[Variable]:
    """Those of the columns that an earlier audit computed from the labels, and the lists that a tag was read from."""
    if not columns:
        return []
    starts, status = RANKING_COLUMNS + MENDING_COLUMNS, STATUS.format("")
    saved = [var.name.removesuffix(status) for var in categorical(columns) if var.name.endswith(status)]
    saved = [end.format(name) for name in saved if OLD.format(name) in domain for end in (OLD, STATUS)]
    names = {unnumbered(var.name) for var in domain.metas + domain.attributes if var.name.startswith(starts)}
    ours = {name for added in (RANKING_COLUMNS, MENDING_COLUMNS) if len(names & {*added}) > 1 for name in added}
    ours |= {*saved}
    return [var for var in columns if (ours and unnumbered(var.name) in ours) or _lists_tags(domain, var)]


def columns_from_checking(data: Table, answers: Variable | None) -> list[Variable]:
    """The features that were filled in for checked rows alone, such as a copy of the answers or the date of the check.

    A model that reads them sees the sampled rows differently from the rows that they stand for.
    """
    if answers is None or sp.issparse(data.X):
        return []
    texts, index = texts_of(data, answers)
    is_answered = np.array([spelling(text) not in BLANKS for text in texts])[index]
    if not len(others := np.flatnonzero(~is_answered)) or not is_answered.any():
        return []
    usual = data.X[others[0]]

    def differs(cells: np.ndarray, usual: np.ndarray) -> np.ndarray:
        return (cells != usual) & ~(np.isnan(cells) & np.isnan(usual))

    found = []
    for column in np.flatnonzero(~differs(data.X[others[:SCREENED_ROWS]], usual).any(axis=0)):
        is_filled = differs(data.X[:, column], usual[column])
        if not is_filled[others].any() and is_answered.mean() ** is_filled.sum() < BY_CHANCE:
            found.append(data.domain.attributes[column])
    return found


def _lists_tags(domain: Domain, column: Variable) -> bool:
    """A spreadsheet loses the mark on a tag's target, but not its name."""
    if isinstance(column, ContinuousVariable):
        return False
    return column.name == tag_source(domain) or any(
        var.name.startswith(f"{column.name}: ") and var.is_discrete and {*var.values} <= {*NO_YES}
        for var in domain.class_vars
    )


def _typical_length(texts: Sequence[str]) -> float:
    """Keys and paths have many parts, but no spaces."""
    counts = [len(WORD.findall(text)) if " " in text or not text.isascii() else 1 for text in texts[:GUESSED_FROM_ROWS]]
    return float(np.median(counts)) if counts else 0
