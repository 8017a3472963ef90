import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.labelnoise.answers.colleagues import dealt


@given(st.lists(st.booleans(), min_size=1, max_size=60), st.integers(1, 6), st.integers(0, 70))
def test_each_row_goes_to_one_person_or_to_all_and_the_parts_are_alike(is_random, n_people, n_shared):
    is_random = np.array(is_random)
    parts = dealt(is_random, n_people, n_shared)
    uses = np.bincount(np.concatenate(parts), minlength=len(is_random))
    assert sorted(uses, reverse=True) == [n_people if place < n_shared else 1 for place in range(len(uses))]
    assert all((np.diff(part) > 0).all() for part in parts)
    assert np.ptp([len(part) for part in parts]) <= 1 and np.ptp([is_random[part].sum() for part in parts]) <= 1
