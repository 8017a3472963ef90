"""The experiments of Denis, Magnan and Ralaivola (2006): a plot, artificial.png, and the UCI table."""

import warnings
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from common import corrupted, data_folder, tables, two_class_matrix
from Orange.data import Table
from scipy.special import logsumexp
from sklearn.model_selection import RepeatedStratifiedKFold

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NaiveBayesCCCNModel, naive_bayes_data
from orangecontrib.labelnoise.core.paper.formula import _root_pairs, matrix_from_mixing
from orangecontrib.labelnoise.learners.method import Method
from orangecontrib.labelnoise.progress import silent
from orangecontrib.labelnoise.tables.dataset import Dataset

LEARNERS = {
    "NB": NaiveBayesCCCNLearner("formula", noise=0),
    "NB-CCCN": NaiveBayesCCCNLearner("formula"),
    "NB-CCCN-EM": NaiveBayesCCCNLearner("em"),
    "NB-UNL": NaiveBayesCCCNLearner("unlabeled"),
    "Automatic": NaiveBayesCCCNLearner(),
}
TABLED = ("NB", "NB-CCCN", "NB-CCCN-EM")
SIZES, TARGETS = (50, 100, 200, 500, 1000, 2000), 200
# From the authors' slides, without noise and with it: the majority class's accuracy, then
# accuracy, log-likelihood and estimated rates for each of TABLED. They give no figures for the other two sets.
PUBLISHED = {
    "house-votes": (
        (".62", ".904 -3134", ".916 -3035 (.02, .08)", ".882 -2915 (.04, .20)"),
        (".38", ".866 -4130", ".900 -3037 (.33, .58)", ".873 -3041 (.20, .56)"),
    ),
    "tic-tac-toe": (
        (".65", ".697 -8726", ".682 -8854 (.09, .19)", ".697 -8726 (.00, .00)"),
        (".35", ".562 -8828", ".664 -8818 (.24, .62)", ".587 -8815 (.21, .56)"),
    ),
    "hepatitis": (
        (".79", ".827 -1982", ".850 -2416 (.31, .03)", ".770 -1902 (.50, .03)"),
        (".21", ".590 -2095", ".811 -2273 (.25, .55)", ".758 -1946 (.29, .45)"),
    ),
    "breast-cancer": (
        (".70", ".730 -2520", ".760 -2682 (.06, .20)", ".718 -2448 (.13, .27)"),
        (".30", ".581 -2573", ".732 -2623 (.19, .59)", ".722 -2479 (.33, .56)"),
    ),
}
SETTINGS = {"no noise": (0, 0), "smaller class loses half": (0.5, 0.2), "larger class loses half": (0.2, 0.5)}


def artificial(path: Path) -> None:
    rng, accuracy = np.random.default_rng(0), defaultdict(list)
    for seed in range(TARGETS):
        train, test, best = naive_bayes_data(max(SIZES), seed=seed)
        noisy = corrupted(train, np.array([[0.8, 0.2], [0.5, 0.5]]), rng)
        accuracy["Best possible"].append([np.mean(best(test) == test.Y)] * len(SIZES))
        for name, learner in LEARNERS.items():
            accuracy[name].append([np.mean(learner(noisy[:size])(test) == test.Y) for size in SIZES])
    axes = plt.figure(figsize=(7, 4.2), layout="constrained").gca()
    for (name, values), style in zip(accuracy.items(), ("k--", "o-", "s-", "^-", "v-", "D-"), strict=True):
        axes.plot(SIZES, np.mean(values, axis=0), style, label=name)
        print(name, np.mean(values, axis=0).round(3))
    axes.set(xscale="log", xlabel="Training rows, with rates (0.2, 0.5)", ylabel="Accuracy on clean labels")
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.legend(ncols=2)
    plt.savefig(path, dpi=100)


def log_likelihood(model: NaiveBayesCCCNModel, data: Table) -> float:
    """Of the rows and their labels, through the noise. The paper's methods score a row by log P(class, row)."""
    scores = model.additive.scores(model.encoder.encode(data))
    return float(logsumexp(scores, b=model.noise.matrix[:, data.Y.astype(int)], axis=0).sum())


def uci_cells(data: Table, rates: tuple[float, float], rng: np.random.Generator) -> list[str]:
    """Rates are given as (smaller class, larger class)."""
    matrix, majority, found = two_class_matrix(data.Y, *rates), [], defaultdict(list)
    by_size = slice(None, None, 1 if data.Y.mean() >= 0.5 else -1)
    for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0).split(data.Y, data.Y):
        noisy, clean = corrupted(data[train], matrix, rng), data[test]
        majority.append(np.mean((noisy.Y.mean() > 0.5) == clean.Y))
        for name in TABLED:
            model = LEARNERS[name](noisy)
            found[name].append(
                [np.mean(model(clean) == clean.Y), log_likelihood(model, noisy), *model.noise.rates[by_size]]
            )
    forms = ("{:.3f} {:.0f}", *["{:.3f} {:.0f} ({:.2f}, {:.2f})"] * 2)
    cells = [
        f"{np.mean(majority):.2f}",
        *(form.format(*np.mean(found[n], axis=0)) for n, form in zip(TABLED, forms, strict=True)),
    ]
    return [cell.replace("0.", ".") for cell in cells]


def uci(folder: Path) -> None:
    rng = np.random.default_rng(0)
    print(f"\n| Set | Setting | Majority | {' | '.join(TABLED)} |\n|---|---|---|---|---|---|")
    for name, data in tables(folder, "paper"):
        lines = {setting: uci_cells(data, rates, rng) for setting, rates in SETTINGS.items()}
        lines |= dict(zip(("*published, no noise*", "*published, noise*"), PUBLISHED.get(name, ()), strict=False))
        for index, (setting, cells) in enumerate(lines.items()):
            print(f"| {'' if index else name} | {setting} | {' | '.join(cells)} |", flush=True)


def other_root(folder: Path) -> None:
    """NB-CCCN with the roots that make the larger class the majority of both labels, when it loses half."""
    rng = np.random.default_rng(0)
    print(
        "\n| Set | Folds with such roots | Accuracy | Log-likelihood | Rates | Called the larger class | Published |\n"
        + "|---" * 7
        + "|"
    )
    for name, data in tables(folder, "paper"):
        larger, found = int(data.Y.mean() >= 0.5), []
        for train, test in RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0).split(data.Y, data.Y):
            noisy = corrupted(data[train], two_class_matrix(data.Y, 0.2, 0.5), rng)
            training = Method("formula").prepare(Dataset.of(noisy), silent)
            rows, side = training.rows, 1 if training.classes[1] == larger else -1
            alpha, beta = max(_root_pairs(rows, silent)[0], key=lambda pair: side * sum(pair))
            if min(side * (alpha - 0.5), side * (beta - 0.5)) <= 0:
                continue  # the other roots would leave the labels worse than chance
            matrix = matrix_from_mixing(alpha, beta, rows.label_totals)[np.ix_(*[np.argsort(training.classes)] * 2)]
            model = NaiveBayesCCCNLearner("formula", noise=matrix)(noisy)
            predicted, rates = model(data[test]), model.noise.rates[[1 - larger, larger]]
            accuracy = np.mean(predicted == data.Y[test])
            found.append([accuracy, log_likelihood(model, noisy), *rates, np.mean(predicted == larger)])
        if name in PUBLISHED:
            cells = "{:.3f} | {:.0f} | ({:.2f}, {:.2f}) | {:.2f}".format(*np.mean(found, axis=0)).replace("0.", ".")
            print(f"| {name} | {len(found)} | {cells} | {PUBLISHED[name][1][2]} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    artificial(Path("artificial.png"))
    uci(folder)
    other_root(folder)
