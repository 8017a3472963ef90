"""The job of True Shares, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass, replace

from Orange.data import Table

from ....audit.audit import Audit
from ....audit.consensus.audit import ConsensusAudit
from ....audit.opening import audit_evidence, evidence_of_labels
from ....audit.report.effects import Effects
from ....audit.shares import ShareStudy
from ....progress import Progress
from ....results.share_estimate import ShareEstimate
from ....results.share_words import how_to_measure, precision_in_words
from ....tables.answers.answer_column import answer_column
from ....tables.answers.own_sample import probability_column
from ....tables.noise_table import NoiseLike
from ....tables.phrases import count_of, percent
from ....tables.validation import labeled_table

# The features only narrow the intervals, and a larger table's would take long to study again.
MOST_STUDIED_ROWS = 50_000


def audit_of(data: Table, verified: str | None, sampled: str | None, groups: str | None, progress: Progress) -> Audit:
    """For a table that comes without its audit. The columns get the roles that Label Issues would guess."""
    data = labeled_table(data)
    if answer_column(data.domain, verified) is None or len(data) > MOST_STUDIED_ROWS:
        return Audit.from_evidence(evidence_of_labels(data, verified, groups), sampled)
    aside = [probability_column(data, sampled)]
    return Audit.from_evidence(audit_evidence(data, progress, verified=verified, groups=groups, aside=aside), sampled)


@dataclass(frozen=True)
class SharesView:
    audit: Audit
    estimate: ShareEstimate
    table: Table
    outlook: str  # what the answers are worth and how many more it takes, or else the way to measure
    effects: Effects | None = None
    refusal: str = ""  # why there are none

    @classmethod
    def of(
        cls,
        audit: Audit,
        by: str | None,
        period: str,
        noise: NoiseLike,
        population: bool,
        margin: float,
        progress: Progress,
    ) -> SharesView:
        study = ShareStudy(audit.evidence, by, period, noise, progress)
        estimate = study.estimate(population=population)
        within = f"±{percent(margin)}" + " for this table" * population
        overall, in_groups = study.answers_needed(margin)
        has_votes = isinstance(audit, ConsensusAudit)
        if estimate.is_measured:
            outlook = precision_in_words(estimate.n_draws, study.worth(), overall, in_groups, within)
        elif audit.evidence.state.warnings:
            outlook = "The answers do not measure the shares: see the warning."
        elif count := audit.n_without_design:
            outlook = (
                f"There is no record of how the rows of {count_of(count, 'answer')} were picked. If they are a random "
                "sample, say so under 'Rows were picked', in the widget that reads their column."
            )
        else:
            widget = "Label Issues" if estimate.positive is None else "Positive-Unlabeled Prior"
            outlook = how_to_measure(estimate, "Rater Consensus" if has_votes else widget, overall, within)
            if noise is None and not has_votes and not estimate.has_figure:
                outlook += " Or type in the noise rates, if you know them."
        return cls(audit, estimate, estimate.to_table(), outlook)

    def with_effects(self, model: tuple[str, list[str], str | None] | None) -> SharesView:
        """A regression that cannot be fitted takes nothing from the shares."""
        if model is None:
            return self
        outcome, predictors, target = model
        try:
            return replace(self, effects=self.audit.effects(outcome, predictors, target=target))
        except ValueError as error:
            return replace(self, refusal=str(error))
