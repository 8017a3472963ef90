"""The version of what saved models hold. Format 2 gave an estimate its basis and its overall interval."""

import pickle
from typing import Any

FORMAT = 2


class NewerFormat(pickle.UnpicklingError, ValueError):
    """Load Model catches the first base; scripts expect the second."""


def check_format(state: dict[str, Any]) -> None:
    if state["format"] > FORMAT:
        raise NewerFormat("This model was saved by a newer Orange3-LabelNoise. Upgrade the add-on to open it.")
