"""Copies of Orange's variables and models without the training rows and metas that they drag along.

Those hide in many places: a PCA's recipe keeps its whole domain, an imputer a model, and Orange's Tree its table.
So a copy is made by pickling, which reaches them all.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from Orange.base import Model
from Orange.data import Domain, Table, Variable
from Orange.preprocess.impute import ReplaceUnknownsRandom
from Orange.statistics import distribution
from Orange.tree import Node

from ..tables.outputs import rebuilt

T = TypeVar("T")
PROTOCOL = 4
VALUES_IN_A_MEAN = 4


def stripped(thing: T) -> T:
    """The copy computes what the original does. It keeps a meta, or a table's numbers, only where it needs them."""
    return pickle.loads(stripped_bytes(thing))  # type: ignore[no-any-return]


def stripped_bytes(thing: Any) -> bytes:
    stripper = Stripper(thing)
    keeps_tables = stripper.met_tables and not _works(pickle.loads(stripper.pickled))
    if keeps_tables or stripper.dropped_metas & stripper.variables.keys():
        stripper = Stripper(thing, stripper.variables.keys(), keeps_tables)
    return stripper.pickled


def saved_columns(features: Sequence[Variable], class_var: Variable, original: Domain) -> dict[str, Any]:
    """A column that the model does not read, such as a group, keeps only its name and its place in a row."""
    derived = [var for var in features if var.compute_value is not None]
    read = {var.name for var in (*features, *Stripper(derived).variables.values())}
    columns = [var if var.name in read else type(var)(var.name) for var in original.attributes]
    state = {"features": features, "class_var": class_var, "original_domain": Domain(columns, original.class_vars)}
    is_derived = any(var.compute_value is not None for var in (*derived, class_var, *original.class_vars))
    return stripped(state) if is_derived else state


def strip_when_saved(model: Model) -> None:
    """For another learner's model, which Tree Viewer needs whole and which may yet be sent to Save Model."""

    def reduce(protocol: int) -> tuple[Any, ...]:
        copy = stripped(model)
        if isinstance(rows := getattr(model, "instances", None), Table):
            copy.instances = _blank(copy.domain, rows)  # or Tree Viewer would fail on a click
        return pickle.loads, (pickle.dumps(copy, protocol),)

    vars(model)["__reduce_ex__"] = reduce


def with_saved_columns(data: Table, saved: Domain) -> Table:
    """Orange knows a derived column by its recipe, and takes a stripped copy of that for another column."""
    given = {var.name: var for var in data.domain.variables if var.compute_value is not None}
    own = [var for var in saved.variables if var.compute_value is not None and given.get(var.name, var) != var]
    if not own:
        return data
    try:
        copies = stripped([given[var.name] for var in own])
    except (pickle.PicklingError, AttributeError, TypeError):  # what cannot be saved is not what was saved
        return data
    values, own_values = ([getattr(var, "values", ()) for var in some] for some in (copies, own))
    if values != own_values or (copies != own and Contents(copies).pickled != Contents(own).pickled):
        return data
    by_name = {var.name: var for var in own}
    features, targets = (
        [by_name.get(var.name, var) for var in some] for some in (data.domain.attributes, data.domain.class_vars)
    )
    return rebuilt(data, Domain(features, targets, data.domain.metas), data.Y, data.metas)


class Stripper(pickle.Pickler):
    """Pickles one thing, and notes what it met. Variables go by ``id``, since derived ones are dear to compare."""

    def __init__(self, thing: Any, kept_metas: Collection[int] = (), keeps_tables: bool = False) -> None:
        super().__init__(stream := io.BytesIO(), PROTOCOL)
        self.kept_metas, self.keeps_tables = kept_metas, keeps_tables
        self.variables: dict[int, Variable] = {}
        self.models: list[Model] = []
        self.dropped_metas: set[int] = set()
        self.met_tables = False
        self.dump(thing)
        self.pickled = stream.getvalue()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Variable):
            self.variables[id(thing)] = thing
        elif isinstance(thing, Domain) and thing.variables:  # a domain of metas alone is there to read them
            self.dropped_metas.update(map(id, thing.metas))
            return _reduced(thing, _metas=tuple(var for var in thing.metas if id(var) in self.kept_metas))
        elif isinstance(thing, Table):
            self.met_tables = True
            if not self.keeps_tables:
                return type(None), ()
            return Table.from_numpy, (Domain(thing.domain.attributes, thing.domain.class_vars), thing.X, thing.Y)
        elif isinstance(thing, Model):
            self.models.append(thing)
            return _reduced(thing, original_data=None, instances=None)
        elif isinstance(thing, Node):
            return _reduced(thing, subset=np.arange(len(thing.subset)))
        elif isinstance(thing, ReplaceUnknownsRandom) and thing.variable.is_continuous:
            return ReplaceUnknownsRandom, (thing.variable, _coarse(thing.distribution))
        return NotImplemented


class Contents(pickle.Pickler):
    """Bytes that are the same for two copies of a thing. A PCA, for one, is equal only to itself."""

    def __init__(self, thing: Any) -> None:
        super().__init__(stream := io.BytesIO(), PROTOCOL)
        self.dump(thing)
        self.pickled = stream.getvalue()

    def persistent_id(self, thing: Any) -> bytes | None:
        """Copies differ in the order of their sets, and in which of their texts are one object."""
        if isinstance(thing, set):
            return ascii(sorted(map(ascii, thing))).encode()
        return ascii(thing).encode() if isinstance(thing, str) else None


def _reduced(thing: Any, **changes: Any) -> tuple[Any, ...]:
    """How its class pickles it, but for those of the ``changes`` that its state has."""

    def changed(state: Any) -> Any:
        if isinstance(state, dict):
            return {name: changes.get(name, value) for name, value in state.items() if name != "__reduce_ex__"}
        return tuple(map(changed, state)) if type(state) is tuple else state

    kind: Any = type(thing)
    parts = kind.__reduce_ex__(thing, PROTOCOL)
    return *parts[:2], *changed(parts[2:])


def _blank(domain: Domain, rows: Table) -> Table:
    """As many rows, with nothing in them."""
    shape = len(rows), len(domain.attributes)
    x = sp.csr_matrix(shape) if sp.issparse(rows.X) else np.full(shape, np.nan)
    return Table.from_numpy(Domain(domain.attributes, domain.class_vars), x, np.full(len(rows), np.nan))


def _coarse(spread: distribution.Continuous) -> distribution.Continuous:
    """The means of runs of neighbouring values, in place of every value of the column."""
    values, counts = np.asarray(spread)
    starts = np.arange(max(len(values) // VALUES_IN_A_MEAN, 1)) * VALUES_IN_A_MEAN
    sizes = np.add.reduceat(counts, starts)
    return distribution.Continuous([np.add.reduceat(values * counts, starts) / sizes, sizes], spread.variable)


def _works(copy: Any) -> bool:
    """Whether its recipes and models run without their tables, on made-up rows."""
    found = Stripper(copy)
    by_name = {var.name: var for var in found.variables.values() if var.compute_value is None and var.is_primitive()}
    cells = np.repeat([[0], [np.nan]], len(by_name), axis=1)
    rows = Table.from_numpy(Domain(list(by_name.values())), cells)
    try:
        for var in found.variables.values():
            rows.transform(Domain([], None, [var]))
        for model in found.models:
            model(rows)
    except Exception:  # others' code, which finds None where its table was
        return False
    return True
