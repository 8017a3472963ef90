"""The sheets that have come back to a widget."""

from collections.abc import Mapping, Sequence

from Orange.data import Table

from ....answers.log import AnswerLog
from ....answers.sheets import answers_in, is_sheet
from ....answers.sources import namesakes
from ....answers.workbook import Sheet

DATA, NOISE = "data", "noise"


class ReturnedSheets:
    """Each new audit takes in the connected ones. One that was ``opened`` is taken in once."""

    def __init__(self) -> None:
        self.opened: list[Sheet] = []
        self.notes: list[str] = []  # what was amiss the last time
        self._connected: list[Sheet] = []
        self._taken_in: list[Sheet] = []

    def connect(self, tables: Sequence[Table]) -> None:
        known = {id(sheet.table): sheet for sheet in self._connected}
        self._connected = [known.get(id(table)) or Sheet(table.name or "sheet", table) for table in tables]

    def waiting(self, *, is_new_audit: bool) -> list[Sheet] | None:
        """None if the audit has them all."""
        has_all = not (is_new_audit or self.opened) and self._connected == self._taken_in
        return None if has_all else [*self._connected, *self.opened]

    def were_taken_in(self, notes: list[str]) -> None:
        self.opened, self.notes, self._taken_in = [], notes, self._connected

    def without_withdrawn(self, log: AnswerLog, leaving: Table | None) -> AnswerLog:
        """Those of a namesake that stays connected must stay too, or it would be taken in again."""
        names = {sheet.name for sheet in self._connected if sheet.table is leaving}
        names -= {sheet.name for sheet in self._connected if sheet.table is not leaving}
        return log.without_withdrawn([source for name in names for source in namesakes(log, name)])


def sorted_inputs(
    inputs: Mapping[str, Table | None], on_answers: Sequence[Table | None]
) -> tuple[dict[str, Table | None], list[Table]]:
    """The tables by the input that they are meant for, and the sheets.

    A drag takes whichever input is free, so the content decides. An input that a sheet has taken gets the table that
    was pushed on to a later one.
    """

    def is_returned(name: str, table: Table) -> bool:
        return is_sheet(table) or (name not in inputs or name == NOISE) and answers_in(table) is not None

    given = [
        (name, table) for name, table in (*inputs.items(), *(("", one) for one in on_answers)) if table is not None
    ]
    sheets = {place for place, (name, table) in enumerate(given) if is_returned(name, table)}
    others = [place for place in range(len(given)) if place not in sheets]
    # With nothing else to work on, a table on Data is the data, whatever it looks like.
    if 0 in sheets and given[0][0] == DATA and not others:
        sheets, others = sheets - {0}, [0]
    meant, queue = dict.fromkeys(inputs), iter(others)
    # A table that was connected beside another, which has then gone, is still on the input Answers.
    for name in [name for name, table in inputs.items() if table is not None] or [DATA]:
        if (place := next(queue, None)) is not None:
            meant[name] = given[place][1]
    return meant, [given[place][1] for place in sorted({*sheets, *queue})]
