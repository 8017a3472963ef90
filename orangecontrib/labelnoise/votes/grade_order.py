"""Whether grades in words stand in their order. Orange's reader sorts them by the alphabet."""

import numpy as np
from scipy.linalg import eigh

from ..core.raters.agreement import Agreement
from ..tables.phrases import listed
from .ballots import Ballots
from .classes import numbers_in


def check_grade_order(ballots: Ballots) -> None:
    """It is refused if another order gives an alpha above the whole interval of its own."""
    if not ballots.is_ordinal or len(ballots.classes) < 3 or numbers_in(ballots.values) is not None:
        return
    votes = ballots.votes
    # The first axis of a correspondence analysis puts classes that are confused next to each other.
    together = votes.by_class @ votes.by_class.T
    axis = eigh(together, np.diag(together.sum(axis=1)))[1][:, -2]
    if Agreement(votes, axis).alpha.value > Agreement(votes, ballots.grades).alpha.high:
        names = np.array(ballots.values, dtype=object)[ballots.classes]
        raise ValueError(
            f"The grades stand in the order {listed(names, 7)}, but the votes suggest "
            f"{listed(names[np.argsort(axis)], 7)}. Put the values in order with Edit Domain, or choose the nominal "
            "scale. To keep this order, rename the grades to numbers."
        )
