"""A report card in words, and as tables."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from Orange.data import Table

from ...core.features.rows import UNCHECKED
from ...core.intervals import Estimate
from ...core.survey.labellers import KAPPA, OF_ALL_CLASSES, OF_ONE_CLASS, TITLES
from ...core.survey.sample import FEWEST_DRAWS
from ...progress import Progress, silent
from ...results.corrected_results import LEAD
from ...results.share_estimate import ALL_ROWS
from ...tables.outputs import from_records
from ...tables.phrases import count_of, listed, percent, span
from ...tables.sentences import with_names
from .measured_rows import MeasuredRows

if TYPE_CHECKING:
    from .card import ReportCard

FIGURES = ("Value", "Low", "High")


def figure(found: Estimate, digits: int = 3) -> str:
    if np.isnan(found.value):
        return "–"
    value, low, high = (f"{one:,.{digits}f}" for one in found)
    return value if low == high else f"{value} ({low} to {high})"


def not_measured(rows: MeasuredRows) -> str:
    state = rows.evidence.state
    if state.sample is not None:
        return "No random row among these has been checked yet."
    if state.warnings:
        return f"The answers do not measure. {with_names(state.warnings[0])}"
    return (
        f"There is no figure yet. It takes answers for {FEWEST_DRAWS} random rows, and there are {state.n_draws}. "
        "Check more rows; the goal Measure gets there soonest."
    )


def ranking(best: str, accuracy: Estimate, leads: Mapping[str, Estimate]) -> str:
    bounds = f" ({span(accuracy[1:])})" * (accuracy.low < accuracy.high)
    sentences = [f"'{best}' agrees with the checker's judgement on {percent(accuracy.value)} of the rows{bounds}."]
    if beaten := [name for name, lead in leads.items() if lead.low > 0]:
        sentences.append(f"It is more accurate than {listed(beaten, 8)}.")
    if level := [name for name in leads if name not in beaten]:
        sentences.append(f"The answers do not show that it beats {listed(level, 8)}.")
    return " ".join(sentences)


def decision(card: ReportCard, labeller: str, bar: float, measure: str, target: str | None) -> str:
    if (passes := card.passes(labeller, bar, measure, target)) is not None:
        return "passes" if passes else "fails"
    count = card.answers_to_decide(labeller, bar, measure, target)
    return f"about {count_of(count, 'more answer')}" if count else "the answers cannot decide"


def design(rows: MeasuredRows) -> str:
    """How the figures came about."""
    state, totals = rows.evidence.state, rows.totals
    n_rows, n_answers = len(rows.rows), int(np.sum(totals.answers != UNCHECKED))
    n_draws = int(np.sum((totals.answers != UNCHECKED) & (totals.sample.random_weight > 0)))
    sentences = [
        f"The reference is the judgement of a checker, who gave the class of {n_answers:,} of {n_rows:,} rows."
    ]
    if n_answers < n_rows:
        sentences += [
            f"Of these, {n_draws:,} were drawn at random with known probabilities"
            + ("; the others were picked on purpose, and stand only for themselves." if n_draws < n_answers else "."),
            "Totals were estimated with the difference estimator: a cross-fitted model's expectation over all rows, "
            "plus the checked rows' residuals, weighted by the design.",
        ]
    sentences += filter(None, [rows.agreement])
    if state.doubt is not None:
        sentences.append("The intervals were widened by the rate of slips that this implies.")
    if (totals.weights != 1).any():
        sentences.append("Rows were weighted.")
    return " ".join(sentences)


def methods(card: ReportCard, rows: MeasuredRows) -> str:
    names = [name for name in card.labellers if not np.isnan(card.score(name).value)]
    if not names:
        return not_measured(rows)
    figures = "; ".join(
        f"'{name}', accuracy {figure(card.score(name))} and Cohen's kappa {figure(card.score(name, KAPPA))}"
        for name in names
    )
    comparisons = " Labellers were compared on the same rows, taken as a sample, with Bonferroni's correction."
    return (
        f"We assessed {count_of(len(names), 'labeller')} with Orange3-LabelNoise. {design(rows)} The scores, with 95% "
        f"intervals for this data set, were: {figures}.{comparisons * (len(names) > 1)} {card.verdict}"
    )


def scores_table(card: ReportCard, progress: Progress = silent) -> Table:
    scores: list[tuple[str, str | None]] = [(measure, None) for measure in OF_ALL_CLASSES]
    scores += [(measure, name) for name in card.listed_classes for measure in OF_ONE_CLASS]
    cards, records = [(ALL_ROWS, card), *card.groups.items()], []
    for done, (group, one) in enumerate(cards):
        for name in card.labellers:
            progress(done / len(cards))
            records += [(group, name, TITLES[how], of or "", *one.score(name, how, of)) for how, of in scores]
    best, leads = card.leads_of_the_best
    records += [(ALL_ROWS, f"{best} − {name}", LEAD, "", *lead) for name, lead in leads.items()]
    metas = "Group", "Labeller", "Score", "Class", *FIGURES
    return from_records("Report card", metas, (), records, dict.fromkeys(FIGURES, 3))


def confusion_table(classes: Sequence[str], confusions: Mapping[str, Estimate]) -> Table:
    records = (
        (name, classes[true], classes[label], *(one[true, label] for one in found))
        for name, found in confusions.items()
        for true, label in np.ndindex(len(classes), len(classes))
    )
    metas = "Labeller", "True class", "Label", *FIGURES
    return from_records("True confusion", metas, (), records, dict.fromkeys(FIGURES, 1))
