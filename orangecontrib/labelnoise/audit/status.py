"""Where the checking stands, and whether it still pays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..core.intervals import Estimate
from ..core.noise.estimate import CHECKED
from ..core.survey.allocation import FIRST_SUSPECTS, MEASURED_BY
from ..core.survey.sample import FEWEST_DRAWS
from ..results.verdicts import bounds_of
from ..tables.answers.checked_labels import CheckedLabels
from ..tables.answers.mended_table import RowStatus
from ..tables.phrases import count_of, percent, span
from .answered_table import BOTH, FIX, MEASURE

if TYPE_CHECKING:
    from .audit import Audit

# Without a measure, it takes so many answers to trust that the suspects have run out.
FEWEST_TO_STOP = 50


class Wording(NamedTuple):
    mistake: str
    finding: str  # what follows the share


OF_LABELS = Wording("wrong label", "of the labels were wrong")
OF_A_POOL = Wording("hidden positive", "of the unlabeled rows are positive")
OF_A_CONSENSUS = Wording("wrong label", "of the consensus labels were wrong")


@dataclass(frozen=True, repr=False)
class AuditStatus:
    """Where an `Audit` stands, as its ``status`` gives it. ``str()`` gives the headline and the advice.

    Attributes
    ----------
    is_done : bool
        The budget is spent, no rows are left, or further checking no longer pays.
    n_checked, n_found : int
        The rows that were checked, and the wrong labels that all answers have found.
    share : Estimate or None
        Of the labels that were wrong before any was mended, once it is measured. In a pool, that of the positives.
    n_left : Estimate or None
        The wrong labels that are left after mending, once they are measured.
    headline, advice, figure : str
        The figures in one line; whether to go on; and a sentence to quote, which is empty without a measure.

    Examples
    --------
    >>> status = Audit(Table("iris"), budget=100).status()
    >>> status.is_done, status.share
    (False, None)
    """

    is_done: bool
    n_checked: int
    n_found: int
    share: Estimate | None
    n_left: Estimate | None
    headline: str
    advice: str
    figure: str

    def __str__(self) -> str:
        return f"{self.headline} {self.advice}"

    def __repr__(self) -> str:
        return f"<AuditStatus: {self}>"


def status_of(audit: Audit, labels: CheckedLabels, goal: str, margin: float) -> AuditStatus:
    is_done, advice = _advice(audit, audit.feasible(goal), margin)
    share, n_left = _measured(audit, labels)
    noun, n_found = audit.wording.mistake, labels.n_found
    counts = [f"{count_of(n_found, noun)} found" if n_found else f"No {noun} found"]
    if n_changed := sum(labels.counts.get(kind, 0) for kind in (RowStatus.SUGGESTED, RowStatus.UNCONFIRMED)):
        counts.append(f"{n_changed:,} more changed")
    if share is None or n_left is None:
        return AuditStatus(is_done, audit.n_checked, n_found, None, None, f"{', '.join(counts)}.", advice, "")
    left = f"about {n_left.value:,}" if n_left.value else f"at most {n_left.high:,}" if n_left.high else "none"
    headline = f"{', '.join(counts)}, and {left} left. {_finding(audit, share)}."
    n_draws = audit.noise.n_draws if bounds_of(share[1:]) else 0
    how = f"{n_draws:,} rows drawn at random with known probabilities" if n_draws else "every row"
    figure = f"{_finding(audit, share, '95% interval ')}, in the checker's judgement, as measured by checking {how}."
    figure = f"{figure} {audit.agreement_in_words()}".strip()
    return AuditStatus(is_done, audit.n_checked, n_found, share, n_left, headline, advice, figure)


def _measured(audit: Audit, labels: CheckedLabels) -> tuple[Estimate, Estimate] | tuple[None, None]:
    """The share, and the mistakes left: the measure, less what was found and what the changes should mend."""
    if not audit.is_measurable or audit.noise.basis != CHECKED:
        return None, None
    noise, prior, wrong = audit.noise, audit.prior_estimate, audit.evidence.state.n_wrong
    assert noise.overall_interval is not None
    share = Estimate(noise.overall_rate, *noise.overall_interval)
    gain, left = labels.gain, wrong.value - labels.n_found - labels.gain.value
    below = np.hypot(wrong.value - wrong.low, gain.high - gain.value)
    above = np.hypot(wrong.high - wrong.value, gain.value - gain.low)
    n_left = Estimate(*(max(round(count), 0) for count in (left, left - below, left + above)))
    return share if prior is None else Estimate(prior.unlabeled_share, *prior.unlabeled_interval), n_left


def _finding(audit: Audit, share: Estimate, kind_of_interval: str = "") -> str:
    if not bounds_of(share[1:]):
        return f"{percent(share.value)} {audit.wording.finding}"
    amount = f"About {percent(share.value)}" if share.value else f"At most {percent(share.high)}"
    return f"{amount} {audit.wording.finding} ({kind_of_interval}{span(share[1:])})"


def _advice(audit: Audit, goal: str, margin: float) -> tuple[bool, str]:
    if n_disputed := len(audit.disputed_answers):
        return False, f"Next, decide the {count_of(n_disputed, 'row')} whose answers differ."
    if not audit.is_measurable:
        n_suspects = len(audit.suspects())
        return not n_suspects or audit.n_to_go == 0, f"Still to settle: {count_of(n_suspects, 'item')}."
    state, allocation = audit.evidence.state, audit.allocation(audit.suspects())
    if not state.answers.is_open.any() or (goal == FIX and not len(allocation.p_suspects)):
        return True, "No rows are left to check."

    pays = goal != MEASURE and allocation.suspects_pay
    hits = (
        f"About {np.clip(round(10 * allocation.hit_rate()), 1, 9)} in 10 of the next suspects should be {_hit(audit)}."
    )
    n_needed = 0 if goal == FIX else audit.answers_needed(margin)
    if audit.n_to_go == 0:
        return True, f"You have checked the {count_of(audit.budget or 0, 'row')} that you planned." + f" {hits}" * pays
    if not (pays or n_needed) and (goal != FIX or audit.n_checked >= FEWEST_TO_STOP):
        enough = f"that is enough for ±{percent(margin)}" if goal == MEASURE else "further checking no longer pays"
        return True, f"You can stop: {enough}."

    sentences = [f"{audit.n_to_go:,} to go."] if audit.n_to_go else ["Go on."] * bool(audit.n_checked)
    if pays and audit.n_checked >= FIRST_SUSPECTS:
        sentences.append(hits)
    if goal != FIX and state.sample is None and state.n_draws >= FEWEST_DRAWS:
        sentences.append("The answers do not measure: see the warning.")
    elif goal != FIX and state.sample is None:
        is_draw = allocation.is_draw(MEASURED_BY) if goal == BOTH else np.ones(FEWEST_DRAWS)
        count = min(np.sum(state.n_draws + np.cumsum(is_draw) < FEWEST_DRAWS) + 1, state.answers.is_open.sum())
        sentences.append(f"A first measure takes about {count_of(int(count), 'more answer')}.")
    elif n_needed:
        sentences.append(f"About {count_of(n_needed, 'more random row')} would narrow it to ±{percent(margin)}.")
    return False, " ".join(sentences) or "The likeliest mistakes come first."


def _hit(audit: Audit) -> str:
    return "positive" if audit.wording is OF_A_POOL else "wrong"
