"""Warnings, and the sentence for each code."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.diagnostics.doubt import Doubt
from ..tables.notices import Notice
from ..tables.phrases import listed
from ..tables.training import Training
from ..tables.validation import REREAD

SENTENCES = {
    "no_signal": "The features say too little about the labels, so the amount of {subject} cannot be estimated.",
    "weak_signal": "The features say so little about the labels that the estimate is no more than a guess.",
    "not_identifiable": (
        "The amount of {subject} is not identifiable from one feature (copies of it do not count), because "
        "overlapping classes look the same. Add features, or type in what you know."
    ),
    "two_features": "With only two features, the estimate rests on an independence that cannot be tested.",
    "few_rows": "There are too few rows ({figure:.0f}) to tell the amount of {subject}.",
    "few_of_a_class": "There are too few rows labeled {classes} to tell how often that label is wrong or missing.",
    "overlap": "Overlapping classes look the same as {subject}, and these seem to overlap: read figures as 'up to'.",
    "leak": (
        "{features} gives the label away, as a copy of it or a row number on a sorted table would. "
        "Without it, {figure:.0%} of the labels look wrong. Remove it with Select Columns."
    ),
    "dependent": (
        "The features are not independent within the classes (the worst pair is {features}), so this method "
        "can invent {subject} and lose accuracy. Use the automatic method."
    ),
    "not_converged": "EM stopped at its iteration limit, before it had converged.",
    "uncorrected": "The model is not corrected for this estimate, because it would then always predict one class.",
    "contradicted": (
        "The re-checked rows contradict the estimate from the features, so the rates come from the re-checked rows. "
        "The mistakes probably follow the features."
    ),
    "subgroup": (
        "The labeled positives never take some common values of {features}, though such rows look positive. "
        "If they come from one subgroup only, the estimate is too low."
    ),
    "similar_labels": (
        "Some labels differ only in case or spaces and count as different classes: {0}. Merge them with Edit Domain."
    ),
    "blank_labels": "{0} without a label: {1}.",
    "misread_numbers": (
        "The numbers in {0} were read as categories or text, as decimal commas, a title above the header "
        "or a stray word would cause. " + REREAD
    ),
    "id_feature": "Nearly every row has its own value of {0}, as with an ID. Remove it with Select Columns.",
    "no_header": "The columns have no names, so a title or the header may have been read as a row. " + REREAD,
    "unmatched_columns": "Left out, because the two tables do not both have it with the same type: {0}.",
}


@dataclass(frozen=True)
class NoiseWarning:
    """A reason for care. ``code`` is stable; ``str()`` gives a sentence for the user."""

    code: str
    message: str

    def __str__(self) -> str:
        return self.message


def warn_of(found: Iterable[NoiseWarning]) -> None:
    """For public functions whose result, a table, has no place for warnings."""
    for warning in found:
        warnings.warn(str(warning), stacklevel=3)


def from_doubt(doubt: Doubt, features: Sequence[str], classes: Sequence[str], subject: str) -> NoiseWarning:
    message = SENTENCES[doubt.code].format(
        features=listed(features[i] for i in doubt.features),
        classes=listed(classes[i] for i in doubt.classes),
        figure=doubt.figure,
        subject=subject,
    )
    return NoiseWarning(doubt.code, message)


def worded(notice: Notice) -> NoiseWarning:
    return NoiseWarning(notice.code, SENTENCES[notice.code].format(*notice.words))


def explain(training: Training, doubts: tuple[Doubt, ...]) -> tuple[NoiseWarning, ...]:
    """What was noticed in the table, and these doubts."""
    features = [var.name for var in training.encoder.features] if doubts else []
    names = [training.variable.values[index] for index in training.classes]
    return (*map(worded, training.notices), *(from_doubt(doubt, features, names, training.subject) for doubt in doubts))
