import numpy as np

from orangecontrib.labelnoise.core.features.rows import UNCHECKED
from orangecontrib.labelnoise.tables.answers.mended_table import RowStatus, mended_table


def mended(data, suggested, removed=None):
    """With these suggestions applied, and no answers."""
    return mended_table(
        data, np.full(len(data), UNCHECKED), suggested, {} if removed is None else {RowStatus.REMOVED: removed}
    )
