"""The key of each class. None may contradict a name: with the classes 0 to 9, the key 3 is the class '3'."""

import re
from collections import Counter
from collections.abc import Sequence

NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
ROMAN = {name: str(number) for number, name in enumerate(("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"), 1)}
MOST_NUMBERED = 9


def class_keys(names: Sequence[str]) -> list[str]:
    """In lower case. A class without one is found by typing its name."""
    plain = [name.strip().lower() for name in names]
    if all(len(name) == 1 for name in plain) and len(set(plain)) == len(plain):
        return plain
    digits = [_digits(name) for name in plain]
    if not any(digits):
        return [str(place + 1) if len(names) <= MOST_NUMBERED else "" for place in range(len(names))]
    uses, starts = Counter(digit for found in digits for digit in set(found)), Counter(name[:1] for name in plain)
    return [
        found if len(found) == 1 and (starts[found] == 1 if name == found else uses[found] == 1) else ""
        for name, found in zip(plain, digits, strict=True)
    ]


def is_zero_free(names: Sequence[str]) -> bool:
    """Whether 0 can stand for "not sure"."""
    return not any(_digits(name.strip().lower()) for name in names)


def _digits(name: str) -> str:
    words = re.findall(r"\d|[^\W\d_]+", name)
    if words and words[-1] in ROMAN:
        words[-1] = ROMAN[words[-1]]
    return "".join(str(NUMBER_WORDS.index(word)) if word in NUMBER_WORDS else word * word.isdigit() for word in words)


def classes_like(text: str, names: Sequence[str]) -> list[int]:
    """The whole name first, then those that begin with the text, then those that hold it."""
    wanted = text.strip().casefold()
    ranked = (
        (name != text, name.casefold() != wanted, not name.casefold().startswith(wanted), place)
        for place, name in enumerate(names)
        if wanted in name.casefold()
    )
    return [place for *_, place in sorted(ranked)]
