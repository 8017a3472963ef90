"""Reading a column of any type as names: labels, answers, IDs."""

import re
import unicodedata
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from Orange.data import DiscreteVariable, Domain, Table, Variable

from .outputs import rearranged
from .phrases import listed

BLANKS = frozenset({"", "?", "nan", "na", "n/a", "#n/a", "null", "-"})
PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")
_COLUMNS_BY_NAME: dict[int, dict[str, Variable]] = {}


def unnumbered(name: str) -> str:
    """Orange adds " (1)" to a name that is taken."""
    return re.sub(r" \(\d+\)$", "", name) if name.endswith(")") else name


def categorical(columns: Iterable[Variable]) -> list[DiscreteVariable]:
    """Among 20,000 genes, ``is_discrete`` takes ten times as long."""
    return [var for var in columns if isinstance(var, DiscreteVariable)]


def named_column(domain: Domain, name: object, purpose: str) -> Variable:
    """``purpose`` says what the column holds."""
    name = name.name if isinstance(name, Variable) else name
    if not isinstance(name, str) or name not in domain:
        known = listed(var.name for var in (*domain.metas, *domain.class_vars, *domain.attributes[:6]))
        raise ValueError(f"There is no column {name!r} of {purpose}. The table has {known}.")
    return domain[name]


def column_called(domain: Domain, name: str) -> Variable | None:
    """The meta or feature with this name, in any letter case."""
    # Kept by identity, since reading 50,000 names takes long, and so does hashing their domain.
    if (key := id(domain)) not in _COLUMNS_BY_NAME:
        _COLUMNS_BY_NAME[key] = {var.name.strip().lower(): var for var in reversed(domain.metas + domain.attributes)}
        weakref.finalize(domain, _COLUMNS_BY_NAME.pop, key, None)
    return _COLUMNS_BY_NAME[key].get(name.lower())


def texts_of(data: Table, column: Variable) -> tuple[list[str], np.ndarray]:
    """The distinct cells as text, "" for a blank, and each row's index among them. Numbers rise."""
    cells = data.get_column(column)
    if column.is_string:
        index, distinct = pd.factorize(cells, use_na_sentinel=False)
        return ["" if cell is None or cell != cell else str(cell) for cell in distinct], index
    index, distinct = pd.factorize(np.asarray(cells, dtype=float), sort=True, use_na_sentinel=False)
    return [cell_text(column, cell) for cell in distinct.tolist()], index


def texts_by_row(data: Table, column: Variable) -> np.ndarray:
    texts, index = texts_of(data, column)
    return np.array(texts, dtype=object)[index]


def cell_text(column: Variable, cell: Any) -> str:
    if column.is_string:
        return "" if cell is None or cell != cell else str(cell)
    if cell != cell:
        return ""
    return (
        column.values[int(cell)] if column.is_discrete else column.str_val(cell) if column.is_time else f"{cell:.16g}"
    )


def spelling(text: str) -> str:
    """What is left when case, spaces and the form of a number or an accent are ignored."""
    plain = " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").replace("−", "-").casefold().split())
    return f"{float(plain) + 0:.16g}" if len(plain) < 16 and PLAIN_NUMBER.fullmatch(plain) else plain


def matcher(names: Sequence[str]) -> Callable[[str], int | None]:
    """Finds a text among the names: as it stands, or by its spelling if that fits only one."""
    exact, by_spelling = {name: index for index, name in enumerate(names)}, defaultdict(list)
    for index, name in enumerate(names):
        by_spelling[spelling(name)].append(index)

    def match(text: str) -> int | None:
        if text in exact:
            return exact[text]
        found = by_spelling.get(spelling(text), [])
        return found[0] if len(found) == 1 else None

    return match


def group_codes(data: Table, column: Variable) -> np.ndarray:
    """Equal for rows that share the column's value; a row with a blank stands alone."""
    texts, index = texts_of(data, column)
    codes = pd.factorize(np.array([text.strip() for text in texts], dtype=object))[0][index]
    is_blank = np.array([text.strip() in ("", "?") for text in texts])[index]
    return np.where(is_blank, len(texts) + np.arange(len(data)), codes)


def set_aside(data: Table, columns: Iterable[Variable | None]) -> Table:
    """The table with these features as metas, where no learner or preprocessor touches them."""
    domain = data.domain
    moved = [
        var for var in dict.fromkeys(columns) if var is not None and 0 <= domain.index(var) < len(domain.attributes)
    ]
    if not moved:
        return data
    kept = np.delete(np.arange(len(domain.attributes)), [domain.index(var) for var in moved])
    features = [domain.attributes[index] for index in kept]
    return rearranged(data, Domain(features, domain.class_vars, (*domain.metas, *moved)), data.X[:, kept])


def numbers_of(data: Table, column: Variable) -> np.ndarray:
    """Orange reads zeros and ones as categories, and "5%" or "0,5" as text."""
    if column.is_continuous:
        return np.asarray(data.get_column(column), dtype=float)
    texts, index = texts_of(data, column)
    numbers = []
    for text in texts:
        plain = spelling(text).replace(",", ".").removesuffix("%").strip()
        if plain not in BLANKS and not PLAIN_NUMBER.fullmatch(plain):
            raise ValueError(f"The column '{column.name}' must hold numbers, and has '{text}'. Correct it in the file.")
        numbers.append(np.nan if plain in BLANKS else float(plain) / (100 if "%" in text else 1))
    return np.array(numbers)[index]


def text_in(data: Table, column: Variable, row: int) -> str:
    """One cell, as Orange shows it."""
    index, n_features = data.domain.index(column), len(data.domain.attributes)
    if index < 0:
        cell = data.metas[row, -1 - index]
    else:
        cell = data.X[row, index] if index < n_features else data.Y.reshape(len(data), -1)[row, index - n_features]
    return column.str_val(cell) if column.is_continuous and cell % 1 else cell_text(column, cell)
