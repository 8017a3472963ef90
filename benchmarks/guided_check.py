"""The goal "both" beside each goal alone, and what holds where the audit says to stop."""

import warnings
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder, show
from judged import read
from threadpoolctl import threadpool_limits

from orangecontrib.labelnoise import Audit

ANSWERS, MOST_ANSWERS, SEEDS = 200, 1000, 10
# As in the widgets, more rows are picked than are answered before the model learns again.
BATCH, READY, LATER_BATCH = 10, 25, 50


def check(audit: Audit, truth: np.ndarray, goal: str, count: int) -> None:
    rows = audit.next_rows(max(count, READY) if goal == "both" else count, goal, peek=True)[:count]
    audit.answer(rows, [audit.target.values[int(true)] for true in truth[rows]], goal=goal)


def checked(first: Audit, truth: np.ndarray, goals: list[str], seed: int) -> Audit:
    audit, turns = copy(first), cycle(goals)
    audit.seed = seed
    for _ in range(ANSWERS // BATCH):
        check(audit, truth, next(turns), BATCH)
    return audit


def at_the_end(first: Audit, truth: np.ndarray, seed: int) -> dict:
    audit, wrong = copy(first), np.mean(truth != first.table.Y)
    audit.seed = seed
    while not (status := audit.status()).is_done:
        if status.n_checked >= MOST_ANSWERS:
            return {}
        check(audit, truth, "both", 2 * BATCH if status.n_checked < ANSWERS else LATER_BATCH)
    return {"told to stop at": status.n_checked, "held there": status.share.low <= wrong <= status.share.high}


def figures(path: Path) -> list[dict]:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    (data, truth, options), found = read(path), []
    first, wrong = Audit(data, **options), np.mean(truth != data.Y)
    by_fixing = checked(first, truth, ["fix"], 0).noise.n_found
    width = np.mean([np.ptp(checked(first, truth, ["measure"], seed).noise.overall_interval) for seed in range(SEEDS)])
    for seed in range(SEEDS):
        mixed, in_turns = (checked(first, truth, goals, seed) for goals in (["both"], ["fix", "measure"]))
        status, n_left = mixed.status(), np.sum(truth != mixed.mended().Y)
        shares, true_shares = mixed.shares().intervals, np.bincount(truth.astype(int)) / len(truth)
        found.append(
            {
                "set": path.stem,
                "found / Fix": status.n_found / by_fixing,
                "width / Measure": (status.share.high - status.share.low) / width,
                "in turns: found": in_turns.noise.n_found / by_fixing,
                "in turns: width": np.ptp(in_turns.noise.overall_interval) / width,
                "held": status.share.low <= wrong <= status.share.high,
                "shares held": np.mean((shares[:, 0] <= true_shares) & (true_shares <= shares[:, 1])),
                "mistakes left: held": status.n_left.low <= n_left <= status.n_left.high,
                "added by mending": (n_left - np.sum(truth != mixed.mended(None).Y)) / len(data),
            }
            | at_the_end(first, truth, seed)
        )
    return found


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        by_set = pool.map(figures, sorted((data_folder(__doc__) / "judged").glob("*.csv")))
        frame = pd.DataFrame([row for rows in by_set for row in rows]).astype({"held there": float})
    frame["added by mending"] = frame.groupby("set")["added by mending"].transform("max")
    show(f"{ANSWERS} answers", frame)
    print(f"\nOf the {frame['held there'].count()} runs that were told to stop, {frame['held there'].mean():.3f} held.")
