"""The automatic method, step for step as in doc/method.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from ...progress import Progress, part, steps
from ..checks.review import distinctness_of, estimate_warnings
from ..checks.scarcity import count_distinct_features
from ..features.additive import margins, probabilities
from ..features.folds import Assignment, Folded, assign_folds, stacking_sample
from ..features.groups import Groups
from ..features.near_copies import find_near_copies
from ..features.rows import Rows
from ..noise.draws import NoiseDraws
from ..noise.estimate import Noise, perhaps_clean, stated_noise, with_warnings
from ..noise.from_scores import Posterior, noise_posterior
from ..noise.ranking import Suspects, allowing_for_overlap, find_suspects
from ..noise.transitions import stack_with_transitions, transitions_given_rates
from ..paper.independence import is_naive_bayes
from ..randomness import make_rng
from ..setting import TYPICAL_RATE, NoiseSetting
from ..stack.model import StackModel
from ..stack.protocol import FoldLearner
from ..stack.scores import THROUGH_NOISE, BaseLearner, BaseModel, Kind, Scores, fit_base_learners
from ..stack.selection import fit_our_learners
from ..stack.stacking import Stacker, Stacking
from ..threads import one_thread

# What the stack's log-likelihood owes to its weights having been fitted to the same labels
FITTED_ADVANTAGE = 1.0
# A ranking gains from every base learner's view, and a classifier from leaning on the best.
ON_UNEVENNESS_OF_A_MODEL = 0.7
# Scores of pure chance can earn a high Bayes factor. So a signal that fails the test is at most this likely.
MOST_UNSHOWN_SIGNAL = 0.25


@dataclass(frozen=True)
class Estimation:
    """What the features say, without any answer."""

    noise: Noise
    draws: NoiseDraws
    scores: Scores
    folded: Folded
    groups: Groups | None
    p_signal: float = 1.0  # that the labels follow the scores at all, where no test has shown it
    # Only on request, since they take a pass over all rows
    suspects: Suspects | None = None
    log_odds: np.ndarray | None = None  # of the true classes, (classes, rows)


@dataclass(frozen=True)
class Refitted:
    models: list[BaseModel]
    sample: Folded
    settings: list[NoiseSetting]  # each with a matrix from the posterior
    p_signal: float = 1.0

    @one_thread()
    def model(self, kinds: Sequence[Kind], progress: Progress) -> StackModel:
        """One reading of rates that the data barely identifies can be far off, so several stacks are averaged."""
        models = [model for model in self.models if model.source.kind in kinds]
        stacker, fits = Stacker([model.scores for model in models], self.sample.rows), list[Stacking]()
        for setting in self.settings:
            fits.append(
                stacker.fit(setting, progress, evenness=ON_UNEVENNESS_OF_A_MODEL, start=fits[-1] if fits else None)
            )
        mean = Stacking(np.mean([fit.weights for fit in fits], axis=0), np.mean([fit.bias for fit in fits], axis=0))
        return StackModel.of(models, mean if self.p_signal == 1 else self._without_signal(models, mean))

    def _without_signal(self, models: list[BaseModel], stacking: Stacking) -> Stacking:
        """Scores of mere chance fit any rates that sum to 1, and through those the rarer label wins as often as not.

        So the stack counts as far as a signal is likely, and otherwise naive Bayes around the labels' shares.
        """
        rows, p_signal = self.sample.rows, self.p_signal

        def mean_scores(weights: np.ndarray) -> np.ndarray:
            scores = Stacking(weights, np.zeros(rows.n_classes)).scores([model.scores for model in models])
            return np.average(scores, axis=1, weights=rows.weights)

        weights = p_signal * stacking.weights + (1 - p_signal) * (np.arange(len(models)) == 0)
        by_stack = softmax(stacking.bias + mean_scores(stacking.weights))
        shares = p_signal * by_stack + (1 - p_signal) * rows.label_totals / rows.label_totals.sum()
        return Stacking(weights, np.log(shares) - mean_scores(weights))


@dataclass(frozen=True)
class Automatic:
    positions: np.ndarray  # per slot; NaN where values have no order
    setting: NoiseSetting
    smoothing: float
    seed: int
    groups: Groups | None = None
    external: Sequence[FoldLearner] = ()  # a connected learner, or users' own probabilities

    @one_thread()
    def estimate(self, rows: Rows, progress: Progress, *, rank: bool) -> Estimation:
        rows, setting, seed = rows.without_answers(), self.setting, self.seed
        folding, fitting, estimating, ranking = steps(progress, 0, 3, 1, 0.5)
        # 1. Folds
        groups = self.groups or find_near_copies(rows, self.positions, make_rng(seed), folding)
        assigned = assign_folds(rows, groups, seed, merge_copies=not self.external)
        folded, sample = assigned.folded, stacking_sample(assigned.folded, seed)
        # 2. Held-out scores, and 3. their stack
        models = self._base_models(folded, sample, fitting)
        p_signal = distinctness = 1.0
        if setting.is_known:
            noise, draws = stated_noise(setting.matrix, folded.rows.label_totals), NoiseDraws.stated(setting.matrix)
            scores = Scores.stack(models, sample, setting, estimating)
        else:
            scores, transitions = stack_with_transitions(models, sample, setting, part(estimating, 0, 0))
            # 4. The posterior of the noise
            scores, posterior = self._posterior(folded, scores, transitions, estimating)
            distinctness = distinctness_of(folded.rows, scores, posterior, setting)
            noise, draws = self._summary(folded, scores, posterior, distinctness), posterior.draws
            p_signal = self._p_signal(noise, scores, posterior)
        found = Estimation(noise, draws, scores, folded, groups, p_signal)
        # 5. P(wrong)
        return self._ranked(found, distinctness, rows, assigned, ranking) if rank else found

    @one_thread()
    def refitted(
        self, rows: Rows, found: Estimation, draws: NoiseDraws, kinds: Sequence[Kind], progress: Progress
    ) -> Refitted:
        """Step 6 begins: the base learners of these kinds, fitted again through the mean noise and with the answers."""
        folded, sample, models = found.folded, found.scores.sample, found.scores.models_of(*kinds)
        if len(rows.checked):
            folded = assign_folds(rows, found.groups, self.seed).folded
            sample, stale = stacking_sample(folded, self.seed), models
        else:
            stale = [] if self.setting.is_known else found.scores.models_of(*THROUGH_NOISE)
        learners, setting = list(dict.fromkeys(model.source for model in stale)), self.setting.with_matrix(draws.mean)
        kept = [model for model in models if model not in stale]
        models = kept + fit_base_learners(learners, folded, sample, setting, self.seed, progress)
        settings = [self.setting.with_matrix(matrix) for matrix in draws.representatives()]
        return Refitted(models, sample, settings, found.p_signal if draws is found.draws else 1.0)

    def _base_models(self, folded: Folded, sample: Folded, progress: Progress) -> list[BaseModel]:
        ours, theirs = steps(progress, 1, len(self.external))
        external = [BaseLearner(learner, len(folded), Kind.EXTERNAL) for learner in self.external]
        models = fit_our_learners(
            folded, sample, self.setting, ours, positions=self.positions, smoothing=self.smoothing, seed=self.seed
        )
        return models + fit_base_learners(external, folded, sample, self.setting, self.seed, theirs)

    def _posterior(
        self, folded: Folded, scores: Scores, transitions: np.ndarray, progress: Progress
    ) -> tuple[Scores, Posterior]:
        """From the stack; or from the mixture alone, where it may be exact and the labels bear that out."""
        setting, waiting, is_whole = self.setting, part(progress, 0, 0), scores.sample is folded
        stacked = scores.of_rows(folded, waiting)
        posterior = noise_posterior(stacked, folded, setting, transitions, make_rng(self.seed), progress)
        for mixture in scores.models_of(Kind.MIXTURE):
            if is_whole and is_naive_bayes(folded.rows, mixture.folds.averaged(), setting):
                rng = make_rng(self.seed)
                exact = noise_posterior(mixture.scores, folded, setting, transitions, rng, progress, exact=True)
                if exact.log_signal >= posterior.log_signal - FITTED_ADVANTAGE:
                    scores, posterior = Scores.of_one(mixture, folded), exact
        transitions = transitions_given_rates(posterior.draws.mean_if_noisy, scores, setting, waiting)
        return scores, replace(posterior, draws=replace(posterior.draws, transitions=transitions))

    def _summary(self, folded: Folded, scores: Scores, posterior: Posterior, distinctness: float) -> Noise:
        sample = scores.sample.rows
        disputed = np.average(margins(scores.stacked, sample.labels)[0] > 0, weights=sample.weights)
        warnings = estimate_warnings(folded.rows, scores, posterior, self.setting, self.positions, distinctness)
        noise = with_warnings(replace(posterior.summary(folded.rows.label_totals), disputed=disputed), warnings)
        may_be_clean = not self.setting.is_positive_unlabeled and any(one.code == "overlap" for one in warnings)
        return perhaps_clean(noise) if may_be_clean else noise

    def _p_signal(self, noise: Noise, scores: Scores, posterior: Posterior) -> float:
        """Known shares pin the rates without a signal, and a pool is known to hide positives."""
        is_pinned = self.setting.is_positive_unlabeled or self.setting.class_shares is not None
        has_naive_bayes = scores.models[0].source.kind is Kind.CLOSED_FORM
        if is_pinned or not has_naive_bayes or all(warning.code != "no_signal" for warning in noise.warnings):
            return 1.0
        # A single feature gives no estimate, however much it says.
        is_single = count_distinct_features(scores.sample.rows, 2) < 2
        return 1.0 if is_single and posterior.log_signal > 0 else min(expit(posterior.log_signal), MOST_UNSHOWN_SIGNAL)

    def _ranked(
        self, found: Estimation, distinctness: float, rows: Rows, assigned: Assignment, progress: Progress
    ) -> Estimation:
        scores, if_noisy, p_noise = found.scores, self.setting.matrix, 1.0
        if not self.setting.is_known:
            if_noisy, p_noise = found.draws.mean_if_noisy, found.draws.p_noise
            scores = scores.restacked(self.setting.with_matrix(if_noisy), part(progress, 0, 0))
        if assigned.places is None:
            log_odds = scores.of_rows(assigned.rule.fold_all(rows, found.folded), progress)
        else:
            log_odds = scores.of_rows(found.folded, progress)[:, assigned.places]
        suspects = find_suspects(log_odds, rows.labels, if_noisy, p_noise)
        has_signal = all(warning.code != "no_signal" for warning in found.noise.warnings)
        if not self.setting.is_positive_unlabeled and (distinctness < 1 or not has_signal):
            p_label = (probabilities(log_odds) * if_noisy[:, rows.labels]).sum(axis=0)
            suspects = allowing_for_overlap(suspects, p_label, distinctness, None if has_signal else TYPICAL_RATE)
        return replace(found, suspects=suspects, log_odds=log_odds)
