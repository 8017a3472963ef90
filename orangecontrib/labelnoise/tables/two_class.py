"""Positive and unlabeled data as people have it, brought into one table with a two-valued class."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ..core.features.bins import Matrix
from .cells import set_aside
from .corpus import is_corpus, join_documents
from .matching import columns_of, respelled
from .outputs import rearranged, value_counts, with_labels, with_metas, with_repair
from .phrases import listed
from .spellings import spellings_by_class
from .validation import row_weights, value_index

# That the unlabeled rows are a sample of their own is the one value of a column, which survives a file and Merge Data.
# It is also a key of Table.attributes, which survives Select Columns.
DESIGN, TWO_TABLES = "Sampling", "positives and unlabeled rows were sampled apart"
NOT_POSITIVE = {"0", "-1", "no", "false", "negative", "unlabeled", "unlabelled", "unknown", "other"}


def design_column(domain: Domain) -> Variable | None:
    columns = (var for var in domain.metas + domain.attributes if var.name.startswith(DESIGN) and var.is_discrete)
    return next((var for var in columns if TWO_TABLES in var.values), None)


def is_one_table(data: Table) -> bool:
    return not data.attributes.get(TWO_TABLES) and design_column(data.domain) is None


def two_valued(variable: DiscreteVariable, positive: str) -> DiscreteVariable:
    """The variable itself if it has two values, or else one with the positive value and "other"."""
    value_index(variable, positive)
    if len(variable.values) == 2:
        return variable
    return DiscreteVariable(variable.name, (str(positive), get_unique_names([str(positive)], "other")))


def likely_positive(data: Table, label: DiscreteVariable) -> str:
    """The rarest value that occurs and does not read as "no"."""
    counts = dict(zip(label.values, value_counts(label, data.get_column(label)), strict=True))
    return str(min(counts, key=lambda name: (not counts[name], name.casefold() in NOT_POSITIVE, counts[name], name)))


def as_target(data: Table, label: DiscreteVariable) -> Table:
    """The table with this column as its class, and any other targets as metas."""
    domain = data.domain
    if domain.class_vars == (label,):
        return data
    features = tuple(var for var in domain.attributes if var != label)
    metas = [var for var in domain.metas + domain.class_vars if var != label]
    return rearranged(data, Domain(features, label, metas), columns_of(data, features))


def with_two_valued_class(data: Table, positive: str) -> Table:
    given = data.domain.class_var
    variable = two_valued(given, positive)
    index = variable.values.index(positive)
    return with_labels(data, np.where(value_index(given, positive) == data.Y, index, 1 - index), variable)


def combine(
    positives: Table,
    unlabeled: Table,
    positive: str,
    label: DiscreteVariable | None = None,
    aside: Sequence[str | None] = (),
) -> Table:
    for table, name in ((positives, "positives"), (unlabeled, "unlabeled rows")):
        if not isinstance(table, Table) or not len(table):
            raise ValueError(f"There are no {name}. Give a table that has some.")
    positives, unlabeled = (
        set_aside(table, [table.domain[name] for name in aside if isinstance(name, str) and name in table.domain])
        for table in (respelled(positives, unlabeled.domain.attributes), unlabeled)
    )
    tables, positive = (positives, unlabeled), str(positive)
    targets = [var for table in tables for var in table.domain.class_vars]
    if label is None:
        label = next((var for var in targets if var.is_discrete and positive in var.values), None)
    left_out = {var.name for var in targets} | ({label.name} if label else set())
    features, unmatched = _shared_features(positives.domain, unlabeled.domain, left_out)
    if not features:
        remedy = "Give their columns the same names and types with Edit Domain."
        if all(any(var.compute_value for var in table.domain.attributes) for table in tables):
            remedy = "They were computed apart. Compute them on one table, and then split it with Select Rows."
        raise ValueError(f"The two tables share no features (unmatched: {listed(unmatched) or 'none'}). {remedy}")
    metas = _all_metas(tables, {var.name for var in features} | ({label.name} if label else set()))
    taken = [var.name for var in (*features, *metas)]
    variable = two_valued(label or DiscreteVariable(get_unique_names(taken, "class"), (positive,)), positive)
    if len(spellings_by_class(variable.values)) < 2:
        variable = two_valued(DiscreteVariable(variable.name, (positive,)), positive)

    marked = np.ones(len(positives), dtype=bool)
    if label is not None and label in positives.domain and positive in positives.domain[label.name].values:
        own, values = positives.get_column(label.name), positives.domain[label.name].values
        spelled_alike = next(one for one in spellings_by_class(values) if values.index(positive) in one)
        is_positive = np.isin(own, spelled_alike)
        marked = is_positive if is_positive.any() else np.isnan(own)
    index = variable.values.index(positive)
    labels = np.r_[np.where(marked, index, 1 - index), np.full(len(unlabeled), 1 - index)].astype(float)
    leader = positives if is_corpus(positives) and not is_corpus(unlabeled) else unlabeled
    combined = type(leader).from_numpy(
        Domain(features, variable, metas),
        _stacked([columns_of(table, features) for table in tables]),
        labels,
        np.vstack([table.transform(Domain([], metas=metas)).to_dense().metas for table in tables]),
        np.concatenate([row_weights(table) for table in tables]) if any(t.has_weights() for t in tables) else None,
        attributes=leader.attributes | {TWO_TABLES: True},
        ids=np.r_[positives.ids, unlabeled.ids],
    )
    join_documents(combined, tables)
    if design_column(combined.domain) is None:
        combined = with_metas(combined, [(DiscreteVariable(DESIGN, (TWO_TABLES,)), np.zeros(len(combined)))])
    if unmatched:
        return with_repair(combined, f"Left out, as not in both tables with one type: {listed(unmatched, 10)}.")
    return combined


def _stacked(parts: list[Matrix]) -> Matrix:
    sparse = any(map(sp.issparse, parts))
    x = sp.vstack([sp.csr_matrix(part, dtype=float) for part in parts], format="csr") if sparse else np.vstack(parts)
    cells: Matrix = x.data if sparse else x
    cells[np.isinf(cells)] = np.nan  # Orange would do this, but fails on sparse tables
    return x


def _merged(first: Variable, second: Variable) -> Variable:
    if not first.is_discrete or set(second.values) <= set(first.values):
        return first
    values = (*first.values, *(value for value in second.values if value not in first.values))
    merged = DiscreteVariable(first.name, values, compute_value=first.compute_value)
    merged.attributes = dict(first.attributes)
    return merged


def _shared_features(first: Domain, second: Domain, left_out: set[str]) -> tuple[tuple[Variable, ...], list[str]]:
    ours, theirs = ({var.name: var for var in d.attributes if var.name not in left_out} for d in (first, second))
    shared = {name: _merged(theirs[name], var) for name, var in ours.items() if name in theirs and theirs[name] == var}
    return tuple(shared.values()), [name for name in ours | theirs if name not in shared]


def _all_metas(tables: tuple[Table, Table], taken: set[str]) -> list[Variable]:
    """Names and IDs must reach the ranked pool, so where the tables disagree the pool's column wins."""
    metas: dict[str, Variable] = {}
    for var in (var for table in reversed(tables) for var in (*table.domain.metas, *table.domain.class_vars)):
        if var.name not in taken:
            metas[var.name] = _merged(known, var) if (known := metas.get(var.name, var)) == var else known
    return list(metas.values())
