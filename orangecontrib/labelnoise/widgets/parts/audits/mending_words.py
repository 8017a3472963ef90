"""What Label Issues says about its selection and its spot checks."""

from ....audit.audit import Audit
from ....audit.selection import LIKELY, Mending
from ....tables.phrases import count_of


def selection_in_words(audit: Audit, rule: str, n_selected: int, mending: Mending) -> str:
    selected = f"{count_of(n_selected, 'row')} selected." if n_selected else "No rows are selected."
    return f"{selected} {_confirmation(audit, len(mending.rows))}" if rule == LIKELY else selected


def _confirmation(audit: Audit, n_released: int) -> str:
    confirmation = audit.ranking.confirmation
    n_agreed, n_checks = confirmation.counts
    agreed = f"{n_agreed:,} of {count_of(n_checks, 'spot check')} agreed"
    if len(confirmation.released):
        return f"{agreed}, which released {count_of(n_released, 'suggestion')}."
    if n_released:
        return f"The given noise implies {count_of(n_released, 'suggestion')}."
    if not len(confirmation.pending):
        return "No suggestion is sure enough to apply."
    if confirmation.is_refuted or not len(confirmation.to_check):
        return f"Only {agreed}, so no suggestion is applied."
    so_far = f" So far {agreed}." * bool(n_checks)
    return f"Suggestions are applied once your answers in the tab Check confirm them.{so_far}"
