"""Finding and measuring few or real mistakes, beside cleanlab with strong base models."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.count import estimate_py_and_noise_matrices_from_probabilities
from cleanlab.rank import get_label_quality_scores
from common import ANSWERS, answered, as_numbers, corrupted, data_folder, labeled, show, tables
from Orange.data import Table
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, find_label_issues

ROWS, DRAWS = 1500, 10


def peer_probabilities(data: Table) -> dict[str, np.ndarray]:
    x, y = as_numbers(data), data.Y.astype(int)
    models = {"LR": LogisticRegression(max_iter=300), "kNN": KNeighborsClassifier(15, weights="distance")}
    found = {name: cross_val_predict(model, x, y, method="predict_proba") for name, model in models.items()}
    forest = ExtraTreesClassifier(min_samples_leaf=2, max_features=0.33, bootstrap=True, oob_score=True, random_state=0)
    found["forest"] = forest.fit(x, y).oob_decision_function_
    return found | {"all three": sum(found.values()) / 3}


def precisions(data: Table, peers: dict[str, np.ndarray], wrong: np.ndarray) -> dict[str, float]:
    suspicions = {"ours": find_label_issues(data).get_column("Suspicion")}
    suspicions |= {name: -get_label_quality_scores(data.Y.astype(int), values) for name, values in peers.items()}
    return {name: average_precision_score(wrong, values) for name, values in suspicions.items()}


def everyday(folder: Path) -> None:
    rng, rankings, errors = np.random.default_rng(2), [], []
    for name, whole in tables(folder, "paper", "binary", "multiclass", "hard"):
        data = whole[:ROWS]
        truth = data.Y.astype(int)
        kept = np.eye(truth.max() + 1)
        for rate in (0, 0.05, 0.15):
            noisy = corrupted(data, (1 - rate) * kept + rate * (1 - kept) / (len(kept) - 1), rng)
            wrong, peers = truth != noisy.Y, peer_probabilities(noisy)
            estimates = {"ours": NaiveBayesCCCNLearner()(noisy).noise.rates}
            for peer, values in peers.items():
                matrix = estimate_py_and_noise_matrices_from_probabilities(noisy.Y.astype(int), values)[1]
                estimates[peer] = 1 - matrix.diagonal()
            rates = np.bincount(truth, wrong) / np.bincount(truth)
            errors.append({"wrong": rate} | {key: np.abs(found - rates).mean() for key, found in estimates.items()})
            rankings += [{"wrong": rate, "set": name} | precisions(noisy, peers, wrong)] if rate else []
    frame = pd.DataFrame(rankings)
    show("Average precision", frame.drop(columns="set"), total=False)
    show("Average precision by set", frame.drop(columns="wrong"))
    show("Error of the rates", pd.DataFrame(errors), total=False)


def checking(name: str, data: Table, truth: np.ndarray) -> Iterator[dict]:
    wrong, by_features = np.mean(truth != data.Y), Audit(data).noise.overall_rate
    for seed in range(DRAWS):
        audit = Audit(data, seed=seed)
        noise = answered(audit, truth, "measure").noise
        low, high = noise.overall_interval
        left = np.mean(truth != answered(audit, truth, "fix").mended().Y)
        figures = {"measured": noise.overall_rate, "held": low <= wrong <= high, "width": high - low, "left": left}
        yield {"set": name, "wrong": wrong, "by features": by_features} | figures


def real(folder: Path) -> None:
    sets = [(name, labeled(d, d.Y), d.get_column("true_label").astype(float)) for name, d in tables(folder, "crowd")]
    rankings = [{"set": name} | precisions(d, peer_probabilities(d), truth != d.Y) for name, d, truth in sets]
    show("Average precision on real votes", pd.DataFrame(rankings), total=False)
    show(f"{ANSWERS} answers", pd.DataFrame([row for one in sets for row in checking(*one)]), total=False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    given = data_folder(__doc__)
    everyday(given)
    if (given / "crowd").is_dir():
        real(given)
