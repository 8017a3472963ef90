"""The automatic method, step for step as in doc/method.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...progress import Progress, part, steps
from ..checks.review import distinctness_of, estimate_warnings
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
from ..setting import TYPICAL_RATE, Case, NoiseSetting
from ..stack.model import StackModel
from ..stack.protocol import FoldLearner
from ..stack.scores import THROUGH_NOISE, BaseLearner, BaseModel, Kind, Scores, fit_base_learners
from ..stack.selection import fit_our_learners
from ..stack.stacking import Stacker, Stacking
from ..threads import one_thread

# What the stack's log-likelihood owes to its weights having been fitted to the same labels
FITTED_ADVANTAGE = 1.0
# A model is shrunk towards plain naive Bayes by a factor that falls by e with so much log-likelihood that the stack
# explains. The whole stack gives way only where there is no signal at all.
TELLING_IF_ADDITIVE, TELLING_IF_WHOLE = 6, 1


@dataclass(frozen=True)
class Estimation:
    """What the features say, without any answer."""

    noise: Noise
    draws: NoiseDraws
    scores: Scores
    folded: Folded
    groups: Groups | None
    # Only on request, since they take a pass over all rows
    suspects: Suspects | None = None
    log_odds: np.ndarray | None = None  # of the true classes, (classes, rows)


@dataclass(frozen=True)
class Refitted:
    models: list[BaseModel]
    sample: Folded
    settings: list[NoiseSetting]  # each with a matrix from the posterior
    explained: float  # the log-likelihood that the rates rest on; infinite if they need none

    @one_thread()
    def model(self, kinds: Sequence[Kind], progress: Progress) -> StackModel:
        """One reading of rates that the data barely identifies can be far off, so several stacks are averaged."""
        models = [model for model in self.models if model.source.kind in kinds]
        stacker, fits = Stacker([model.scores for model in models], self.sample.rows), list[Stacking]()
        for setting in self.settings:
            fits.append(stacker.fit(setting, progress, start=fits[-1] if fits else None))
        mean = Stacking(np.mean([fit.weights for fit in fits], axis=0), np.mean([fit.bias for fit in fits], axis=0))
        telling = TELLING_IF_WHOLE if Kind.FLEXIBLE in kinds else TELLING_IF_ADDITIVE
        return StackModel.of(models, self._shrunk(models, mean, np.exp(-self.explained / telling)))

    def _shrunk(self, models: list[BaseModel], stacking: Stacking, shrinkage: float) -> Stacking:
        """Towards naive Bayes of the labels as they are. Unsure rates also give unsure class shares."""
        stacked = stacking.scores([model.scores for model in models])
        bias = stacking.bias - shrinkage * np.average(stacked, axis=1, weights=self.sample.rows.weights)
        weights = (1 - shrinkage) * stacking.weights + shrinkage * (np.arange(len(models)) == 0)
        return Stacking(weights, (1 - shrinkage) * bias)


@dataclass(frozen=True)
class Automatic:
    positions: np.ndarray  # per slot; NaN where values have no order
    setting: NoiseSetting
    smoothing: float
    seed: int
    groups: Groups | None = None
    external: Sequence[FoldLearner] = ()  # a connected learner, or users' own probabilities
    copy_cluster: np.ndarray | None = None  # equal for copies

    @one_thread()
    def estimate(self, rows: Rows, progress: Progress, *, rank: bool) -> Estimation:
        rows, setting, seed = rows.without_answers(), self.setting, self.seed
        folding, fitting, estimating, ranking = steps(progress, 0, 3, 1, 0.5)
        # 1. Folds
        groups = self.groups or find_near_copies(rows, self.positions, make_rng(seed), folding)
        assigned = assign_folds(rows, groups, seed, merge_copies=not self.external, copy_cluster=self.copy_cluster)
        folded, sample = assigned.folded, stacking_sample(assigned.folded, seed)
        # 2. Held-out scores, and 3. their stack
        models = self._base_models(folded, sample, fitting)
        distinctness = 1.0
        if setting.is_known:
            noise, draws = stated_noise(setting.matrix, folded.rows.label_totals), NoiseDraws.stated(setting.matrix)
            scores = Scores.stack(models, sample, setting, estimating)
        else:
            scores, transitions = stack_with_transitions(models, sample, setting, part(estimating, 0, 0))
            # 4. The posterior of the noise
            scores, posterior = self._posterior(folded, scores, transitions, estimating)
            distinctness = distinctness_of(folded.rows, scores, posterior, setting)
            noise, draws = self._summary(folded, scores, posterior, distinctness), posterior.draws
        found = Estimation(noise, draws, scores, folded, groups)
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
        # Plain naive Bayes has the labels' shares, which known shares or a pool of positives rule out.
        is_free = self.setting.case is Case.UNKNOWN and self.setting.class_shares is None
        explained = max(found.scores.stacking.explained, 0) if is_free and draws is found.draws else np.inf
        return Refitted(models, sample, settings, explained)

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
        stacked, _ = scores.of_rows(folded, waiting)
        rng, bounded = make_rng(self.seed), scores.flexible_part
        posterior = noise_posterior(stacked, folded, setting, transitions, rng, progress, bounded=bounded)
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

    def _ranked(
        self, found: Estimation, distinctness: float, rows: Rows, assigned: Assignment, progress: Progress
    ) -> Estimation:
        scores, if_noisy, p_noise = found.scores, self.setting.matrix, 1.0
        if not self.setting.is_known:
            if_noisy, p_noise = found.draws.mean_if_noisy, found.draws.p_noise
            scores = scores.restacked(self.setting.with_matrix(if_noisy), part(progress, 0, 0))
        folded, places = found.folded, assigned.places
        if places is None:
            folded = assigned.rule.fold_all(rows, folded)
        log_odds, by_model = scores.of_rows(folded, progress)
        if places is not None:
            log_odds, by_model = log_odds[:, places], by_model[:, places]
        suspects = replace(find_suspects(log_odds, rows.labels, if_noisy, p_noise), base_margins=by_model)
        has_signal = all(warning.code != "no_signal" for warning in found.noise.warnings)
        if not self.setting.is_positive_unlabeled and (distinctness < 1 or not has_signal):
            p_label = (probabilities(log_odds) * if_noisy[:, rows.labels]).sum(axis=0)
            suspects = allowing_for_overlap(suspects, p_label, distinctness, None if has_signal else TYPICAL_RATE)
        return replace(found, suspects=suspects, log_odds=log_odds)
