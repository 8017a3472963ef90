"""Building output tables. Inputs are never changed, and their arrays are shared where possible."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names


def _rebuilt(data: Table, domain: Domain, labels: np.ndarray, metas: np.ndarray, x: Any = None) -> Table:
    # Not from_numpy: it scans the features, and overwrites their infinities in place.
    table = Table()
    table.domain, table.name, table.attributes, table.ids = domain, data.name, dict(data.attributes), data.ids.copy()
    with table.unlocked_reference():
        table.X, table.Y, table.metas, table.W = data.X if x is None else x, labels, metas, data.W
    return table


def rearranged(data: Table, domain: Domain, x: Any) -> Table:
    """The same columns in other roles. Unlike ``transform``, it leaves the features ``x`` as sparse as they are."""
    metas = np.empty((len(data), len(domain.metas)), dtype=object)
    for index, variable in enumerate(domain.metas):
        metas[:, index] = data.get_column(variable)
    return _rebuilt(data, domain, data.get_column(domain.class_var).astype(float), metas, x)


def with_labels(data: Table, labels: np.ndarray, variable: DiscreteVariable | None = None) -> Table:
    """The same rows with other labels, and perhaps another class variable."""
    domain = data.domain if variable is None else Domain(data.domain.attributes, variable, data.domain.metas)
    return _rebuilt(data, domain, labels.astype(float), data.metas)


def with_metas(data: Table, columns: Sequence[tuple[Variable, np.ndarray]]) -> Table:
    """The same rows with more metas, renamed where the table already has their names."""
    variables = [var for var, _ in columns]
    names = get_unique_names(data.domain, [var.name for var in variables])
    variables = [var if var.name == name else var.copy(name=name) for var, name in zip(variables, names, strict=True)]
    domain = Domain(data.domain.attributes, data.domain.class_vars, (*data.domain.metas, *variables))
    old = data.metas.toarray() if sp.issparse(data.metas) else data.metas
    return _rebuilt(data, domain, data.Y, np.column_stack([*([old] if old.shape[1] else []), *(v for _, v in columns)]))


def value_counts(variable: DiscreteVariable, column: np.ndarray) -> np.ndarray:
    """How many cells hold each of the variable's values."""
    column = np.asarray(column, dtype=float)
    return np.bincount(column[~np.isnan(column)].astype(np.intp), minlength=len(variable.values))


def labels_like(variable: DiscreteVariable, name: str) -> DiscreteVariable:
    """A column that holds the class's values."""
    return DiscreteVariable(name, variable.values)


def from_records(name: str, texts: Sequence[str], numbers: Sequence[str], records: Iterable[Sequence]) -> Table:
    """A table from records that hold the ``texts`` (metas), then the ``numbers``."""
    cells = np.array(list(records), dtype=object).reshape(-1, len(texts) + len(numbers))
    domain = Domain([ContinuousVariable(n, number_of_decimals=3) for n in numbers], metas=[*map(StringVariable, texts)])
    table = Table.from_numpy(domain, cells[:, len(texts) :].astype(float), metas=cells[:, : len(texts)].copy())
    table.name = name
    return table


def without_metas(data: Table, unwanted: Sequence[Variable | None]) -> Table:
    kept = [index for index, var in enumerate(data.domain.metas) if var not in unwanted]
    domain = Domain(data.domain.attributes, data.domain.class_vars, [data.domain.metas[index] for index in kept])
    return _rebuilt(data, domain, data.Y, data.metas[:, kept])
