"""Learning through heavy noise, and hidden positives, beside Orange's Naive Bayes, cleanlab and pulearn."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import (
    as_numbers,
    clean_learning,
    data_folder,
    labeled,
    noisy_folds,
    show,
    tables,
)
from Orange.classification import NaiveBayesLearner
from Orange.data import Table
from Orange.preprocess import Discretize
from pulearn.priors import HistogramMatchPriorEstimator, ScarEMPriorEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import OneHotEncoder

from orangecontrib.labelnoise import NoiseCorrectedLearner, estimate_prior


def peer_models(data: Table) -> dict[str, tuple]:
    bins, x = OneHotEncoder(sparse_output=False).fit_transform(Discretize()(data).X), as_numbers(data)
    return {
        "cleanlab NB": (MultinomialNB(), bins),
        "cleanlab LR": (LogisticRegression(max_iter=300), x),
        "cleanlab forest": (ExtraTreesClassifier(30, min_samples_leaf=2, random_state=0), x),
    }


def learning(folder: Path, *kinds: str) -> Iterator[dict]:
    for name, data in tables(folder, *kinds):
        peers = peer_models(data)
        for rates, noisy, train, test in noisy_folds(data, 3):
            model = NoiseCorrectedLearner()(noisy)  # its base model is that of NaiveBayesCCCNLearner
            low, high = model.noise.rate_intervals.T
            models = {"our stack": model, "our NB": model.base_model, "Orange NB": NaiveBayesLearner()(noisy)}
            answers = {key: one(data[test]) for key, one in models.items()}
            estimates = {"ours": model.noise.rates}
            for peer, (classifier, x) in peers.items():
                fitted = clean_learning(classifier).fit(x[train], noisy.Y.astype(int))
                answers[peer], estimates[peer] = fitted.predict(x[test]), 1 - fitted.noise_matrix.diagonal()
            yield (
                {
                    "set": name,
                    "noisy": rates.any(),
                    "held": np.mean((low <= rates) & (rates <= high)),
                    "width": np.mean(high - low),
                }
                | {key: np.mean(answer == data.Y[test]) for key, answer in answers.items()}
                | {f"{key}, rates": np.abs(estimate - rates).mean() for key, estimate in estimates.items()}
            )


def priors(folder: Path) -> Iterator[dict]:
    rng = np.random.default_rng(3)
    for _, data in tables(folder, "paper", "binary"):
        x = as_numbers(data)
        for index, value in enumerate(data.domain.class_var.values):
            for frequency in (0.3, 0.5, 0.8):
                positive = index == data.Y
                marked = positive & (rng.random(len(data)) < frequency)
                ours = estimate_prior(labeled(data, np.where(marked, index, np.nan)), value)
                chances = cross_val_predict(LogisticRegression(max_iter=300), x, marked, method="predict_proba")[:, 1]
                shares = {
                    "ours": ours.overall_share,
                    "Elkan-Noto": min(marked.mean() / chances[marked].mean(), 1),
                    "pulearn EM": ScarEMPriorEstimator().estimate(x, marked.astype(int)).pi,
                    "pulearn histogram": HistogramMatchPriorEstimator().estimate(x, marked.astype(int)).pi,
                }
                low, high = ours.unlabeled_interval
                errors = {key: abs(share - positive.mean()) for key, share in shares.items()}
                yield {
                    "label frequency": frequency,
                    **errors,
                    "held": low <= positive[~marked].mean() <= high,
                    "width": high - low,
                }


def main(folder: Path) -> None:
    accuracies = ["our stack", "our NB", "Orange NB", "cleanlab NB", "cleanlab LR", "cleanlab forest"]
    for title, kinds in ("Two classes", ("paper", "binary")), ("More classes", ("multiclass",)):
        frame = pd.DataFrame(learning(folder, *kinds))
        show(f"{title}: accuracy under noise", frame[frame.noisy][["set", *accuracies]])
        show(f"{title}: accuracy on clean labels", frame[~frame.noisy][["set", *accuracies]])
        show(f"{title}: error of the rates, and their intervals", frame.drop(columns=["noisy", *accuracies]))
    show("Error of the overall share of positives", pd.DataFrame(priors(folder)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(data_folder(__doc__))
