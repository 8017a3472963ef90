"""How good a model really is, when its test labels are noisy."""

from __future__ import annotations

import zlib
from contextlib import suppress

import numpy as np
from Orange.data import Table
from Orange.evaluation import Results

from ..core.audit.scores import measure_accuracy, measure_lead, measure_scores
from ..core.noise.corrected_scores import correct, draw_matrices
from ..core.noise.estimate import CHECKED, STATED, distrusts
from ..core.progress import Progress, part, silent
from ..core.randomness import make_rng
from ..core.shares.estimates import simultaneous_z
from ..core.warning import NoiseWarning
from ..results.corrected_results import ASSUMED, CorrectedResults
from ..tables.answers.answer_column import answer_column, answer_warnings, read_answers
from ..tables.answers.mended_table import is_mended
from ..tables.noise_table import KnownNoise, NoiseLike, occurring, resolve_noise
from ..tables.outputs import value_counts
from ..tables.predictions.evaluation import Trials, results_class, working_models
from ..tables.sentences import warn_of, with_names, worded
from .audit import Audit
from .examination import examine, examine_labels

# In the attributes of Label Noise's noise table: a checksum of the labels before they were flipped.
CLEAN_LABELS = "checksum of the clean labels"


def label_checksum(labels: np.ndarray) -> int:
    return zlib.crc32(labels[~np.isnan(labels)].astype(np.int32).tobytes())


def corrected_scores(
    results: Results, noise: NoiseLike = None, *, verified: str | None = None, target: str | None = None
) -> Table:
    """The scores that clean labels would give, from ``results`` on noisy labels. Doubts raise Python warnings.

    Parameters
    ----------
    results : Results
        From an evaluation, with ``store_data=True`` if the table has answers.
    noise : optional
        In any form that `NoiseEstimate` lists. The scores then assume that mistakes are random within each class.
    verified : str, optional
        As for `NaiveBayesCCCNLearner`. Answers that cover the tested table measure the scores,
        and prevail over ``noise``.
    target : str, optional
        The class for recall, specificity, precision and F1. For two classes it defaults to the second.
        Test and Score by default averages these over the classes instead.

    Returns
    -------
    Table
        A row per model and score, with the metas ``Model``, ``Score``, ``Note``, ``Basis`` ("checked" or
        "assumption") and ``Class`` (for a score of one class), and the columns ``Observed``, ``Corrected``, and
        ``Low`` and ``High`` at 95%. A figure that the data cannot support is missing, and its note says why.
        With answers, the last rows hold the best model's "Lead in accuracy" over each other one. Its interval also
        allows for the test rows being a sample, and for the number of models.

    Examples
    --------
    >>> from Orange.classification import NaiveBayesLearner
    >>> from Orange.evaluation import CrossValidation
    >>> noisy = LabelNoise(0.2)(Table("heart_disease"))
    >>> accuracy = corrected_scores(CrossValidation(k=5)(noisy, [NaiveBayesLearner()]), 0.2)[0]
    >>> bool(accuracy["Observed"] < 0.75 < accuracy["Corrected"])
    True
    """
    corrected = correct_results(results, noise, target, verified)
    warn_of(corrected.warnings)
    return corrected.scores_table()


def correct_results(
    results: Results, noise: NoiseLike, target: str | None, verified: str | None = None, progress: Progress = silent
) -> CorrectedResults:
    variable = results_class(results)
    if verified and results.data is None:
        raise ValueError(
            "The results do not hold the tested table, so they have no answers. Evaluate with store_data=True."
        )
    column = None if results.data is None else answer_column(results.data.domain, verified)
    answers = np.empty(0) if column is None else read_answers(results.data, column, variable)
    tests = Trials.of(results, variable, target, answers[answers >= 0])
    found = [] if results.data is None or verified == "" else answer_warnings(results.data.domain, column)
    if column is not None and (answers >= 0).any():
        audit = Audit._of(examine(results.data, verified=column.name, progress=part(progress, 0, 0.7)))
        found += [warning for warning in audit._training.warnings if warning.code == "broken_record"]
        about_answers = [with_names(warning) for warning in audit._state.warnings]
        if audit._state.sample is None:
            found.append(worded("few_answers"))
        if audit._state.sample is not None or noise is None:
            warnings = (*found, *about_answers, *audit._mended_warnings)
            return _by_answers(tests, audit, warnings, part(progress, 0.7, 1))
    if results.data is not None and is_mended(results.data):
        found.append(worded("mended_labels"))
    if noise is None:
        remedy = "There is nothing to correct the scores by. Give the noise, or answers in the tested table."
        raise ValueError(" ".join([remedy, *map(str, found)]))
    return _through_noise(results, tests, noise, found, progress)


def measured_accuracies(results: Results) -> np.ndarray:
    """By model, from the labels and the marked answers alone, which is quick. NaN unless the answers measure."""
    accuracies = np.full(len(results.predicted), np.nan)
    with suppress(ValueError):  # Noise-Corrected Scores has room to name the cause
        if results.data is not None and (audit := Audit._of(examine_labels(results.data, None)))._state.sample:
            answers = audit._answers
            tests = Trials.of(results, results_class(results), None, answers[answers >= 0])
            tests, rows, classes = _matched(tests, audit)
            accuracies[working_models(results)] = [
                measure_accuracy(tested, len(tests.classes), rows, classes, audit._state) for _, tested in tests.models
            ]
    return accuracies


def _matched(tests: Trials, audit: Audit) -> tuple[Trials, np.ndarray, np.ndarray]:
    """One test of each audited row, the audit's index of those rows, and its classes as the test's."""
    training = audit._training
    tests = tests.first_of_each_row(training.kept)
    # A class that only untested rows have matches no prediction. The last entry is for rows of no class.
    place = np.full(len(tests.variable.values), len(tests.classes) + 1)
    place[tests.classes] = np.arange(len(tests.classes))
    classes = np.r_[place[training.all_classes], -1][: audit._state.answers.n_classes]
    return tests, np.searchsorted(training.kept, tests.rows), classes


def _by_answers(
    tests: Trials, audit: Audit, warnings: tuple[NoiseWarning, ...], progress: Progress
) -> CorrectedResults:
    (tests, rows, classes), state, models = _matched(tests, audit), audit._state, []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        models.append((name, measure_scores(tested, len(tests.classes), rows, classes, state)))
    order = np.argsort([-correction.scores["Accuracy"].corrected for _, correction in models], kind="stable")
    (best, ahead), *others = (tests.models[index] for index in order)
    # Any of the models might have come out best.
    z = simultaneous_z(len(models), 2)
    leads = [(best, name, measure_lead(ahead, behind, rows, classes, state, z)) for name, behind in others]
    return CorrectedResults(tests.names, tests.target, models, len(tests.rows), CHECKED, warnings, leads)


def _through_noise(
    results: Results, tests: Trials, noise: NoiseLike, found: list[NoiseWarning], progress: Progress
) -> CorrectedResults:
    occurs = occurring(tests.variable, np.asarray(results.actual, dtype=float))
    known, n_distinct = resolve_noise(noise, tests.variable, occurs), len(np.unique(tests.rows))
    known.among(np.flatnonzero(occurs))
    matrix, intervals = known.among(tests.classes), None if known.intervals is None else known.intervals[tests.classes]
    matrices, models = np.concatenate([matrix[None], draw_matrices(matrix, intervals, make_rng(0))]), []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        models.append((name, correct(tested, n_distinct, matrices, make_rng(1))))

    found = [*found, worded("clean_test_labels")] if _look_clean(results, noise, known) else list(found)
    impossible = any(correction.is_impossible for _, correction in models)
    distrusted = distrusts(known.basis, (code for code, _ in known.warnings))
    if impossible or distrusted:
        models = [(name, correction.withheld()) for name, correction in models]
        found.append(worded("untrusted_noise" if distrusted else "impossible_scores"))
    elif known.basis != STATED:
        found.append(worded("assumed_noise"))
    carried = (NoiseWarning(*pair) for pair in known.warnings)
    return CorrectedResults(tests.names, tests.target, models, n_distinct, ASSUMED, (*found, *carried))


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
