"""The record of the picks as one column of text, which any file format keeps. For example:

    draw 17 with probability 0.00123; in draws 1 to 150 from 3000 rows
    fix after draw 40; in draws 1 to 150 from 3000 rows

Users store this column, so later releases must read it.
"""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable

from ...core.audit.record import BY_FIX, BY_HAND, DRAWN, NOT_PICKED, NOT_YET, Frame, Record
from ...core.warning import NoiseWarning
from ..cells import BLANKS, column_called, spelling, texts_of
from ..sentences import worded

HOW_PICKED = "How picked"
WORDS = {BY_FIX: "fix", BY_HAND: "hand"}
A_DRAW = re.compile(r"draw (\d+) with probability (\d\.?\d*(?:e-\d+)?)")
A_CHOICE = re.compile(r"(fix|hand)(?: after draw (\d+))?")
A_FRAME = re.compile(r"in draws (\d+) to (\d+) from (\d+) rows")


def pick_column(domain: Domain) -> Variable | None:
    return column_called(domain, HOW_PICKED)


def record_cells(record: Record) -> np.ndarray:
    pattern, texts = np.zeros(len(record.draw), dtype=np.intp), [""]
    for frame in record.frames:
        pattern, distinct = pd.factorize(2 * pattern + frame.members)
        part = f"; in draws {frame.first} to {frame.last} from {frame.size} rows"
        texts = [texts[code // 2] + (part if code % 2 else "") for code in distinct]
    cells = np.array([text.removeprefix("; ") for text in texts], dtype=object)[pattern]
    for row in np.flatnonzero(record.picked_by != NOT_PICKED).tolist():
        how, draw = record.picked_by[row], record.draw[row]
        if how == DRAWN:
            pick = f"draw {draw} with probability {record.probability[row]:.9g}"
        else:
            pick = WORDS[how] if draw == NOT_YET else f"{WORDS[how]} after draw {draw}"
        cells[row] = pick + texts[pattern[row]]
    return cells


def read_record(data: Table, answers: Variable | None) -> tuple[Record, list[NoiseWarning]]:
    """The record that goes with a column of answers. Under a damaged one, every answer stands for itself."""
    if answers is None or (column := pick_column(data.domain)) is None:
        return Record.empty(len(data)), []
    try:
        return _parsed(*texts_of(data, column)), []
    except ValueError as error:
        texts, index = texts_of(data, answers)
        answered = np.flatnonzero(np.array([spelling(text) not in BLANKS for text in texts])[index])
        return Record.empty(len(data)).with_picks(answered, BY_HAND), [worded("broken_record", str(error))]


def _parsed(texts: list[str], index: np.ndarray) -> Record:
    record = Record.empty(len(texts))
    members: dict[tuple[int, int, int], np.ndarray] = {}
    for place, text in enumerate(texts):
        for part in map(spelling, text.split(";")):
            if (found := A_DRAW.fullmatch(part)) and 0 < float(found[2]) <= 1:
                record.picked_by[place], record.draw[place] = DRAWN, int(found[1])
                record.probability[place] = float(found[2])
            elif found := A_CHOICE.fullmatch(part):
                record.picked_by[place] = BY_FIX if found[1] == WORDS[BY_FIX] else BY_HAND
                record.draw[place] = int(found[2] or NOT_YET)
            elif (found := A_FRAME.fullmatch(part)) and 0 <= int(found[2]) - int(found[1]) < int(found[3]):
                numbers = int(found[1]), int(found[2]), int(found[3])
                members.setdefault(numbers, np.zeros(len(texts), dtype=bool))[place] = True
            elif part not in BLANKS:
                raise ValueError(f"has '{text}'")
    frames = tuple(Frame(*numbers, members[numbers]) for numbers in sorted(members))
    if any(earlier.last >= later.first for earlier, later in pairwise(frames)):
        raise ValueError("mixes the draws of several audits")
    return Record(record.picked_by, record.draw, record.probability, frames).take(index)
