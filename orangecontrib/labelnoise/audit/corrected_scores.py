"""How good a model really is, when its test labels are noisy."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from Orange.data import Table
from Orange.evaluation import Results

from ..core.matrix import rates_of
from ..core.noise.corrected_scores import correct, draw_matrices, mistakes_rule_out, predictions_rule_out, uncorrected
from ..core.noise.estimate import CHECKED, NO_BASIS
from ..core.randomness import make_rng
from ..core.survey.estimates import simultaneous_z
from ..core.survey.scores import measure_accuracy, measure_lead, measure_scores
from ..learners.evidence import Evidence
from ..progress import Progress, part, silent
from ..results.corrected_results import ASSUMED, CorrectedResults
from ..tables.answers.answer_column import answer_column, read_answers, stray_answer_warnings
from ..tables.noise_table import NoiseLike, occurring, resolve_noise
from ..tables.outputs import value_counts
from ..tables.predictions.evaluation import Trials, results_class, working_models
from ..tables.sentences import warn_of, with_names
from ..tables.true_labels import is_partly_mended
from . import withheld_scores as why
from .opening import audit_evidence, evidence_of_labels


def corrected_scores(
    results: Results, noise: NoiseLike = None, *, verified: str | None = None, target: str | None = None
) -> Table:
    """The scores that clean labels would give, from ``results`` on noisy labels.

    Only answers, stated rates and rates that answers measured give a figure. Where the figures are withheld, a Python
    warning and each row's note give the cause.

    Parameters
    ----------
    results : Results
        From an evaluation. With ``store_data=True`` its answers are used, and mended labels are noticed. With
        ``store_models=True`` too, so are tests on the training rows, and noise that was only in the training folds.
    noise : optional
        In any form that `NoiseEstimate` lists. The scores then assume that mistakes are random within each class.
    verified : str, optional
        As for `NaiveBayesCCCNLearner`. Answers that measure the tested table prevail over ``noise``. If they are
        for a sample of your own, test on the ``data`` of an `Audit` that was given ``sampled``.
    target : str, optional
        The class for recall, specificity, precision and F1. For two classes it defaults to the second.
        Test and Score by default averages these over the classes instead.

    Returns
    -------
    Table
        A row per model and score, with the metas ``Model``, ``Score``, ``Note``, ``Basis`` ("checked", "assumption",
        or "none" if withheld) and ``Class`` (for a score of one class), and the columns ``Observed``, ``Corrected``,
        and ``Low`` and ``High`` at 95%. A withheld figure is missing. Its ``Low`` and ``High`` are then all that
        the answers leave possible, or missing too.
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
    if corrected.withheld == why.NOTHING_KNOWN:
        remedy = "There is nothing to correct the scores by. Give the noise, or answers in the tested table."
        raise ValueError(" ".join([remedy, *map(str, corrected.warnings)]))
    if corrected.withheld:
        warnings.warn(f"The corrected scores are withheld. {corrected.withheld}", stacklevel=2)
    warn_of(corrected.warnings)
    return corrected.scores_table()


def correct_results(
    results: Results, noise: NoiseLike, target: str | None, verified: str | None = None, progress: Progress = silent
) -> CorrectedResults:
    variable, data = results_class(results), results.data
    if verified and data is None:
        raise ValueError(
            "The results do not hold the tested table, so they have no answers. Evaluate with store_data=True."
        )
    column = None if data is None else answer_column(data.domain, verified)
    answers = np.empty(0) if column is None else read_answers(data, column, variable)
    tests = Trials.of(results, variable, target, answers[answers >= 0])
    if data is not None and (feature := why.answers_among_features(data, column)) is not None:
        return _withheld(tests, why.ANSWERS_AS_FEATURE.format(feature.name), keeps_observed=False)

    found = [] if data is None or verified == "" else stray_answer_warnings(data.domain, column)
    evidence = None
    if column is not None and (answers >= 0).any():
        evidence = audit_evidence(data, part(progress, 0, 0.7), verified=column.name)
        found += [warning for warning in evidence.training.warnings if warning.code == "broken_record"]
        found += [with_names(warning) for warning in evidence.state.warnings]
    if evidence is not None and _measures(evidence):
        return replace(_by_answers(tests, evidence, part(progress, 0.7, 1)), warnings=tuple(found))
    if data is not None and is_partly_mended(data):
        return _withheld(tests, why.MENDED, keeps_observed=False)

    if noise is None:
        corrected = _withheld(tests, why.NOTHING_KNOWN if evidence is None else why.FEW_ANSWERS)
    else:
        n_found = 0 if evidence is None else int(np.sum((answers >= 0) & (answers != data.Y) & ~np.isnan(data.Y)))
        corrected = _through_noise(results, tests, noise, n_found, part(progress, 0.7, 0.85))
    if corrected.withheld and evidence is not None:
        bounds = _by_answers(tests, evidence, part(progress, 0.85, 1)).models
        corrected = replace(corrected, models=[(name, one.withheld(keeps_range=True)) for name, one in bounds])
    return replace(corrected, warnings=(*found, *corrected.warnings))


def _measures(evidence: Evidence) -> bool:
    """Mended labels cannot stand in for missing answers, so such a table needs a new sample, or every answer."""
    if (sample := evidence.state.sample) is None:
        return False
    return (
        sample.n_draws > 0
        or not is_partly_mended(evidence.dataset.data)
        or (evidence.training.labels.answers[evidence.training.kept] >= 0).all()
    )


def measured_accuracies(results: Results) -> np.ndarray:
    """By model, from the labels and the marked answers alone, which is quick. NaN unless the answers measure."""
    accuracies = np.full(len(results.predicted), np.nan)
    with suppress(ValueError):  # Noise-Corrected Scores has room to name the cause
        if results.data is None or why.answers_among_features(results.data, None) is not None:
            return accuracies
        if _measures(evidence := evidence_of_labels(results.data, None)):
            answers = evidence.training.labels.answers
            tests = Trials.of(results, results_class(results), None, answers[answers >= 0])
            tests, rows, classes = _matched(tests, evidence)
            accuracies[working_models(results)] = [
                measure_accuracy(tested, len(tests.classes), rows, classes, evidence.state)
                for _, tested in tests.models
            ]
    return accuracies


def _matched(tests: Trials, evidence: Evidence) -> tuple[Trials, np.ndarray, np.ndarray]:
    """One test of each audited row, the audit's index of those rows, and its classes as the test's."""
    training = evidence.training
    tests = tests.first_of_each_row(training.kept)
    # A class that only untested rows have matches no prediction. The last entry is for rows of no class.
    place = np.full(len(tests.variable.values), len(tests.classes) + 1)
    place[tests.classes] = np.arange(len(tests.classes))
    classes = np.r_[place[training.all_classes], -1][: evidence.state.answers.n_classes]
    return tests, np.searchsorted(training.kept, tests.rows), classes


def _by_answers(tests: Trials, evidence: Evidence, progress: Progress) -> CorrectedResults:
    (tests, rows, classes), state, models = _matched(tests, evidence), evidence.state, []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        models.append((name, measure_scores(tested, len(tests.classes), rows, classes, state)))
    order = np.argsort([-correction.scores["Accuracy"].corrected for _, correction in models], kind="stable")
    (best, ahead), *others = (tests.models[index] for index in order)
    # Any of the models might have come out best.
    z = simultaneous_z(len(models), 2)
    leads = [(best, name, measure_lead(ahead, behind, rows, classes, state, z)) for name, behind in others]
    return CorrectedResults(tests.names, tests.target, models, len(tests.rows), CHECKED, (), leads)


def _through_noise(
    results: Results, tests: Trials, noise: NoiseLike, n_found: int, progress: Progress
) -> CorrectedResults:
    """``n_found`` is the number of wrong labels that answers have found in the tested table."""
    occurs = occurring(tests.variable, np.asarray(results.actual, dtype=float))
    known, n_distinct = resolve_noise(noise, tests.variable, occurs), len(np.unique(tests.rows))
    if known.basis in why.UNFOUNDED_RATES:
        return _withheld(tests, why.UNFOUNDED_RATES[known.basis])
    known.among(np.flatnonzero(occurs))
    matrix, intervals = known.among(tests.classes), None if known.intervals is None else known.intervals[tests.classes]
    matrices = np.concatenate([matrix[None], draw_matrices(matrix, intervals, make_rng(0))])
    if n_found and mistakes_rule_out(n_found, value_counts(tests.variable, results.data.Y)[tests.classes], matrices):
        return _withheld(tests, why.MORE_MISTAKES)
    if rates_of(matrix).any():
        if why.look_clean(results, noise, known):
            return _withheld(tests, why.CLEAN)
        if why.was_tested_on_training_rows(results):
            return _withheld(tests, why.ON_TRAINING_ROWS)
    models = []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        correction = correct(tested, n_distinct, matrices, make_rng(1))
        if correction.is_impossible or predictions_rule_out(tested, n_distinct, matrices):
            return _withheld(tests, why.RULED_OUT)
        models.append((name, correction))
    carried = known.warnings
    return CorrectedResults(tests.names, tests.target, models, n_distinct, ASSUMED, carried)


def _withheld(tests: Trials, cause: str, *, keeps_observed: bool = True) -> CorrectedResults:
    n_distinct = len(np.unique(tests.rows))
    models = [
        (name, uncorrected(tested, len(tests.classes)).withheld(keeps_observed=keeps_observed))
        for name, tested in tests.models
    ]
    return CorrectedResults(tests.names, tests.target, models, n_distinct, NO_BASIS, (), withheld=cause)
