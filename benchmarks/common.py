"""Data, noise and peers for the benchmarks. Noise is drawn here, so that a fault in the add-on cannot help it."""

import argparse
from collections.abc import Iterator
from copy import copy
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from Orange.data import Domain, Table
from Orange.preprocess import Continuize, Normalize, RemoveNaNColumns, SklImpute
from sklearn.base import BaseEstimator
from sklearn.model_selection import StratifiedKFold

from orangecontrib.labelnoise import Audit

MOST_ROWS, ANSWERS, BATCH = 3000, 150, 25
# Rates of the (smaller, larger) class
TWO_CLASS_RATES = ((0, 0), (0.2, 0.5), (0.4, 0.1), (0.2, 0.2))


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path, help="laid out as doc/figures.md describes")
    return parser.parse_args().folder


def tables(folder: Path, *kinds: str) -> Iterator[tuple[str, Table]]:
    """Shuffled, because several files are sorted by class."""
    paths = [path for kind in kinds for path in sorted((folder / kind).glob("*.tab"))]
    if not paths:
        raise SystemExit(f"There are no .tab files in {', '.join(str(folder / kind) for kind in kinds)}.")
    for path in paths:
        data = Table(str(path))
        yield path.stem, data[np.random.default_rng(0).permutation(len(data))[:MOST_ROWS]]


def two_class_matrix(labels: np.ndarray, smaller: float, larger: float) -> np.ndarray:
    first, second = (smaller, larger) if labels.mean() >= 0.5 else (larger, smaller)
    return np.array([[1 - first, first], [second, 1 - second]])


def noise_settings(labels: np.ndarray) -> list[np.ndarray]:
    """The first is no noise."""
    size = int(labels.max()) + 1
    if size == 2:
        return [two_class_matrix(labels, *rates) for rates in TWO_CLASS_RATES]
    kept = np.eye(size)
    return [kept, *(0.7 * kept + 0.3 * wrong for wrong in (np.roll(kept, 1, axis=1), (1 - kept) / (size - 1)))]


def labeled(data: Table, labels: np.ndarray) -> Table:
    return Table.from_numpy(Domain(data.domain.attributes, data.domain.class_var), data.X, labels.astype(float))


def corrupted(data: Table, matrix: np.ndarray, rng: np.random.Generator) -> Table:
    edges = matrix.cumsum(axis=1)[data.Y.astype(int), :-1]
    return labeled(data, (edges < rng.random((len(data), 1))).sum(axis=1))


def noisy_folds(data: Table, n_folds: int = 5) -> Iterator[tuple[np.ndarray, Table, np.ndarray, np.ndarray]]:
    """The true rates, a corrupted training table, its rows and the test rows, by setting and by fold of five."""
    rng = np.random.default_rng(1)
    for matrix in noise_settings(data.Y):
        for train, test in [*StratifiedKFold(5, shuffle=True, random_state=0).split(data.Y, data.Y)][:n_folds]:
            yield 1 - matrix.diagonal(), corrupted(data[train], matrix, rng), train, test


def batches(audit: Audit, truth: np.ndarray, goal: str) -> Iterator[Audit]:
    """A copy, after each batch in which the true classes have stood in for someone who checks."""
    audit, values = copy(audit), audit.data.domain.class_var.values
    for _ in range(ANSWERS // BATCH):
        rows = audit.next_rows(BATCH, goal)
        audit.answer(rows, [values[int(true)] for true in truth[rows]])
        yield audit


def answered(audit: Audit, truth: np.ndarray, goal: str) -> Audit:
    return [*batches(audit, truth, goal)][-1]


def as_numbers(data: Table) -> np.ndarray:
    """Scaled, one-hot and imputed, for scikit-learn."""
    for step in (RemoveNaNColumns(), Normalize(), Continuize(), SklImpute()):
        data = step(data)
    return data.X


def clean_learning(classifier: BaseEstimator) -> CleanLearning:
    return CleanLearning(classifier, seed=0, find_label_issues_kwargs={"n_jobs": 1})


def show(title: str, frame: pd.DataFrame, *, total: bool = True) -> None:
    """Print the means by the first column as a Markdown table."""
    means = frame.groupby(frame.columns[0], sort=False).mean()
    if total:
        means.loc["mean"] = means.mean()
    lines = [[frame.columns[0], *means.columns], ["---"] * len(frame.columns)]
    lines += [[str(key), *(f"{value:.3f}" for value in row)] for key, row in means.iterrows()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
