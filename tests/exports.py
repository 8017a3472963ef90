"""Votes as labelling tools export them, read by Orange's own reader."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import Table


def read(frame):
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "votes.csv", index=False)
        return Table(str(path))


def votes(seed=0, n_items=400, n_raters=3, each=3, wrong=0.25, classes=("bad", "good")):
    """A row for each vote, and the true class of each item."""
    rng, names = np.random.default_rng(seed), np.array(classes, dtype=object)
    truth = rng.integers(len(classes), size=n_items)
    item = np.repeat(np.arange(n_items), each)
    rater = np.concatenate([rng.permutation(n_raters)[:each] for _ in range(n_items)])
    shift = (rng.random(len(item)) < wrong) * rng.integers(1, len(classes), len(item))
    label = names[(truth[item] + shift) % len(classes)]
    return pd.DataFrame({"item": item + 100, "rater": [f"r{one}" for one in rater], "vote": label}), names[truth]


def _times(rng, count):
    return (pd.Timestamp("2025-03-01") + pd.to_timedelta(rng.integers(10**6, size=count), "s")).astype(str)


def mechanical_turk(frame):
    rng, n = np.random.default_rng(1), len(frame)
    return pd.DataFrame(
        {
            "HITId": [f"3X{item * 7919:08X}KQ" for item in frame["item"]],
            "HITTypeId": "3ZQ8",
            "Title": "Judge this review",
            "Reward": "$0.05",
            "CreationTime": _times(rng, 3)[frame["item"] % 3],
            "MaxAssignments": 3,
            "AssignmentId": [f"3A{row:06X}Z" for row in range(n)],
            "WorkerId": "A1" + frame.rater.str.upper(),
            "AssignmentStatus": rng.choice(["Approved", "Submitted"], n),
            "SubmitTime": _times(rng, n),
            "WorkTimeInSeconds": rng.integers(5, 20, n) + 30 * (frame.vote == frame.vote.max()),
            "LifetimeApprovalRate": "100% (5/5)",
            "Input.text": [f"this is review number {item} of the shop" for item in frame["item"]],
            "Answer.comment": rng.choice(["", "", "ok", "thanks"], n),
            "Answer.sentiment": frame.vote,
        }
    )


def crowdflower(frame):
    rng, n, worker = np.random.default_rng(2), len(frame), pd.factorize(frame.rater)[0]
    return pd.DataFrame(
        {
            "_unit_id": frame["item"] + 862_000_000,
            "_created_at": _times(rng, n),
            "_golden": np.where(frame["item"] % 10 == 0, "true", "false"),
            "_id": np.arange(n) + 1_900_000_000,
            "_missed": "",
            "_tainted": "false",
            "_channel": np.take(["clixsense", "neodev"], worker % 2),
            "_trust": 0.7 + worker / 1000,
            "_worker_id": worker + 31_000_000,
            "_country": np.take(["USA", "GBR", "IND"], worker % 3),
            "is_it_positive": frame.vote,
            "tweet": [f"tweet number {item} about the weather" for item in frame["item"]],
        }
    )


def label_studio(frame):
    rng, n = np.random.default_rng(3), len(frame)
    return pd.DataFrame(
        {
            "annotation_id": np.arange(n) + 1,
            "annotator": pd.factorize(frame.rater)[0] + 1,
            "created_at": _times(rng, n),
            "id": frame["item"],
            "lead_time": rng.gamma(3, 4, n).round(3),
            "part": np.where(frame["item"] % 5, "train", "test"),
            "sentiment": frame.vote,
            "text": [f"a sentence with the number {item} in it" for item in frame["item"]],
            "updated_at": _times(rng, n),
        }
    )


TOOLS = {
    mechanical_turk: ("HITId", "WorkerId", "Answer.sentiment"),
    crowdflower: ("_unit_id", "_worker_id", "is_it_positive"),
    label_studio: ("id", "annotator", "sentiment"),
}


def two_questions(seed=0):
    """The rows, and the true classes by question."""
    found = {
        name: votes([seed, place], 200, wrong=0.04, classes=("no", "yes"))
        for place, name in enumerate(("fair", "fluent"))
    }
    frame = pd.concat([frame.assign(asked=name) for name, (frame, _) in found.items()], ignore_index=True)
    return frame, {name: truth for name, (_, truth) in found.items()}


def as_json(tags):
    return tags[0] if len(tags) == 1 else json.dumps({"choices": tags}) if tags else ""


def tagged(seed=0, join="; ".join, n_items=200):
    """The rows, and the truth by tag. Each rater lists the tags in any order."""
    rng, names = np.random.default_rng(seed), np.array(["money", "politics", "sport"])
    frame, truth = votes(seed, n_items)[0], rng.random((n_items, 3)) < 0.45
    given = truth[frame["item"] - 100] ^ (rng.random((len(frame), 3)) < 0.05)
    frame["vote"] = [join(rng.permutation(names[row]).tolist()) for row in given]
    return frame, {name: np.where(own, "yes", "no") for name, own in zip(names.tolist(), truth.T, strict=True)}


def labels(table, column="Consensus"):
    return np.array([str(row[column]) for row in table], dtype=object)
