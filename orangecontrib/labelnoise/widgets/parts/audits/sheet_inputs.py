"""Tells returned sheets from other tables. A drag takes whichever input is free, so the content decides."""

from collections.abc import Mapping, Sequence

from Orange.data import Table

from ....answers.sheets import answers_in, is_sheet

DATA, NOISE = "data", "noise"


def sorted_inputs(
    inputs: Mapping[str, Table | None], on_answers: Sequence[Table | None]
) -> tuple[dict[str, Table | None], list[Table]]:
    """The tables by the input that they are meant for, and the sheets.

    An input that a sheet has taken gets the table that was pushed on to a later one.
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
    for name in (name for name, table in inputs.items() if table is not None):
        if (place := next(queue, None)) is not None:
            meant[name] = given[place][1]
    return meant, [given[place][1] for place in sorted({*sheets, *queue})]
