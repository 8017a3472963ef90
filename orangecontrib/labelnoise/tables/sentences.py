"""The sentence for each code of a warning."""

import warnings
from collections.abc import Iterable, Sequence

from ..core.warning import NoiseWarning
from .phrases import listed
from .validation import REREAD

# From the most urgent, since a widget shows only the first
SENTENCES = {
    "broken_record": (
        "{0}, so the earlier answers count for their own rows only. Connect the table as it was, or check new random "
        "rows."
    ),
    "mended_labels": (
        "These labels were mended, and follow the features too well to be counted or scored on. Use Label Issues' "
        "Data, not its Mended Data, or check new random rows."
    ),
    "ruled_out": (
        "The labels rule out the given rates, so those are not used. Only {figure:.1%} of the rows are labeled "
        "{classes}, and more would get that label by mistake alone. Correct the rates, or check random rows."
    ),
    "answers_for_another": (
        "The answers in {0} are for the target {1}, and are not used. If it was only renamed, choose them as the "
        "Answers column, or in a script give them as verified=."
    ),
    "tags_as_labels": (
        "The labels look like lists of tags, and each list counts as a class of its own. Check one tag at a time: "
        "choose it in Label Issues, or in a script give it as tag=."
    ),
    "misread_numbers": (
        "The numbers in {0} were read as categories or text, as decimal commas, a title above the header "
        "or a stray word would cause. " + REREAD
    ),
    "related_rows": (
        "Rows with the same {0} have the same label, as a patient's or a site's do. Such rows can share a mistake and "
        "hide it. Choose that column as the Groups, among the options, and keep the automatic method."
    ),
    "unanswered_picks": (
        'No answer stands for {figure:.0%} of the rows: they were skipped, "not sure", or out of the sample\'s reach. '
        "Their class could be any, so the interval is wider, or is not given. Go on checking random rows."
    ),
    "contradicted": (
        "The answers do not fit the amount of {subject} that was estimated or given. Real mistakes are seldom random, "
        "so check random rows to measure them."
    ),
    "no_signal": (
        "There are too few features, or they say too little about the labels, to estimate the amount of {subject}. "
        "Add features, or check random rows to measure it."
    ),
    "few_rows": (
        "There are too few rows ({figure:,.0f}) for this method to tell the amount of {subject}. Add rows, or check "
        "them. With many features, use the automatic method."
    ),
    "weak_signal": (
        "The features say little more about the labels than chance would, so the amount of {subject} is not given. "
        "Add features, or check random rows."
    ),
    "dependent": (
        "This method needs features that are independent within each class, and {features} are not, or are too few to "
        "tell. So it gives no rates, and may lose accuracy. Use the automatic method."
    ),
    "subgroup": (
        "The labeled positives never take some common values of {features}, though such rows look positive. They "
        "seem to be picked by a rule, so no share is given. Check random rows to measure it."
    ),
    "overlap": (
        "The classes may overlap: rows that look alike may truly belong to different ones. That looks the same as "
        "{subject}, so there may be none at all. Check random rows to measure it."
    ),
    "few_of_a_class": "There are too few rows labeled {classes} to tell how often that label is wrong or missing.",
    "not_converged": "EM had not converged when it reached its limit of iterations. Use the automatic method.",
    "interactions": (
        "The class depends on features in combination. The estimate and the ranking allow for that, but Naive Bayes "
        "(CCCN) cannot predict such a class. For a model, use Noise-Corrected Learner with no base learner."
    ),
    "one_vote": (
        "No other rater voted on the items of {features}, so those votes cannot be judged. Add votes or features, or "
        "answer 30 of those items."
    ),
    "two_raters": (
        "Where {features} disagree, no third rater tells who is right. Add an independent rater or features, or "
        "settle 30 disputed items."
    ),
    "constant_raters": (
        "The votes of {features} are always the same. For rules that fire or stay blank, tick 'A blank is an "
        "abstention'."
    ),
    "contrary_raters": (
        "The votes of {features} are mostly the opposite of the others'. Perhaps the values are swapped."
    ),
    "stray_votes": (
        "Hardly anyone voted {0}. If that is a typing error or a header that was read as a row, correct the file."
    ),
    "graded_votes": (
        "The votes look like grades: raters who differ are mostly close. On the ordinal scale, which allows for that, "
        "Krippendorff's alpha is {0}. Choose that scale if they are grades."
    ),
    "unlearnable": "{0}",
}


def worded(code: str, *words: str) -> NoiseWarning:
    """The warning with this code. The words fill the numbered gaps of its sentence."""
    return NoiseWarning(code, SENTENCES[code].format(*words))


def with_names(
    warning: NoiseWarning, *, features: Sequence[str] = (), classes: Sequence[str] = (), subject: str = "noise"
) -> NoiseWarning:
    """A warning from the core, with its message. Any words that it came with fill the numbered gap."""
    message = SENTENCES[warning.code].format(
        warning.message,
        features=listed(features[index] for index in warning.features),
        classes=listed(classes[index] for index in warning.classes),
        figure=warning.figure,
        subject=subject,
    )
    return NoiseWarning(warning.code, message)


def by_urgency(found: Iterable[NoiseWarning]) -> tuple[NoiseWarning, ...]:
    """Each once. A code that an earlier release stored comes last."""
    rank = {code: place for place, code in enumerate(SENTENCES)}
    return tuple(sorted(dict.fromkeys(found), key=lambda warning: rank.get(warning.code, len(rank))))


def warn_of(found: Iterable[NoiseWarning]) -> None:
    """For public functions whose result, a table, has no place for warnings."""
    for warning in found:
        warnings.warn(str(warning), stacklevel=3)
