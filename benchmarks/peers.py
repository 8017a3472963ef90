"""The automatic method beside Orange's Naive Bayes, cleanlab and pulearn, as Markdown tables."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from common import (
    as_numbers,
    clean_learning,
    corrupted,
    data_folder,
    labeled,
    noise_settings,
    noisy_folds,
    show,
    tables,
)
from Orange.classification import NaiveBayesLearner
from Orange.data import DiscreteVariable, Table
from Orange.preprocess import Discretize
from pulearn.priors import HistogramMatchPriorEstimator, ScarEMPriorEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import OneHotEncoder

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, estimate_prior, find_label_issues


def peer_models(data: Table) -> dict[str, tuple]:
    bins = OneHotEncoder(sparse_output=False).fit_transform(Discretize()(data).X)
    return {"cleanlab NB": (MultinomialNB(), bins), "cleanlab LR": (LogisticRegression(max_iter=300), as_numbers(data))}


def learning(folder: Path, *kinds: str) -> Iterator[dict]:
    for name, data in tables(folder, *kinds):
        peers = peer_models(data)
        for rates, noisy, train, test in noisy_folds(data):
            model = NaiveBayesCCCNLearner()(noisy)
            low, high = model.noise.rate_intervals.T
            answers = {"ours": model(data[test]), "Orange NB": NaiveBayesLearner()(noisy)(data[test])}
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


def ranking(name: str, noisy: Table, wrong: np.ndarray) -> dict:
    found, labels = find_label_issues(noisy), noisy.Y.astype(int)
    suspicions = {"ours": found.get_column("Suspicion")}
    for peer, (classifier, x) in peer_models(noisy).items():
        chances = cross_val_predict(classifier, x, labels, method="predict_proba")
        suspicions[peer] = -get_label_quality_scores(labels, chances)
        suspicions[f"{peer}, adjusted"] = -get_label_quality_scores(labels, chances, adjust_pred_probs=True)
    return {"set": name} | {key: average_precision_score(wrong, values) for key, values in suspicions.items()}


def injected_rankings(folder: Path) -> Iterator[dict]:
    rng = np.random.default_rng(2)
    for _, data in tables(folder, "paper", "binary", "multiclass"):
        for matrix in noise_settings(data.Y)[1:]:
            noisy = corrupted(data, matrix, rng)
            yield ranking("injected noise, all sets", noisy, noisy.Y != data.Y)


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


def rechecked(folder: Path) -> Iterator[dict]:
    """The crowd's majority as the label, with 150 random rows re-checked."""
    rng = np.random.default_rng(4)
    for name, data in tables(folder, "crowd"):
        truth, labels = (data.get_column(column).astype(float) for column in ("true_label", "majority_label"))
        rates = np.array([np.mean(labels[truth == c] != c) for c in (0, 1)])
        for _ in range(20):
            column = np.where(rng.permutation(len(data)) < 150, truth, np.nan)
            table = labeled(data, labels).add_column(
                DiscreteVariable("checked", data.domain.class_var.values), column, to_metas=True
            )
            noise = NaiveBayesCCCNLearner(verified="checked")(table).noise
            low, high = noise.rate_intervals.T
            yield {"set": name, "both held": ((low <= rates) & (rates <= high)).all(), "width": np.mean(high - low)}


def main(folder: Path) -> None:
    accuracies = ["ours", "Orange NB", "cleanlab NB", "cleanlab LR"]
    for title, kinds in ("Two classes", ("paper", "binary")), ("More classes", ("multiclass",)):
        frame = pd.DataFrame(learning(folder, *kinds))
        show(f"{title}: accuracy under noise", frame[frame.noisy][["set", *accuracies]])
        show(f"{title}: accuracy on clean labels", frame[~frame.noisy][["set", *accuracies]])
        show(f"{title}: error of the rates, and their intervals", frame.drop(columns=["noisy", *accuracies]))
    crowd = [ranking(name, labeled(d, d.Y), d.get_column("true_label") != d.Y) for name, d in tables(folder, "crowd")]
    show("Average precision of the ranking", pd.DataFrame([*injected_rankings(folder), *crowd]))
    show("Error of the overall share of positives", pd.DataFrame(priors(folder)))
    show("Intervals with re-checked rows", pd.DataFrame(rechecked(folder)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(data_folder(__doc__))
