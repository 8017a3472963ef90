"""How a table holds its votes."""

from __future__ import annotations

from dataclasses import dataclass, replace

from Orange.data import Domain, Table, Variable

# A column for each rater; a row for each vote; a row for each rater; a column for each class, with counts
WIDE, LONG, TRANSPOSED, COUNTS = "wide", "long", "transposed", "counts"
# In place of the column of the question, for columns such as tone_Ann and topic_Ann
IN_THE_NAMES = " in the names "
NOMINAL, ORDINAL = "nominal", "ordinal"
FEWEST_OFFERED, MOST_OFFERED, OFFERED_CELLS = 500, 5000, 2_500_000


@dataclass(frozen=True)
class VoteForm:
    """Workflows store these fields."""

    form: str = WIDE
    raters: tuple[str, ...] = ()  # the columns that hold votes: the raters', the items' or the classes'
    item: str = ""
    rater: str = ""
    label: str = ""
    # Votes that look like several questions, or like lists of tags, are refused unless these say so or are None.
    question: str | None = ""
    tags: bool | None = False

    def fits(self, domain: Domain) -> bool:
        names = (*self.raters, self.item, self.rater, self.label, self.question_column)
        return all(name in domain for name in filter(None, names))

    @property
    def question_column(self) -> str:
        return "" if self.question in (None, IN_THE_NAMES) else str(self.question)

    def as_used(self) -> VoteForm:
        """Without the columns that were chosen under another form."""
        if self.form == LONG:
            return replace(self, raters=(), question="" if self.question == IN_THE_NAMES else self.question)
        if self.form == COUNTS:
            return VoteForm(COUNTS, self.raters)
        if self.form == WIDE:
            return replace(self, rater="", label="")
        return replace(self, item="", label="", question="")

    @property
    def vote_columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.label] if self.form == LONG else self.raters))

    def asked(self, question: str) -> tuple[str, ...]:
        """What stored answers remember their question by."""
        return tuple(f"{column}: {question}" if question else column for column in self.vote_columns)

    @property
    def is_complete(self) -> bool:
        return bool(self.vote_columns and (self.rater or self.form != LONG))


@dataclass(frozen=True)
class Reading:
    """How the votes and the other columns are taken."""

    verified: str | None = None
    abstain: bool = False
    scale: str = NOMINAL
    # Features that do describe the item, and that do not, whatever the guess is
    included: frozenset[str] = frozenset()
    excluded: frozenset[str] = frozenset()
    order: tuple[str, ...] = ()  # of the grades, from the lowest


def possible_columns(data: Table) -> list[Variable]:
    most = min(max(OFFERED_CELLS // max(len(data), 1), FEWEST_OFFERED), MOST_OFFERED)
    return [*data.domain.class_vars, *data.domain.metas, *data.domain.attributes[:most]]
