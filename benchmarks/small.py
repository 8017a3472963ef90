"""The paper's setting on small tables: 250 training rows, of which one class loses half of its labels."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from common import corrupted, data_folder, show, tables, two_class_matrix
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.labelnoise import NaiveBayesCCCNLearner

TRAINING_ROWS, REPEATS = 250, 20


def oranges_own() -> Iterator[tuple[str, Table]]:
    """Each with two classes: the commonest against the rest, or a number above its median."""
    for name in "heart_disease", "titanic", "housing", "zoo", "brown-selected":
        data = Table(name)
        is_second = np.median(data.Y) < data.Y
        if data.domain.class_var.is_discrete:
            is_second = np.bincount(data.Y.astype(int)).argmax() == data.Y
        domain = Domain(data.domain.attributes, DiscreteVariable("class", ("first", "second")))
        yield name, Table.from_numpy(domain, data.X, is_second.astype(float))


def trials(sets: Iterator[tuple[str, Table]]) -> Iterator[dict]:
    rng = np.random.default_rng(5)
    for _, data in sets:
        roughly = {data.domain.class_var.values[1]: round(data.Y.mean() * 20) / 20}
        learners = {
            "ours": NaiveBayesCCCNLearner(),
            "ours, with shares": NaiveBayesCCCNLearner(class_shares=roughly),
            "our EM": NaiveBayesCCCNLearner("em"),
            "Orange NB": NaiveBayesLearner(),
        }
        for loser, rates in [("larger", (0.2, 0.5)), ("smaller", (0.5, 0.2))] * REPEATS:
            train, test = np.split(rng.permutation(len(data)), [min(TRAINING_ROWS, len(data) * 4 // 5)])
            noisy, clean = corrupted(data[train], two_class_matrix(data.Y, *rates), rng), data[test]
            accuracies = {name: np.mean(learner(noisy)(clean) == clean.Y) for name, learner in learners.items()}
            yield {"class that loses half": loser} | accuracies


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for title, sets in ("the folder's", tables(data_folder(__doc__), "paper", "binary")), ("Orange's", oranges_own()):
        show(f"Accuracy on the other rows of {title} tables", pd.DataFrame(trials(sets)), total=False)
