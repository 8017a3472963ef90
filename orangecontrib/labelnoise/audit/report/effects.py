"""Regressions on the true class."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from Orange.data import Table, Variable

from ...core.features.rows import BLANK, one_hot
from ...core.intervals import Estimate
from ...core.survey.effects import Regression
from ...tables.outputs import from_records
from ...tables.phrases import count_of, listed
from ...tables.terms import Terms, outcome_of, regression_columns
from ...tables.validation import value_index
from .card_words import design, not_measured
from .measured_rows import MeasuredRows

# Of answered rows: for each coefficient, and with each value of a categorical column
FEWEST_ANSWERS = 5
WITHHELD = Estimate(np.nan, np.nan, np.nan)
SEPARATED = (
    "Among the checked rows, the predictors separate the outcome perfectly, so the effect has no finite estimate. "
    "Check more rows, merge rare values, or leave a predictor out."
)


@dataclass(frozen=True, repr=False, eq=False)
class Effects(Mapping[str, Estimate]):
    """A regression on the true class, as `Audit.effects` gives it: a mapping from each term to its `Estimate`.

    A number's term is its name. A categorical column has ``"name=value"`` for each value but the first. Logistic
    coefficients are log odds ratios. The true class is that of the checker's judgement. The intervals take the rows
    for a sample, in which related rows are one unit.

    Attributes
    ----------
    outcome : str
        Such as ``"label=yes"``.
    is_logistic : bool
    by_labels : dict
        Each term's coefficient if the labels are believed.
    reason : str
        Why the estimates are NaN, if they are.
    methods : str
        A paragraph for a paper.

    Examples
    --------
    >>> heart = Table("heart_disease")
    >>> audit = Audit(LabelNoise(0.2)(heart))
    >>> rows = audit.next_rows(200, "measure")
    >>> audit.answer(rows, [heart[row].get_class().value for row in rows])
    >>> audit.effects("diameter narrowing", ["age", "gender"])["gender=male"].low > 0
    True
    """

    _estimates: dict[str, Estimate]
    by_labels: dict[str, float]
    outcome: str
    is_logistic: bool
    reason: str
    methods: str

    def __getitem__(self, term: str) -> Estimate:
        return self._estimates[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    def __repr__(self) -> str:
        return f"<Effects on {self.outcome}: {self.reason or self._estimates}>"

    def to_table(self) -> Table:
        """A row for each term, with the metas ``Term``, ``Corrected``, ``Low``, ``High``, ``By labels``, ``Scale`` and
        ``Note``. A logistic regression's figures are odds ratios here."""
        shown, scale = (np.exp, "odds ratio") if self.is_logistic else (np.asarray, "coefficient")
        records = [(term, *shown([*one, self.by_labels[term]]), scale, self.reason) for term, one in self.items()]
        figures = "Corrected", "Low", "High", "By labels"
        metas = "Term", *figures, "Scale", "Note"
        return from_records(f"Effects on {self.outcome}", metas, (), records, dict.fromkeys(figures, 3))


def effects_of(everything: MeasuredRows, outcome: str, predictors: Sequence[str] | str, target: str | None) -> Effects:
    data, variable, classes = everything.data, everything.variable, everything.classes
    label, (response, *columns) = data.domain.class_var, regression_columns(data, outcome, predictors)
    terms = Terms.of(data, [var for var in columns if var != label], everything.in_table)
    is_complete = ~np.isnan(terms.values).any(axis=1)
    if response == label:
        hit = classes.max() if target is None else value_index(variable, target)
        name, y, is_logistic = f"{label.name}={variable.values[hit]}", (classes == hit)[:, None] * 1.0, True
        compared = classes[:0]
    else:
        name, y, is_logistic = outcome_of(data, response, target, everything.in_table)
        is_complete &= ~np.isnan(y)
        y, compared = y[None, is_complete], np.sort(classes[classes >= 0])[1:]
    if not is_complete.any():
        raise ValueError("No row has a value in each of these columns. Leave out those that are mostly blank.")
    (rows, _), n_blank = everything.split(1 - is_complete, 2), int(np.sum(~is_complete))
    covariates = np.c_[np.ones(len(rows.rows)), terms.centred(is_complete)]
    regression = Regression(covariates, (classes[:, None] == compared) * 1.0, y, (classes >= 0) * 1.0, is_logistic)
    if not regression.is_determined:
        raise ValueError(
            f"One of {listed(terms.names, 8)} is constant, or follows from the others. Leave that predictor out."
        )
    names = [*terms.names, *(f"{label.name}={variable.values[index]}" for index in compared)]
    reason = _lack_of_answers(rows, regression, terms.levels(is_complete), label, name)
    found = None if reason else regression.estimates(rows.totals, rows.size)
    labels = rows.evidence.state.labels[rows.rows]
    believed = regression.coefficients(one_hot(labels.clip(0), len(classes)) * rows.totals.weights * (labels != BLANK))
    reason = reason or SEPARATED * (found is None)
    baselines = [level for level in terms.levels(is_complete) if level not in names]
    baselines += [f"{label.name}={variable.values[classes[classes >= 0].min()]}"] * bool(len(compared))
    notes = f" Values are compared with {listed(baselines, 50)}." * bool(baselines)
    notes += f" {count_of(n_blank, 'row')} with a missing value had to be left out." * bool(n_blank)
    return Effects(
        dict(zip(names, found[1:] if found else [WITHHELD] * len(names), strict=True)),
        dict(zip(names, [np.nan] * len(names) if believed is None else believed[1:].tolist(), strict=True)),
        name,
        is_logistic,
        reason,
        reason or _methods(rows, name, [var.name for var in columns], is_logistic) + notes,
    )


def _lack_of_answers(
    rows: MeasuredRows, regression: Regression, levels: Mapping[str, np.ndarray], label: Variable, outcome: str
) -> str:
    """Where the answers leave a gap, the model would fill it with the labels' own bias."""
    totals = rows.totals
    is_answered, truth = totals.answers >= 0, rows.classes[totals.answers]
    if is_answered.all():
        return ""
    if rows.evidence.state.sample is None:
        return not_measured(rows)
    if regression.class_terms.size:
        values = rows.variable.values
        levels = {**levels, **{f"{label.name}={values[one]}": truth == one for one in rows.classes if one >= 0}}
    if regression.is_logistic:
        is_hit = (
            np.broadcast_to(regression.outcome, totals.predictions.shape)[totals.answers, np.arange(len(truth))] > 0
        )
        levels = {**levels, outcome: is_hit, f"not {outcome}": ~is_hit}
    if rare := [name for name, has in levels.items() if np.sum(has & is_answered) < FEWEST_ANSWERS]:
        return (
            f"Fewer than {FEWEST_ANSWERS} checked rows have {listed(rare, 3)}. Check more rows, or merge rare values."
        )
    if is_answered.sum() < (
        needed := FEWEST_ANSWERS * (regression.covariates.shape[1] + regression.class_terms.shape[1])
    ):
        return f"So many terms take {needed:,} checked rows. Check more rows, or leave a predictor out."
    checked = one_hot(totals.answers.clip(0), len(rows.classes)) * is_answered
    return SEPARATED * (regression.coefficients(checked) is None)


def _methods(rows: MeasuredRows, outcome: str, predictors: Sequence[str], is_logistic: bool) -> str:
    related = ", with related rows as clusters" * (rows.totals.cluster is not None)
    return (
        f"We fitted a {'logistic' if is_logistic else 'linear'} regression of '{outcome}' on {listed(predictors, 50)}, "
        f"with Orange3-LabelNoise. In it, '{rows.variable.name}' stands for the true class. {design(rows)} "
        "The coefficients solve the estimated totals of the score equations. "
        f"Their 95% intervals allow for the checked rows and the table being samples{related}."
    )
