"""How good a model really is, when its test labels are noisy."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import replace

import numpy as np
from Orange.data import Table
from Orange.evaluation import Results

from ..core.features.groups import Groups
from ..core.intervals import simultaneous_z
from ..core.matrix import rates_of
from ..core.noise.corrected_scores import Tested, correct, draw_matrices, predictions_rule_out, uncorrected
from ..core.noise.estimate import CHECKED, NO_BASIS
from ..core.randomness import make_rng
from ..core.survey.groups import GroupedRows
from ..core.survey.scores import TestedRows
from ..learners.evidence import Evidence
from ..progress import Progress, part, silent
from ..results.corrected_results import ASSUMED, CorrectedResults
from ..tables.answers.answer_column import answer_column, answers_among_features, read_answers, stray_answer_warnings
from ..tables.noise_table import NoiseLike, occurring, resolve_noise
from ..tables.predictions.evaluation import Trials, results_class, working_models
from ..tables.sentences import warn_of, with_names
from ..tables.true_labels import is_partly_mended
from . import withheld_scores as why
from .opening import audit_evidence, evidence_of_labels


def corrected_scores(
    results: Results,
    noise: NoiseLike = None,
    *,
    verified: str | None = None,
    target: str | None = None,
    groups: str | None = None,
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
    groups : str, optional
        As for `NaiveBayesCCCNLearner`. Rows of one group, such as the turns of a conversation, are one unit wherever
        an interval takes the test rows for a sample: in leads, and in scores from ``noise``.

    Returns
    -------
    Table
        A row per model and score. All columns are metas: ``Model``, ``Score``, ``Corrected``, its ``Low`` and ``High``
        at 95%, ``Observed``, ``Note``, ``Basis`` ("checked", "assumption", or "none" if withheld) and ``Class`` (for a
        score of one class). A withheld figure is missing. Its ``Low`` and ``High`` are then all that
        the answers leave possible, or missing too.
        With answers, the last rows hold the best model's "Lead in accuracy" over each other one. Its interval also
        allows for the number of models, and for the test rows being a sample.

    Examples
    --------
    >>> from Orange.classification import NaiveBayesLearner
    >>> from Orange.evaluation import CrossValidation
    >>> noisy = LabelNoise(0.2)(Table("heart_disease"))
    >>> accuracy = corrected_scores(CrossValidation(k=5)(noisy, [NaiveBayesLearner()]), 0.2)[0]
    >>> bool(accuracy["Observed"] < 0.75 < accuracy["Corrected"])
    True
    """
    corrected = correct_results(results, noise, target, verified, groups)
    if corrected.withheld == why.NOTHING_KNOWN:
        remedy = "There is nothing to correct the scores by. Give the noise, or answers in the tested table."
        raise ValueError(" ".join([remedy, *map(str, corrected.warnings)]))
    if corrected.withheld:
        warnings.warn(f"The corrected scores are withheld. {corrected.withheld}", stacklevel=2)
    warn_of(corrected.warnings)
    return corrected.scores_table()


def correct_results(
    results: Results,
    noise: NoiseLike,
    target: str | None,
    verified: str | None = None,
    groups: str | None = None,
    progress: Progress = silent,
) -> CorrectedResults:
    variable, data = results_class(results), results.data
    if (verified or groups) and data is None:
        missing = "answers" if verified else "groups"
        raise ValueError(
            f"The results do not hold the tested table, so they have no {missing}. Evaluate with store_data=True."
        )
    column = None if data is None else answer_column(data.domain, verified)
    answers = np.empty(0) if column is None else read_answers(data, column, variable)
    tests = Trials.of(results, variable, target, answers[answers >= 0])
    if data is not None and (feature := answers_among_features(data, column)) is not None:
        return _withheld(tests, why.ANSWERS_AS_FEATURE.format(feature.name), keeps_observed=False)

    found = [] if data is None or verified == "" else stray_answer_warnings(data.domain, column)
    evidence = None
    if column is not None and (answers >= 0).any():
        evidence = audit_evidence(data, part(progress, 0, 0.7), verified=column.name, groups=groups)
        found += [warning for warning in evidence.training.warnings if warning.code == "broken_record"]
        found += [with_names(warning) for warning in evidence.state.warnings]
    if evidence is not None and evidence.is_measured:
        return replace(_by_answers(tests, evidence, part(progress, 0.7, 1)), warnings=tuple(found))
    if data is not None and is_partly_mended(data):
        return _withheld(tests, why.MENDED, keeps_observed=False)

    if noise is None:
        corrected = _withheld(tests, why.NOTHING_KNOWN if evidence is None else why.FEW_ANSWERS)
    else:
        corrected = _through_noise(results, tests, noise, evidence, groups, part(progress, 0.7, 0.85))
    if corrected.withheld and evidence is not None:
        bounds = _by_answers(tests, evidence, part(progress, 0.85, 1)).models
        corrected = replace(corrected, models=[(name, one.as_ranges()) for name, one in bounds])
    return replace(corrected, warnings=(*found, *corrected.warnings))


def measured_accuracies(results: Results) -> np.ndarray:
    """By model, from the labels and the marked answers alone, which is quick. NaN unless the answers measure."""
    accuracies = np.full(len(results.predicted), np.nan)
    with suppress(ValueError):  # Noise-Corrected Scores has room to name the cause
        if results.data is None or answers_among_features(results.data, None) is not None:
            return accuracies
        if (evidence := evidence_of_labels(results.data, None)).is_measured:
            answers = evidence.training.labels.answers
            tests, rows = _matched(Trials.of(results, results_class(results), None, answers[answers >= 0]), evidence)
            found = [rows.accuracy(tested, len(tests.classes)).value for _, tested in tests.models]
            accuracies[working_models(results)] = found
    return accuracies


def _matched(tests: Trials, evidence: Evidence) -> tuple[Trials, TestedRows]:
    """One test of each audited row."""
    training = evidence.training
    tests = tests.first_of_each_row(training.kept)
    # A class that only untested rows have matches no prediction. The last entry is for rows of no class.
    place = np.full(len(tests.variable.values), len(tests.classes) + 1)
    place[tests.classes] = np.arange(len(tests.classes))
    classes = np.r_[place[training.all_classes], -1][: evidence.state.answers.n_classes]
    cluster = None if training.clusters is None else training.clusters.of_row
    return tests, TestedRows(evidence.state, np.searchsorted(training.kept, tests.rows), classes, cluster)


def _by_answers(tests: Trials, evidence: Evidence, progress: Progress) -> CorrectedResults:
    tests, rows = _matched(tests, evidence)
    models = []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        models.append((name, rows.scores(tested, len(tests.classes))))
    order = np.argsort([-correction.scores["Accuracy"].corrected.value for _, correction in models], kind="stable")
    (best, ahead), *others = (tests.models[index] for index in order)
    # Any of the models might have come out best.
    z = simultaneous_z(len(models), 2)
    leads = [(best, name, rows.lead(ahead, behind, z)) for name, behind in others]
    return CorrectedResults(tests.names, tests.target, models, len(tests.rows), CHECKED, (), leads)


def _through_noise(
    results: Results, tests: Trials, noise: NoiseLike, evidence: Evidence | None, groups: str | None, progress: Progress
) -> CorrectedResults:
    """There is ``evidence`` if the tested table has answers."""
    occurs = occurring(tests.variable, np.asarray(results.actual, dtype=float))
    known, n_distinct = resolve_noise(noise, tests.variable, occurs), len(np.unique(tests.rows))
    if known.basis in why.UNFOUNDED_RATES:
        return _withheld(tests, why.UNFOUNDED_RATES[known.basis])
    known.among(np.flatnonzero(occurs))
    matrix, intervals = known.among(tests.classes), None if known.intervals is None else known.intervals[tests.classes]
    matrices = np.concatenate([matrix[None], draw_matrices(matrix, intervals, make_rng(0))])
    if evidence is not None and evidence.with_noise(noise).is_contradicted:
        return _withheld(tests, why.CONTRADICTED)
    if rates_of(matrix).any():
        if why.look_clean(results, noise, known):
            return _withheld(tests, why.CLEAN)
        if why.was_tested_on_training_rows(results):
            return _withheld(tests, why.ON_TRAINING_ROWS)
    first, clusters = _related_tests(results, tests, groups)
    models = []
    for done, (name, tested) in enumerate(tests.models):
        progress(done / len(tests.models))
        size = n_distinct if clusters is None else _effective_size(tested.take(first), clusters)
        correction = correct(tested, size, matrices, make_rng(1))
        if correction.is_impossible or predictions_rule_out(tested, size, matrices):
            return _withheld(tests, why.RULED_OUT)
        models.append((name, correction))
    return CorrectedResults(tests.names, tests.target, models, n_distinct, ASSUMED, known.warnings)


def _related_tests(results: Results, tests: Trials, groups: str | None) -> tuple[np.ndarray, Groups | None]:
    """The first test of each row, and the groups of related rows among those."""
    rows, first = np.unique(tests.rows, return_index=True)
    if results.data is None:
        return first, None
    training = evidence_of_labels(results.data, "", groups).training
    if training.clusters is None:
        return first, None
    cluster = -1 - np.arange(len(results.data))
    cluster[training.audited] = training.clusters.of_row
    return first, Groups(np.unique(cluster[rows], return_inverse=True)[1], share_labels=False)


def _effective_size(tested: Tested, clusters: Groups) -> float:
    """Related rows count for less, as far as the model is right or wrong on them together."""
    is_right, n_rows = (tested.predicted == tested.labels) * 1, len(tested.labels)
    rows = GroupedRows(is_right, 2, np.ones(n_rows), np.zeros(n_rows, dtype=np.intp), 1, clusters)
    return float(rows.effective_sizes[0])


def _withheld(tests: Trials, cause: str, *, keeps_observed: bool = True) -> CorrectedResults:
    n_distinct = len(np.unique(tests.rows))
    models = [
        (name, uncorrected(tested, len(tests.classes), keeps_observed=keeps_observed)) for name, tested in tests.models
    ]
    return CorrectedResults(tests.names, tests.target, models, n_distinct, NO_BASIS, (), withheld=cause)
