"""The control for how the rows were picked whose answers came without a record."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from Orange.data import Table

from ....tables.answers.own_sample import RANDOM
from ....tables.answers.row_keys import PASSING
from ..controls import MOST_OFFERED, NONE, Choice

NOT_SAID = ""
READ_ROWS = 1000


class SampledChoice(Choice):
    def __init__(self, widget: Any, changed: Callable[[], object]) -> None:
        super().__init__(widget, "sampled", changed)
        self.setToolTip(
            "How the rows in the answers column were picked. They measure only if it was at random, or with the "
            "probabilities that a column gives."
        )
        self.offer_from(None)

    def offer_from(self, data: Table | None) -> None:
        ways = [(NOT_SAID, "(not said)"), (RANDOM, "At random"), (NONE, "In some other way")]
        names = [] if data is None else _probability_columns(data, self._stored())
        self.offer([*ways, *((name, f"With probability {name}") for name in names)])

    @property
    def argument(self) -> str | None:
        """As ``sampled`` of an `Audit`."""
        return None if self.key in (NOT_SAID, NONE) else self.key


def _probability_columns(data: Table, chosen: str) -> list[str]:
    """Numbers that lie between 0 and 1 in the first rows."""
    columns = data.domain.metas + (() if sp.issparse(data.X) else data.domain.attributes[:MOST_OFFERED])
    numeric = (var for var in columns if var.is_continuous and not PASSING.fullmatch(var.name))
    cells = {var.name: np.asarray(data.get_column(var)[:READ_ROWS], dtype=float) for var in numeric}
    fitting = [name for name, column in cells.items() if not ((column < 0) | (column > 1)).any()]
    return [*fitting, *[chosen] * (chosen in data.domain and chosen not in fitting)]
