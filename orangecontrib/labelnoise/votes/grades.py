"""The order of grades that are words. Orange's readers sort them by the alphabet."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from ..core.raters.agreement import Agreement
from ..tables.phrases import listed
from .ballots import Ballots


class UnknownOrder(ValueError):
    def __init__(self, message: str, grades: Sequence[str]) -> None:
        super().__init__(message)
        self.grades = list(grades)  # as the votes suggest


def check_order(ballots: Ballots, *, is_by_the_alphabet: bool) -> None:
    """The alphabet counts only if the votes bear it out, and a declared order unless they clearly contradict it."""
    if len(ballots.classes) < 3:
        return
    votes, names = ballots.votes, np.array(ballots.values, dtype=object)[ballots.classes]
    # The first axis of a correspondence analysis puts classes that are confused next to each other.
    together = votes.by_class @ votes.by_class.T
    axis = eigh(together, np.diag(together.sum(axis=1)))[1][:, -2]
    suggested = names[np.argsort(axis * np.sign(axis[-1] - axis[0]), kind="stable")].tolist()
    if is_by_the_alphabet:
        is_wrong = suggested != names.tolist()
    else:
        is_wrong = Agreement(votes, axis).alpha.value > Agreement(votes, ballots.grades).alpha.high
    if is_wrong:
        raise UnknownOrder(
            f"The grades stand in the order {listed(names, 7)}, but the votes suggest {listed(suggested, 7)}. "
            "Set their Order, or in a script give order=. If they have none, choose the nominal scale.",
            suggested,
        )
