"""Texts and pictures as vectors, which are close where the items are alike."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from ..randomness import mix

TRIGRAM_BITS, TEXTS_AT_ONCE = 20, 2000
SIDE, ORIENTATIONS, PICTURES_AT_ONCE = 32, 9, 200
LUMINANCE = 299, 587, 114


def trigram_vectors(texts: Sequence[str]) -> sp.csr_array:
    """TF-IDF of the runs of three characters."""
    parts = [_trigram_counts(texts[start : start + TEXTS_AT_ONCE]) for start in range(0, len(texts), TEXTS_AT_ONCE)]
    counts = sp.csr_array(sp.vstack(parts))
    occurs = np.bincount(counts.indices, minlength=1) > 0
    counts = sp.csr_array((counts.data, (np.cumsum(occurs, dtype=np.int32) - 1)[counts.indices], counts.indptr))
    return sp.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def _trigram_counts(texts: Sequence[str]) -> sp.csr_array:
    """Quicker than scikit-learn's vectorizer, which takes the characters one by one."""
    padded = [f" {text:1} " for text in texts]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), dtype=np.uint32).astype(np.uint64)
    row = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in padded])
    trigrams = mix((letters[:-2] << np.uint64(42)) + (letters[1:-1] << np.uint64(21)) + letters[2:])
    is_inside = row[:-2] == row[2:]
    places = row[:-2][is_inside], (trigrams[is_inside] >> np.uint64(64 - TRIGRAM_BITS)).astype(np.int32)
    return sp.csr_array((np.ones(is_inside.sum(), dtype=np.float32), places), shape=(len(texts), 2**TRIGRAM_BITS))


def picture_vectors(pictures: np.ndarray) -> np.ndarray:
    """Of (pictures, side, side, colours): their edges, and a little of their colours, which a copy may have lost."""
    return _described(pictures, (4, 8), 0.2)


def picture_features(pictures: np.ndarray) -> np.ndarray:
    """Coarser, since pictures of one class differ more than copies do."""
    return _described(pictures, (8,), 0.5)


def _described(pictures: np.ndarray, cells: Sequence[int], colour_weight: float) -> np.ndarray:
    parts = []
    for some in np.split(pictures, range(PICTURES_AT_ONCE, len(pictures), PICTURES_AT_ONCE)):
        quarters = some.reshape(len(some), 2, SIDE // 2, 2, SIDE // 2, 3).mean(axis=(2, 4)) / 255
        edges = [_gradient_histograms(some, cell) for cell in cells]
        parts.append(np.hstack([*edges, colour_weight * quarters.reshape(len(some), -1)], dtype=np.float32))
    return np.vstack(parts)


def _gradient_histograms(pictures: np.ndarray, cell: int) -> np.ndarray:
    """How much edge of each direction lies in each square of ``cell`` pixels."""
    n_pictures, side = pictures.shape[:2]
    down, across = np.gradient((pictures * LUMINANCE).sum(axis=3), axis=(1, 2))
    strength, direction = np.hypot(down, across), np.arctan2(down, across) % np.pi * ORIENTATIONS / np.pi
    line, n_cells = np.arange(side) // cell, (side // cell) ** 2
    first = (np.arange(n_pictures)[:, None, None] * n_cells + line[:, None] * (side // cell) + line) * ORIENTATIONS
    lower, histograms = direction.astype(np.intp), np.zeros(n_pictures * n_cells * ORIENTATIONS)
    for orientation, share in (lower, 1 - direction + lower), (lower + 1, direction - lower):
        places = first + orientation % ORIENTATIONS
        histograms += np.bincount(places.ravel(), (strength * share).ravel(), len(histograms))
    return normalize(np.sqrt(histograms.reshape(n_pictures, -1))).astype(np.float32)
