"""Sharing rows out among several people, and how far their answers agree."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..core.features.rows import UNCHECKED
from ..core.raters.agreement import Agreement
from ..core.raters.votes import Votes
from ..tables.answers.answer_column import is_decided
from .comparison import FOUND
from .log import OWN, AnswerLog


def dealt(is_random: np.ndarray, n_people: int, n_shared: int) -> list[np.ndarray]:
    """Each person's places in a list of rows, in its order. Everyone gets like parts of the random rows and the others.

    The shared rows are random ones where there are any, since suspects are harder to agree on than the table is.
    """
    places = np.argsort(~is_random, kind="stable")
    shared, others = places[:n_shared], places[n_shared:]
    return [np.sort(np.r_[shared, others[person::n_people]]) for person in range(n_people)]


def agreement_of_sheets(log: AnswerLog) -> Agreement | None:
    """None unless two sheets answer some row. The user's own answers are left out, since they decide between those."""
    entries = log.entries[places := log.places(FOUND)]
    votes = pd.DataFrame({"row": log.rows[places], "source": entries["source"], "answer": entries["last"]["answer"]})
    votes = votes[(votes["source"] != OWN) & (votes["answer"] != UNCHECKED)]
    votes = votes.drop_duplicates(["row", "source"], keep="last")
    votes = votes[is_decided(votes["answer"].to_numpy())]
    if (votes := votes[votes.duplicated("row", keep=False)]).empty:
        return None
    row, source, answer = (pd.factorize(votes[name])[0] for name in votes)
    shape = row.max() + 1, source.max() + 1, answer.max() + 1
    return Agreement(Votes.of(row, source, answer, shape, np.full(shape[0], UNCHECKED), abstain=False))
