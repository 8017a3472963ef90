"""What an audit reads from the rows themselves: features from their pictures, and their copies."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
from Orange.data import Domain, Table, Variable

from ..core.features.vectors import picture_features, picture_vectors
from ..progress import Progress, steps
from .answers.roles import (
    GUESSED_FROM_ROWS,
    IS_PIXELS,
    IS_WORD,
    columns_from_labels,
    holds_images,
    holds_sentences,
    text_columns,
    with_features,
)
from .answers.row_keys import id_candidates, is_id
from .cells import categorical, text_in
from .copies import MOST_CELLS, MOST_CHARACTERS, MOST_ITEMS, CopySearch
from .dataset import Contents, Dataset
from .outputs import rebuilt
from .phrases import count_of, listed
from .pictures import Pixels, read_pixels
from .splits import read_stages
from .validation import check_rows

FEWEST_IN_AN_EMBEDDING, MOST_TEXTS = 50, 3
# What a labeller wrote about a row is no part of the row.
REMARK = re.compile(r"note|remark|reason|rationale|explanation|justification|annotat", re.IGNORECASE)
PAST_THE_LIMIT = (
    f"Only exact copies were sought: near-copies have a limit of {MOST_ITEMS:,} rows, "
    f"{MOST_CHARACTERS // 10**6} million characters or {MOST_CELLS // 10**6} million values."
)


def with_contents(dataset: Dataset, test: Table | None, folder: str, progress: Progress) -> Dataset:
    """``test`` has further rows, which are only searched for copies. Relative paths start in the ``folder``."""
    image, own, texts = dataset.image, _with_own_features(dataset), _texts(dataset)
    tables = [own] if test is None else [own, _checked(test, [*filter(None, [image]), *texts] or own.domain.attributes)]
    reading, searching = steps(progress, 3 * (image is not None), 1)
    n_numeric = len(own.domain.attributes) - len(categorical(own.domain.attributes))
    has_embedding = sp.issparse(own.X) or n_numeric >= FEWEST_IN_AN_EMBEDDING
    pixels = None if image is None else read_pixels(tables, image.name, folder, reading)
    vectors = picture_vectors(pixels.thumbnails) if pixels is not None and len(pixels.thumbnails) else None
    copies, is_past_the_limit = CopySearch(tables, texts, pixels, vectors, has_embedding).copies(searching)

    stages = np.zeros(len(own), dtype=int) if dataset.split is None else read_stages(dataset.data, dataset.split)
    stages = np.r_[stages, np.full(len(copies.group) - len(own), stages.max() + 1)]
    table, repairs, unreadable = dataset.table, [PAST_THE_LIMIT] * is_past_the_limit, np.empty(0, dtype=np.intp)
    if image is not None and pixels is not None:
        unreadable = np.flatnonzero(pixels.is_unreadable[: len(own)])
        if not has_embedding and (pixels.picture[: len(own)] >= 0).any():
            table = _with_pixels(table, pixels)
            repairs.append(f"The pixels of '{image.name}' are features.")
        repairs += _unread_in_words(
            dataset, image, unreadable, int(pixels.is_elsewhere[: len(own)].sum()), has_embedding
        )
    contents = Contents(copies, stages, test, unreadable, folder)
    return replace(dataset.with_table(table).with_repairs(*repairs), contents=contents)


def _with_own_features(dataset: Dataset) -> Table:
    """Those that the user gave, but for a number that each row has for itself."""
    table, given = dataset.table, dataset.data
    features = table.domain.attributes
    features = features if dataset.text is None else [var for var in features if IS_WORD not in var.attributes]
    numbers = {name for name in id_candidates(given) if given.domain.index(name) >= 0 and is_id(given, name)}
    kept = [place for place, var in enumerate(features) if var.name not in numbers]
    if len(kept) == len(table.domain.attributes):
        return table
    x = table.X[:, kept]
    x = x.toarray() if sp.issparse(x) and not sp.issparse(given.X) else x
    domain = Domain([features[place] for place in kept], table.domain.class_vars, table.domain.metas)
    return rebuilt(table, domain, table.Y, table.metas, x)


def _texts(dataset: Dataset) -> list[Variable]:
    """A premise and its hypothesis, say. A bag of words stands for its texts."""
    data = dataset.data
    if dataset.text is None and not sp.issparse(data.X):
        return []
    some, ours = data[:: len(data) // GUESSED_FROM_ROWS + 1], columns_from_labels(data.domain.metas, data.domain)
    others = [
        var
        for var in text_columns(data.domain)
        if var not in ours
        and holds_sentences(some, var)
        and not holds_images(some, var)
        and not REMARK.search(var.name)
    ]
    return [*dict.fromkeys([*filter(None, [dataset.text]), *others])][:MOST_TEXTS]


def _checked(test: Table, columns: Sequence[Variable]) -> Table:
    check_rows(test)
    if missing := [var.name for var in columns if var.name not in test.domain]:
        raise ValueError(
            f"The test rows have no column {listed(missing)}, by which copies are found. Rename theirs in Edit Domain."
        )
    return test


def _with_pixels(table: Table, pixels: Pixels) -> Table:
    """The test rows play no part in them."""
    own, picture = np.unique(pixels.picture[: len(table)], return_inverse=True)
    values = picture_features(pixels.close_ups[own[own >= 0]])
    values = np.vstack([np.full((int(own[0] < 0), values.shape[1]), np.nan), values])[picture]
    return with_features(table, [f"pixels {place + 1}" for place in range(values.shape[1])], values, IS_PIXELS)


def _unread_in_words(
    dataset: Dataset, image: Variable, unreadable: np.ndarray, n_elsewhere: int, has_embedding: bool
) -> list[str]:
    sentences = []
    if len(unreadable):
        names = listed(dict.fromkeys(text_in(dataset.data, image, row)[:200] for row in unreadable.tolist()), 3)
        sentences.append(f"{count_of(len(unreadable), 'picture')} in '{image.name}' could not be read: {names}.")
    if n_elsewhere and not has_embedding:
        sentences.append(f"Not read for features, as they are on the network: {count_of(n_elsewhere, 'picture')}.")
    return sentences
