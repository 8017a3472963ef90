"""Equal rows of features: whether they are copies, or different things that the features cannot tell apart."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from ..randomness import mix
from ..rounding import number_bits
from .codes import blocks

MOST_ROWS, MOST_COLUMNS = 20_000, 100
# Where every cell is a measurement, as in an embedding, so many columns tell the rows apart.
MOST_MEASUREMENTS, SAMPLED, MOSTLY = 128, 100, 0.8
# Equal rows are copies if there are this many times more pairs of them than chance should give.
BEYOND_CHANCE = 10


def row_hashes(x: Any) -> np.ndarray:
    """Equal for rows that are equal in seven digits, which survive a spreadsheet. 0 for a row of zeros."""
    hashes = np.zeros(x.shape[0], dtype=np.uint64)
    if sp.issparse(x):
        cells = sp.coo_array(x)
        np.add.at(hashes, cells.row, _terms(cells.data, cells.col))
        return hashes
    for part in blocks(*x.shape):
        hashes[part] = _terms(x[part], np.arange(x.shape[1])).sum(axis=1)
    return hashes


def _terms(cells: np.ndarray, columns: np.ndarray) -> np.ndarray:
    bits = number_bits(np.asarray(cells, dtype=float))
    return mix(mix(bits) + mix(columns.astype(np.uint64))) * (bits != 0)


def are_repeats_chance(x: Any, hashes: np.ndarray) -> bool:
    """Where rows are often equal in all features but one, they are at times equal in that one too."""
    step = len(hashes) // MOST_ROWS + 1
    x, hashes = x[::step], hashes[::step]
    uses = np.asarray((x != 0).sum(axis=0)).ravel()
    columns = np.argsort(-uses, kind="stable")[:MOST_COLUMNS]
    cells, n_equal, expected = x[:, columns], _n_equal_pairs(hashes[hashes != 0]), 0.0
    for own in _terms(cells.toarray() if sp.issparse(cells) else cells, columns).T:
        n_agreeing, n_pairs = _n_equal_pairs(own), len(own) * (len(own) - 1) / 2
        if n_agreeing < n_pairs:
            n_nearly = _n_equal_pairs((hashes - own)[hashes != 0]) - n_equal
            expected = max(expected, n_nearly * n_agreeing / (n_pairs - n_agreeing))
    return n_equal < BEYOND_CHANCE * expected


def _n_equal_pairs(keys: np.ndarray) -> float:
    counts = np.bincount(pd.factorize(keys)[0])
    return float(counts @ (counts - 1) / 2)


def standardised(x: Any, rows: np.ndarray, n_values: np.ndarray) -> Any:
    """Numbers in standard deviations, and a column for each category. ``n_values`` is 0 for a numeric feature.

    In a bag of words, short rows would all be near each other, so there each row gets the length 1.
    """
    if not sp.issparse(x) and x.shape[1] > MOST_MEASUREMENTS and not n_values.any() and x[rows[:SAMPLED]].all():
        step = x.shape[1] // MOST_MEASUREMENTS + 1
        x, n_values = x[:, ::step], n_values[::step]
    x = x[rows]
    if sp.issparse(x) or (x.shape[1] > MOST_COLUMNS and np.mean(x[:SAMPLED] == 0) > MOSTLY):
        x = sp.csr_array(x, dtype=float, copy=True)
        x.data = np.nan_to_num(x.data, posinf=0, neginf=0)
        return sp.csr_array(normalize(x))
    numbers = x[:, n_values == 0]
    is_known = np.isfinite(numbers)
    counts, numbers = is_known.sum(axis=0).clip(1), np.where(is_known, numbers, 0)
    numbers /= np.abs(numbers).max(axis=0).clip(np.finfo(float).tiny)  # so that no square overflows
    numbers = (numbers - numbers.sum(axis=0) / counts) * is_known
    numbers /= np.sqrt((numbers**2).sum(axis=0) / counts).clip(np.finfo(float).eps)
    if not n_values.any():
        return numbers
    sizes = n_values[n_values > 0] + 1  # the last is for a blank
    codes = np.fmin(x[:, n_values > 0], sizes - 1).astype(np.intp) + np.cumsum(sizes) - sizes
    ends = np.arange(0, codes.size + 1, len(sizes))
    categories = sp.csr_array((np.ones(codes.size), codes.ravel(), ends), shape=(len(x), sizes.sum()))
    return sp.csr_array(sp.hstack([sp.csr_array(numbers), categories]))
