"""The automatic method, step for step as in doc/method.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .additive import Additive
from .data.folds import Folded, blend_sample, deal
from .data.groups import Groups
from .data.near_copies import find_near_copies
from .data.rows import Rows
from .diagnostics.doubt import Doubt
from .diagnostics.leaks import label_copies, leak_doubt
from .diagnostics.review import Evidence, doubt_estimate
from .fit import Noise, stated_noise, with_doubts
from .intervals import central
from .noise.from_scores import Posterior, noise_posterior, with_destinations
from .noise.setting import NoiseSetting
from .progress import Progress, part, silent
from .randomness import make_rng
from .ranking import Suspects, find_suspects
from .scorers.blend import Blend, fit_blend
from .scorers.members import after_audition, our_members
from .scorers.panel import CLOSED_FORM, GUEST, MIXTURE, THROUGH_NOISE, Member, Panel
from .scorers.protocol import Scorer


@dataclass(frozen=True)
class Survey:
    """What the features say, without any answer."""

    noise: Noise
    suspects: Suspects | None  # only on request, since it takes a pass over all rows
    panel: Panel
    folded: Folded
    groups: Groups | None
    scores: np.ndarray | None = None  # with the suspects: the log-odds of the true classes, (classes, rows)


@dataclass(frozen=True)
class Automatic:
    positions: np.ndarray  # per slot; NaN where values have no order
    setting: NoiseSetting
    smoothing: float
    seed: int
    groups: Groups | None = None
    guests: Sequence[Scorer] = ()  # a connected learner, or users' own probabilities

    def survey(self, rows: Rows, progress: Progress, *, rank: bool) -> Survey:
        rows, setting, seed = rows.without_answers(), self.setting, self.seed
        # 1. Folds
        groups = self.groups or find_near_copies(rows, self.positions, make_rng(seed))
        dealer, folded, home = deal(rows, groups, seed, apart=bool(self.guests))
        # 2. Held-out scores
        members = our_members(folded, self.positions, self.smoothing, seed)
        members = after_audition(members, folded, setting, seed, part(progress, 0.05, 0.1))
        members += [Member(guest, len(folded), GUEST) for guest in self.guests]
        panel = Panel.fit(members, folded, setting, seed, part(progress, 0.1, 0.6))
        sample = blend_sample(folded, seed)
        scores = panel.scores(sample, part(progress, 0.6, 0.6))
        # 3. One blend
        blend = fit_blend(scores, sample.rows, setting, part(progress, 0.65, 0.65))
        # 4. One posterior
        matrix, p_noise, noise = setting.matrix, 1.0, stated_noise(setting.matrix, folded.rows.label_totals)
        if not setting.is_known:
            step = part(progress, 0.7, 0.8)
            blended = blend.scores(scores) if sample is folded else panel.blended(blend, folded, part(step, 0, 0))[0]
            posterior = noise_posterior(blended, folded, setting, make_rng(seed), step)
            if sample is folded and (place := panel.exact_mixture(folded.rows, setting)) is not None:
                exact = noise_posterior(scores[place], folded, setting, make_rng(seed), step, exact=True)
                if exact.log_signal >= posterior.log_signal:
                    posterior, panel, scores, blend = (
                        exact,
                        panel.only([place]),
                        [scores[place]],
                        Blend.of_one(rows.n_classes),
                    )
            matrix = with_destinations(posterior.rates_if_noisy, blend.scores(scores), sample.rows, step)
            evidence = Evidence(folded, sample, panel, scores, blend, posterior, setting, self.positions)
            doubts = [*doubt_estimate(evidence), *self._doubt_leak(rows, folded, posterior, part(progress, 0.8, 0.9))]
            p_noise, noise = posterior.p_noise, with_doubts(posterior.summary(matrix), doubts)
        if not rank:
            return Survey(noise, None, panel, folded, groups)
        # 5. P(wrong)
        blend = fit_blend(scores, sample.rows, NoiseSetting.known(matrix), part(progress, 0.9, 0.9))
        everyone = dealer.fold_all(rows, folded) if home is None else folded
        blended, opinions = panel.blended(blend, everyone, part(progress, 0.9, 1))
        if home is not None:
            blended, opinions = blended[:, home], opinions[:, home]
        return Survey(
            noise, find_suspects(blended, opinions, rows.labels, matrix, p_noise), panel, folded, groups, blended
        )

    def model(self, rows: Rows, survey: Survey, matrix: np.ndarray, progress: Progress) -> Additive:
        """Step 6: the additive scorers, fitted again through the noise and with the answers, and their blend."""
        setting, has_answers = NoiseSetting.known(matrix), bool(len(rows.checked))
        folded = deal(rows, survey.groups, self.seed)[1] if has_answers else survey.folded
        roles = [CLOSED_FORM] * has_answers + [MIXTURE, THROUGH_NOISE] * (has_answers or not self.setting.is_known)
        panel = survey.panel.additive().refit(roles, folded, setting, self.seed, part(progress, 0, 0.8))
        sample = blend_sample(folded, self.seed)
        return panel.summed(fit_blend(panel.scores(sample, silent), sample.rows, setting, part(progress, 0.9, 1)))

    def _doubt_leak(self, rows: Rows, folded: Folded, posterior: Posterior, progress: Progress) -> list[Doubt]:
        """A column that gives the label away is judged by a survey without it."""
        columns, missed = label_copies(folded.rows, self.positions)
        if not 0 < len(columns) < rows.layout.n_features:
            return []
        hidden = replace(rows, codes=rows.codes.hide(columns))
        without = replace(self, guests=()).survey(hidden, progress, rank=True)
        assert without.suspects is not None
        return leak_doubt(columns, missed, len(folded), without.noise, without.suspects, central(posterior.rates))
