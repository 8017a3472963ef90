from pathlib import Path

import numpy as np
import pytest
from Orange.data import DiscreteVariable, Table

from orangecontrib.labelnoise.tables.noise_table import resolve_noise


def typed(tmp_path, text, values=("no", "yes")):
    (path := tmp_path / "noise.csv").write_text(text, encoding="utf-8")
    return resolve_noise(Table(str(path)), DiscreteVariable("y", values), np.ones(len(values), bool))


@pytest.mark.parametrize(
    "text, values",
    [
        ("True class,no,yes\nno,90,10\nyes,30,70\n", ("no", "yes")),
        ("True class,No,YES\nYes ,30%,70%\nNO,90%,10%\n,,\n", ("no", "yes")),
        (",no,yes\nno,0.9,0.1\nyes,0.3,0.7\n", ("no", "yes")),
        ("True class;no;yes\nno;0,9;0,1\nyes;0,3;0,7\n", ("no", "yes")),
        ("True class,-1,+1\n-1,0.9,0.1\n+1,0.3,0.7\n", ("-1", "+1")),
        ("True class,Noise rate\nno,0.1\nyes,0.3\n", ("no", "yes")),
    ],
)
def test_a_table_as_people_type_it(tmp_path, text, values):
    np.testing.assert_allclose(typed(tmp_path, text, values).matrix, [[0.9, 0.1], [0.3, 0.7]])


def test_rounded_rows_and_percentages_in_the_interval(tmp_path):
    text = "True class,a,b,c,Rate low,Rate high\na,0.67,0.17,0.17,25,40\nb,0.05,0.9,0.05,5,15\nc,0,0,1,0,1\n"
    known = typed(tmp_path, text, "abc")
    np.testing.assert_allclose(known.matrix[0], np.array([0.67, 0.17, 0.17]) / 1.01)
    np.testing.assert_allclose(known.intervals, [[0.25, 0.4], [0.05, 0.15], [0, 0.01]])


@pytest.mark.parametrize(
    "columns, cells, reason",
    [("Noise rate", "0.2", "'Noise rate' of 'no' is 20%"), ("Rate low,Rate high", "0.2,0.4", "does not hold")],
)
def test_columns_that_disagree_with_the_matrix_are_named(tmp_path, columns, cells, reason):
    with pytest.raises(ValueError, match=reason):
        typed(tmp_path, f"True class,no,yes,{columns}\nno,0.9,0.1,{cells}\nyes,0.3,0.7,{cells}\n")


@pytest.mark.parametrize("layout", ["script", "widget"])
def test_a_table_that_was_saved_in_either_layout(layout):
    """Scripts once got the rates as the last features, and widgets as the first metas."""
    saved = Table(str(Path(__file__).parents[1] / "stored" / f"noise-of-a-{layout}.tab"))
    assert ("Noise rate" in [var.name for var in saved.domain.attributes]) == (layout == "script")
    known = resolve_noise(saved, DiscreteVariable("y", ("0", "1")), np.ones(2, bool))
    np.testing.assert_allclose(known.matrix, [[0.9, 0.1], [0.4, 0.6]])
    np.testing.assert_allclose(known.intervals, [[0.05, 0.2], [0.3, 0.5]])
    np.testing.assert_allclose(known.class_shares, [0.7, 0.3])
    assert (known.basis, [str(warning) for warning in known.warnings]) == ("features", ["The classes may overlap."])
