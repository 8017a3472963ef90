"""The column of answers: the right label where someone has checked."""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ..core.data.rows import UNCHECKED
from .cells import BLANKS, matcher, named_column, set_aside, spelling, texts_of
from .notices import Notice
from .outputs import rebuilt
from .phrases import listed

NOT_SURE, NOT_SURE_TEXT = -2, "not sure"
UNSURE_SPELLINGS = frozenset({NOT_SURE_TEXT, "not_sure", "not-sure", "unsure", "don't know", "don’t know"})
# In Variable.attributes, which travel along a workflow and into .tab files
ANSWER, ANSWERS_FOR = "Answer", "answers_for"


def answer_variable(target: str, values: Sequence[str]) -> DiscreteVariable:
    """Marked, so that our other widgets find it. Its last value is "not sure"."""
    variable = DiscreteVariable(ANSWER, (*values, get_unique_names(list(values), NOT_SURE_TEXT)))
    variable.attributes[ANSWERS_FOR] = target
    return variable


def answer_cells(answers: np.ndarray, n_values: int) -> np.ndarray:
    return np.where(answers == UNCHECKED, np.nan, np.where(answers == NOT_SURE, n_values, answers))


def marked_answers(domain: Domain) -> Variable | None:
    targets = {var.name for var in domain.class_vars}
    marked = (var for var in reversed(domain.attributes + domain.metas) if ANSWERS_FOR in var.attributes)
    return next((var for var in marked if str(var.attributes[ANSWERS_FOR]) in targets), None)


def answer_column(domain: Domain, verified: str | None) -> Variable | None:
    """The named column; for None the one that our widgets marked, if any; for "" none."""
    if verified is None or verified == "":
        return marked_answers(domain) if verified is None else None
    column = named_column(domain, verified, "re-checked labels")
    if column in domain.class_vars:
        raise ValueError(f"'{verified}' is the target itself. Keep the re-checked labels in a column of their own.")
    return column


def decode_answers(texts: Sequence[str], values: Sequence[str]) -> list[int | None]:
    """Indices of the values, UNCHECKED or NOT_SURE; None for a text that is none of them."""
    match = matcher(values)

    def decode(text: str) -> int | None:
        if text and (found := match(text)) is not None:
            return found
        return UNCHECKED if spelling(text) in BLANKS else NOT_SURE if spelling(text) in UNSURE_SPELLINGS else None

    return [decode(text) for text in texts]


def read_answers(
    data: Table, column: Variable | None, target: DiscreteVariable, otherwise: int | None = None
) -> np.ndarray:
    """Each row's answer. One that is no value of the target is ``otherwise``, or else an error."""
    if column is None:
        return np.full(len(data), UNCHECKED, dtype=np.int16)
    texts, index = texts_of(data, column)
    decoded = [otherwise if answer is None else answer for answer in decode_answers(texts, target.values)]
    if strange := [text for text, answer in zip(texts, decoded, strict=True) if answer is None]:
        raise ValueError(
            f"The re-checked labels in '{column.name}' include {listed(strange)}, but '{target.name}' has "
            f"{listed(target.values)}. Make them agree with Edit Domain, or choose another column."
        )
    return np.array(decoded, dtype=np.int16)[index]


def answer_notices(domain: Domain, *columns: Variable | None) -> list[Notice]:
    names = [
        var.name
        for var in (*columns, marked_answers(domain))
        if var is not None and 0 <= domain.index(var) < len(domain.attributes)
    ]
    return [Notice("answers_as_feature", (listed(names[:1]),))] * bool(names)


def without_mark(data: Table) -> Table:
    """Once the answers are applied they agree with every label, and would measure the table as clean."""
    if (column := marked_answers(data.domain)) is None:
        return data
    data = set_aside(data, [column])
    plain = column.copy(column.compute_value)
    plain.attributes = {key: value for key, value in column.attributes.items() if key != ANSWERS_FOR}
    metas = [plain if var is column else var for var in data.domain.metas]
    return rebuilt(data, Domain(data.domain.attributes, data.domain.class_vars, metas), data.Y, data.metas)
