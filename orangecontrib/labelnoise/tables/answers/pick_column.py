"""The record of the picks as one column of text, which any file format keeps. For example:

    draw 17 with probability 0.00123; in draws 1 to 150 from 3000 rows; label 2 with 61 of 70 answers alike
    fix after draw 40; in draws 1 to 150 from 3000 rows; label 1 with 75 of 80 answers alike
    sampled with probability 0.05; in a sample of 150 from 3000 rows; label 2 with 61 of 70 answers alike

The last part shows whether labels were changed afterwards, or rows removed for their answers.
Users store this column, so later releases must read it.
"""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from Orange.data import Domain, Table, Variable

from ...core.features.rows import UNCHECKED
from ...core.survey.changes import FILTERED, LabelSummary, follows_answers, n_relabeled, summarise_labels
from ...core.truth.record import BY_FIX, BY_HAND, DRAWN, NOT_PICKED, NOT_YET, Frame, OwnSample, Record
from ...core.warning import NoiseWarning
from ..cells import BLANKS, column_called, spelling, texts_of
from ..phrases import count_of
from ..sentences import worded

HOW_PICKED = "How picked"
MOST_NAMESAKES = 20
WORDS = {BY_FIX: "fix", BY_HAND: "hand"}
PROBABILITY = r"with probability (\d\.?\d*(?:e-\d+)?)"
A_DRAW = re.compile(rf"draw (\d+) {PROBABILITY}")
A_SAMPLED_ROW = re.compile(f"sampled {PROBABILITY}")
A_CHOICE = re.compile(r"(fix|hand)(?: after draw (\d+))?")
A_FRAME = re.compile(r"in draws (\d+) to (\d+) from (\d+) rows")
A_SAMPLE = re.compile(r"in a sample of (\d+) from ([1-9]\d*) rows")
A_LABEL = re.compile(r"label (\d+) with (\d+) of (\d+) answers alike")


def pick_column(domain: Domain) -> Variable | None:
    """It has a number if the table had a column with the name of the answers."""
    names = (HOW_PICKED, *(f"{HOW_PICKED} ({number})" for number in range(1, MOST_NAMESAKES)))
    return next((column for name in names if (column := column_called(domain, name)) is not None), None)


def record_cells(record: Record, labels: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """``labels`` are the table's, with NaN for a blank."""
    parts = [(one.members, f"in draws {one.first} to {one.last} from {one.size} rows") for one in record.frames]
    if (own := record.own_sample) is not None:
        parts.append((own.members, f"in a sample of {own.count} from {own.size} rows"))
    pattern, texts = np.zeros(len(record.draw), dtype=np.intp), [""]
    for members, part in parts:
        pattern, distinct = pd.factorize(2 * pattern + members)
        texts = [texts[code // 2] + (f"; {part}" if code % 2 else "") for code in distinct]
    if parts:
        codes = _label_codes(labels)
        summaries = summarise_labels(codes, answers, record.is_random & (answers != UNCHECKED))
        ends = [f"; label {one.label} with {one.n_alike} of {one.n_answers} answers alike" for one in summaries]
        pattern, distinct = pd.factorize(pattern * len(ends) + codes)
        texts = [texts[code // len(ends)] + ends[code % len(ends)] for code in distinct]
    cells = np.array([text.removeprefix("; ") for text in texts], dtype=object)[pattern]
    for row in np.flatnonzero((record.picked_by != NOT_PICKED) | record.is_random).tolist():
        cells[row] = "; ".join(_picks(record, row)) + texts[pattern[row]]
    return cells


def _picks(record: Record, row: int) -> list[str]:
    how, draw, own, picks = record.picked_by[row], record.draw[row], record.own_sample, []
    if own is not None and own.probability[row]:
        picks.append(f"sampled with probability {own.probability[row]:.9g}")
    if how == DRAWN:
        picks.append(f"draw {draw} with probability {record.probability[row]:.9g}")
    elif how != NOT_PICKED:
        picks.append(WORDS[how] if draw == NOT_YET else f"{WORDS[how]} after draw {draw}")
    return picks


def _label_codes(labels: np.ndarray) -> np.ndarray:
    """From 1, and 0 for a blank."""
    return np.nan_to_num(labels + 1).astype(np.intp)


def read_record(data: Table, answers: Variable | None) -> tuple[Record, list[NoiseWarning]]:
    """The record that goes with a column of answers. Where it no longer holds, every answer stands for itself."""
    if answers is None or (column := pick_column(data.domain)) is None:
        return Record.empty(len(data)), []
    texts, index = texts_of(data, answers)
    given = np.where(np.array([spelling(text) in BLANKS for text in texts])[index], UNCHECKED, index)
    try:
        cells, cell = texts_of(data, column)
        record = _parsed(cells).take(cell)
        _check_rows(cells, cell, _label_codes(data.Y), given, record.is_random & (given != UNCHECKED))
    except ValueError as error:
        by_hand = Record.empty(len(data)).with_picks(np.flatnonzero(given != UNCHECKED), BY_HAND)
        return by_hand, [worded("broken_record", str(error))]
    return record, []


def _check_rows(
    cells: list[str], cell: np.ndarray, labels: np.ndarray, answers: np.ndarray, is_sampled: np.ndarray
) -> None:
    """Earlier releases wrote no summary of the labels, and added rows have none."""
    found = [(one := A_LABEL.search(spelling(text))) and LabelSummary(*map(int, one.groups())) for text in cells]
    summaries = list(dict.fromkeys(filter(None, found)))
    places = {summary: place for place, summary in enumerate(summaries)}
    old = np.array([places[one] if one else -1 for one in found])[cell]
    rows = np.flatnonzero(old >= 0)
    if count := n_relabeled(old[rows], labels[rows], is_sampled[rows]):
        raise ValueError(f"{count_of(count, 'label')} changed after the sample was drawn")
    # The summary does not name the usual answer, so only rows that all agree can be taken to have it.
    left = pd.Series(answers[is_sampled & (old >= 0)]).groupby(old[is_sampled & (old >= 0)])
    agreeing = [(summaries[place], n_left) for place, n_left in left.size()[left.nunique() == 1].items()]
    if follows_answers(kinds=[(one.n_answers, one.n_alike, n_left, n_left) for one, n_left in agreeing]):
        raise ValueError(FILTERED)


def _parsed(texts: list[str]) -> Record:
    """With a row for each text."""
    record, sampled = Record.empty(len(texts)), np.zeros(len(texts))
    frames: dict[tuple[int, int, int], np.ndarray] = {}
    samples: dict[tuple[int, int], np.ndarray] = {}
    for place, text in enumerate(texts):
        for part in map(spelling, text.split(";")):
            if (found := A_DRAW.fullmatch(part)) and 0 < float(found[2]) <= 1:
                record.picked_by[place], record.draw[place] = DRAWN, int(found[1])
                record.probability[place] = float(found[2])
            elif (found := A_SAMPLED_ROW.fullmatch(part)) and 0 < float(found[1]) <= 1:
                sampled[place] = float(found[1])
            elif found := A_CHOICE.fullmatch(part):
                record.picked_by[place] = BY_FIX if found[1] == WORDS[BY_FIX] else BY_HAND
                record.draw[place] = int(found[2] or NOT_YET)
            elif (found := A_FRAME.fullmatch(part)) and 0 <= int(found[2]) - int(found[1]) < int(found[3]):
                numbers = int(found[1]), int(found[2]), int(found[3])
                frames.setdefault(numbers, np.zeros(len(texts), dtype=bool))[place] = True
            elif found := A_SAMPLE.fullmatch(part):
                samples.setdefault((int(found[1]), int(found[2])), np.zeros(len(texts), dtype=bool))[place] = True
            elif part not in BLANKS and not A_LABEL.fullmatch(part):
                raise ValueError(f"The column '{HOW_PICKED}' has '{text}'")
    in_order = tuple(Frame(*numbers, frames[numbers]) for numbers in sorted(frames))
    if len(samples) > 1 or any(earlier.last >= later.first for earlier, later in pairwise(in_order)):
        raise ValueError(f"The column '{HOW_PICKED}' mixes the draws of several audits")
    own = next((OwnSample(*numbers, members, sampled * members) for numbers, members in samples.items()), None)
    return Record(record.picked_by, record.draw, record.probability, in_order, own)
