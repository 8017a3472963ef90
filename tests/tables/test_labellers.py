import numpy as np
import pytest
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.labelnoise.tables.label_column import guess_label, label_candidates
from orangecontrib.labelnoise.tables.labellers import guess_labellers

TELLING, COMMON = ("biased", "neutral"), ("no", "yes")


def table(values, names, target=None):
    columns = [DiscreteVariable(name, values) for name in names] + [DiscreteVariable("outlet", ("left", "right"))]
    domain = Domain(columns, target and DiscreteVariable(target, values))
    cells = np.random.default_rng(0).integers(2, size=(60, len(domain.variables))) * 1.0
    return Table.from_numpy(domain, cells[:, : len(columns)], cells[:, -1] if target else None)


@pytest.mark.parametrize(
    ("values", "guessed"), [(TELLING, ["zephyr", "gpt_4", "by_ann"]), (COMMON, ["gpt_4", "by_ann"])]
)
def test_common_values_need_a_name_too_and_the_truth_is_never_guessed(values, guessed):
    assert guess_labellers(table(values, ["zephyr", "gpt_4", "by_ann", "truth"], "by_bo"), []) == guessed


@pytest.mark.parametrize(("values", "label"), [(TELLING, "zephyr"), (COMMON, "outlet")])
def test_the_first_of_several_labellers_is_the_label(values, label):
    data = table(values, ["truth", "zephyr", "falcon"])
    assert guess_label(data, label_candidates(data)) == label
