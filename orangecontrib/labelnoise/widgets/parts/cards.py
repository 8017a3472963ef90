"""What the desk shows of a row."""

from collections.abc import Sequence

from Orange.data import Table

from ...cleaning.explanation import Explainer
from ...tables.cells import text_in
from ...tables.row_keys import PASSING

MOST_SHOWN_FEATURES = 40


def texts_of_row(data: Table, row: int, *but: str) -> str:
    columns = [
        var for var in data.domain.metas if var.is_string and var.name not in but and not PASSING.fullmatch(var.name)
    ]
    return "\n".join(f"{var.name}: {text}" for var in columns if (text := text_in(data, var, row)))


def feature_grid(explainer: Explainer, row: int, rival: int | None, names: Sequence[str]) -> list[list[str]]:
    """The row's values, beside what is typical of its label and of the rival class."""
    rival = rival if rival is not None and explainer.knows(rival) else None
    if not (features := explainer.features(row, rival, MOST_SHOWN_FEATURES)):
        return []
    classes = [explainer.label(row)] if rival is None else [explainer.label(row), rival]
    return [
        ["", "This row", *(f"Typical of {names[index]}" for index in classes)],
        *(
            [var.name, text_in(explainer.data, var, row), *(explainer.typical(index, var) for index in classes)]
            for var in features
        ),
    ]
