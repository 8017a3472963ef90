"""What looks amiss in a table that can still be used."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from .outputs import value_counts
from .phrases import count_of, listed

UNLABELED = "counted as unlabeled"
NUMBER = re.compile(r"[-+−]?[$€£]? ?(\d+([.,' \u00a0\u202f]\d+)*|[.,]\d+)([eE][-+]?\d+)? ?[%$€£]?")
PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Notice:
    """The code of a warning, and the words that fill the gaps of its sentence."""

    code: str
    words: tuple[str, ...] = ()


def label_notices(variable: DiscreteVariable, labels: np.ndarray, blanks_are: str) -> list[Notice]:
    """``blanks_are`` says what is done with rows that have no label."""
    found, counts = [], value_counts(variable, labels)
    spellings = defaultdict(list)
    for index in np.flatnonzero(counts):
        spellings[" ".join(variable.values[index].casefold().split())].append(variable.values[index])
    if alike := [listed(names) for names in spellings.values() if len(names) > 1]:
        found.append(Notice("similar_labels", ("; ".join(alike),)))
    expected = blanks_are == UNLABELED and np.count_nonzero(counts) < 2  # positives, and blanks for all other rows
    if (blank := len(labels) - int(counts.sum())) and not expected:
        found.append(Notice("blank_labels", (count_of(blank, "row"), blanks_are)))
    return found


def column_notices(data: Table) -> list[Notice]:
    """Columns that Orange's readers probably took for something else than was meant."""
    domain, found = data.domain, []
    categorical = [var for var in domain.attributes if var.is_discrete and len(var.values) > 2]
    misread = [var.name for var in categorical if _misread_numbers(var.values)]
    misread += [var.name for var in domain.metas if var.is_string and _misread_numbers(_some_texts(data, var))]
    if misread:
        found.append(Notice("misread_numbers", (listed(misread),)))
    if ids := [var.name for var in categorical if len(var.values) > max(20, len(data) / 2) and var.name not in misread]:
        found.append(Notice("id_feature", (listed(ids),)))
    if domain.class_var is not None and re.fullmatch(r"Feature \d+", domain.class_var.name):
        found.append(Notice("no_header"))
    return found


def _some_texts(data: Table, variable: Variable) -> list[str]:
    return list({str(text).strip() for text in data[:200].get_column(variable)} - {"", "?", "nan"})


def _misread_numbers(texts: Any) -> bool:
    """Numbers that are spelled in a way that Orange does not read, or many numbers among a few words."""
    numbers = [text for text in texts[:200] if NUMBER.fullmatch(text)]
    words = len(texts[:200]) - len(numbers)
    if words > 3 or len(numbers) < 3:
        return False
    return (words > 0 and len(numbers) >= 10) or not all(map(PLAIN_NUMBER.fullmatch, numbers))
