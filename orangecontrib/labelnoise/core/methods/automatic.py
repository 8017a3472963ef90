"""The automatic method, step for step as in doc/method.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..data.additive import Additive, margins
from ..data.folds import Folded, blend_sample, deal
from ..data.groups import Groups
from ..data.near_copies import find_near_copies
from ..data.rows import Rows
from ..diagnostics.leaks import label_copies, leak_warning
from ..diagnostics.review import Evidence, estimate_warnings
from ..intervals import central
from ..noise.estimate import Noise, stated_noise, with_warnings
from ..noise.from_scores import Posterior, noise_posterior
from ..noise.ranking import Suspects, find_suspects
from ..noise.transitions import blend_through_confusions, with_destinations
from ..progress import Progress, part
from ..randomness import make_rng
from ..setting import NoiseSetting
from ..stack.base_models import CLOSED_FORM, GUEST, MIXTURE, THROUGH_NOISE, Member, Panel
from ..stack.protocol import Scorer
from ..stack.selection import after_audition, our_members
from ..stack.stacking import ON_UNEVENNESS_OF_A_MODEL, Blend, fit_blend
from ..threads import one_thread
from ..warning import NoiseWarning

# What the blend's log-likelihood owes to its weights having been fitted to the same labels
FITTED_ADVANTAGE = 1.0


@dataclass(frozen=True)
class Survey:
    """What the features say, without any answer."""

    noise: Noise
    expected: np.ndarray  # the posterior mean of the noise matrix
    panel: Panel
    folded: Folded
    groups: Groups | None
    # Only on request, since they take a pass over all rows
    suspects: Suspects | None = None
    scores: np.ndarray | None = None  # the log-odds of the true classes, (classes, rows)


@dataclass(frozen=True)
class Automatic:
    positions: np.ndarray  # per slot; NaN where values have no order
    setting: NoiseSetting
    smoothing: float
    seed: int
    groups: Groups | None = None
    guests: Sequence[Scorer] = ()  # a connected learner, or users' own probabilities

    @one_thread()
    def survey(self, rows: Rows, progress: Progress, *, rank: bool) -> Survey:
        rows, setting, seed = rows.without_answers(), self.setting, self.seed
        # 1. Folds
        groups = self.groups or find_near_copies(rows, self.positions, make_rng(seed), part(progress, 0, 0))
        dealer, folded, home = deal(rows, groups, seed, apart=bool(self.guests))
        # 2. Held-out scores
        members = our_members(folded, self.positions, self.smoothing, seed)
        members = after_audition(members, folded, setting, seed, part(progress, 0.05, 0.1))
        members += [Member(guest, len(folded), GUEST) for guest in self.guests]
        panel = Panel.fit(members, folded, setting, seed, part(progress, 0.1, 0.6))
        sample = blend_sample(folded, seed)
        scores = panel.scores(sample, part(progress, 0.6, 0.6))
        # 3. One blend, and 4. one posterior
        if setting.is_known:
            if_noisy, p_noise = setting.matrix, 1.0
            survey = Survey(stated_noise(if_noisy, folded.rows.label_totals), if_noisy, panel, folded, groups)
        else:
            blend, confusions = blend_through_confusions(scores, sample.rows, setting, part(progress, 0.6, 0.6))
            found = self._posterior(folded, sample, panel, scores, blend, part(progress, 0.65, 0.8))
            posterior, panel, scores, p_noise = found.posterior, found.panel, found.scores, found.posterior.p_noise
            if_noisy = with_destinations(
                posterior.rates_if_noisy, confusions, found.blend, scores, sample.rows, part(progress, 0.8, 0.8)
            )
            warnings = [
                *estimate_warnings(found),
                *self._leak_warning(rows, folded, posterior, part(progress, 0.8, 0.9)),
            ]
            is_disputed = margins(found.blend.scores(scores), sample.rows.labels)[0] > 0
            noise = posterior.summary(if_noisy, folded.rows.label_totals)
            survey = Survey(
                with_warnings(replace(noise, disputed=np.average(is_disputed, weights=sample.rows.weights)), warnings),
                posterior.expected(if_noisy),
                panel,
                folded,
                groups,
            )
        if not rank:
            return survey
        # 5. P(wrong)
        blend = fit_blend(scores, sample.rows, NoiseSetting.known(if_noisy), part(progress, 0.9, 0.9))
        everyone = dealer.fold_all(rows, folded) if home is None else folded
        blended, opinions = panel.blended(
            blend, everyone, part(progress, 0.9, 1), scores if everyone is sample else None
        )
        if home is not None:
            blended, opinions = blended[:, home], opinions[:, home]
        return replace(
            survey, suspects=find_suspects(blended, opinions, rows.labels, if_noisy, p_noise), scores=blended
        )

    @one_thread()
    def model(self, rows: Rows, survey: Survey, matrix: np.ndarray, progress: Progress) -> Additive:
        """Step 6: the additive scorers, fitted again through the noise and with the answers, and their blend."""
        setting, has_answers = NoiseSetting.known(matrix), bool(len(rows.checked))
        folded = deal(rows, survey.groups, self.seed)[1] if has_answers else survey.folded
        roles = [CLOSED_FORM] * has_answers + [MIXTURE, THROUGH_NOISE] * (has_answers or not self.setting.is_known)
        panel = survey.panel.additive().refit(roles, folded, setting, self.seed, part(progress, 0, 0.8))
        sample, step = blend_sample(folded, self.seed), part(progress, 0.9, 1)
        return panel.summed(fit_blend(panel.scores(sample, step), sample.rows, setting, step, ON_UNEVENNESS_OF_A_MODEL))

    def _posterior(
        self, folded: Folded, sample: Folded, panel: Panel, scores: list[np.ndarray], blend: Blend, progress: Progress
    ) -> Evidence:
        """From the blend; or from the mixture alone, where it may be exact and the labels bear that out."""
        setting, waiting = self.setting, part(progress, 0, 0)
        blended = blend.scores(scores) if sample is folded else panel.blended(blend, folded, waiting)[0]
        posterior = noise_posterior(blended, folded, setting, make_rng(self.seed), progress)
        if sample is folded and (place := panel.exact_mixture(folded.rows, setting)) is not None:
            exact = noise_posterior(scores[place], folded, setting, make_rng(self.seed), progress, exact=True)
            if exact.log_signal >= posterior.log_signal - FITTED_ADVANTAGE:
                posterior, panel, scores, blend = (
                    exact,
                    panel.only([place]),
                    [scores[place]],
                    Blend.of_one(len(blended)),
                )
        return Evidence(folded, sample, panel, scores, blend, posterior, setting, self.positions)

    def _leak_warning(self, rows: Rows, folded: Folded, posterior: Posterior, progress: Progress) -> list[NoiseWarning]:
        """A column that gives the label away is judged by a survey without it."""
        columns, missed = label_copies(folded.rows, self.positions)
        if not 0 < len(columns) < rows.layout.n_features:
            return []
        hidden = replace(rows, codes=rows.codes.hide(columns))
        without = replace(self, guests=()).survey(hidden, progress, rank=True)
        assert without.suspects is not None
        return leak_warning(columns, missed, len(folded), without.noise, without.suspects, central(posterior.rates))
