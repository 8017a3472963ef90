"""The noise matrix of this table, as the answers measure it."""

import numpy as np

from ..intervals import Estimate
from ..matrix import from_joint
from ..noise.estimate import CHECKED, Noise
from ..tolerances import UNDERFLOW
from .estimator import Estimator


def wrong_labels(by_label: Estimator, has_no_class: bool) -> np.ndarray:
    """The function that counts them. A row of no class is not counted."""
    n_classes, n_labels = by_label.known.shape
    return (np.arange(n_classes) < n_classes - has_no_class)[:, None] * (1 - np.eye(n_classes, n_labels))


def share_wrong(by_label: Estimator, has_no_class: bool) -> Estimate:
    belongs = np.arange(len(by_label.known)) < len(by_label.known) - has_no_class
    return by_label.ratio(wrong_labels(by_label, has_no_class), belongs[:, None])


def measure_noise(by_label: Estimator, has_no_class: bool) -> Noise:
    """The cells are the labels. Rows of no class, which is then the last, are left out of every figure."""
    n_classes, n_labels = by_label.known.shape
    n_real = n_classes - has_no_class
    belongs = (np.arange(n_classes) < n_real)[:, None] * 1.0
    is_wrong = wrong_labels(by_label, has_no_class)
    overall = share_wrong(by_label, has_no_class)

    # A single cell's estimate can fall below what is known of it. Raising those must not raise their sum.
    further = (by_label.expected - by_label.known).clip(0)
    open_rows = (by_label.unanswered - further[n_real:].sum(axis=0)).clip(0)
    further *= is_wrong
    size = (by_label.known * belongs).sum() + open_rows.sum()
    wanted = max(np.nan_to_num(overall.value) * size - (by_label.known * is_wrong).sum(), 0)
    further *= wanted / max(further.sum(), UNDERFLOW)
    further += np.eye(n_classes, n_labels) * (open_rows - further.sum(axis=0)).clip(0)
    joint = np.pad((by_label.known + further)[:n_real], ((0, 0), (0, n_real - n_labels)))

    in_class = np.array([[0.0], [1.0]])
    intervals = [
        by_label.against_rest(true).ratio(in_class * (np.arange(n_labels) != true), in_class)[1:]
        for true in range(n_real)
    ]
    shares = joint.sum(axis=1) / max(joint.sum(), UNDERFLOW)
    return Noise(from_joint(joint), CHECKED, shares, np.array(intervals), np.array(overall[1:]))
