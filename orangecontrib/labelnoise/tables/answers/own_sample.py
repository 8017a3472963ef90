"""The user's own sample: how the rows were picked whose answers came without a record."""

import numpy as np
from Orange.data import Table, Variable

from ...core.truth.record import OwnSample
from ..cells import named_column, numbers_of
from ..phrases import count_of

RANDOM = "random"
# The inverse probabilities of a sample add up to the number of rows, within this factor and chance.
SIZE_FACTOR, SIZE_Z = 1.5, 4
# Rows without a label were left out of the sampling if none is in a sample that should hold so many.
MISSED_BLANKS = 3


def probability_column(data: Table, sampled: str | None) -> Variable | None:
    if sampled is None or sampled in ("", RANDOM):
        return None
    if not isinstance(sampled, Variable | str) or sampled not in data.domain:
        raise ValueError(
            f"There is no column {sampled!r} of inclusion probabilities. Name one, or use '{RANDOM}' "
            "if every row had the same chance of being checked."
        )
    return named_column(data.domain, sampled, "inclusion probabilities")


def own_sample(
    data: Table, sampled: str, is_sampled: np.ndarray, members: np.ndarray, is_blank: np.ndarray
) -> OwnSample | None:
    """Arrays are by row, and ``members`` are the rows that may have been sampled. None if none was."""
    given = None
    if (column := probability_column(data, sampled)) is not None:
        given = _probabilities(data, column, is_sampled & members)
        members = members & (given != 0)
    if not (is_sampled := is_sampled & members).any():
        return None
    if not is_sampled[is_blank].any() and is_sampled[members].mean() * (members & is_blank).sum() >= MISSED_BLANKS:
        members = members & ~is_blank
    count, size = int(is_sampled.sum()), int(members.sum())
    probability = np.where(is_sampled, count / size if given is None else given, 0)
    if column is not None:
        _check_size(column, 1 / probability[is_sampled], size)
    return OwnSample(count, size, members, probability)


def _probabilities(data: Table, column: Variable, is_sampled: np.ndarray) -> np.ndarray:
    probability = numbers_of(data, column)
    if len(outside := probability[(probability < 0) | (probability > 1)]):
        raise ValueError(
            f"The inclusion probabilities in '{column.name}' must lie between 0 and 1, and one is {outside[0]:g}. "
            "Divide percentages by 100, and give weights as 1 / weight."
        )
    if n_missing := int(np.sum(~(probability[is_sampled] > 0))):
        raise ValueError(
            f"'{column.name}' has no inclusion probability above 0 for {count_of(n_missing, 'row')} with an answer. "
            "Fill it in, with 1 for a row that was checked outside the sample."
        )
    return probability


def _check_size(column: Variable, weights: np.ndarray, size: int) -> None:
    total, error = weights.sum(), SIZE_Z * np.sqrt(weights @ (weights - 1))
    if not total / SIZE_FACTOR - error <= size <= total * SIZE_FACTOR + error:
        raise ValueError(
            f"By the probabilities in '{column.name}', the answers stand for about {total:,.0f} rows, but the table "
            f"has {size:,}. Give each row's chance of being checked, and the whole table that was sampled."
        )
