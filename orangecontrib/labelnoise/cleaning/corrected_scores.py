"""How good a model really is, when its test labels are noisy."""

from __future__ import annotations

import zlib
from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table
from Orange.evaluation import Results

from ..core.metrics import CLIPPED, IMPOSSIBLE, SOUND, TOO_WIDE, UNDEFINED, Correction, Figure, correct, draw_matrices
from ..core.progress import Progress, silent
from ..core.randomness import make_rng
from ..results.warning import NoiseWarning, warn_of
from ..tables.noise_table import KnownNoise, NoiseLike, occurring, resolve_noise
from ..tables.outputs import from_records, value_counts
from ..tables.validation import target_problem, value_index

# In the attributes of Label Noise's noise table: a checksum of the labels before they were flipped.
CLEAN_LABELS = "checksum of the clean labels"
COLUMNS = ("Observed", "Corrected", "Low", "High")
NOTES = {
    SOUND: "",
    CLIPPED: "The formula gives {:.3f}, within chance of the limit that is shown.",
    TOO_WIDE: "Withheld: too few rows, or too uncertain rates, to say more than the range.",
    IMPOSSIBLE: "Withheld: the formula gives {:.2f}, so the rates or the noise model are wrong.",
    UNDEFINED: "Not defined for these test rows.",
}
IMPOSSIBLE_SCORES = NoiseWarning(
    "impossible_scores",
    "Some corrected figures fall far outside their possible range, so the rates or the noise model are wrong: "
    "the test labels are cleaner than stated, or the mistakes follow the features.",
)
LOOK_CLEAN = NoiseWarning(
    "clean_test_labels",
    "The test labels do not seem to carry this noise, as when Label Noise is on Test and Score's Preprocessor "
    "input. If they are clean, the observed scores are already the right ones.",
)


@dataclass(frozen=True)
class CorrectedResults:
    classes: tuple[str, ...]
    models: list[tuple[str, Correction]]
    n_rows: int
    warnings: tuple[NoiseWarning, ...]

    def scores_table(self) -> Table:
        records = (
            (model, name, note(figure), *shown(figure))
            for model, correction in self.models
            for name, figure in correction.scores.items()
        )
        return from_records("Corrected scores", ("Model", "Score", "Note"), COLUMNS, records)

    def confusion_table(self) -> Table:
        records = (
            (model, actual, predicted, note(figure), *shown(figure) * self.n_rows)
            for model, correction in self.models
            for actual, row in zip(self.classes, correction.confusion, strict=True)
            for predicted, figure in zip(self.classes, row, strict=True)
        )
        return from_records("Corrected confusion", ("Model", "Actual", "Predicted", "Note"), COLUMNS, records)


def shown(figure: Figure) -> np.ndarray:
    """Observed, corrected, low and high; NaN where withheld. ``note`` says what was clipped or withheld."""
    corrected = figure.corrected if figure.status in (SOUND, CLIPPED) else np.nan
    ends = (np.nan, np.nan) if figure.status == IMPOSSIBLE else (figure.low, figure.high)
    return np.clip([figure.observed, corrected, *ends], 0, 1)


def note(figure: Figure) -> str:
    return NOTES[figure.status].format(figure.corrected)


def label_checksum(labels: np.ndarray) -> int:
    return zlib.crc32(labels[~np.isnan(labels)].astype(np.int32).tobytes())


def corrected_scores(results: Results, noise: NoiseLike, *, target: str | None = None) -> Table:
    """The scores that clean labels would give, from ``results`` on noisy labels.

    One row per model and score, with the metas ``Model``, ``Score`` and ``Note`` and the columns ``Observed``,
    ``Corrected``, ``Low`` and ``High``. The 95% interval includes the uncertainty of the rates where ``noise``
    has intervals. A figure that the data cannot support is missing, and its note says why.
    Signs that the test labels do not carry this noise raise a Python warning.

    Parameters
    ----------
    target : str, optional
        The class for recall, specificity, precision and F1. For two classes it defaults to the second.
    """
    corrected = correct_results(results, noise, target)
    warn_of(corrected.warnings)
    return corrected.scores_table()


def results_class(results: Results) -> DiscreteVariable:
    if not isinstance(results, Results) or results.actual is None or results.predicted is None:
        raise ValueError("These are no evaluation results. Give those of Test and Score or Predictions.")
    domain = results.domain if results.domain is not None else getattr(results.data, "domain", None)
    if domain is None:
        raise ValueError("The results do not name their classes. Evaluate with store_data=True.")
    if problem := target_problem(domain):
        raise ValueError(problem)
    return domain.class_var


def correct_results(
    results: Results, noise: NoiseLike, target: str | None, progress: Progress = silent
) -> CorrectedResults:
    variable = results_class(results)
    actual = np.asarray(results.actual, dtype=float)
    known, occurs = ~np.isnan(actual), occurring(variable, actual)
    if occurs.sum() < 2:
        raise ValueError("The test rows have fewer than two different labels. Test on more rows.")
    stated = resolve_noise(noise, variable, occurs)
    failed = list(getattr(results, "failed", None) or [False] * len(results.predicted))
    working = [i for i, answers in enumerate(results.predicted) if not failed[i] and np.isfinite(answers[known]).all()]
    if not working:
        raise ValueError("The results hold no predictions. Connect a learner that works to Test and Score.")
    classes = np.flatnonzero(occurs | occurring(variable, results.predicted[working][:, known].ravel()))
    stated.among(np.flatnonzero(occurs))
    positive = len(classes) - 1 if len(classes) == 2 else None
    if target is not None:
        if value_index(variable, target) not in classes:
            raise ValueError(f"No test row is labeled or predicted as '{target}'. Choose another target class.")
        positive = int(np.searchsorted(classes, value_index(variable, target)))

    matrix, intervals = stated.among(classes), None if stated.intervals is None else stated.intervals[classes]
    matrices = np.concatenate([matrix[None], draw_matrices(matrix, intervals, make_rng(0))])
    labels, names, models = np.searchsorted(classes, actual[known]), getattr(results, "learner_names", None), []
    for done, index in enumerate(working):
        progress(done / len(working))
        has_probabilities = positive is not None and results.probabilities is not None
        probability = results.probabilities[index][known, classes[positive]] if has_probabilities else None
        predicted = np.searchsorted(classes, results.predicted[index][known])
        correction = correct(labels, predicted, probability, positive, matrices, make_rng(1))
        models.append((names[index] if names else _learner_name(results, index), correction))

    found = [LOOK_CLEAN] * _look_clean(results, noise, stated)
    if any(figure.status == IMPOSSIBLE for _, correction in models for figure in correction.scores.values()):
        found.append(IMPOSSIBLE_SCORES)
    values = tuple(variable.values[index] for index in classes)
    return CorrectedResults(values, models, len(labels), tuple(found))


def _learner_name(results: Results, index: int) -> str:
    learners = getattr(results, "learners", None)
    return learners[index].name if learners else f"Model {index + 1}"


def _look_clean(results: Results, noise: NoiseLike, stated: KnownNoise) -> bool:
    if np.array_equal(stated.matrix, np.eye(len(stated.matrix))):
        return False
    labels = np.asarray(results.actual if results.data is None else results.data.Y, dtype=float)
    if isinstance(noise, Table) and noise.attributes.get(CLEAN_LABELS) == label_checksum(labels):
        return True
    if stated.class_shares is None:
        return False
    # The labels' shares should be those after the noise, not those of the true classes.
    counts = value_counts(results_class(results), labels)
    noisy = stated.class_shares @ stated.matrix
    return bool(counts @ np.log((stated.class_shares + 1e-9) / (noisy + 1e-9)) > 3)
