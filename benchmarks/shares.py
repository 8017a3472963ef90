"""True shares: from answers beside PPI++, and the widget's seconds on a million rows."""

import os
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
import pandas as pd
from AnyQt.QtCore import QEventLoop
from AnyQt.QtWidgets import QApplication
from common import ANSWERS, MOST_ROWS, answered, data_folder, show
from judged import read
from Orange.data import DiscreteVariable, StringVariable
from ppi_py import ppi_mean_ci
from speed import MILLION, noisy_table

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.core.intervals import wilson
from orangecontrib.labelnoise.widgets.owtrueshares import OWTrueShares

SEEDS, N_GROUPS = 100, 50


def held(intervals: np.ndarray, truth: np.ndarray) -> float:
    return float(np.mean((intervals[:, 0] - 1e-9 <= truth) & (truth <= intervals[:, 1] + 1e-9)))


def with_seed(audit: Audit, seed: int) -> Audit:
    """Other draws, without fitting the base learners again."""
    evidence = audit.evidence
    return Audit.from_evidence(replace(evidence, method=replace(evidence.method, seed=seed)))


def by_answers(path: Path) -> Iterator[dict]:
    (data, truth, options), group = read(path), pd.read_csv(path).head(MOST_ROWS).get("group")
    if group is not None:
        group = group.astype(str).to_numpy(object)
        data = data.add_column(StringVariable("group"), group, to_metas=True)
    classes = np.eye(len(data.domain.class_var.values))
    audit, labels, true = Audit(data, **options), classes[data.Y.astype(int)], classes[truth.astype(int)]
    for seed in range(SEEDS):
        done = answered(with_seed(audit, seed), truth, "measure")
        ours = done.shares(None if group is None else "group")
        drawn, rest = np.split(np.random.default_rng(seed).permutation(len(data)), [ANSWERS])
        pairs = zip(true.T, labels.T, strict=True)
        peer = np.array([np.ravel(ppi_mean_ci(y[drawn], f[drawn], f[rest], alpha=0.05)) for y, f in pairs])
        row = {"set": path.stem, "labels' error": np.abs(ours.label_shares - true.mean(axis=0)).mean()}
        for name, shares, intervals in (("ours", ours.shares, ours.intervals), ("PPI++", peer.mean(axis=1), peer)):
            row[f"{name} error"] = np.abs(shares - true.mean(axis=0)).mean()
            row[f"{name} width"] = np.ptp(intervals, axis=1).mean()
            row[f"{name} held"] = held(intervals, true.mean(axis=0))
        low, high = done.noise.overall_interval
        row["wrong: width"], row["wrong: held"] = high - low, low - 1e-9 <= np.mean(truth != data.Y) <= high + 1e-9
        parts = [(one, true[group == name]) for name, one in ours.groups.items() if one.basis == "checked"]
        row["groups held"] = np.mean([held(one.intervals, own.mean(axis=0)) for one, own in parts] or np.nan)
        large = [(one, own) for one, own in parts if len(own) >= len(data) / 10]
        widths = [np.ptp(one.intervals, axis=1).mean() / plain_width(own, ANSWERS / len(data)) for one, own in large]
        yield row | {"groups' relative width": np.mean(widths or np.nan)}


def plain_width(true: np.ndarray, fraction: float) -> float:
    """Of Wilson's intervals from a simple random sample of this fraction of the rows."""
    return np.ptp(wilson(true.mean(axis=0), np.array(len(true) * fraction / (1 - fraction))), axis=1).mean()


def widget_seconds() -> Iterator[dict]:
    """From the input to the output, the sentence and the plot."""
    application, data, rng = QApplication(["benchmark"]), noisy_table(MILLION), np.random.default_rng(0)
    site = rng.integers(N_GROUPS, size=MILLION)
    names = np.array([f"site {index}" for index in range(N_GROUPS)], dtype=object)
    data = data.add_column(DiscreteVariable("site", tuple(names)), site * 1.0, to_metas=True)
    data = data.add_column(StringVariable("site as text"), names[site], to_metas=True)
    audit = Audit(data)
    rows = audit.next_rows(1000)
    audit.answer(rows, [str(int(label) ^ (rng.random() < 0.1)) for label in data.Y[rows]])
    _ = audit.noise  # Label Issues has shown it by then
    for name, signal, value, by in (
        ("Audit with 1,000 answers", "audit", audit, "site"),
        ("The same, by a text column", "audit", audit, "site as text"),
        ("Data with 1,000 answers", "data", audit.data, "site"),
        ("Data and typed rates", "data", data, "site"),
    ):
        for _ in range(5):
            widget = OWTrueShares()
            widget.by, widget.noise_is_known, start = by, value is data, time.perf_counter()
            getattr(widget, f"set_{signal}")(value)
            widget.handleNewSignals()
            while widget.task is not None:
                application.processEvents(QEventLoop.WaitForMoreEvents)
            assert len(widget.shown.estimate.groups) == N_GROUPS and widget.shown.estimate.basis != "none"
            yield {"input": name, "seconds": time.perf_counter() - start}
            widget.onDeleteWidget()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = data_folder(__doc__)
    show(f"A million rows and {N_GROUPS} groups", pd.DataFrame(widget_seconds()), total=False)
    paths = sorted((folder / "judged").glob("*.csv"))
    show(f"{ANSWERS} answers", pd.DataFrame([row for path in paths for row in by_answers(path)]))
