"""The fitted scorers of one table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data.additive import Additive, margins, probabilities
from ..data.folds import Folded
from ..data.groups import pooled
from ..data.rows import Rows
from ..paper.em import Em, Mixture
from ..paper.independence import check_independence, features_covary
from ..progress import Progress, part
from ..randomness import make_rng
from ..setting import NoiseSetting
from .fold_noise import STARTING_RATE
from .protocol import AdditiveFolds, FoldModels, Scorer
from .stacking import Blend

# The first three are additive; the second and third of those are fitted through the noise.
CLOSED_FORM, MIXTURE, THROUGH_NOISE, FLEXIBLE, GUEST = "closed form", "mixture", "through noise", "flexible", "guest"
TESTABLE_ROWS, ROWS_PER_PARAMETER = 200, 5


@dataclass(frozen=True, eq=False)
class Member:
    scorer: Scorer
    most_rows: int
    role: str


@dataclass(frozen=True)
class Panel:
    fitted: list[tuple[Member, FoldModels]]

    @classmethod
    def fit(
        cls, members: Sequence[Member], folded: Folded, setting: NoiseSetting, seed: int, progress: Progress
    ) -> Panel:
        fitted = []
        for index, member in enumerate(members):
            step = part(progress, index / len(members), (index + 1) / len(members))
            sample = folded.sample(member.most_rows, make_rng(seed, 3))
            fitted += [(member, models) for models in member.scorer.fit(sample, setting, step)]
        return cls(fitted)

    def places(self, *roles: str) -> list[int]:
        return [place for place, (member, _) in enumerate(self.fitted) if member.role in roles]

    def only(self, places: Sequence[int]) -> Panel:
        return Panel([self.fitted[place] for place in places])

    def additive(self) -> Panel:
        return self.only(self.places(CLOSED_FORM, MIXTURE, THROUGH_NOISE))

    def refit(
        self, roles: Sequence[str], folded: Folded, setting: NoiseSetting, seed: int, progress: Progress
    ) -> Panel:
        stale = list(dict.fromkeys(member for member, _ in self.fitted if member.role in roles))
        kept = [pair for pair in self.fitted if pair[0] not in stale]
        return Panel(kept + Panel.fit(stale, folded, setting, seed, progress).fitted)

    def scores(self, folded: Folded, progress: Progress) -> list[np.ndarray]:
        return [_score(models, folded, progress) for _, models in self.fitted]

    def blended(
        self, blend: Blend, folded: Folded, progress: Progress, known: Sequence[np.ndarray] | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The blend's scores, and how far each scorer warnings each label.

        Unless the scorers' scores of these rows are ``known``, one scorer's are held at a time.
        """
        blended, opinions = np.repeat(blend.bias[:, None], len(folded), axis=1), []
        for place, (weight, (member, models)) in enumerate(zip(blend.weights, self.fitted, strict=True)):
            if weight or member.role != FLEXIBLE:
                scores = _score(models, folded, part(progress, 0, 0)) if known is None else known[place]
                opinions.append(margins(scores, folded.rows.labels)[0].astype(np.float32))
                blended += weight * scores
        return blended, np.array(opinions)

    def averaged(self, place: int) -> Additive:
        models = self.fitted[place][1]
        assert isinstance(models, AdditiveFolds)
        return models.averaged()

    def summed(self, blend: Blend) -> Additive:
        """The blend of additive scorers, as one table per feature, in which a missing value scores 0."""
        parts = [self.averaged(place) for place in range(len(self.fitted))]
        bias, table = (
            np.tensordot(blend.weights, arrays, 1) for arrays in ([p.bias for p in parts], [p.table for p in parts])
        )
        return Additive(blend.bias + bias, table)

    def exact_mixture(self, rows: Rows, setting: NoiseSetting) -> int | None:
        """The mixture's place, if its scores may be exact: the features go together, but not within a class."""
        parameters = rows.n_classes * (rows.layout.sizes - 1).sum()
        testable = rows.layout.n_features >= 3 and rows.weights.sum() >= max(
            TESTABLE_ROWS, ROWS_PER_PARAMETER * parameters
        )
        if not testable or not self.places(MIXTURE) or not features_covary(rows):
            return None
        (place,) = self.places(MIXTURE)
        model = self.averaged(place)
        start = Mixture(
            probabilities(model.bias), rows.layout.shares(np.exp(model.table)), setting.with_rate(STARTING_RATE)
        )
        mixture, _ = Em(1.0, setting, tolerance=0.01).fit(rows, start)
        return None if check_independence(rows, mixture).dependent else place


def _score(models: FoldModels, folded: Folded, progress: Progress) -> np.ndarray:
    scores = models.score(folded, progress)
    return pooled(scores, folded.cluster) if folded.by_cluster else scores
