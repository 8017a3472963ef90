"""Finding a model's features in another table."""

import warnings
from collections.abc import Iterable, Sequence
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.table import DomainTransformationError

from ..core.features.bins import Matrix
from .cells import matcher
from .outputs import rebuilt
from .phrases import listed

# How deep a derived column's recipe is searched for its sources: a PCA's lie three objects down.
RECIPE_DEPTH = 4


class ColumnsMissing(DomainTransformationError, ValueError):
    """Orange's widgets catch the first base; scripts expect the second."""


def columns_of(data: Table, features: tuple[Variable, ...]) -> Matrix:
    """These features' columns, matched by name and value; without a copy if the table has just those."""
    given = data.domain.attributes
    if len(given) == len(features) and all(map(_same, given, features)):
        return data.X
    by_name = {var.name: index for index, var in enumerate(given)}
    if all(var.name in by_name and _same(given[by_name[var.name]], var) for var in features):
        return data.X[:, [by_name[var.name] for var in features]]
    sources = _sources(features, data.domain)
    missing = [var.name for var in sources if var not in data.domain]
    if missing and len(missing) == len(sources):
        raise ColumnsMissing(
            f"The data has none of the model's features ({listed(missing)}). "
            "Give its columns the same names and types with Edit Domain."
        )
    if missing:
        warnings.warn(f"The data lacks {listed(missing)}, or has it with another type; taken as missing.", stacklevel=4)
    return respelled(data, sources).transform(Domain(features)).X


def respelled(data: Table, wanted: Iterable[Variable]) -> Table:
    """The table with the categories that differ from the wanted ones in case or spaces spelled as those."""
    features, lookups = list(data.domain.attributes), {}
    for variable in wanted:
        if (
            variable.is_discrete
            and variable in data.domain
            and 0 <= (index := data.domain.index(variable)) < len(features)
        ):
            match, given = matcher(variable.values), features[index].values
            spelled = [value if (found := match(value)) is None else variable.values[found] for value in given]
            if spelled != list(given):
                lookups[index], values = pd.factorize(np.array(spelled, dtype=object))
                features[index] = DiscreteVariable(variable.name, list(values), compute_value=variable.compute_value)
    if not lookups:
        return data
    x = data.X.toarray() if sp.issparse(data.X) else data.X.copy()
    for index, lookup in lookups.items():
        x[:, index] = np.r_[lookup, np.nan][np.fmin(x[:, index], len(lookup)).astype(np.intp)]
    return rebuilt(data, Domain(features, data.domain.class_vars, data.domain.metas), data.Y, data.metas, x)


def _same(first: Variable, second: Variable) -> bool:
    return first is second or (first == second and getattr(first, "values", ()) == getattr(second, "values", ()))


def _sources(features: Sequence[Variable], domain: Domain) -> list[Variable]:
    """The columns that the features are, or are computed from. Orange has no interface for that."""
    found: dict[Variable, None] = {}
    seen: dict[int, object] = {}

    def search(part: Any, depth: int) -> None:
        if id(part) in seen or depth < 0:
            return
        seen[id(part)] = part
        if isinstance(part, Variable):
            if part.compute_value is None or part in domain:
                found[part] = None
            else:
                search(part.compute_value, RECIPE_DEPTH)
        elif isinstance(part, (Domain, list, tuple)):
            for item in part.attributes if isinstance(part, Domain) else part:
                search(item, depth - (not isinstance(item, Variable)))
        elif hasattr(part, "__dict__") and not isinstance(part, (Table, type, ModuleType)):
            for item in vars(part).values():
                search(item, depth - 1)

    for feature in features:
        search(feature, 0)
    return list(found)
