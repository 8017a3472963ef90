"""Building output tables. Inputs are never changed, and cannot be changed through an output."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names

from .corpus import forget_dropped_columns

# An array with more cells than this is shared, and read-only, instead of copied.
MOST_COPIED_CELLS = 5_000_000
SHARED_FEATURES = "_shared_features"
MOST_DENSE_CELLS = 20_000_000
# In Table.attributes: what was put right on the way to a `Dataset`, which takes these sentences over
REPAIRS = "label noise repairs"


def rebuilt(data: Table, domain: Domain, labels: np.ndarray, metas: np.ndarray, x: Any = None) -> Table:
    """A shallow copy keeps the subclass, such as a Corpus with its tokens; from_numpy would also edit infinities."""
    table = object.__new__(type(data))
    table.__dict__.update(data.__dict__)
    table.domain, table.attributes, table.ids = domain, dict(data.attributes), data.ids.copy()
    with table.unlocked_reference():
        features = data.X if x is None else x
        table.X = features if features is vars(data).get(SHARED_FEATURES) else _own(features)
        table.Y, table.W, table.metas = _own(labels), _own(data.W), _own(metas) if metas is data.metas else metas
    forget_dropped_columns(table, data)
    return table


def sharing_features(data: Table) -> Table:
    """For a widget that sends a large table after every answer: tables built from this one share its features."""
    if sp.issparse(data.X) or data.X.size <= MOST_COPIED_CELLS // 10:
        return data
    table = rebuilt(data, data.domain, data.Y, data.metas)
    table.X.flags.writeable = False
    setattr(table, SHARED_FEATURES, table.X)
    return table


def _own(array: Any) -> Any:
    if array.size <= MOST_COPIED_CELLS:
        return array.copy()
    if sp.issparse(array):
        shared = copy(array)
        shared.data = _own(array.data)
        return shared
    view = array.view()
    view.flags.writeable = False
    return view


def rearranged(data: Table, domain: Domain, x: Any) -> Table:
    """The same columns in other roles. Unlike ``transform``, it leaves the features ``x`` as sparse as they are."""
    metas = np.empty((len(data), len(domain.metas)), dtype=object)
    for index, variable in enumerate(domain.metas):
        metas[:, index] = data.get_column(variable)
    labels = np.array([data.get_column(variable) for variable in domain.class_vars], dtype=float)
    labels = labels.reshape(len(domain.class_vars), len(data))
    return rebuilt(data, domain, labels[0] if len(labels) == 1 else labels.T, metas, x)


def dense_for_saving(data: Table) -> Table:
    """Save Data writes a sparse table only as a pickle. Features that would be too many are left out."""
    if not sp.issparse(data.X):
        return data
    if len(data) * data.X.shape[1] <= MOST_DENSE_CELLS:
        return rebuilt(data, data.domain, data.Y, data.metas, data.X.toarray())
    domain = Domain([], data.domain.class_vars, data.domain.metas)
    return rebuilt(data, domain, data.Y, data.metas, np.empty((len(data), 0)))


def with_labels(data: Table, labels: np.ndarray, variable: DiscreteVariable | None = None) -> Table:
    """The same rows with other labels, and perhaps another class variable."""
    domain = data.domain if variable is None else Domain(data.domain.attributes, variable, data.domain.metas)
    return rebuilt(data, domain, labels.astype(float), data.metas)


def with_weights(data: Table, weights: np.ndarray) -> Table:
    """Weights that are all 1 are dropped, since Impute and Normalize fail on a weighted table."""
    table = rebuilt(data, data.domain, data.Y, data.metas)
    with table.unlocked_reference():
        table.W = weights if (weights != 1).any() else np.empty((len(data), 0))
    return table


def with_repair(data: Table, repair: str) -> Table:
    """``data`` is a table that we have just built, and is marked in place."""
    data.attributes[REPAIRS] = (*data.attributes.get(REPAIRS, ()), repair)
    return data


def without_repairs(data: Table) -> Table:
    if REPAIRS not in data.attributes:
        return data
    table = rebuilt(data, data.domain, data.Y, data.metas)
    del table.attributes[REPAIRS]
    return table


def with_metas(data: Table, columns: Sequence[tuple[Variable, np.ndarray]], at: int | None = None) -> Table:
    """The same rows with more metas, ``at`` this place or else last. They are renamed if their names are taken."""
    variables = [var for var, _ in columns]
    wanted = tuple(var.name for var in variables)
    # Orange would match a pattern against each of 20,000 genes' names.
    alike = [var.name for var in (*data.domain.variables, *data.domain.metas) if var.name.startswith(wanted)]
    names = get_unique_names(alike, list(wanted))
    variables = [var if var.name == name else var.copy(name=name) for var, name in zip(variables, names, strict=True)]
    metas, old = data.domain.metas, data.metas.toarray() if sp.issparse(data.metas) else data.metas
    at = len(metas) if at is None else at
    domain = Domain(data.domain.attributes, data.domain.class_vars, (*metas[:at], *variables, *metas[at:]))
    cells = [*old.T[:at], *(values for _, values in columns), *old.T[at:]]
    return rebuilt(data, domain, data.Y, np.column_stack(cells))


def value_counts(variable: DiscreteVariable, column: np.ndarray) -> np.ndarray:
    """How many cells hold each of the variable's values."""
    column = np.asarray(column, dtype=float)
    return np.bincount(column[~np.isnan(column)].astype(np.intp), minlength=len(variable.values))


def labels_like(variable: DiscreteVariable, name: str) -> DiscreteVariable:
    """A column that holds the class's values."""
    return DiscreteVariable(name, variable.values)


def from_records(
    name: str,
    metas: Sequence[str],
    features: Sequence[str],
    records: Iterable[Sequence],
    decimals: Mapping[str, int] | None = None,
) -> Table:
    """A table from records that hold the ``metas``, then the ``features``.

    Orange shows metas first, so the main figures are metas. A meta is text unless ``decimals`` names it, and a feature
    has three decimals unless it does.
    """
    decimals = decimals or {}
    cells = np.array(list(records), dtype=object).reshape(-1, len(metas) + len(features))
    domain = Domain(
        [rounded_column(title, decimals.get(title, 3)) for title in features],
        metas=[rounded_column(one, decimals[one]) if one in decimals else StringVariable(one) for one in metas],
    )
    table = Table.from_numpy(domain, cells[:, len(metas) :].astype(float), metas=cells[:, : len(metas)].copy())
    table.name = name
    return table


def without_metas(data: Table, unwanted: Sequence[Variable | None]) -> Table:
    kept = [index for index, var in enumerate(data.domain.metas) if var not in unwanted]
    domain = Domain(data.domain.attributes, data.domain.class_vars, [data.domain.metas[index] for index in kept])
    return rebuilt(data, domain, data.Y, data.metas[:, kept])


def rounded_column(name: str, decimals: int = 3) -> ContinuousVariable:
    """Shown and saved with these decimals. Orange adds two to the stated ones wherever those would round a value."""
    return ContinuousVariable(name, number_of_decimals=max(decimals - 2, 0))


def ranking_column(name: str, n_rows: int) -> ContinuousVariable:
    """Save Data rounds to a column's decimals, and these keep every two rows apart."""
    return rounded_column(name, len(str(n_rows)) + 1)
