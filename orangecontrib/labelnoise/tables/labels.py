"""A table's labels and answers as the core's classes."""

import numpy as np
from Orange.data import Table, Variable

from ..core.features.rows import UNCHECKED
from .answers.answer_column import read_answers
from .answers.pick_column import read_record
from .outputs import value_counts
from .table_warnings import label_warnings
from .training import Labels
from .two_class import two_valued
from .validation import row_weights, value_index


def class_labels(data: Table, answers: Variable | None) -> Labels:
    variable = data.domain.class_var
    counts = value_counts(variable, data.Y[row_weights(data) > 0] if data.has_weights() else data.Y)
    # Sorted by name, so that the order in which the values were declared cannot change the result.
    classes = np.array(sorted(np.flatnonzero(counts), key=lambda index: variable.values[index]), dtype=np.intp)
    if len(classes) < 2:
        found = f"only the label '{variable.values[classes[0]]}'" if len(classes) else "no labels"
        raise ValueError(
            f"The target '{variable.name}' has {found}, and two classes are needed. "
            "For positives among unlabeled rows, use Positive-Unlabeled Prior."
        )
    index = np.full(len(variable.values) + 1, -1, dtype=np.int16)
    index[classes] = np.arange(len(classes))
    by_row = index[np.fmin(data.Y, len(variable.values)).astype(np.intp)]
    record, broken = read_record(data, answers)
    warnings = (*label_warnings(variable, data.Y), *broken)
    return Labels(variable, classes, by_row, read_answers(data, answers, variable), record, warnings)


def pool_labels(data: Table, positive: str, answers: Variable | None) -> Labels:
    """Class 1 is the labeled positives, and class 0 all other rows. Answers count only for those."""
    given = data.domain.class_var
    labeled, weights = value_index(given, positive) == data.Y, row_weights(data)
    if not weights @ labeled:
        raise ValueError(f"There are no positives: no row has '{positive}' in '{given.name}'. Choose another value.")
    if not weights @ ~labeled:
        raise ValueError(
            f"There are no unlabeled rows: every row is '{positive}'. Add them, or give a "
            "second table. Test and Score drops "
            "rows with '?', so give it the output Two-Class Data of Positive-Unlabeled Prior."
        )
    variable = two_valued(given, positive)
    index = variable.values.index(positive)
    answered = np.where(labeled, UNCHECKED, read_answers(data, answers, variable, 1 - index)).astype(np.int16)
    record, broken = read_record(data, answers)
    warnings = (*label_warnings(given, data.Y), *broken)
    return Labels(variable, np.array([1 - index, index]), labeled.astype(np.int16), answered, record, warnings, True)
