"""The raters' agreement: overall, for each class, for each pair of raters, and for each question."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from AnyQt.QtWidgets import QApplication, QGridLayout, QVBoxLayout, QWidget

from .... import Estimate
from ....audit.consensus.questions import QuestionConsensus
from ....votes.agreement import ALPHA, COHEN, PERCENT, WEIGHTED, RaterAgreement, how_well, in_words
from ..controls import text_label
from ..desk.answer_bar import Button
from ..desk.columns import Column, number_column
from ..desk.row_list import RowList
from ..desk.workspace import Offer

Listing = tuple[list[Column], np.ndarray]  # the columns, and the order of the rows


def agreement_listings(agreement: RaterAgreement) -> list[Listing]:
    """Of the measures, the classes and the pairs. The job computes them, so that showing them costs nothing."""
    ballots, measures, pairs = agreement.ballots, agreement.measures, agreement.core.by_pair
    texts = [in_words(figure, is_share=name == agreement.name_of(PERCENT)) for name, figure in measures.items()]
    of_measures = [
        Column("Measure", list(measures).__getitem__),
        Column("Value (95% interval)", texts.__getitem__),
    ]
    of_classes = [
        Column("Class", lambda row: ballots.values[ballots.classes[row]]),
        number_column("Votes", ballots.kept_votes.by_rater.sum(axis=0), ",.0f"),
        _figures("Alpha on this class alone", agreement.core.by_class),
    ]
    of_pairs = [
        Column("Pair of raters", lambda row: " and ".join(ballots.raters[rater] for rater in pairs[row].raters)),
        number_column("Items in common", np.array([pair.n_items for pair in pairs]), ",d"),
        _figures(agreement.name_of(PERCENT), [pair.percent for pair in pairs]),
        _figures(agreement.name_of(COHEN), [pair.kappa for pair in pairs]),
    ]
    return [(of_measures, np.arange(len(measures))), _worst_first(of_classes), _worst_first(of_pairs)]


def question_listing(questions: QuestionConsensus) -> Listing:
    every = [consensus.rater_agreement for consensus in questions.values()]
    alphas = [agreement.core.alpha for agreement in every]
    columns = [
        Column("Question", list(questions).__getitem__),
        number_column("Votes", np.array([agreement.n_votes for agreement in every]), ",d"),
        _figures(every[0].name_of(PERCENT), [agreement.core.percent for agreement in every]),
        _figures(ALPHA, alphas),
        Column("The raters agree", lambda row: "" if np.isnan(alphas[row].value) else how_well(alphas[row].value)),
    ]
    return columns, np.arange(len(every))


def _figures(title: str, figures: Sequence[Estimate]) -> Column:
    values = np.array([figure.value for figure in figures])
    return Column(title, lambda row: in_words(figures[row], is_share=title in (PERCENT, WEIGHTED[PERCENT])), values)


def _worst_first(columns: list[Column]) -> Listing:
    return columns, np.argsort(np.asarray(columns[-1].keys), kind="stable")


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

    def show_figures(self, sentence: str = "", listings: Sequence[Listing] = ()) -> None:
        self.sentence.say(sentence)
        for place, table in enumerate((self.measures, self.classes, self.pairs)):
            table.show_rows(*(listings[place] if listings else ()))


class Overview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table, layout = RowList(), QVBoxLayout(self)
        layout.addWidget(text_label("Double-click one to see its raters and its items. The output Data has them all."))
        layout.addWidget(self.table, 1)
