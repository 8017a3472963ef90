"""The votes on one question, with the items that they are about."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from Orange.data import Table

from ..core.features.rows import UNCHECKED
from ..core.raters.votes import Votes
from ..core.warning import NoiseWarning
from ..tables.answers.answer_column import NO_CLASS
from .classes import numbers_in


@dataclass(frozen=True)
class Ballots:
    items: Table  # a row for each item, with its features and no target
    votes: Votes  # on all items, in the classes that occur among the votes or the answers
    raters: tuple[str, ...]
    values: tuple[str, ...]
    classes: np.ndarray  # the value index of each class of ``votes``
    warnings: tuple[NoiseWarning, ...]
    repairs: tuple[str, ...]
    answers: np.ndarray  # by item: a value index, UNCHECKED or NO_CLASS
    readings: np.ndarray  # as in `Repeats`
    is_ordinal: bool

    def with_answers(self, answers: np.ndarray) -> Ballots:
        """These take the place of the present answers, and of any class that only those had."""
        is_class = answers >= 0
        classes = np.union1d(self.voted_classes, answers[is_class])
        checked = np.where(is_class, np.searchsorted(classes, answers), UNCHECKED)
        return replace(
            self,
            votes=self.votes.in_classes(np.searchsorted(classes, self.classes), len(classes), checked),
            classes=classes,
            answers=np.where(is_class | (answers == NO_CLASS), answers, UNCHECKED).astype(np.int16),
        )

    @property
    def voted_classes(self) -> np.ndarray:
        return self.classes[self.votes.by_rater.any(axis=0)]

    @cached_property
    def kept(self) -> np.ndarray:
        """The items that were not answered with "no class"."""
        return np.flatnonzero(self.answers != NO_CLASS)

    @cached_property
    def kept_votes(self) -> Votes:
        return self.votes if len(self.kept) == self.votes.n_items else self.votes.take(self.kept)

    @property
    def kept_readings(self) -> Votes:
        return self.votes.with_weights(self.readings).take(self.kept)

    def votes_on(self, item: int) -> list[tuple[str, str]]:
        """The names of each vote's rater and class."""
        raters, labels = np.divmod(self.votes.counts[[item]].indices, self.votes.n_classes)
        return [(self.raters[one], self.values[label]) for one, label in zip(raters, self.classes[labels], strict=True)]

    def has_vote_with(self, word: str) -> np.ndarray:
        """By item: whether the word is in the name of a rater or a class among its votes."""
        by_rater = np.array([word in name.casefold() for name in self.raters])
        for_class = np.array([word in self.values[value].casefold() for value in self.classes])
        return self.votes.counts @ (by_rater[:, None] | for_class).ravel().astype(float) > 0

    @property
    def grades(self) -> np.ndarray:
        """By class of the votes: its number, or else its place among the values."""
        numbers = numbers_in(self.values)
        return (np.arange(len(self.values), dtype=float) if numbers is None else numbers)[self.classes]
