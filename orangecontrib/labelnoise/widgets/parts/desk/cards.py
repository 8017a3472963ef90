"""What the desk shows of a row."""

from collections.abc import Collection, Sequence

from ....audit.explanation import Explainer
from ....tables.cells import text_in

MOST_SHOWN_FEATURES = 40


def plain_grid(explainer: Explainer, row: int, hidden: Collection[str]) -> list[list[str]]:
    """The row's values alone, which give no class away."""
    features = [var for var in explainer.features(row, None, MOST_SHOWN_FEATURES) if var.name not in hidden]
    return [["", "This row"], *([var.name, text_in(explainer.data, var, row)] for var in features)] if features else []


def feature_grid(explainer: Explainer, row: int, competitor: int | None, names: Sequence[str]) -> list[list[str]]:
    """The row's values, beside what is typical of its label and of the competing class."""
    competitor = competitor if competitor is not None and explainer.knows(competitor) else None
    if not (features := explainer.features(row, competitor, MOST_SHOWN_FEATURES)):
        return []
    classes = [explainer.label(row)] if competitor is None else [explainer.label(row), competitor]
    return [
        ["", "This row", *(f"Typical of {names[index]}" for index in classes)],
        *(
            [var.name, text_in(explainer.data, var, row), *(explainer.typical(index, var) for index in classes)]
            for var in features
        ),
    ]
