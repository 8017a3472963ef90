"""Labels by language models, classifiers and people, each beside a trusted label: ranking, mending and measuring."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from common import ANSWERS, MOST_ROWS, answered, batches, data_folder, show
from Orange.data import DiscreteVariable, Domain, Table
from Orange.data.pandas_compat import table_from_frame
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit

SEEDS = 5


def read(path: Path) -> tuple[Table, np.ndarray, dict]:
    frame = pd.read_csv(path).head(MOST_ROWS).drop(columns="group", errors="ignore")
    classes = sorted({*frame.label, *frame.truth})
    labels, truth = (np.searchsorted(classes, frame.pop(name)).astype(float) for name in ("label", "truth"))
    options = {name: name for name in ("confidence", "text") if name in frame}
    if given := [f"p_{value}" for value in classes if f"p_{value}" in frame]:
        options["probabilities"] = given
    words = {name: "category" for name in frame.select_dtypes(exclude="number") if name != "text"}
    columns = table_from_frame(frame.astype(words).assign(constant=0.0))
    domain = Domain(columns.domain.attributes[:-1], DiscreteVariable("label", classes), columns.domain.metas)
    return Table.from_numpy(domain, columns.X[:, :-1], labels, columns.metas), truth, options


def figures(path: Path) -> list[dict]:
    (data, truth, options), found = read(path), []
    wrong = truth != data.Y
    for seed in range(SEEDS):
        audit = Audit(data, seed=seed, **options)
        after = {goal: [left(one, truth) for one in batches(audit, truth, goal)] for goal in ("fix", "measure")}
        low, high = answered(audit, truth, "measure").noise.overall_interval
        found.append(
            {
                "set": path.stem,
                "wrong": wrong.mean(),
                "precision": average_precision_score(wrong, audit.issues.get_column("Suspicion")),
                "width": high - low,
                "held": low <= wrong.mean() <= high,
                "no answers, unconfirmed": np.mean(truth != audit.mended(0.5).Y),
                "fix, answers alone": after["fix"][-1][0],
                "fix": after["fix"][-1][1],
                "measure": after["measure"][-1][1],
                "most added": max(mended - alone for one in after.values() for alone, mended in one),
            }
        )
    return found


def left(audit: Audit, truth: np.ndarray) -> tuple[float, float]:
    """The share of wrong labels after the answers alone, and after default mending."""
    return np.mean(truth != audit.mended(None).Y), np.mean(truth != audit.mended().Y)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    paths = sorted((data_folder(__doc__) / "judged").glob("*.csv"))
    found = pd.DataFrame([row for path in paths for row in figures(path)])
    found["most added"] = found.groupby("set")["most added"].transform("max")
    show(f"{ANSWERS} answers", found)
