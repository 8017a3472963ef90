"""How a column splits the rows, and the table that comes out."""

import pickle

import numpy as np
import pytest
from Orange.data import ContinuousVariable, StringVariable, TimeVariable

from orangecontrib.labelnoise import Audit
from tests.audits import tell
from tests.data import add_column, table

LABELS = np.array([0, 1, 1, 0, 1, 1])


def split_by(variable, cells, labels=LABELS, **options):
    data = add_column(table(np.empty((len(labels), 0)), labels), variable, cells, meta=True)
    return tell(Audit(data), labels, np.flatnonzero(~np.isnan(labels))).shares(by=variable.name, **options)


def sizes(estimate):
    return [(name, part.n_rows) for name, part in estimate.groups.items()]


def test_texts_are_sorted_and_trimmed_and_blanks_are_a_group():
    estimate = split_by(StringVariable("site"), ["b", " b ", "", "a", "?", "A"])
    assert sizes(estimate) == [("a", 2), ("b", 2), ("(blank)", 2)]
    assert estimate.groups["b"].shares.tolist() == [0.5, 0.5]


def test_numbers_rise_and_a_group_without_a_label_is_counted():
    estimate = split_by(ContinuousVariable("year"), [10, 9, 10, 9, 8, 10], np.array([0, 1, 1, 0, np.nan, 1]))
    assert sizes(estimate) == [("8", 1), ("9", 2), ("10", 3)]
    assert estimate.difference(10, 9)[0][1] == pytest.approx(1 / 6)


@pytest.mark.parametrize("zone", ["", "+02:00", "-05:00"])
def test_dates_by_month_or_year(zone):
    day = TimeVariable("day")
    days = [
        "2024-01-01T00:30:00",
        "2023-12-31T23:30:00",
        "2024-01-31T12:00:00",
        "1969-12-31T12:00:00",
        "2024-02-29T00:00:00",
    ]
    cells = [*(day.parse(text + zone) for text in days), np.nan]
    assert sizes(split_by(day, cells)) == [
        ("1969-12", 1),
        ("2023-12", 1),
        ("2024-01", 2),
        ("2024-02", 1),
        ("(blank)", 1),
    ]
    assert sizes(split_by(day, cells, period="year")) == [("1969", 1), ("2023", 1), ("2024", 3), ("(blank)", 1)]


def test_the_table_has_every_figure_and_the_estimate_can_be_saved():
    estimate = pickle.loads(pickle.dumps(split_by(StringVariable("site"), list("aaabbb"))))
    out = estimate.to_table()
    assert out.metas[:, [0, 1, 6]].tolist() == [[g, c, "checked"] for g in ("(all rows)", "a", "b") for c in "01"]
    np.testing.assert_allclose([*out.metas[3, 2:6], *out.X[3]], [2 / 3] * 4 + [3, 3])
    assert "a:\n  0: 33.3%; the labels say 33.3%" in str(estimate)


def test_bad_input_names_the_cause():
    data = add_column(table(np.empty((600, 0)), np.arange(600) % 2), ContinuousVariable("n"), np.arange(600), meta=True)
    audit = Audit(data)
    for options, cause in (
        ({"by": "n"}, "600 groups, and the limit is 500.*Discretize"),
        ({"by": "y"}, "holds the classes themselves"),
        ({"by": "site"}, "no column 'site'"),
        ({"by": "n", "period": "week"}, "no period 'week'"),
    ):
        with pytest.raises(ValueError, match=cause):
            audit.shares(**options)
    with pytest.raises(ValueError, match="no groups to compare"):
        audit.shares().difference("a", "b")
    with pytest.raises(ValueError, match="no group 'c'"):
        split_by(StringVariable("site"), list("aaabbb")).difference("a", "c")
