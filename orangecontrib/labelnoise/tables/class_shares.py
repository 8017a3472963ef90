"""The true class shares as users state them."""

from collections.abc import Mapping

import numpy as np
from Orange.data import DiscreteVariable

from .cells import matcher
from .phrases import listed
from .validation import number_in

# Rough shares may miss a total of 1 by this much.
SLACK = 0.1


def resolve_shares(
    given: Mapping[str, float] | None, variable: DiscreteVariable, classes: np.ndarray
) -> np.ndarray | None:
    """The shares among ``classes``, the values that occur; NaN where they are not known. None if none is."""
    if given is None:
        return None
    if not isinstance(given, Mapping):
        raise ValueError(f"Give the class shares by name, as in {{{variable.values[0]!r}: 0.3}}.")
    match, shares = matcher(variable.values), np.full(len(variable.values), np.nan)
    for name, share in given.items():
        if (index := match(str(name))) is None:
            raise ValueError(
                f"The class shares name '{name}', but '{variable.name}' has {listed(variable.values)}. Use those names."
            )
        shares[index] = number_in(share, f"The share of '{name}'", 0, 1)
    total, is_open = np.nansum(shares), np.isnan(shares[classes])
    if total > 1 + SLACK or (total < 1 - SLACK and not np.isnan(shares).any()):
        raise ValueError(
            f"The class shares add up to {total:.0%}. Make that 100%, or leave a class out to take the rest."
        )
    # A class that no label names cannot be learned, so the others are taken as the whole.
    rest, shares = max(1 - total, 0) * is_open.any(), shares[classes]
    if is_open.all() or not (whole := np.nansum(shares) + rest):
        return None
    return (np.where(is_open, rest, shares) if is_open.sum() == 1 else shares) / whole
