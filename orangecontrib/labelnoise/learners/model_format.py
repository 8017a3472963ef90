"""The version of what saved models hold."""

from typing import Any

FORMAT = 1


def check_format(state: dict[str, Any]) -> None:
    if state["format"] > FORMAT:
        raise ValueError("This model was saved by a newer Orange3-LabelNoise. Upgrade the add-on to open it.")
