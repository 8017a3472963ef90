"""A guess at how a table holds its votes."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from Orange.data import Domain, Table, Variable

from ..answers.row_keys import PASSING
from ..cells import PLAIN_NUMBER, spelling, texts_of
from .ballots import NO_VOTE

WIDE, LONG = "wide", "long"
RATER_NAME = re.compile(
    r"rater|annotator|worker|judge|coder|label+er|reviewer|reader|observer|expert|rule|user|site|source", re.I
)
ITEM_NAME = re.compile(r"item|task|question|example|sample|image|doc|case|patient|subject|unit|(^|[\W_])id$", re.I)
LABEL_NAME = re.compile(r"label|vote|answer|rating|class|category|response|choice", re.I)
TRUTH_NAME = re.compile(r"true|truth|gold|verified|checked", re.I)
SAMPLE_ROWS, MOST_COLUMNS, MOST_VALUES = 5000, 500, 50


@dataclass(frozen=True)
class VoteForm:
    form: str = WIDE
    raters: tuple[str, ...] = ()
    item: str = ""
    rater: str = ""
    label: str = ""

    def fits(self, domain: Domain) -> bool:
        return all(name in domain for name in filter(None, (*self.raters, self.item, self.rater, self.label)))


def possible_columns(domain: Domain) -> list[Variable]:
    return [*domain.class_vars, *domain.metas, *domain.attributes[:MOST_COLUMNS]]


def guess_form(data: Table) -> VoteForm:
    """Both forms' columns are guessed, so that changing the form starts from something."""
    sample = data[:SAMPLE_ROWS]
    columns = [
        var
        for var in possible_columns(data.domain)
        if not TRUTH_NAME.search(var.name) and not PASSING.fullmatch(var.name)
    ]
    texts = {var.name: {spelling(text) for text in texts_of(sample, var)[0]} for var in columns}
    values = {
        name: found - NO_VOTE
        for name, found in texts.items()
        if not any("." in text and PLAIN_NUMBER.fullmatch(text) for text in found)
    }
    few = {name: found for name, found in values.items() if 0 < len(found) <= MOST_VALUES}
    targets = [var.name for var in data.domain.class_vars]
    raters = targets if len(targets) > 1 else _rater_family(few, {name for name in few if texts[name] & NO_VOTE})

    label = (
        next(iter(targets), "")
        or _first(few, LABEL_NAME, RATER_NAME)
        or min(few, key=lambda name: len(few[name]), default="")
    )
    others = {name: len(found) for name, found in values.items() if name != label and len(found) > 1}
    rater = _first(others, RATER_NAME)
    repeating = {name: size for name, size in others.items() if name != rater and size < len(sample)}
    item = _first(repeating, ITEM_NAME)
    if not rater and len(columns) == 3 and len(raters) < 2 and len(others) == 2:
        rater, item = sorted(others, key=lambda name: (name == item, others[name]))
    is_long = bool(rater and label) and len(targets) < 2 and (len(raters) < 2 or rater not in raters)
    return VoteForm(LONG if is_long else WIDE, tuple(raters), item, rater, label)


def _first(names: Iterable[str], pattern: re.Pattern[str], unless: re.Pattern[str] | None = None) -> str:
    return next((name for name in names if pattern.search(name) and not (unless and unless.search(name))), "")


def _rater_family(values: dict[str, set[str]], with_blanks: set[str]) -> list[str]:
    """Columns that share their values: by preference those named like raters, or else those with blanks."""
    for names in (
        [name for name in values if RATER_NAME.search(name)],
        [name for name in values if name in with_blanks],
        list(values),
    ):
        families = (
            [other for other in names if values[other] <= values[name] or values[name] <= values[other]]
            for name in names
            if len(values[name]) > 1
        )
        if len(family := max(families, key=len, default=[])) > 1:
            first = values[family[0]]
            alike = [
                name
                for name in values
                if name in family or (values[name] == first and not all(text.isdigit() for text in first))
            ]
            return family if RATER_NAME.search(family[0]) else alike
        if len(names) > 1 and all(len(values[name]) == 1 for name in names):  # rules that fire or stay blank
            return names
    return []
