"""Names and numbers as they appear in a sentence."""

from collections.abc import Iterable, Sequence


def listed(names: Iterable[str], most: int = 5) -> str:
    """'a', 'b' and 'c'."""
    quoted = [f"'{name}'" for name in names]
    if len(quoted) > most:
        quoted[most:] = [f"{len(quoted) - most} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def some_of(names: Sequence[str], most: int = 5) -> str:
    """a; b; and 3 more."""
    return "; ".join([*names[:most], *[f"and {len(names) - most:,} more"] * (len(names) > most)])


def percent(share: float) -> str:
    return f"{share:.1%}" if 0.0005 <= share < 0.0095 else f"{share:.0%}"


def span(interval: Iterable[float]) -> str:
    return " to ".join(map(percent, interval))


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
