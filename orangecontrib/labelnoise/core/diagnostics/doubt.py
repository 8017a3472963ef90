"""What every diagnostic returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """A reason to distrust an estimate. The Orange layer has the sentence for each code."""

    code: str
    features: tuple[int, ...] = ()
    classes: tuple[int, ...] = ()
    figure: float = 0.0
