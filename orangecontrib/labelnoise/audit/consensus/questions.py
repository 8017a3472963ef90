"""The result of combining raters on several questions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from ...tables.outputs import from_records, labels_like, rebuilt, rounded_column, with_metas
from ...tables.own_columns import CONFIDENCE, CONSENSUS, WITH_FEATURES, WORTH
from ...votes.agreement import FIGURES
from .result import Consensus


class QuestionConsensus(Mapping[str, Consensus]):
    """A `Consensus` for each question or tag, by its name. ``print()`` gives an overview.

    Attributes
    ----------
    table : Table
        A row per item, with a target for each question, and a meta with the confidence in each. Where the features
        tell something, a further meta has the consensus with them. ``Worth of a vote`` is summed over the questions.
    agreements : Table
        Those of every question, with its name in ``Question``.

    Examples
    --------
    >>> from Orange.data import Domain, StringVariable
    >>> columns = [StringVariable(name) for name in ("Ann", "Bo")]
    >>> rows = [["cat; dog", "dog; cat"], ["dog", "dog"], ["cat", "cat; dog"], ["cat", "cat"]]
    >>> found = combine_questions(Table.from_list(Domain([], metas=columns), rows), ["Ann", "Bo"], tags=True)
    >>> {tag: round(consensus.agreement, 2) for tag, consensus in found.items()}
    {'cat': 1.0, 'dog': 0.53}
    """

    def __init__(self, by_question: Mapping[str, Consensus]) -> None:
        self._by_question = dict(by_question)

    def __getitem__(self, question: str) -> Consensus:
        return self._by_question[question]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_question)

    def __len__(self) -> int:
        return len(self._by_question)

    @property
    def table(self) -> Table:
        items = next(iter(self.values())).ballots.items
        names = [var.name for var in (*items.domain.attributes, *items.domain.metas)]
        targets, confidences, aided = [], [], []
        for question, consensus in self.items():
            names.append(name := get_unique_names(names, question or CONSENSUS))
            targets.append(DiscreteVariable(name, consensus.classes))
            confidences.append((rounded_column(f"{CONFIDENCE} ({name})"), consensus.confidence))
            if consensus.aided_labels is not None:
                aided.append((labels_like(targets[-1], WITH_FEATURES.format(name)), consensus.aided_labels))
        labels = np.column_stack([consensus.labels for consensus in self.values()])
        domain = Domain(items.domain.attributes, targets, items.domain.metas)
        table = rebuilt(items, domain, labels if len(targets) > 1 else labels[:, 0], items.metas)
        worth = np.sum([consensus.worth for consensus in self.values()], axis=0)
        return with_metas(table, [*confidences, *aided, (rounded_column(WORTH), worth)])

    @property
    def agreements(self) -> Table:
        records = (
            (question, name, *figure)
            for question, consensus in self.items()
            for name, figure in consensus.rater_agreement.measures.items()
        )
        return from_records("Agreement", ["Question", "Measure"], FIGURES, records)

    def __str__(self) -> str:
        return "\n".join(f"{question}: {consensus.verdict}" for question, consensus in self.items())

    def __repr__(self) -> str:
        return f"<QuestionConsensus on {len(self)} questions>"
