"""NoiseCorrectedLearner beside cleanlab's CleanLearning, around the same base model on the same columns."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import as_numbers, clean_learning, data_folder, noisy_folds, show, tables
from Orange.classification import LogisticRegressionLearner, RandomForestLearner
from Orange.data import ContinuousVariable, Domain, Table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from orangecontrib.labelnoise import NoiseCorrectedLearner

BASES = {
    "logistic regression": (LogisticRegressionLearner(max_iter=300), LogisticRegression(max_iter=300)),
    "random forest": (RandomForestLearner(n_estimators=30, random_state=0), RandomForestClassifier(30, random_state=0)),
}


def trials(folder: Path) -> Iterator[dict]:
    for _, original in tables(folder, "paper", "binary", "multiclass"):
        x = as_numbers(original)
        domain = Domain([ContinuousVariable(f"column {i}") for i in range(x.shape[1])], original.domain.class_var)
        data = Table.from_numpy(domain, x, original.Y)
        kind = "two classes" if data.Y.max() == 1 else "more classes"
        for rates, noisy, train, test in noisy_folds(data, 1):
            for name, (learner, classifier) in BASES.items():
                answers = {
                    "ours": NoiseCorrectedLearner(learner)(noisy)(data[test]),
                    "base alone": learner(noisy)(data[test]),
                    "cleanlab": clean_learning(classifier).fit(x[train], noisy.Y.astype(int)).predict(x[test]),
                }
                case = f"{name}, {kind}, {'noisy' if rates.any() else 'clean'}"
                yield {"case": case} | {key: np.mean(answer == data.Y[test]) for key, answer in answers.items()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    show("Accuracy on clean test folds", pd.DataFrame(trials(data_folder(__doc__))).sort_values("case"), total=False)
