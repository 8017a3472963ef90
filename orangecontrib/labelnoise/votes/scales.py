"""Scales of grades in words that are in common use."""

import re
from collections.abc import Sequence

# A word keeps its place on the scale whichever of the others are used with it.
SCALES = [
    [words.split("|") for words in scale.split(" < ")]
    for scale in (
        "none|no|absent|normal < minimal|trace < slight|mild < moderate < marked|severe < very severe|extreme|critical",
        "none < very low < low < medium|moderate|mid|intermediate < high < very high",
        "never < rarely|seldom < sometimes|occasionally < often|frequently < very often|usually < always",
        "terrible|very bad|very poor < bad|poor < fair|ok|okay|average < good < very good < great|excellent",
        "very negative < negative < somewhat negative < neutral < somewhat positive < positive < very positive",
        "strongly disagree < disagree < somewhat disagree|slightly disagree < neutral|neither agree nor disagree"
        " < somewhat agree|slightly agree < agree < strongly agree",
        "very dissatisfied < dissatisfied < neutral < satisfied < very satisfied",
        "not at all < slightly|a little < somewhat|moderately < very < extremely",
        "no < maybe|partly|partially < yes",
        "very easy < easy < medium|moderate < hard|difficult < very hard|very difficult",
        "small < medium < large",
    )
]
NUMBERED = re.compile(r"\D*(\d+)\D*")


def usual_order(grades: Sequence[str]) -> list[str] | None:
    """Of words in lower case, if they are from a common scale, or each has a number of its own, as in "3 stars"."""
    places: list[dict[str, int]] = [
        {word: place for place, words in enumerate(one) for word in words} for one in SCALES
    ]
    places.append({grade: int(found[1]) for grade in grades if (found := NUMBERED.fullmatch(grade))})
    for place in places:
        if all(grade in place for grade in grades) and len({place[grade] for grade in grades}) == len(grades):
            return sorted(grades, key=place.__getitem__)
    return None
