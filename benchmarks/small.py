"""The paper's setting on small tables: 250 training rows, of which one class loses half of its labels."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import corrupted, data_folder, show, tables, two_class_matrix
from Orange.classification import NaiveBayesLearner

from orangecontrib.labelnoise import NaiveBayesCCCNLearner

TRAINING_ROWS, REPEATS = 250, 20


def trials(folder: Path) -> Iterator[dict]:
    rng = np.random.default_rng(5)
    for _, data in tables(folder, "paper", "binary"):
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
    show("Accuracy on the other rows, with clean labels", pd.DataFrame(trials(data_folder(__doc__))), total=False)
