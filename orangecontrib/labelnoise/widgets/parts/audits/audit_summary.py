"""How the canvas describes an audit on a link. Importing this registers it."""

from orangewidget.utils.signals import PartialSummary, summarize

from ....audit.answered_table import AnsweredTable
from ....tables.answers.answer_column import is_decided
from ....tables.phrases import count_of


@summarize.register(AnsweredTable)
def summarize_audit(audit: AnsweredTable) -> PartialSummary:
    n_rows, n_answers = len(audit._table), int(is_decided(audit._answers).sum())
    return PartialSummary(n_rows, f"{count_of(n_rows, 'row')}, {count_of(n_answers, 'answer')}")
