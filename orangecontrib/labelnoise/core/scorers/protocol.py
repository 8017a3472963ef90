"""The one interface of our scorers and of a connected learner."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..additive import Additive
from ..data.folds import Folded, Split
from ..noise.setting import NoiseSetting
from ..progress import Progress


@dataclass(frozen=True)
class Folds:
    """What a scorer is given."""

    split: Split  # the working rows, dealt into folds
    taken: np.ndarray  # their indices among all rows
    others: np.ndarray  # the indices of further rows that need scores
    sample: Folded  # a part of the working rows, for costly fits
    positions: np.ndarray


@dataclass(frozen=True)
class Scores:
    """Class scores (classes, rows), each from a model that did not see the row."""

    held_out: np.ndarray
    additive: Additive | None = None  # the models behind them, which can score any further row
    others: np.ndarray | None = None  # or else the further rows' scores


class Scorer(Protocol):
    n_folds: int | None  # if its fits are too dear for the usual number

    def score(self, folds: Folds, setting: NoiseSetting, progress: Progress) -> list[Scores]: ...
