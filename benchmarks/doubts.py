"""How often `overlap` and "undetermined" appear when the estimate is right, and when it is wrong."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import corrupted, data_folder, noise_settings, show, tables
from Orange.data import Table

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, naive_bayes_data

# An estimate is wrong if its rates are off by more than this in a typical row, or it claims the second in clean labels.
OFF, INVENTED = 0.05, 0.02


def sources(folder: Path) -> Iterator[tuple[str, Table]]:
    yield from (("real", data) for _, data in tables(folder, "binary", "multiclass"))
    yield from (("independent", naive_bayes_data(2000, seed=seed).train) for seed in range(100, 120))


def runs(folder: Path) -> Iterator[dict]:
    """Those in which noise is claimed."""
    rng = np.random.default_rng(11)
    for kind, data in sources(folder):
        truth = data.Y.astype(int)
        kept, sizes = np.eye(truth.max() + 1), np.bincount(truth)
        light = [(1 - rate) * kept + rate * (1 - kept) / (len(kept) - 1) for rate in (0.05, 0.15)]
        for matrix in [*noise_settings(truth), *light] * 2:
            noisy = corrupted(data, matrix, rng)
            noise, rates = NaiveBayesCCCNLearner()(noisy).noise, np.bincount(truth, truth != noisy.Y) / sizes
            if noise.overall_rate > 0 and noise.basis == "features":
                is_off = np.average(np.abs(noise.rates - rates), weights=sizes) > OFF
                is_wrong = is_off or (not rates.any() and noise.overall_rate > INVENTED)
                yield {
                    "features, estimate": f"{kind}, {'wrong' if is_wrong else 'right'}",
                    "overlap": any(warning.code == "overlap" for warning in noise.warnings),
                    "undetermined": not noise.determined.all(),
                }


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    found = pd.DataFrame(runs(data_folder(__doc__))).sort_values("features, estimate")
    found["runs"] = found.groupby("features, estimate").overlap.transform("size")
    show("Doubts", found, total=False)
