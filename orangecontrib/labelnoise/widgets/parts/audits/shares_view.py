"""The job of True Shares, and how its result reads."""

from __future__ import annotations

from dataclasses import dataclass

from Orange.data import Table

from ....audit.audit import Audit
from ....audit.consensus.audit import ConsensusAudit
from ....audit.opening import audit_evidence, evidence_of_labels
from ....audit.shares import ShareStudy
from ....core.noise.estimate import CHECKED, NO_BASIS
from ....core.survey.sample import FEWEST_DRAWS
from ....progress import Progress
from ....results.share_estimate import ShareEstimate
from ....tables.answers.answer_column import answer_column
from ....tables.answers.own_sample import probability_column
from ....tables.noise_table import NoiseLike
from ....tables.outputs import leading_with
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


LEADING = ("Group", "Class", "True share", "Low", "High", "Share of labels")


@dataclass(frozen=True)
class ShareOptions:
    by: str | None
    period: str
    noise: NoiseLike
    population: bool
    margin: float


@dataclass(frozen=True)
class SharesView:
    audit: Audit
    estimate: ShareEstimate
    table: Table
    outlook: str

    @classmethod
    def of(cls, audit: Audit, options: ShareOptions, progress: Progress) -> SharesView:
        study = ShareStudy(audit.evidence, options.by, options.period, options.noise, progress)
        estimate = study.estimate(population=options.population)
        outlook = _outlook(audit, study, estimate, options)
        return cls(audit, estimate, leading_with(estimate.to_table(), LEADING), outlook)


def _outlook(audit: Audit, study: ShareStudy, estimate: ShareEstimate, options: ShareOptions) -> str:
    """What the answers are worth and how many more it takes, or else the way to measure."""
    within = f"±{percent(options.margin)}" + " for this table" * options.population
    overall, in_groups = study.answers_needed(options.margin)
    if estimate.basis != CHECKED:
        return _how_to_measure(audit, study, estimate, f"about {count_of(overall, 'more answer')} would reach {within}")
    sentences, n_draws, worth = [], estimate._n_draws, study.worth()
    if n_draws and worth is not None:
        sentences.append(f"These {n_draws:,} answers tell as much as about {worth:,} rows of a simple random sample.")
    if not overall and not in_groups:
        return " ".join([*sentences, f"That is enough for a precision of about {within}."])
    if not overall:
        return " ".join([*sentences, f"To reach {within} in every group, check about {in_groups:,} more rows."])
    in_every = f", or {in_groups:,} to reach it in every group" if in_groups and in_groups > overall else ""
    return " ".join([*sentences, f"To reach {within}, check about {overall:,} more rows{in_every}."])


def _how_to_measure(audit: Audit, study: ShareStudy, estimate: ShareEstimate, reach: str) -> str:
    if audit.evidence.state.warnings:
        return "The answers do not measure the shares: see the warning."
    if count := audit.n_without_design:
        return (
            f"There is no record of how the rows of {count_of(count, 'answer')} were picked. If they are a random "
            "sample, say so under 'Rows were picked', in the widget that reads their column."
        )
    has_votes = isinstance(audit, ConsensusAudit)
    where = "Positive-Unlabeled Prior" if audit.evidence.training.labels.is_pool else "Label Issues"
    where = "Rater Consensus" if has_votes else where
    how = f"check at least {FEWEST_DRAWS} rows in {where} with the goal Measure; {reach}."
    if estimate.basis == NO_BASIS:
        return f"To measure it, {how}" + " Or type in the noise rates, if you know them." * (
            study.noise is None and not has_votes
        )
    alike = "The rates are taken to be the same in every group. " * bool(estimate.groups)
    return f"{alike}To measure the shares without that assumption, {how}"
