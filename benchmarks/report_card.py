"""Report cards of real labellers against the truth, and the time of one for 20 labellers on a million rows."""

from itertools import combinations
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from common import ANSWERS, MOST_ROWS, answered, data_folder, show
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.labelnoise import Audit

N_ROWS, N_LABELLERS, CLASSES = 1_000_000, 20, ("ham", "spam")
SEEDS = 40


def figures(path: Path) -> list[dict]:
    """Widths are over those of a simple random sample of as many rows."""
    frame = pd.read_csv(path, dtype=str).head(MOST_ROWS)
    names, texts = [name for name in frame if name.startswith("by_")], [name for name in frame if name == "text"]
    classes = np.unique(frame[["truth", *names]])
    truth, labels = np.searchsorted(classes, frame.truth), np.searchsorted(classes, frame[names]) * 1.0
    target, *others = (DiscreteVariable(name, classes) for name in names)
    domain = Domain(others, target, [StringVariable(name) for name in texts])
    data = Table.from_numpy(domain, labels[:, 1:], labels[:, 0], frame[texts].to_numpy(object))
    right, found = dict(zip(names, (truth == labels.T) * 1.0, strict=True)), []
    plain = 2 * 1.96 * np.sqrt(1 / ANSWERS - 1 / len(truth))
    for seed in range(SEEDS):
        card = answered(Audit(data, labellers=names, seed=seed), truth, "measure").report_card()
        scores = [("accuracy", card.score(name), right[name]) for name in names]
        scores += [("lead", card.lead(a, b), right[a] - right[b]) for a, b in combinations(names, 2)]
        for kind, (_, low, high), by_row in scores:
            held, width = low - 1e-9 <= by_row.mean() <= high + 1e-9, (high - low) / (plain * by_row.std())
            found.append({"set": path.stem, f"{kind}: width": width, f"{kind}: held": float(held)})
    return found


def speed() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N_ROWS)
    labels = np.column_stack([truth ^ (rng.random(N_ROWS) < rate) for rate in np.linspace(0.1, 0.3, N_LABELLERS)])
    target, *others = (DiscreteVariable(f"model {number}", CLASSES) for number in range(N_LABELLERS))
    cells = np.column_stack([labels[:, 1:], truth + rng.normal(size=N_ROWS)])
    audit = Audit(Table.from_numpy(Domain([*others, ContinuousVariable("size")], target), cells, labels[:, 0] * 1.0))
    rows = audit.next_rows(150, "measure")
    audit.answer(rows, np.array(CLASSES)[truth[rows]])
    print(audit.noise)

    start = perf_counter()
    card = audit.report_card()
    print(card.verdict, len(card.to_table()), "scores")
    print(f"The card, with its verdict and table: {perf_counter() - start:.2f} s")
    start = perf_counter()
    print(audit.effects(target.name, ["size"]))
    print(f"A logistic regression: {perf_counter() - start:.2f} s")


if __name__ == "__main__":
    paths = sorted((data_folder(__doc__) / "labellers").glob("*.csv"))
    show(f"{ANSWERS} answers", pd.DataFrame([row for path in paths for row in figures(path)]))
    speed()
