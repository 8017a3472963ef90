"""How the canvas describes an audit on a link. Importing this registers it."""

from orangewidget.utils.signals import PartialSummary, summarize

from ....audit.audit import Audit
from ....tables.answers.answer_column import is_decided
from ....tables.phrases import count_of


@summarize.register(Audit)
def summarize_audit(audit: Audit) -> PartialSummary:
    n_rows, n_answers = len(audit.table), int(is_decided(audit.answers).sum())
    return PartialSummary(n_rows, f"{count_of(n_rows, 'row')}, {count_of(n_answers, 'answer')}")
