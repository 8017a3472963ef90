"""What saved models hold, and its version.

Format 1 has no basis or overall interval in an estimate. Formats 1 and 2 have no stack and no version of scikit-learn.
Formats 1 to 3 hold metas, and the centres of their kernel are training rows.
"""

import pickle
from dataclasses import replace
from typing import Any

from Orange.data import DiscreteVariable, Domain, Variable

from ..core.noise.estimate import CHECKED, RATERS
from ..core.warning import NoiseWarning
from ..results.noise_estimate import NoiseEstimate
from .stripping import names_in, stripped

FORMAT = 4


class UnreadableModel(pickle.UnpicklingError, ValueError):
    """Load Model catches the first base; scripts expect the second."""


def check_format(state: dict[str, Any]) -> None:
    if state["format"] > FORMAT:
        raise UnreadableModel("This model was saved by a newer Orange3-LabelNoise. Upgrade the add-on to open it.")


def saved_columns(features: tuple[Variable, ...], class_var: DiscreteVariable, original: Domain) -> dict[str, Any]:
    """A column that the model does not read, such as a group, keeps only its name and its place in a row."""
    read = names_in(features)
    columns = [var if var.name in read else type(var)(var.name) for var in original.attributes]
    state = {"features": features, "class_var": class_var, "original_domain": Domain(columns, original.class_vars)}
    is_derived = any(var.compute_value is not None for var in (*features, class_var, *original.class_vars))
    return stripped(state) if is_derived else state


def saved_estimate(noise: NoiseEstimate) -> NoiseEstimate:
    """A point of a plot can be a single row, and the warnings that come with a consensus's rates name raters."""
    warnings = noise.warnings
    if noise._is_given and noise.basis in (RATERS, CHECKED):
        sentence = "The fit had the warning '{}'. Its text is not saved, since it may name raters."
        warnings = tuple(NoiseWarning(one.code, sentence.format(one.code)) for one in warnings)
    return replace(noise, warnings=warnings, _pictures={})
