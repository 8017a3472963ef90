"""The alternative annotator test (Calderon, Reichart and Dror 2025): can a model take the place of a rater?"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr
from scipy.stats import false_discovery_control

from ..tolerances import ROUNDING
from .votes import Votes

FEWEST_ITEMS, FEWEST_PEOPLE, LEVEL, PASSING = 30, 3, 0.05, 0.5


class Outcome(NamedTuple):
    winning_rate: float  # NaN with too few people
    advantage_probability: float
    n_people: int  # with whom the model was compared


def alternative_test(
    votes: Votes, is_model: np.ndarray, epsilon: float, grades: np.ndarray | None = None
) -> list[Outcome]:
    """For each model. Each person is left out in turn, and competes with it in agreeing with the other people."""
    cells, classes = votes.counts.tocoo(), np.arange(votes.n_classes)
    rater, label = np.divmod(cells.col, votes.n_classes)
    distance = 1.0 * (classes[:, None] != classes) if grades is None else (grades[:, None] - grades) ** 2
    by_person = ~is_model[rater]
    people = np.zeros((votes.n_items, votes.n_classes))
    np.add.at(people, (cells.row[by_person], label[by_person]), cells.data[by_person])

    # A line for each person and item. A repeated vote is shared among its classes.
    keys, line = np.unique(cells.row[by_person] * np.intp(votes.n_raters) + rater[by_person], return_inverse=True)
    own = np.zeros((len(keys), votes.n_classes))
    own[line, label[by_person]] = cells.data[by_person]
    item, person = np.divmod(keys, votes.n_raters)
    others = people[item] - own
    to_others, has_others = others @ distance, others.sum(axis=1) > 0.5

    outcomes = []
    for model in np.flatnonzero(is_model):
        its = votes.counts[:, model * votes.n_classes : (model + 1) * votes.n_classes].toarray()[item]
        counts = has_others & its.any(axis=1)
        lead = ((own - its) * to_others).sum(axis=1)[counts]
        outcomes.append(_outcome(person[counts], lead > -ROUNDING, lead < ROUNDING, epsilon))
    return outcomes


def _outcome(person: np.ndarray, model_wins: np.ndarray, person_wins: np.ndarray, epsilon: float) -> Outcome:
    """A tie is a win for both."""
    sizes = np.bincount(person)
    if (is_tested := sizes >= FEWEST_ITEMS).sum() < FEWEST_PEOPLE:
        return Outcome(np.nan, np.nan, int(is_tested.sum()))
    gap, sizes = 1.0 * person_wins - model_wins, sizes[is_tested]
    mean, square, advantage = (np.bincount(person, one)[is_tested] / sizes for one in (gap, gap**2, model_wins))
    error = np.sqrt((square - mean**2).clip(0) / (sizes - 1))
    p_values = stdtr(sizes - 1, (mean - epsilon) / error.clip(ROUNDING))
    is_beaten = false_discovery_control(p_values, method="by") <= LEVEL
    return Outcome(float(is_beaten.mean()), float(advantage.mean()), len(sizes))
