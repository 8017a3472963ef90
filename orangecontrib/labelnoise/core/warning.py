"""What every diagnostic returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Doubt:
    """A reason to distrust an estimate. The Orange layer has the sentence for each code."""

    code: str
    features: tuple[int, ...] = ()
    classes: tuple[int, ...] = ()
    figure: float = 0.0


# The doubts under which nothing can be estimated, and those under which no rate counts as determined
HOPELESS = frozenset({"no_signal", "no_features", "not_identifiable", "one_vote"})
DISCREDITING = frozenset(
    {
        "leak",
        "dependent",
        "subgroup",
        "weak_signal",
        "few_rows",
        "few_of_a_class",
        "too_wide",
        "small_for_formula",
        "related_rows",
        "contradicted",
        "fitted_probabilities",
        "copying_raters",
        "two_raters",
    }
)


BY_CLASS = frozenset({"few_of_a_class"})  # these discredit only the classes that they name
