"""The column of answers: the right label where someone has checked."""

from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names
from Orange.preprocess.transformation import Transformation

from ...core.features.rows import UNCHECKED
from ...core.truth.record import NOT_PICKED, Record
from ...core.warning import NoiseWarning
from ..cells import BLANKS, column_called, matcher, named_column, set_aside, spelling, texts_of
from ..outputs import rebuilt, with_metas, without_metas
from ..phrases import listed
from ..sentences import worded
from .pick_column import HOW_PICKED, pick_column, record_cells

NOT_SURE, NOT_SURE_TEXT = -2, "not sure"
NO_CLASS, NO_CLASS_TEXT = -3, "no class"  # the row does not belong in the table
UNSURE_SPELLINGS = frozenset({NOT_SURE_TEXT, "not_sure", "not-sure", "unsure", "don't know", "don’t know"})
SPECIAL_ANSWERS = (
    dict.fromkeys(BLANKS, UNCHECKED) | dict.fromkeys(UNSURE_SPELLINGS, NOT_SURE) | {NO_CLASS_TEXT: NO_CLASS}
)
SUGGESTED = "Suggested label"
# In Variable.attributes, which travel along a workflow and into .tab files
ANSWER, ANSWERS_FOR = "Answer", "answers_for"


def answer_variable(target: str, values: Sequence[str], *, with_no_class: bool = False) -> DiscreteVariable:
    """Marked, so that our other widgets find it. "not sure" follows the classes."""
    others = [NOT_SURE_TEXT, NO_CLASS_TEXT] if with_no_class else [NOT_SURE_TEXT]
    variable = DiscreteVariable(ANSWER, (*values, *(get_unique_names(list(values), text) for text in others)))
    variable.attributes[ANSWERS_FOR] = target
    return variable


def with_answers(data: Table, variable: DiscreteVariable, answers: np.ndarray, record: Record) -> Table:
    """With the marked column of answers and the record of the picks, in place of those that came with the table."""
    is_picked = bool(record.frames or record.own_sample) or (record.picked_by != NOT_PICKED).any()
    if not is_picked and (answers == UNCHECKED).all():
        return data
    data = _without(data, [marked_answers(data.domain), pick_column(data.domain)])
    columns: list[tuple[Variable, np.ndarray]] = [_answer_cells(variable, answers)]
    if is_picked:
        columns.append((StringVariable(HOW_PICKED), record_cells(record, data.Y, answers)))
    return with_metas(data, columns)


def answers_among_features(data: Table, column: Variable | None) -> Variable | None:
    columns = (var for var in (column, marked_answers(data.domain)) if var is not None)
    return next((var for var in columns if var in data.domain.attributes), None)


def with_applied_answers(data: Table, answers: np.ndarray) -> Table:
    """For a table whose labels already follow the answers. The column is plain, for the reason of `without_mark`."""
    if (answers == UNCHECKED).all():
        return data
    column, cells = _answer_cells(data.domain.class_var, answers)
    del column.attributes[ANSWERS_FOR]
    return with_metas(data, [(column, cells)])


def _answer_cells(variable: DiscreteVariable, answers: np.ndarray) -> tuple[DiscreteVariable, np.ndarray]:
    column = answer_variable(variable.name, variable.values, with_no_class=bool((answers == NO_CLASS).any()))
    n_values = len(variable.values)
    return column, np.select(
        [answers >= 0, answers == NOT_SURE, answers == NO_CLASS], [answers, n_values, n_values + 1], np.nan
    )


def _without(data: Table, columns: list[Variable | None]) -> Table:
    return without_metas(set_aside(data, columns), columns) if any(var is not None for var in columns) else data


def is_decided(answers: np.ndarray) -> np.ndarray:
    return (answers != UNCHECKED) & (answers != NOT_SURE)


def marked_answers(domain: Domain) -> Variable | None:
    """A plain CSV file loses the mark. The record of the picks then vouches for the column beside it."""
    targets = {name for var in domain.class_vars for name in _names_so_far(var)}
    marked = (var for var in reversed(domain.attributes + domain.metas) if ANSWERS_FOR in var.attributes)
    if (found := next((var for var in marked if str(var.attributes[ANSWERS_FOR]) in targets), None)) is not None:
        return found
    plain = None if (record := pick_column(domain)) is None else _beside_the_record(domain, record)
    return plain if plain is not None and ANSWERS_FOR not in plain.attributes else None


def _beside_the_record(domain: Domain, record: Variable) -> Variable | None:
    """If the user had an "Answer" too, both of our columns got the same number. Their "answer" is never ours."""
    name = ANSWER + record.name.strip()[len(HOW_PICKED) :]
    if not record.name.startswith(HOW_PICKED):  # a database has changed the case of all names
        return column_called(domain, name)
    return next((var for var in domain.metas + domain.attributes if var.name == name), None)


def _names_so_far(variable: Variable) -> list[str]:
    """Edit Domain makes a renamed column compute itself from the old one."""
    source = variable.compute_value
    return [variable.name, *(_names_so_far(source.variable) if isinstance(source, Transformation) else [])]


def answer_column(domain: Domain, verified: str | None) -> Variable | None:
    """The named column; for None the one that our widgets marked, if any; for "" none."""
    if verified is None or verified == "":
        return marked_answers(domain) if verified is None else None
    column = named_column(domain, verified, "re-checked labels")
    if column in domain.class_vars:
        raise ValueError(f"'{verified}' is the target itself. Keep the re-checked labels in a column of their own.")
    if column.name.startswith(SUGGESTED):
        raise ValueError(
            f"'{column.name}' holds guesses from the features, which cannot check the labels. "
            "Choose a column of answers that someone has given."
        )
    return column


def decode_answers(texts: Sequence[str], values: Sequence[str]) -> list[int | None]:
    """Indices of the values, UNCHECKED, NOT_SURE or NO_CLASS; None for a text that is none of them."""
    match = matcher(values)

    def decode(text: str) -> int | None:
        if text and (found := match(text)) is not None:
            return found
        return SPECIAL_ANSWERS.get(spelling(text))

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


def stray_answer_warnings(domain: Domain, column: Variable | None) -> list[NoiseWarning]:
    """About marked answers that are not used, if no ``column`` is."""
    if column is not None or marked_answers(domain) is not None:
        return []
    # Answers for a target that is still in the table, in another role, are plainly about something else.
    marks = {var.name: str(var.attributes[ANSWERS_FOR]) for var in domain.metas if ANSWERS_FOR in var.attributes}
    strays = [(listed([name]), listed([target])) for name, target in marks.items() if target not in domain]
    return [worded("answers_for_another", *words) for words in strays[:1]]


def without_mark(data: Table) -> Table:
    """Once the answers are applied they agree with every label, and would measure the table as clean."""
    if (column := marked_answers(data.domain)) is None:
        return _without(data, [pick_column(data.domain)])
    data = _without(set_aside(data, [column]), [pick_column(data.domain)])
    plain = column.copy(column.compute_value)
    plain.attributes = {key: value for key, value in column.attributes.items() if key != ANSWERS_FOR}
    metas = [plain if var is column else var for var in data.domain.metas]
    return rebuilt(data, Domain(data.domain.attributes, data.domain.class_vars, metas), data.Y, data.metas)
