"""Time and memory as ratios against the peers, in one run. The largest table needs about 8 GB."""

import os
import subprocess
import sys
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from common import clean_learning, corrupted, data_folder
from Orange.classification import Model, NaiveBayesLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import BernoulliNB, CategoricalNB
from threadpoolctl import threadpool_limits

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, estimate_prior, find_label_issues

Job = Callable[[], object]
MILLION = 1_000_000
ours = NaiveBayesCCCNLearner()
START_UP = """
import time, pkgutil, importlib
import Orange.widgets.evaluate.owtestandscore, Orange.widgets.visualize.owscatterplot, Orange.widgets.model.ownaivebayes
start = time.perf_counter()
import orangecontrib.labelnoise.widgets as widgets
for module in pkgutil.iter_modules(widgets.__path__, widgets.__name__ + "."):
    importlib.import_module(module.name)
print(time.perf_counter() - start)
"""


def seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def peak_bytes(job: Job) -> int:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def longest_silence(data: Table) -> float:
    """A widget can cancel only when the fit reports its progress."""
    moments = [time.perf_counter()]
    ours(data, progress_callback=lambda _: moments.append(time.perf_counter()))
    return float(np.diff([*moments, time.perf_counter()]).max())


def on_one_thread(job: Job) -> None:
    with threadpool_limits(1):
        job()


def compare(name: str, job: Job, peer: str, peer_job: Job, runs: int = 3) -> None:
    """The two take turns, so that a change in the machine's load hits both."""
    took, peer_took = np.median([(seconds(job), seconds(peer_job)) for _ in range(runs)], axis=0)
    print(f"| {name} | {took:.2f} | {peer} | {peer_took:.2f} | {took / peer_took:.2f} |", flush=True)


def noisy_table(
    n_rows: int, n_features: int = 50, n_classes: int = 2, *, numeric: bool = False, echoes: int = 0
) -> Table:
    """Four-valued or normal features. The last ``echoes`` repeat the first in 70% of the rows."""
    rng = np.random.default_rng(0)
    labels, x = rng.integers(n_classes, size=n_rows), np.empty((n_rows, n_features))
    shifts = rng.normal(0, 0.35, (n_classes, n_features))
    for start in range(0, n_rows, 20_000):
        classes = labels[start : start + 20_000]
        block = rng.normal(size=(len(classes), n_features)) + shifts[classes]
        block = block if numeric else np.digitize(block, (-0.67, 0, 0.67))
        tail = block[:, n_features - echoes :]
        tail[:] = np.where(rng.random(tail.shape) < 0.7, block[:, :1], tail)
        x[start : start + 20_000] = block
    features = [
        ContinuousVariable(f"x{i}") if numeric else DiscreteVariable(f"x{i}", "abcd") for i in range(n_features)
    ]
    data = Table.from_numpy(Domain(features, DiscreteVariable("y", "01234"[:n_classes])), x, labels.astype(float))
    return corrupted(data, 0.7 * np.eye(n_classes) + 0.3 * np.eye(n_classes)[0], rng)


def words_table(x: sp.spmatrix, labels: np.ndarray) -> Table:
    words = [ContinuousVariable(f"w{i}", sparse=True) for i in range(x.shape[1])]
    return Table.from_numpy(
        Domain(words, DiscreteVariable("y", ("0", "1"))), sp.csr_matrix(x, dtype=float), labels.astype(float)
    )


def documents(n_documents: int = 100_000, n_words: int = 50_000, length: int = 100) -> Table:
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=n_documents)
    chances = rng.lognormal(0, 0.3, (2, n_words)) / (np.arange(n_words) + 100)
    words = np.empty((n_documents, length), dtype=np.int32)
    for label, weights in enumerate(chances):
        words[labels == label] = rng.choice(n_words, ((labels == label).sum(), length), p=weights / weights.sum())
    x = sp.csr_matrix(
        (np.ones(words.size), words.ravel(), np.arange(0, words.size + 1, length)), shape=(n_documents, n_words)
    )
    x.sum_duplicates()
    return corrupted(words_table(x, labels), np.array([[0.9, 0.1], [0.3, 0.7]]), rng)


def against_peers() -> None:
    data = noisy_table(MILLION)
    fit, stock = partial(ours, data), partial(NaiveBayesLearner(), data)
    for name, job in {
        "Default fit": fit,
        "`formula`": partial(NaiveBayesCCCNLearner("formula"), data),
        "`em`": partial(NaiveBayesCCCNLearner("em"), data),
        "PU estimate with its interval": partial(estimate_prior, data, "1"),
        "Label issues": partial(find_label_issues, data),
    }.items():
        compare(name, job, "Orange's fit", stock)
    compare("Prediction", partial(fit(), data, Model.Probs), "Orange's prediction", partial(stock(), data, Model.Probs))
    x, y = data.X.astype(np.uint8), data.Y.astype(int)
    compare("Default fit", fit, "cleanlab with CategoricalNB", lambda: clean_learning(CategoricalNB()).fit(x, y), 1)
    for name, options in {
        "dependent features": {"echoes": 10},
        "numeric features": {"numeric": True},
        "five classes": {"n_classes": 5},
    }.items():
        data = noisy_table(MILLION, **options)
        compare(f"Default fit, {name}", partial(ours, data), "Orange's fit", partial(NaiveBayesLearner(), data))


def scaling() -> None:
    small, base, huge, words = *map(noisy_table, (MILLION // 10, MILLION, 10 * MILLION)), documents()

    def shape(data: Table) -> str:
        return "{:,} x {:,}".format(*data.X.shape)

    for larger, smaller in (base, small), (noisy_table(MILLION // 10, 500), small), (huge, base):
        compare(shape(larger), partial(ours, larger), shape(smaller), partial(ours, smaller))
    compare(f"{shape(words)} words", partial(ours, words), "BernoulliNB", lambda: BernoulliNB().fit(words.X, words.Y))
    print("\n| Table | Its size (GB) | Extra memory (GB) | Longest wait to cancel (s) |\n|---|---|---|---|")
    for data in (base, huge, words):
        size = data.X.data.nbytes + data.X.indices.nbytes if data is words else data.X.nbytes
        extra = peak_bytes(partial(ours, data))
        print(f"| {shape(data)} | {size / 1e9:.2f} | {extra / 1e9:.2f} | {longest_silence(data):.2f} |")


def shapes() -> None:
    """Ranking the rows of wide tables and of many classes, with 10% wrong labels."""
    print(
        "\n| Rows x features, classes | Seconds | On one thread | cleanlab | Average precision | cleanlab | Wait (s) |"
    )
    print("|---" * 7 + "|")
    rng = np.random.default_rng(0)
    for n_rows, n_features, n_classes in ((4000, 384, 10), (5000, 20, 100), (100, 20_000, 2), (20_000, 64, 1000)):
        truth = rng.permutation(n_rows) % n_classes
        hidden = 0.7 * rng.normal(size=(n_classes, 20))[truth] + rng.normal(size=(n_rows, 20))
        x = hidden @ rng.normal(size=(20, n_features)) / 4 + 0.5 * rng.normal(size=(n_rows, n_features))
        y = np.where(rng.random(n_rows) < 0.1, (truth + rng.integers(1, n_classes, n_rows)) % n_classes, truth)
        features = [ContinuousVariable(f"x{i}") for i in range(n_features)]
        data = Table.from_numpy(Domain(features, DiscreteVariable("y", [*map(str, range(n_classes))])), x, y * 1.0)
        rank, is_huge = partial(find_label_issues, data), n_classes > 100
        precision = average_precision_score(y != truth, rank().get_column("Suspicion"))
        turns = [(seconds(rank), seconds(partial(on_one_thread, rank))) for _ in range(1 if is_huge else 3)]
        took, alone = (f"{median:.1f}" for median in np.median(turns, axis=0))
        if is_huge:
            took, peer_took, peer_precision = f"{took} ({peak_bytes(rank) / 1e9:.1f} GB)", "not run", ""
        else:
            start = time.perf_counter()
            with threadpool_limits(1):  # its faster setting
                quality = clean_learning(LogisticRegression(max_iter=300)).find_label_issues(x, y).label_quality
            peer_took = f"{time.perf_counter() - start:.1f}"
            peer_precision = f"{average_precision_score(y != truth, -quality):.2f}"
        shape, wait = f"{n_rows:,} x {n_features:,}, {n_classes:,}", f"{longest_silence(data):.2f}"
        print(
            "|", " | ".join([shape, took, alone, peer_took, f"{precision:.2f}", peer_precision, wait]), "|", flush=True
        )


def text_messages(folder: Path) -> None:
    messages = Table(str(folder / "text" / "sms-spam.tab"))
    data = words_table(CountVectorizer(min_df=2).fit_transform(messages.get_column("text")), messages.Y)
    rng, results = np.random.default_rng(0), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(data.Y, data.Y):
        noisy = corrupted(data[train], np.array([[0.9, 0.1], [0.3, 0.7]]), rng)
        model = ours(noisy)
        results.append(
            [*model.noise.rates, *(np.mean(m(data[test]) == data.Y[test]) for m in (model, NaiveBayesLearner()(noisy)))]
        )
    print(
        "\nSMS spam: rates ({:.3f}, {:.3f}) for (0.1, 0.3); accuracy {:.3f}, Orange's Naive Bayes {:.3f}".format(
            *np.mean(results, axis=0)
        )
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    print("| Ours | Seconds | Against | Seconds | Ratio |\n|---|---|---|---|---|")
    against_peers()
    scaling()
    shapes()
    text_messages(folder)
    # With compiled bytecode, as after an install
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen", "PYTHONDONTWRITEBYTECODE": ""}
    start_up = np.median(
        [float(subprocess.check_output([sys.executable, "-c", START_UP], env=offscreen)) for _ in range(5)]
    )
    print(f"Importing our widgets after Orange's: {start_up:.2f} s")
