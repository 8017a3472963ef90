"""The one type of warning, from the core to the screen."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class NoiseWarning:
    """A reason for care, as found in an estimate's ``warnings``.

    Attributes
    ----------
    code : str
        Stable from release to release. The manual's page on warnings lists the codes.
    message : str
        A sentence for the user, which ``str()`` gives too.

    Examples
    --------
    >>> noise = NaiveBayesCCCNLearner()(Table("iris")[::3]).noise
    >>> "few_rows" in [warning.code for warning in noise.warnings]
    True
    """

    code: str
    message: str = ""
    # The core knows no names. It gives indices and a figure, from which tables/sentences.py writes the message.
    features: tuple[int, ...] = field(default=(), kw_only=True, repr=False)
    classes: tuple[int, ...] = field(default=(), kw_only=True, repr=False)
    figure: float = field(default=0.0, kw_only=True, repr=False)

    def __str__(self) -> str:
        return self.message


# Once suspects have been corrected or removed, the features see too few of the mistakes that are left.
AFTER_CHANGES = frozenset({"mended_labels", "broken_record"})
# These only qualify the noise that the features show.
ABOUT_THE_FEATURES = frozenset(
    {"no_signal", "weak_signal", "few_rows", "dependent", "overlap", "few_of_a_class", "interactions", "not_converged"}
)
# Under these an estimate from the features is withheld. Related rows vouch for each other, and tags are no classes.
WITHHOLDING = AFTER_CHANGES | {"related_rows", "tags_as_labels", "no_signal", "few_rows", "dependent", "subgroup"}
