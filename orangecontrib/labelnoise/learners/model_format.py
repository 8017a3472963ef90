"""The version of what saved models hold.

Format 1 has no basis or overall interval in an estimate. Formats 1 and 2 have no stack and no version of scikit-learn.
"""

import pickle
from typing import Any

FORMAT = 3


class UnreadableModel(pickle.UnpicklingError, ValueError):
    """Load Model catches the first base; scripts expect the second."""


def check_format(state: dict[str, Any]) -> None:
    if state["format"] > FORMAT:
        raise UnreadableModel("This model was saved by a newer Orange3-LabelNoise. Upgrade the add-on to open it.")
