"""The scores of every labeller of an audited table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from Orange.data import Table

from ...core.intervals import Estimate, simultaneous_z
from ...core.survey.labellers import ACCURACY, KAPPA, OF_ALL_CLASSES, TITLES, LabellerScores, Paired
from ...tables.grouping import Grouping
from ...tables.phrases import listed
from ...tables.validation import number_in, value_index
from . import card_words as words
from .measured_rows import MeasuredRows
from .weak_spots import weak_spots

MOST_LISTED_CLASSES = 30


@dataclass(frozen=True, repr=False, eq=False)
class ReportCard:
    """How good each labeller is, as `Audit.report_card` gives it. ``str()`` gives the verdict.

    Every figure is against the judgement of whoever answered, and for this table. A row that a labeller left blank
    does not count for it, and a label that is no class is wrong. Until the answers measure, a ``value`` is NaN, and its
    ``low`` and ``high`` are all that is still possible.

    Attributes
    ----------
    labellers, classes : tuple of str
    groups : dict
        With ``by``: a `ReportCard` for each of that column's values.
    verdict : str
        Which labellers the most accurate one beats, and where one is plainly worse. It takes the rows for a sample,
        and allows for the number of comparisons.
    methods : str
        A paragraph for a paper.

    Examples
    --------
    >>> iris = Table("iris")
    >>> audit = Audit(LabelNoise(0.2)(iris))
    >>> rows = audit.next_rows(100, "measure")
    >>> audit.answer(rows, [iris[row].get_class().value for row in rows])
    >>> card = audit.report_card()
    >>> round(card.score("iris").value, 1), card.passes("iris", 0.95)
    (0.8, False)
    """

    _rows: MeasuredRows
    _labels: Mapping[str, np.ndarray]  # by row of the table: a value index, BLANK or OTHER
    _grouping: Grouping | None = None
    _scores: dict[str, LabellerScores] = field(default_factory=dict)
    _figures: dict[tuple[str, str, int | None], Estimate] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.verdict

    def __repr__(self) -> str:
        return f"<ReportCard of {listed(self.labellers)}>"

    @property
    def labellers(self) -> tuple[str, ...]:
        return tuple(self._labels)

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(self._rows.variable.values)

    @cached_property
    def groups(self) -> dict[str, ReportCard]:
        if (grouping := self._grouping) is None:
            return {}
        parts = self._rows.split(grouping.of_row, len(grouping.names))
        return {name: ReportCard(part, self._labels) for name, part in zip(grouping.names, parts, strict=True)}

    def score(self, labeller: str, measure: str = ACCURACY, target: str | None = None) -> Estimate:
        """``"accuracy"`` or ``"kappa"``; or the ``"precision"``, ``"recall"``, ``"specificity"`` or ``"f1"`` of the
        class ``target``, which of two classes is by default the second."""
        key = labeller, measure, self._target(measure, target)
        if key not in self._figures:
            found = (scores := self._scores_of(labeller)).score(*key[1:])
            unmeasured = Estimate(np.nan, -1.0, 1.0) if measure == KAPPA else found._replace(value=np.nan)
            self._figures[key] = found if self._rows.measure(scores.by_label, scores.is_counted) else unmeasured
        return self._figures[key]

    def lead(self, a: str, b: str) -> Estimate:
        """The accuracy of ``a`` less that of ``b``, on the rows that both have labeled."""
        return self._lead(self._paired(a, b))

    def confusion(self, labeller: str, classes: Sequence[str] | None = None) -> Estimate:
        """Three arrays of numbers of rows, as (true class, label), for these ``classes`` or else all."""
        found = self._scores_of(labeller).confusion(
            [value_index(self._rows.variable, one) for one in classes or self.classes]
        )
        return found._replace(value=found.value * np.nan) if np.isnan(self.score(labeller).value) else found

    def passes(self, labeller: str, bar: float, measure: str = ACCURACY, target: str | None = None) -> bool | None:
        """Whether the score is at least ``bar``. None while its interval holds the bar."""
        bar, (_, low, high) = number_in(bar, "The bar", 0, 1), self.score(labeller, measure, target)
        return True if low >= bar else False if high < bar else None

    def answers_to_decide(self, labeller: str, bar: float, measure: str = ACCURACY, target: str | None = None) -> int:
        """About how many more random rows it takes until `passes` can tell, if the score stays where it is."""
        if self.passes(labeller, bar, measure, target) is not None:
            return 0
        (value, low, high), state = self.score(labeller, measure, target), self._rows.evidence.state
        if np.isnan(value):
            return state.answers_needed(0.1, high - low)
        return state.answers_needed(abs(value - bar), value - low if value >= bar else high - value)

    @cached_property
    def verdict(self) -> str:
        accuracies = {name: found for name in self.labellers if not np.isnan((found := self.score(name)).value)}
        if not accuracies:
            return words.not_measured(self._rows)
        best, *others = sorted(accuracies, key=lambda name: -accuracies[name].value)
        z = simultaneous_z(len(accuracies), 2)  # any of them might have come out best
        leads = {name: self._lead(self._paired(best, name).for_population(self._rows.size, z)) for name in others}
        spots = weak_spots(self._rows, self._labels, self._grouping.column if self._grouping else None)
        return " ".join([words.ranking(best, accuracies[best], leads), *spots])

    @cached_property
    def methods(self) -> str:
        return words.methods(self, self._rows)

    @cached_property
    def listed_classes(self) -> list[str]:
        """Those in `to_table`: the 30 commonest."""
        training = self._rows.evidence.training
        counts = np.bincount(training.blind.labels, minlength=len(training.all_classes))
        commonest = training.all_classes[np.argsort(-counts, kind="stable")[:MOST_LISTED_CLASSES]]
        return [self.classes[index] for index in sorted(commonest)]

    @cached_property
    def leads_of_the_best(self) -> tuple[str, dict[str, Estimate]]:
        best = max(self.labellers, key=lambda name: np.nan_to_num(self.score(name).value, nan=-1))
        return best, {name: self.lead(best, name) for name in self.labellers if name != best}

    def to_table(self) -> Table:
        """A row for each group, labeller and score, with the metas ``Group``, ``Labeller``, ``Score``, ``Class``,
        ``Value``, ``Low`` and ``High``. The leads of the most accurate labeller come last."""
        return words.scores_table(self)

    def _target(self, measure: str, target: str | None) -> int | None:
        if measure not in TITLES:
            raise ValueError(f"There is no measure {measure!r}. Use one of {listed(TITLES, 6)}.")
        if measure in OF_ALL_CLASSES:
            return None
        if target is None and len(self.listed_classes) != 2:
            raise ValueError(f"The {measure} is that of one class. Give target=, one of {listed(self.classes)}.")
        return value_index(self._rows.variable, self.listed_classes[1] if target is None else target)

    def _own_labels(self, labeller: str) -> np.ndarray:
        if labeller not in self._labels:
            raise ValueError(
                f"{labeller!r} is not among the labellers, which are {listed(self.labellers, 10)}. "
                "Name its column with labellers=."
            )
        return self._rows.of(self._labels[labeller])

    def _scores_of(self, labeller: str) -> LabellerScores:
        if labeller not in self._scores:
            self._scores[labeller] = self._rows.scores(self._own_labels(labeller))
        return self._scores[labeller]

    def _paired(self, a: str, b: str) -> Paired:
        return Paired.of(self._rows.totals, self._own_labels(a), self._own_labels(b), self._rows.classes)

    def _lead(self, paired: Paired) -> Estimate:
        is_measured = self._rows.measure(paired.by_pair, paired.belongs[0])
        return paired.lead() if is_measured else Estimate(np.nan, -1.0, 1.0)
