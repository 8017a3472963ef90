"""How long a report card and a regression take on a million rows with 20 labellers. It needs no data."""

from time import perf_counter

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

from orangecontrib.labelnoise import Audit

N_ROWS, N_LABELLERS, CLASSES = 1_000_000, 20, ("ham", "spam")


def main() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N_ROWS)
    labels = np.column_stack([truth ^ (rng.random(N_ROWS) < rate) for rate in np.linspace(0.1, 0.3, N_LABELLERS)])
    target, *others = (DiscreteVariable(f"model {number}", CLASSES) for number in range(N_LABELLERS))
    cells = np.column_stack([labels[:, 1:], truth + rng.normal(size=N_ROWS)])
    audit = Audit(Table.from_numpy(Domain([*others, ContinuousVariable("size")], target), cells, labels[:, 0] * 1.0))
    rows = audit.next_rows(150, "measure")
    audit.answer(rows, np.array(CLASSES)[truth[rows]])
    print(audit.noise)

    start = perf_counter()
    card = audit.report_card()
    print(card.verdict, len(card.to_table()), "scores")
    print(f"The card, with its verdict and table: {perf_counter() - start:.2f} s")
    start = perf_counter()
    print(audit.effects(target.name, ["size"]))
    print(f"A logistic regression: {perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
