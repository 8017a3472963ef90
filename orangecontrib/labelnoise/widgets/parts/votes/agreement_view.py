"""The raters' agreement: overall, for each class, for each pair of raters, and for each question."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from AnyQt.QtWidgets import QApplication, QGridLayout, QVBoxLayout, QWidget

from ....audit.consensus.questions import QuestionConsensus
from ....core.raters.agreement import Coefficient
from ....votes.agreement import PERCENT, RaterAgreement, how_well, in_words
from ..controls import text_label
from ..desk.answer_bar import Button
from ..desk.columns import Column, number_column
from ..desk.row_list import RowList
from ..desk.workspace import Offer


@dataclass(frozen=True)
class Listing:
    columns: list[Column]
    rows: np.ndarray

    @classmethod
    def of(cls, title: str, names: Sequence[str], *columns: Column, by: Column | None = None) -> Listing:
        """From the lowest value in the column ``by``."""
        rows = np.arange(len(names)) if by is None or by.keys is None else np.argsort(by.keys, kind="stable")
        return cls([Column(title, names.__getitem__), *columns], rows)


@dataclass(frozen=True)
class AgreementFigures:
    """Computed by the job, so that showing them costs nothing."""

    for_a_paper: str
    measures: Listing
    classes: Listing
    pairs: Listing
    questions: Listing

    @classmethod
    def of(cls, questions: QuestionConsensus, shown: str) -> AgreementFigures:
        own = questions[shown]._agreement
        return cls(own.for_a_paper, _measures(own), _classes(own), _pairs(own), _questions(questions))


def _figures(title: str, figures: Sequence[Coefficient], *, is_share: bool = False) -> Column:
    values = np.array([figure.value for figure in figures])
    return Column(title, lambda row: in_words(figures[row], is_share=is_share), values)


def _measures(agreement: RaterAgreement) -> Listing:
    measures, title = agreement.measures, "Measure" + " (weighted)" * agreement.ballots.is_ordinal
    texts = [in_words(figure, is_share=name == PERCENT) for name, figure in measures.items()]
    return Listing.of(title, list(measures), Column("Value (95% interval)", texts.__getitem__))


def _classes(agreement: RaterAgreement) -> Listing:
    ballots = agreement.ballots
    n_votes = number_column("Votes", ballots.kept_votes.by_rater.sum(axis=0), ",.0f")
    alpha = _figures("Alpha on this class alone", agreement.core.by_class)
    return Listing.of("Class", [ballots.values[index] for index in ballots.classes], n_votes, alpha, by=alpha)


def _pairs(agreement: RaterAgreement) -> Listing:
    pairs, names = agreement.core.by_pair, agreement.ballots.raters
    kappa = _figures("Cohen's kappa", [pair.kappa for pair in pairs])
    return Listing.of(
        "Pair of raters",
        [" and ".join(names[rater] for rater in pair.raters) for pair in pairs],
        number_column("Items in common", np.array([pair.n_items for pair in pairs]), ",d"),
        _figures(PERCENT, [pair.percent for pair in pairs], is_share=True),
        kappa,
        by=kappa,
    )


def _questions(questions: QuestionConsensus) -> Listing:
    every = [consensus._agreement for consensus in questions.values()]
    measures = [agreement.measures for agreement in every]
    alphas = [agreement.core.alpha for agreement in every]
    return Listing.of(
        "Question",
        list(questions),
        number_column("Votes", np.array([agreement.ballots.kept_votes.counts.sum() for agreement in every]), ",.0f"),
        _figures(PERCENT, [one[PERCENT] for one in measures], is_share=True),
        _figures("Krippendorff's alpha", alphas),
        Column("The raters agree", lambda row: "" if np.isnan(alphas[row].value) else how_well(alphas[row].value)),
    )


class AgreementView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sentence = Offer(Button("Copy", lambda: QApplication.clipboard().setText(self.sentence.text.text())))
        self.sentence.setToolTip("A sentence for the methods section of a paper.")
        self.measures, self.classes, self.pairs = RowList(), RowList(), RowList()
        layout = QGridLayout(self)
        layout.addWidget(self.sentence, 0, 0, 1, 2)
        layout.addWidget(self.measures, 1, 0)
        layout.addWidget(self.classes, 1, 1)
        layout.addWidget(self.pairs, 2, 0, 1, 2)

    def show_figures(self, figures: AgreementFigures | None) -> None:
        self.sentence.say("" if figures is None else figures.for_a_paper)
        lists = () if figures is None else (figures.measures, figures.classes, figures.pairs)
        for place, table in enumerate((self.measures, self.classes, self.pairs)):
            table.show_rows(*((lists[place].columns, lists[place].rows) if lists else ()))


class Overview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table, layout = RowList(), QVBoxLayout(self)
        layout.addWidget(text_label("Double-click one to see its raters and its items. The output Data has them all."))
        layout.addWidget(self.table, 1)
