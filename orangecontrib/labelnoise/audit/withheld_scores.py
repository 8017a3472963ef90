"""The cases in which no corrected score is given. Each sentence has the cause, and the step that leads to a figure."""

from __future__ import annotations

import numpy as np
from Orange.data import Table
from Orange.evaluation import Results

from ..core.noise.corrected_scores import fits_rates
from ..core.noise.estimate import FEATURES, NO_BASIS, RATERS
from ..tables.answers.mended_table import is_mended
from ..tables.noise_table import KnownNoise, NoiseLike
from ..tables.outputs import value_counts
from ..tables.predictions.evaluation import results_class, training_tables
from ..tables.true_labels import ROLE, TRUE_LABEL, is_partly_mended, label_checksum

# In the attributes of Label Noise's noise table: a checksum of the labels before they were flipped.
CLEAN_LABELS = "checksum of the clean labels"
# The log of a likelihood ratio. Labels that do carry the noise pass it with a probability of under 5%.
CLEANER_SHARES = 3

TO_MEASURE = "check random rows in Label Issues, and give its output Data to Test and Score."
NOTHING_KNOWN = f"Nothing says how noisy the test labels are. Give the rates if you know them. Or {TO_MEASURE}"
FEW_ANSWERS = (
    "The answers do not measure the scores, so only the range that is still possible is given. To narrow it, "
    "check more random rows in Label Issues."
)
UNFOUNDED_RATES = {
    FEATURES: f"Rates from the features miss most real mistakes, and give no true score. To measure it, {TO_MEASURE}",
    RATERS: f"Rates from raters miss the mistakes that they share, and give no true score. To measure it, {TO_MEASURE}",
    NO_BASIS: f"The noise rates are unknown, and give no true score. To measure it, {TO_MEASURE}",
}
RULED_OUT = (
    "The results rule out these rates: the test labels are cleaner than they say, or the mistakes are not random. "
    f"Correct the rates, or {TO_MEASURE}"
)
CONTRADICTED = (
    "The answers have already found more wrong labels than these rates allow, or far fewer. Correct the rates, or "
    "check more random rows in Label Issues."
)
CLEAN = (
    "The test labels do not carry this noise, as when Label Noise is on Test and Score's Preprocessor input. "
    "If they are clean, the observed scores are already the right ones."
)
MENDED = (
    "These labels were mended to suit the features, so every score on them is too good. "
    "Test on the output Data of Label Issues, not on its Mended Data."
)
ANSWERS_AS_FEATURE = (
    "The answers in '{}' are a feature, so the models could read the truth from them. "
    "Make it a meta with Select Columns, and test again."
)
ON_TRAINING_ROWS = (
    "The models were tested on their own training rows, whose wrong labels they have learned, so the rates cannot "
    "correct their scores. Use cross-validation, or other test rows."
)


def was_tested_on_training_rows(results: Results) -> bool:
    """Whether most test rows of the first fold were in a model's training table, with the same labels."""
    if results.data is None or results.folds is None or results.row_indices is None:
        return False
    rows = results.row_indices[results.folds[0]]
    ids, labels = results.data.ids[rows], results.data.Y[rows]
    for training in training_tables(results):
        _, in_test, in_training = np.intersect1d(ids, training.ids, return_indices=True)
        if len(in_test) > len(ids) / 2 and np.array_equal(labels[in_test], training.Y[in_training], equal_nan=True):
            return True
    return False


def has_learned_the_answers(results: Results) -> bool:
    """Whether a model may have been trained on the mended labels of rows that it was then tested on."""
    if results.data is None or is_partly_mended(results.data):
        return results.data is not None
    rows = np.arange(len(results.data))[results.row_indices]
    ids = results.data.ids[rows if results.folds is None else rows[results.folds[0]]]
    return any(is_partly_mended(one) and np.isin(ids, one.ids).any() for one in training_tables(results))


def look_clean(results: Results, noise: NoiseLike, known: KnownNoise) -> bool:
    """Whether the test labels lack this noise. The ``results`` are not on partly mended labels."""
    labels = np.asarray(results.actual if results.data is None else results.data.Y, dtype=float)
    if isinstance(noise, Table) and noise.attributes.get(CLEAN_LABELS) == label_checksum(labels):
        return True
    if results.data is not None and (_are_true(results.data) or _is_only_in_training(results, known.matrix)):
        return True
    if known.class_shares is None:
        return False
    # The labels' shares should be those after the noise, not those of the true classes.
    counts, noisy = value_counts(results_class(results), labels), known.class_shares @ known.matrix
    return bool(counts @ np.log((known.class_shares + 1e-9) / (noisy + 1e-9)) > CLEANER_SHARES)


def _are_true(data: Table) -> bool:
    """Every label is an answer, or the target is Label Noise's column of true labels."""
    return is_mended(data) or str(data.domain.class_var.attributes.get(ROLE)).startswith(TRUE_LABEL)


def _is_only_in_training(results: Results, matrix: np.ndarray) -> bool:
    """Whether this very noise turned the tested table's labels into those that a model was trained on."""
    for training in training_tables(results):
        _, in_test, in_training = np.intersect1d(results.data.ids, training.ids, return_indices=True)
        before, after = results.data.Y[in_test], training.Y[in_training]
        is_known = ~np.isnan(before + after)
        if fits_rates(before[is_known].astype(int), after[is_known].astype(int), matrix):
            return True
    return False
