"""What looks amiss in a table that can still be used."""

import re
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from Orange.data import DiscreteVariable, Table, Variable

from ..core.diagnostics.provenance import FEWEST_GROUPS, marks_related_rows, weights_follow_label
from ..core.warning import NoiseWarning
from .cells import PLAIN_NUMBER, spelling
from .outputs import value_counts
from .phrases import count_of, listed
from .sentences import worded
from .votes.tags import holds_tags, tag_source

MOST_SEARCHED_CELLS, MOST_SEARCHED_COLUMNS = 5_000_000, 100
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp")
UNLABELED = "counted as unlabeled"
NUMBER = re.compile(r"[-+−]?[$€£]? ?(\d+([.,' \u00a0\u202f]\d+)*|[.,]\d+)([eE][-+]?\d+)? ?[%$€£]?")


def label_warnings(variable: DiscreteVariable, labels: np.ndarray, blanks_are: str) -> list[NoiseWarning]:
    """``blanks_are`` says what is done with rows that have no label."""
    found, counts = [], value_counts(variable, labels)
    spellings = defaultdict(list)
    for index in np.flatnonzero(counts):
        spellings[spelling(variable.values[index])].append(variable.values[index])
    if alike := [listed(names) for names in spellings.values() if len(names) > 1]:
        found.append(worded("similar_labels", "; ".join(alike)))
    if holds_tags([variable.values[index] for index in np.flatnonzero(counts)]):
        found.append(worded("tags_as_labels"))
    expected = blanks_are == UNLABELED and np.count_nonzero(counts) < 2  # positives, and blanks for all other rows
    if (blank := len(labels) - int(counts.sum())) and not expected:
        found.append(worded("blank_labels", count_of(blank, "row"), blanks_are))
    return found


def column_warnings(data: Table) -> list[NoiseWarning]:
    """Columns that Orange's readers probably took for something else than was meant."""
    domain, found = data.domain, []
    categorical = [var for var in domain.attributes if var.is_discrete and len(var.values) > 2]
    misread = [var.name for var in categorical if _misread_numbers(var.values)]
    misread += [var.name for var in domain.metas if var.is_string and _misread_numbers(_some_texts(data, var))]
    if misread:
        found.append(worded("misread_numbers", listed(misread)))
    if ids := [var.name for var in categorical if len(var.values) > max(20, len(data) / 2) and var.name not in misread]:
        found.append(worded("id_feature", listed(ids)))
    if domain.class_var is not None and re.fullmatch(r"Feature \d+", domain.class_var.name):
        found.append(worded("no_header"))
    return found


def _some_texts(data: Table, variable: Variable) -> list[str]:
    return list({str(text).strip() for text in data[:200].get_column(variable)} - {"", "?", "nan"})


def _misread_numbers(texts: Any) -> bool:
    """Numbers that are spelled in a way that Orange does not read, or many numbers among a few words."""
    numbers = [text for text in texts[:200] if NUMBER.fullmatch(text)]
    words = len(texts[:200]) - len(numbers)
    if words > 3 or len(numbers) < 3:
        return False
    return (words > 0 and len(numbers) >= 10) or not all(map(PLAIN_NUMBER.fullmatch, numbers))


def weight_warnings(weights: np.ndarray, labels: np.ndarray) -> list[NoiseWarning]:
    return [worded("weights_follow_label")] if np.ptp(weights) > 0 and weights_follow_label(weights, labels) else []


def related_row_warnings(data: Table, kept: np.ndarray, labels: np.ndarray, n_classes: int) -> list[NoiseWarning]:
    """Columns that seem to name a patient or a site. ``labels`` are those of the ``kept`` rows."""
    features = data.domain.attributes if len(data) * len(data.domain.attributes) <= MOST_SEARCHED_CELLS else ()
    # By place, since a look-up by variable makes Orange index all of a wide table's columns.
    places = [
        (var, data.metas, index) for index, var in enumerate(data.domain.metas) if var.name != tag_source(data.domain)
    ]
    places += [(var, data.X, index) for index, var in enumerate(features[:MOST_SEARCHED_COLUMNS])]
    candidates = [place for place in places if not place[0].is_discrete or len(place[0].values) >= FEWEST_GROUPS]
    names = []
    for column, array, index in candidates[:MOST_SEARCHED_COLUMNS]:
        if column.is_continuous and _has_fractions(array[:200, [index]]):
            continue
        is_ordered = column.is_continuous and column not in data.domain.metas
        cells = data.get_column(column)[kept]
        codes = pd.factorize(cells, sort=is_ordered)[0]
        codes = np.where((codes < 0) | (cells == ""), len(codes) + np.arange(len(codes)), codes)
        if marks_related_rows(codes, labels, n_classes, is_ordered=is_ordered):
            names.append(column.name)
    return [worded("related_rows", listed(names, 3))] if names else []


def _has_fractions(cells: Any) -> bool:
    return bool((np.modf((cells.toarray() if sp.issparse(cells) else cells).astype(float))[0] > 0).any())


def holds_images(data: Table, column: Variable) -> bool:
    texts = _some_texts(data, column)
    by_name = bool(texts) and all(text.lower().partition("?")[0].endswith(IMAGE_SUFFIXES) for text in texts)
    return column.attributes.get("type") == "image" or by_name
