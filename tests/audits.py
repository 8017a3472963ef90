"""An expert who knows the truth, for the tests of audits."""

from dataclasses import replace

import numpy as np
from Orange.data import Table

from orangecontrib.labelnoise import Audit
from orangecontrib.labelnoise.tables.two_class import as_target


def anew(audit, seed=0):
    """The audit as it began, with other draws. Its base learners are not fitted again."""
    first = audit._first
    return Audit.from_evidence(replace(first, method=replace(first.method, seed=seed)))


def through_a_file(data, path):
    """Saved, opened again, and with its target chosen as a user would."""
    data.save(str(path))
    read = Table(str(path))
    return as_target(read, read.domain[data.domain.class_var.name])


def tell(audit, truth, rows):
    audit.answer(rows, [audit.table.domain.class_var.values[int(true)] for true in truth[rows]])
    return audit


def work(audit, truth, *steps):
    """Each step is a goal and a number of rows."""
    for goal, count in steps:
        tell(audit, truth, audit.next_rows(count, goal))
    return audit


def share_wrong(audit, truth):
    return np.mean(truth != audit.table.Y)


def is_held(audit, truth):
    low, high = audit.noise.overall_interval
    return audit.noise.basis == "checked" and low - 1e-9 <= share_wrong(audit, truth) <= high + 1e-9


def mistakes_left(audit, truth):
    return int(np.sum(truth != audit.mended().Y))


def column(audit, name):
    return audit.issues.get_column(name).astype(float)


def figures(found):
    """Of a table of shares or scores: the value, its low and high end, and what the labels say."""
    return found.metas[:, 2:6].astype(float)
