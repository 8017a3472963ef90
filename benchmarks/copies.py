"""Copies: how well they are found in real sets, and the time and memory that large tables take."""

import itertools
import resource
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_folder
from Orange.data import DiscreteVariable, Domain, StringVariable, Table
from PIL import Image
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, read_pictures

COPIED = 0.01


def pairs(groups) -> set:
    members = pd.Series(np.arange(len(groups))).groupby(np.asarray(groups, float))
    return {pair for _, rows in members for pair in itertools.combinations(rows, 2)}


def table_of(cells, labels) -> Table:
    codes, classes = pd.factorize(np.asarray(labels, dtype=str), sort=True)
    domain = Domain([], DiscreteVariable("label", list(classes)), [StringVariable("item")])
    return Table.from_numpy(domain, np.empty((len(codes), 0)), codes, np.array(cells, dtype=object)[:, None])


def real(path: Path) -> None:
    frame = pd.read_csv(path).dropna(subset="label")
    with tempfile.TemporaryDirectory() as folder:
        if "path" in frame:
            zipfile.ZipFile(path.with_suffix(".zip")).extractall(folder)
            issues = Audit(table_of(frame.path, frame.label), image="item", folder=folder).issues
        else:
            issues = Audit(table_of(frame.text, frame.label), text="item").issues
    true, found = pairs(frame["cluster" if "cluster" in frame else "copy"]), pairs(issues.get_column("Copy group"))
    print(f"{path.stem}: {len(true)} true pairs, {len(true & found)} of them found, and {len(found - true)} others")
    if "truth" in frame:
        precision = average_precision_score(frame.label != frame.truth, issues.get_column("Suspicion"))
        print(f"  average precision {precision:.2f}")


def texts(count: int, rng: np.random.Generator, _scratch: Path) -> Table:
    """Twelve words by Zipf's law. A copy has a prefix, and another last word."""
    words = np.array(["".join(rng.choice(list("abcdefghilmnoprstuwy"), rng.integers(2, 10))) for _ in range(30_000)])
    chances = 1 / np.arange(3, len(words) + 3)
    made = [" ".join(row) for row in rng.choice(words, (count, 12), p=chances / chances.sum())]
    for row in range(0, int(2 * COPIED * count), 2):
        made[row + 1] = f"RT {made[row].rpartition(' ')[0]} {rng.choice(words)}"
    return table_of(made, rng.integers(2, size=count))


def pictures(count: int, rng: np.random.Generator, scratch: Path) -> Table:
    """Blotches of 64 x 64 pixels. A copy is smaller, and a worse JPEG."""
    for row in range(count):
        (folder := scratch / str(2 * row // count)).mkdir(exist_ok=True)
        if row % 2 and row < 2 * COPIED * count:
            Image.open(folder / f"{row - 1:06}.jpg").resize((40, 40)).save(folder / f"{row:06}.jpg", quality=50)
        else:
            blotches = Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8))
            blotches.resize((64, 64)).save(folder / f"{row:06}.jpg")
    return read_pictures(scratch)


def timed(make, count: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        data, start = make(count, np.random.default_rng(0), Path(scratch)), time.perf_counter()
        groups = Audit(data).issues.get_column("Copy group")
        seconds, memory = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    true, found = {(row, row + 1) for row in range(0, int(2 * COPIED * count), 2)}, pairs(groups)
    recall = f"{len(true & found):,} of {len(true):,} pairs and {len(found - true)} others"
    return f"{count:,} {make.__name__}: the whole audit takes {seconds:.1f} s and {memory:.1f} GB, and finds {recall}"


if __name__ == "__main__":
    for path in sorted((data_folder(__doc__) / "copies").glob("*.csv")):
        real(path)
    for case in (texts, 10_000), (texts, 100_000), (pictures, 1000), (pictures, 10_000):
        with ProcessPoolExecutor(1) as alone:  # for its own peak of memory
            print(alone.submit(timed, *case).result(), flush=True)
