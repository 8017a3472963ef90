"""Labels that are one class, though they are spelled in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from Orange.data import DiscreteVariable, Table

from .outputs import value_counts, with_labels, with_repair
from .phrases import listed, some_of

# In a code this short, case has a meaning: the letters "a" and "A", or the genotypes "Aa" and "aa". These are words.
LONGEST_CODE, SHORT_WORDS = 2, frozenset({"y", "n", "t", "f", "m", "w", "no", "ok", "na", "ja", "si", "sí", "up", "on"})
ZERO_DECIMALS = re.compile(r"^([-+]?\d+)\.0$")


def with_merged_spellings(data: Table, preferred: str | None = None) -> Table:
    """Each class gets its commonest spelling, or else the ``preferred`` one."""
    variable = data.domain.class_var
    if len(classes := spellings_by_class(variable.values)) == len(variable.values):
        return data
    counts = value_counts(variable, data.Y)
    names, merged = [], np.full(len(variable.values) + 1, np.nan)
    for index, members in enumerate(classes):
        chosen = max(members, key=lambda member: (variable.values[member] == preferred, counts[member]))
        names.append(variable.values[chosen])
        merged[members] = index
    target = DiscreteVariable(variable.name, names)
    target.attributes = dict(variable.attributes)
    alike = [listed(variable.values[member] for member in members) for members in classes if len(members) > 1]
    table = with_labels(data, merged[np.fmin(data.Y, len(variable.values)).astype(np.intp)], target)
    return with_repair(table, f"Counted as one class: {some_of(alike, 3)}.")


def spellings_by_class(values: Sequence[str]) -> list[list[int]]:
    """For each class, the indices of its values."""
    texts = [" ".join(unicodedata.normalize("NFC", value).replace("\ufeff", "").split()) for value in values]
    codes = {text.casefold() for text in texts if len(text) <= LONGEST_CODE and text.isalpha()}
    cased = set() if codes <= SHORT_WORDS else codes
    found = defaultdict(list)
    for index, text in enumerate(texts):
        found[text if text.casefold() in cased else ZERO_DECIMALS.sub(r"\1", text.casefold())].append(index)
    return list(found.values())
