"""Tables to codes, and the domain that describes the bins."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.table import DomainTransformationError
from Orange.preprocess.discretize import Discretizer

from ..core.data.bins import Bins, Matrix, fit_bins
from ..core.data.codes import Codes
from ..core.progress import Progress, silent
from .notices import PLAIN_NUMBER
from .phrases import listed

MOST_ORDERED_VALUES = 32


class ColumnsMissing(DomainTransformationError, ValueError):
    """Orange's widgets catch the first base; scripts expect the second."""


@dataclass(frozen=True)
class Encoder:
    features: tuple[Variable, ...]
    bins: Bins

    def encode(self, data: Table, progress: Progress = silent) -> Codes:
        return self.bins.encode(columns_of(data, self.features), progress)

    def binned_features(self) -> list[DiscreteVariable]:
        return [self._binned_feature(index) for index in range(len(self.features))]

    def _binned_feature(self, index: int) -> DiscreteVariable:
        feature = self.features[index]
        if feature.is_discrete:
            return feature
        cuts = self.bins.cuts[: self.bins.sizes[index] - 1, index]
        # Orange's bins hold their lower end and ours the upper, so that "> 0" can stand for a word's presence.
        discretizer = Discretizer(feature, np.nextafter(cuts, np.inf).tolist())
        return DiscreteVariable(feature.name, _bin_names(feature, cuts), compute_value=discretizer)


def fit_encoder(
    features: Sequence[Variable], x: Matrix, weights: np.ndarray, n_bins: int
) -> tuple[Encoder, np.ndarray]:
    """Also returns each slot's position where values have an order: in bins, and in categories that are numbers."""
    sizes = np.array([len(var.values) if var.is_discrete else 0 for var in features])
    bins, positions = fit_bins(x, sizes, weights, n_bins)
    for index in np.flatnonzero((sizes > 2) & (sizes <= MOST_ORDERED_VALUES)):
        if all(map(PLAIN_NUMBER.fullmatch, values := features[index].values)):
            positions[bins.layout.starts[index] + np.arange(len(values))] = [float(value) for value in values]
    return Encoder(tuple(features), bins), positions


def columns_of(data: Table, features: tuple[Variable, ...]) -> Matrix:
    """These features' columns, matched by name and value; without a copy if the table has just those."""
    given = data.domain.attributes
    if len(given) == len(features) and all(map(_same, given, features)):
        return data.X
    by_name = {var.name: index for index, var in enumerate(given)}
    if all(var.name in by_name and _same(given[by_name[var.name]], var) for var in features):
        return data.X[:, [by_name[var.name] for var in features]]
    missing = [var.name for var in features if not _derivable(var, data.domain)]
    if len(missing) == len(features):
        raise ColumnsMissing(
            f"The data has none of the model's features ({listed(missing)}). "
            "Give its columns the same names and types with Edit Domain."
        )
    if missing:
        warnings.warn(f"The data lacks {listed(missing)}, or has it with another type; taken as missing.", stacklevel=4)
    return data.transform(Domain(features)).X


def _same(first: Variable, second: Variable) -> bool:
    return first is second or (first == second and getattr(first, "values", ()) == getattr(second, "values", ()))


def _derivable(variable: Variable, domain: Domain) -> bool:
    if variable in domain:
        return True
    source = getattr(variable.compute_value, "variable", None)
    return _derivable(source, domain) if isinstance(source, Variable) else variable.compute_value is not None


def _bin_names(feature: Variable, cuts: np.ndarray) -> list[str]:
    if not len(cuts):
        return ["any"]
    names = [feature.str_val(cut) for cut in cuts] if feature.is_time else []
    for digits in range(4, 18):
        if len(set(names)) == len(cuts):
            break
        names = [f"{cut:.{digits}g}" for cut in cuts]
    return [f"≤ {names[0]}", *(f"{low} - {high}" for low, high in pairwise(names)), f"> {names[-1]}"]
