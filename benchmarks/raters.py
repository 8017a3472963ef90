"""Rater consensus: the published latent-class figures, real votes beside crowd-kit, a million votes, answers."""

import time
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, show
from crowdkit.aggregation import DawidSkene
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.labelnoise import Consensus, combine_raters

COLUMNS = ["item", "rater", "label"]
# Calderon, Reichart and Dror's winning rates and advantage probabilities, at an epsilon of 0.1
PUBLISHED_TEST = {
    "gemini_flash": (0.7, 0.91),
    "gemini_pro": (0.9, 0.94),
    "gpt-4o": (0.9, 0.93),
    "llama-31": (0.6, 0.89),
    "gpt-4o-mini": (0.5, 0.9),
    "mistral-v03": (0.1, 0.81),
}


def combined(votes: pd.DataFrame, method: str = "auto") -> Consensus:
    codes = np.column_stack([pd.factorize(votes[name], sort=True)[0] for name in COLUMNS]).astype(float)
    data = Table.from_numpy(Domain([], metas=[*map(ContinuousVariable, COLUMNS)]), codes[:, :0], metas=codes)
    return combine_raters(data, item="item", rater="rater", label="label", method=method)


def published(folder: Path) -> None:
    carcinoma = combined(pd.read_csv(folder / "latent" / "carcinoma.csv"), "em")
    print(f"carcinoma: log-likelihood {carcinoma.log_likelihood:.4f} (published -317.2568)")
    print(f"  the sixth pathologist misses {carcinoma.raters['5'].rates[1]:.1%} (57.7%)")
    for method in ("em", "auto"):
        shares = combined(pd.read_csv(folder / "latent" / "anaesthetists.csv"), method).class_shares
        print(f"anaesthetists, {method}: class shares {shares.round(2)} (.40, .42, .11, .07)")


def real(folder: Path) -> Iterator[dict]:
    for path in sorted((folder / "raters").glob("*/truth.csv")):
        everything, truth = pd.read_csv(path.with_name("votes.csv")), pd.read_csv(path, index_col="item").truth
        for setting, most in (("all votes", len(everything)), ("3 votes an item", 3)):
            votes = everything.sample(frac=1, random_state=11).groupby("item").head(most).sort_values("item")
            labels, row = np.sort(votes.label.unique()), {"votes": setting}
            jobs = {
                "ours": lambda v=votes, c=labels: pd.DataFrame(combined(v).probabilities, v["item"].unique(), c),
                "majority": lambda v=votes: pd.crosstab(v["item"], v.label, normalize="index"),
                "Dawid-Skene": lambda v=votes: DawidSkene().fit_predict_proba(
                    v.rename(columns={"item": "task", "rater": "worker"})
                ),
            }
            for name, job in jobs.items():
                start = time.perf_counter()
                found = job()
                row[f"{name}, seconds"] = time.perf_counter() - start
                found = found.reindex(index=truth.index, columns=labels).fillna(0).to_numpy(float)
                right, best = truth.to_numpy()[:, None] == labels, found == found.max(axis=1, keepdims=True)
                row[name] = np.mean((best & right).sum(axis=1) / best.sum(axis=1))
                row[f"{name}, Brier"] = ((found - right) ** 2).sum(axis=1).mean()
            yield row


def scale(n_votes: int, n_raters: int = 5000) -> None:
    rng, item = np.random.default_rng(0), np.arange(n_votes) // 5
    rater, truth = rng.integers(n_raters, size=n_votes), rng.integers(2, size=n_votes // 5)
    wrong = rng.random(n_votes) < rng.uniform(0.05, 0.4, n_raters)[rater]
    votes = pd.DataFrame({"item": item, "rater": rater, "label": truth[item] ^ wrong})
    start = time.perf_counter()
    consensus = combined(votes)
    len(consensus.agreements)
    pooled, judged = time.perf_counter() - start, len(consensus.raters)
    whole = time.perf_counter() - start
    tracemalloc.start()
    len(combined(votes).raters)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(
        f"{n_votes:,} votes: consensus and agreement {pooled:.1f} s; with {judged:,} raters' intervals "
        f"{whole:.1f} s, {peak / 1e9:.2f} GB"
    )


def after_an_answer(n_raters: int, n_features: int, n_classes: int, n_items: int = 5000) -> dict:
    """From one answer to the consensus, the raters' intervals, the warnings and the next items to check."""
    rng, values = np.random.default_rng(0), [f"class {index}" for index in range(n_classes)]
    truth = rng.integers(n_classes, size=n_items)
    wrong = rng.random((n_items, n_raters)) < rng.uniform(0.05, 0.35, n_raters)
    votes = (truth[:, None] + wrong * rng.integers(1, n_classes, size=wrong.shape)) % n_classes
    x = rng.normal(size=(n_items, n_features)) + 0.15 * rng.normal(size=(n_classes, n_features))[truth]
    features = [ContinuousVariable(f"x{index}") for index in range(n_features)]
    raters = [DiscreteVariable(f"rater {index}", values) for index in range(n_raters)]
    data = Table.from_numpy(Domain(features, raters), x, votes.astype(float))
    audit = combine_raters(data).audit()
    seconds = []
    rows = audit.next_rows(1, "fix")
    for _ in range(30):
        start = np.array([time.perf_counter(), time.process_time()])
        audit.answer(rows, values[truth[rows[0]]])
        rows = audit.next_rows(1, "fix")
        len(audit.consensus().rater_table)
        seconds.append([time.perf_counter(), time.process_time()] - start)
    (median, processor), slowest = np.median(seconds, axis=0), np.max(seconds, axis=0)[0]
    shape = f"{n_raters}, {n_features}, {n_classes}"
    return {"raters, features, classes": shape, "median": median, "processor": processor, "slowest": slowest}


def alternative_test(folder: Path) -> None:
    data = Table(str(folder / "labellers" / "panel" / "cebab-aspects.csv"))
    test = combine_raters(data).alternative_test(list(PUBLISHED_TEST), epsilon=0.1)
    print(test)
    for model, figures in PUBLISHED_TEST.items():
        ours = round(test.winning_rate[model], 2), round(test.advantage_probability[model], 2)
        print(f"{model}: {'as published' if ours == figures else f'differs from the published {figures}'}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    given = data_folder(__doc__)
    published(given)
    alternative_test(given)
    show("Real votes", pd.DataFrame(real(given)), total=False)
    shapes = [(*shape, n_classes) for shape in ((20, 0), (20, 20), (3, 20), (3, 0)) for n_classes in (2, 5)]
    show("Seconds after an answer", pd.DataFrame(after_an_answer(*shape) for shape in shapes), total=False)
    scale(10**6)
    scale(10**7)
