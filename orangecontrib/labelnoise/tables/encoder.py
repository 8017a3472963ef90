"""Tables to codes, and the domain that describes the bins."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.discretize import Discretizer
from Orange.preprocess.impute import ReplaceUnknowns

from ..core.features.bins import Bins, Matrix, fit_bins
from ..core.features.codes import Codes
from ..progress import Progress, part, silent
from .cells import PLAIN_NUMBER
from .matching import columns_of

MOST_ORDERED_VALUES = 32
BLANK_SAMPLE = 20_000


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


def usable_features(domain: Domain) -> tuple[Variable, ...]:
    return tuple(var for var in domain.attributes if not isinstance(var, DiscreteVariable) or var.values)


def encode_features(
    data: Table, features: tuple[Variable, ...], weights: np.ndarray, n_bins: int, progress: Progress
) -> tuple[Encoder, np.ndarray, Codes]:
    """The encoder, the positions and the table's codes. A table without features gets one constant.

    A slot has a position where values have an order: in bins, and in categories that are numbers.
    """
    x = columns_of(data, features) if features else np.zeros((len(data), 1))
    filled = with_blanks_as_values(features, x)
    if any(new is not old for new, old in zip(filled, features, strict=True)):
        x = columns_of(data, filled)
    features = filled or (ContinuousVariable("constant"),)
    sizes = np.array([len(var.values) if isinstance(var, DiscreteVariable) else 0 for var in features])
    bins, positions = fit_bins(x, sizes, weights, n_bins, part(progress, 0, 0.1))
    for index in np.flatnonzero((sizes > 2) & (sizes <= MOST_ORDERED_VALUES)):
        if all(map(PLAIN_NUMBER.fullmatch, values := features[index].values)):
            positions[bins.layout.starts[index] + np.arange(len(values))] = [float(value) for value in values]
    return Encoder(features, bins), positions, bins.encode(x, part(progress, 0.1, 1))


def with_blanks_as_values(features: Sequence[Variable], x: Matrix) -> tuple[Variable, ...]:
    """A column that holds one value or a blank, as a ticked box does, can only speak through its blanks."""
    if sp.issparse(x):
        return tuple(features)
    sample = x[:: max(len(x) // BLANK_SAMPLE, 1)]
    is_blank, changed = np.isnan(sample), list(features)
    for index in np.flatnonzero(is_blank.any(axis=0) & ~is_blank.all(axis=0)):
        feature, known = features[index], sample[~is_blank[:, index], index]
        if known.min() == known.max() and np.isfinite(known[0]):
            if feature.is_discrete:
                values = (*feature.values, get_unique_names(list(feature.values), "(blank)"))
                changed[index] = DiscreteVariable(
                    feature.name, values, compute_value=ReplaceUnknowns(feature, len(values) - 1)
                )
            else:
                changed[index] = ContinuousVariable(
                    feature.name, compute_value=ReplaceUnknowns(feature, float(known[0] == 0))
                )
    return tuple(changed)


def _bin_names(feature: Variable, cuts: np.ndarray) -> list[str]:
    if not len(cuts):
        return ["any"]
    names = [feature.str_val(cut) for cut in cuts] if feature.is_time else []
    for digits in range(4, 18):
        if len(set(names)) == len(cuts):
            break
        names = [f"{cut:.{digits}g}" for cut in cuts]
    return [f"≤ {names[0]}", *(f"{low} - {high}" for low, high in pairwise(names)), f"> {names[-1]}"]
