"""What labelling tools add to their exports, and what they pack into one cell. `unpacked` undoes both."""

from __future__ import annotations

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from Orange.data import Domain, StringVariable, Table, Variable

from ..tables.answers.row_keys import is_id
from ..tables.cells import set_aside, spelling, texts_by_row, texts_of
from ..tables.outputs import rearranged, with_metas, without_metas
from ..tables.phrases import count_of, listed
from ..tables.rater_names import REMARK_NAME
from ..tables.validation import ONE_COLUMN, check_rows, is_one_column
from .misreading import check_no_header_row, check_not_cut
from .vote_forms import LONG, VoteForm

# By column: the values that mark work which does not count, and what to call it
DISCARDED = {
    "assignmentstatus": ({"rejected"}, "rejected"),
    "_tainted": ({"true", "1"}, "tainted"),
    "distributionchannel": ({"preview", "test"}, "a preview"),
}
IMPORT_ID = re.compile(r'\{"+ImportId')
OPTION = re.compile(r"(Answer(?:\.[^.]+)??)\.((?!on$)[^.]+)(?:\.on)?", re.IGNORECASE)
TICKED, UNTICKED = {"true", "1"}, {"false", "0", "", "?"}
SEARCHED_ROWS, FEWEST_TEXTS, QUESTION, RECORD = 200, 20, "question", "record"
# A text, a word or a closing bracket, and then any space that parts it from the next element
BETWEEN_ELEMENTS = re.compile(r"""('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.]+|[\]}])(\s+(?=[-\w'"\[{]))?""")


@dataclass(frozen=True)
class Unpacked:
    table: Table
    repairs: tuple[str, ...] = ()
    replaced: frozenset[str] = frozenset()  # columns that another now stands for
    form: VoteForm | None = None  # if the export says how it holds its votes


class Vote(NamedTuple):
    rater: str
    question: str
    value: str


def unpacked(data: Table) -> Unpacked:
    """A table that needs none of this comes back as it is."""
    check_rows(data)
    if is_one_column(data.domain):
        raise ValueError(ONE_COLUMN)
    found = Unpacked(data)
    for step in (_without_header_rows, _without_discarded_work, _with_options_joined, _with_a_row_for_each_vote):
        found = step(found)
    check_no_header_row(found.table, _columns(found.table))
    return found


def _columns(data: Table) -> list[Variable]:
    return [var for var in (*data.domain.variables[-2000:], *data.domain.metas) if not var.is_continuous]


def _with_columns(data: Table, columns: dict[str, Any]) -> Table:
    """As text, in place of any that have their names."""
    old = [data.domain[name] for name in columns if name in data.domain]
    targets, metas = ([var for var in role if var not in old] for role in (data.domain.class_vars, data.domain.metas))
    features = [place for place, var in enumerate(data.domain.attributes) if var not in old]
    domain = Domain([data.domain.attributes[place] for place in features], targets, metas)
    table = rearranged(data, domain, data.X[:, features])
    return with_metas(table, [(StringVariable(name), np.array(cells, dtype=object)) for name, cells in columns.items()])


def _without_header_rows(found: Unpacked) -> Unpacked:
    """Qualtrics puts the questions' texts and their IDs under the columns' names."""
    data = found.table
    top = data[:2]
    is_header = [any(_is_header(var, texts_by_row(top, var)[row]) for var in _columns(top)) for row in range(len(top))]
    if not any(is_header):
        return found
    count = 1 + is_header[-1] * (len(top) - 1)
    check_rows(rest := data[count:])
    # The headers' words would live on as classes.
    table = _with_columns(rest, {var.name: texts_by_row(rest, var) for var in _columns(rest) if var.is_discrete})
    return Unpacked(table, (f"Left out: Qualtrics' {count_of(count, 'extra header row')}.",))


def _is_header(column: Variable, cell: str) -> bool:
    return bool(IMPORT_ID.match(cell)) or (column.name.lower(), cell) == ("responseid", "Response ID")


def _without_discarded_work(found: Unpacked) -> Unpacked:
    for column in (*found.table.domain.variables, *found.table.domain.metas):
        if (name := column.name.lower().replace(" ", "")) in DISCARDED:
            marks, reason = DISCARDED[name]
            texts, index = texts_of(found.table, column)
            if (is_out := np.array([spelling(text) in marks for text in texts])[index]).all():
                raise ValueError(f"'{column.name}' marks every row as {reason}. To count them, remove that column.")
            if is_out.any():
                repair = f"Left out, as {reason}: {count_of(int(is_out.sum()), 'row')}."
                found = replace(found, table=found.table[np.flatnonzero(~is_out)], repairs=(*found.repairs, repair))
    return found


def _with_options_joined(found: Unpacked) -> Unpacked:
    """Mechanical Turk writes "Answer.mood.calm" and "Answer.mood.angry", or "Answer.calm.on", each true or false."""
    data = found.table
    by_question: dict[str, dict[str, tuple[str, np.ndarray]]] = defaultdict(dict)
    for var in (*data.domain.variables, *data.domain.metas):
        if found_parts := OPTION.fullmatch(var.name):
            texts, index = texts_of(data, var)
            if {*map(spelling, texts)} <= TICKED | UNTICKED:
                question, option = found_parts.groups()
                by_question[question][var.name] = option, np.array([spelling(text) in TICKED for text in texts])[index]
    for question, columns in by_question.items():
        options, ticks = map(np.array, zip(*columns.values(), strict=True))
        # "Answer.rude" and "Answer.true" may as well be two questions.
        is_one_question = "." in question or ticks.sum(axis=0).max() == 1
        if len(columns) > 1 and is_one_question and question not in data.domain:
            table = set_aside(found.table, [data.domain[name] for name in columns])
            table = _with_columns(table, {question: ["; ".join(options[row]) for row in ticks.T]})
            repair = f"Read as the one vote '{question}': {listed(columns, 3)}."
            found = Unpacked(table, (*found.repairs, repair), found.replaced | {*columns})
    return found


def _with_a_row_for_each_vote(found: Unpacked) -> Unpacked:
    data = found.table
    top = data[:SEARCHED_ROWS]
    packed = [var for var in _columns(top) if any(text.startswith(("[", '"[')) for text in texts_of(top, var)[0])]
    readers = {var.name: reader for var in packed if (reader := _reader_of(data, var)) is not None}
    if not readers:
        return found
    by_row = [[vote for read in readers.values() for vote in read(row)] for row in range(len(data))]
    free = _free_texts([vote for own in by_row for vote in own])
    by_row = [[vote for vote in own if vote.question not in free] for own in by_row]
    if not (votes := [vote for own in by_row for vote in own]):
        return found
    rows, (raters, questions, values) = np.repeat(np.arange(len(data)), [*map(len, by_row)]), zip(*votes, strict=True)
    label, has_several = next(iter(readers)), len({*questions}) > 1
    columns: dict[str, Any] = {label: values} | ({QUESTION: questions} if has_several else {})
    form = None
    if any(raters):
        item = "id" if "id" in data.domain and is_id(data, "id") else RECORD
        columns |= {f"{label}.users": raters} | ({RECORD: (rows + 1).astype(str)} if item == RECORD else {})
        form = VoteForm(LONG, (), item, f"{label}.users", label, QUESTION * has_several)
    names = (name + end for name in readers for end in ("", ".users", ".status"))
    lists = [data.domain[name] for name in names if name in data.domain and name not in columns]
    table = _with_columns(without_metas(set_aside(data[rows], lists), lists), columns)
    repair = f"The lists in {listed(readers, 3)} are read as {count_of(len(votes), 'vote')}."
    repair += f" Left out, as free text: {listed(sorted(free), 3)}." * bool(free)
    return Unpacked(table, (*found.repairs, repair), found.replaced, form)


def _free_texts(votes: Sequence[Vote]) -> set[str]:
    """Among several questions, those on which most answers differ from all others."""
    answers: dict[str, list[str]] = defaultdict(list)
    for vote in votes:
        answers[vote.question] += [vote.value] * bool(vote.value)
    free = {question for question, own in answers.items() if 2 * len({*own}) > len(own) > FEWEST_TEXTS}
    return free if len(free) < len(answers) else set()


def _reader_of(data: Table, column: Variable) -> Callable[[int], list[Vote]] | None:
    """None unless the column packs votes."""
    name, cells = column.name, texts_by_row(data, column)
    if name.endswith(".responses") and f"{name}.users" in data.domain:
        ends = [end for end in ("", ".users", ".status") if name + end in data.domain]
        lists = [texts_by_row(data, data.domain[name + end]) for end in ends]
        return lambda row: _responses(name, row, [_parsed(name, row, one[row]) for one in lists])
    first = next(text for text in cells if text.startswith(("[", '"[')))
    if name == "Answer.taskAnswers":
        return lambda row: [*_task_answers(_parsed(name, row, cells[row]))]
    if re.match(r"\"?\[\s*\{", first) and re.search(r"[\"'](task|user_id)[\"']", first) and "value" in first:
        return lambda row: [*_records(name, _parsed(name, row, cells[row]))]
    return None


def _parsed(name: str, row: int, cell: str) -> list[Any]:
    """A list as JSON, Python or numpy writes it. numpy leaves out the commas."""
    if spelling(cell) in ("", "?", "none", "nan"):
        return []
    check_not_cut([cell])
    for parse in (json.loads, lambda text: ast.literal_eval(_with_commas(text))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            if isinstance(value := parse(cell), list):
                return value
    raise ValueError(
        f"The list in row {row + 1} of '{name}' cannot be read. Read the file with CSV File Import, or mend that cell."
    )


def _with_commas(text: str) -> str:
    return BETWEEN_ELEMENTS.sub(lambda found: found[1] + "," * bool(found[2]), text)


def _responses(name: str, row: int, lists: list[list[Any]]) -> list[Vote]:
    """Argilla's values, users and perhaps statuses."""
    if len({*map(len, lists)}) > 1:
        raise ValueError(f"Row {row + 1} has more or fewer '{name}' than users. Export the records again.")
    question = name.removesuffix(".responses")
    given = zip(*lists, strict=True)
    return [
        Vote(str(user), question, _as_text(value)) for value, user, *status in given if status in ([], ["submitted"])
    ]


def _records(name: str, records: Sequence[Any]) -> Iterator[Vote]:
    """Zooniverse's tasks, or the responses of Argilla's first version."""
    for record in records:
        if isinstance(record, dict) and record.get("status", "submitted") == "submitted":
            value = record.get("value")
            if isinstance(value, list) and value and all(isinstance(one, dict) and "task" in one for one in value):
                yield from _records(name, value)  # a combined task
            else:
                yield Vote(str(record.get("user_id") or ""), str(record.get("task", name)), _as_text(value))


def _task_answers(answers: Sequence[Any]) -> Iterator[Vote]:
    """Mechanical Turk's. An option may be a field of its own, with "on"."""
    fields = {key: value for one in answers if isinstance(one, dict) for key, value in one.items()}
    options = {key: value["on"] for key, value in fields.items() if isinstance(value, dict) and [*value] == ["on"]}
    if options:
        yield Vote("", "Answer", _as_text(options))
    for key, value in fields.items():
        if key not in options and not REMARK_NAME.search(key):
            yield Vote("", key, _as_text(value))


def _as_text(value: Any) -> str:
    """Several choices become a list of tags."""
    if isinstance(value, dict) and all(isinstance(one, bool) for one in value.values()):
        value = [option for option, is_ticked in value.items() if is_ticked]
    elif isinstance(value, dict):
        if not (key := next((key for key in ("label", "labels", "choice", "value") if key in value), "")):
            raise ValueError("Some answers are marks or drawings, and not classes. Export only the tasks with choices.")
        value = value[key]
    if isinstance(value, list):
        return "; ".join(map(_as_text, value))
    return "" if value is None else str(value)
