"""Columns that name a patient or a site, whose rows share their mistakes."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import Table, Variable

from ..core.checks.provenance import FEWEST_GROUPS, marks_related_rows
from ..core.features.groups import Groups
from .answers.row_keys import ID_NAME, PASSING

MOST_SEARCHED_CELLS, MOST_SEARCHED_COLUMNS = 5_000_000, 100
GROUP_NAME = re.compile(r"patient|subject|person|participant|customer|user|group", re.IGNORECASE)


def guess_groups(data: Table, kept: np.ndarray, labels: np.ndarray, taken: Collection[str]) -> Variable | None:
    """Of several metas, the one that keeps the most rows together. ``labels`` are those of the ``kept`` rows."""
    places = [
        (var, data.metas, index)
        for index, var in enumerate(data.domain.metas)
        if var.name not in taken and not var.is_time and not PASSING.fullmatch(var.name)
    ]
    found = {}
    for column in _candidates(places):
        codes = _codes(data, column, kept)
        is_ordered = column.is_continuous and not _numbers_groups(column, codes)
        if marks_related_rows(codes, labels, is_ordered=is_ordered):
            found[column] = len(np.unique(codes))
    return min(found, key=found.__getitem__, default=None)


def group_features(data: Table, kept: np.ndarray, labels: np.ndarray) -> list[Variable]:
    """A feature may well decide the class, so it is named only if its groups are labeled as wholes."""
    features = data.domain.attributes if len(data) * len(data.domain.attributes) <= MOST_SEARCHED_CELLS else ()
    found = []
    for column in _candidates([(var, data.X, index) for index, var in enumerate(features[:MOST_SEARCHED_COLUMNS])]):
        codes = _codes(data, column, kept)
        if Groups.from_codes(codes, labels).share_labels and marks_related_rows(
            codes, labels, is_ordered=column.is_continuous
        ):
            found.append(column)
    return found


def _candidates(places: list[tuple[Variable, Any, int]]) -> list[Variable]:
    """By place, since a look-up by variable makes Orange index all of a wide table's columns."""
    varied = [place for place in places if not place[0].is_discrete or len(place[0].values) >= FEWEST_GROUPS]
    return [
        column
        for column, array, index in varied[:MOST_SEARCHED_COLUMNS]
        if not column.is_continuous or not _has_fractions(array[:200, [index]])
    ]


def _codes(data: Table, column: Variable, kept: np.ndarray) -> np.ndarray:
    """They rise with a number, and a row with a blank stands alone."""
    cells = data.get_column(column)[kept]
    codes = pd.factorize(cells, sort=column.is_continuous)[0]
    return np.where((codes < 0) | (cells == ""), len(codes) + np.arange(len(codes)), codes)


def _numbers_groups(column: Variable, codes: np.ndarray) -> bool:
    """Unlike an age or a score, a patient's number is named as one, or has its rows in one run."""
    is_named = ID_NAME.search(column.name.lower()) or ID_NAME.search(column.name) or GROUP_NAME.search(column.name)
    return bool(is_named or np.count_nonzero(np.diff(codes)) < len(np.unique(codes)))


def _has_fractions(cells: Any) -> bool:
    return bool((np.modf((cells.toarray() if sp.issparse(cells) else cells).astype(float))[0] > 0).any())
