"""The columns that show a row to whoever checks it, and those that would influence the answer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from Orange.data import Table, Variable

from ..tables.answers.answer_column import ANSWERS_FOR
from ..tables.answers.roles import GUESSED_FROM_ROWS, columns_from_labels, holds_images, holds_sentences, text_columns
from ..tables.answers.row_keys import PASSING, model_outputs
from ..tables.cells import BLANKS, spelling, text_in, texts_of
from ..tables.pictures import source_of
from ..tables.rater_names import CHECKED_NAME, RATER_NAME
from ..tables.tags import tag_source

MOST_PICTURES, MOST_SEARCHED_FEATURES = 3, 1000


@dataclass(frozen=True)
class Items:
    data: Table
    pictures: tuple[Variable, ...]
    texts: tuple[Variable, ...]
    details: tuple[Variable, ...]  # the other metas that are words
    influencing: frozenset[str]  # the names of the label, other labels and votes, and how sure their givers were

    @classmethod
    def of(
        cls,
        data: Table,
        classes: Sequence[str],
        id_column: str,
        text: str = "",
        influencing: Iterable[str | None] = (),
        image: Variable | None = None,
    ) -> Items:
        """``text``, ``influencing`` and ``image`` are the columns that are known to be such."""
        domain, some = data.domain, data[:: len(data) // GUESSED_FROM_ROWS + 1]
        features = domain.attributes[:MOST_SEARCHED_FEATURES]
        voters = [var for var in features if RATER_NAME.search(var.name) or CHECKED_NAME.search(var.name)]
        hidden = {var.name for var in (*domain.metas, *voters) if _holds_classes(some, var, classes)}
        hidden |= {*filter(None, [*influencing, tag_source(domain)])}
        hidden |= {*model_outputs(domain, classes), *(var.name for var in domain.class_vars)}
        hidden |= {var.name for var in domain.metas if ANSWERS_FOR in var.attributes or PASSING.fullmatch(var.name)}
        hidden |= {var.name for var in columns_from_labels([*domain.metas, *features], domain)}
        words = [var for var in text_columns(domain) if var.name not in hidden]
        pictures = [*dict.fromkeys([*filter(None, [image]), *(var for var in words if holds_images(some, var))])]
        texts = [var for var in words if var not in pictures and (var.name == text or holds_sentences(some, var))]
        details = [var for var in words if var not in (*pictures, *texts) and var.name != id_column]
        return cls(data, tuple(pictures[:MOST_PICTURES]), tuple(texts), tuple(details), frozenset(hidden - {id_column}))

    @property
    def are_visible(self) -> bool:
        """Whether there is more to look at than the features' values."""
        return bool(self.pictures or self.texts)

    def sources(self, row: int) -> list[str]:
        """Each picture's path or URL; "" for a blank."""
        return [source_of(text_in(self.data, var, row), var) for var in self.pictures]

    def text(self, row: int) -> str:
        if len(self.texts) == 1:
            return text_in(self.data, self.texts[0], row)
        return "\n\n".join(self._named(self.texts, row))

    def details_of(self, row: int) -> list[str]:
        return self._named(self.details, row)

    def _named(self, columns: Sequence[Variable], row: int) -> list[str]:
        return [f"{var.name}: {text}" for var in columns if (text := text_in(self.data, var, row))]


def _holds_classes(some: Table, column: Variable, classes: Sequence[str]) -> bool:
    found = {*map(spelling, texts_of(some, column)[0])} - BLANKS
    return bool(found) and found <= {*map(spelling, classes)}
