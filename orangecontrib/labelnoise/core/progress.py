"""Progress reports. A caller cancels a fit by raising from its callback."""

from collections.abc import Callable

Progress = Callable[[float], object]


def silent(_done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that spans ``start`` to ``end`` of the whole."""
    return lambda done: progress(start + (end - start) * done)
