"""Progress reports. A caller cancels a fit by raising from its callback."""

from collections.abc import Callable
from itertools import accumulate, pairwise

Progress = Callable[[float], object]


def silent(_done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that spans ``start`` to ``end`` of the whole."""
    return lambda done: progress(start + (end - start) * done)


def steps(progress: Progress, *lengths: float) -> list[Progress]:
    """A callback for each of several steps, which take time in these proportions."""
    ends = [0.0, *(end / sum(lengths) for end in accumulate(lengths))]
    return [part(progress, start, end) for start, end in pairwise(ends)]


def rising(callback: Progress | None) -> Progress:
    """Steps that cannot tell how far they are report their start; the caller sees only the furthest point."""
    if callback is None:
        return silent
    furthest = 0.0

    def report(done: float) -> None:
        nonlocal furthest
        furthest = min(max(furthest, float(done)), 1.0)
        callback(furthest)

    return report
