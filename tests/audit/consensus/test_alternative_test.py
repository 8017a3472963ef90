import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from orangecontrib.labelnoise import combine_raters
from tests.audit.consensus.test_real_exports import alpha_of
from tests.exports import read

PEOPLE, MODELS = [f"p{one}" for one in range(6)], {"good": 0.1, "like them": 0.25, "poor": 0.55}


def panel(seed=0, n_items=300):
    rng = np.random.default_rng(seed)
    truth, rates = rng.integers(4, size=(n_items, 1)), np.array([0.25] * 6 + [*MODELS.values()])
    cells = np.where(rng.random((n_items, 9)) < rates, (truth + rng.integers(1, 4, (n_items, 9))) % 4, truth)
    return pd.DataFrame(cells + 1, columns=[*PEOPLE, *MODELS]).mask(rng.random((n_items, 9)) < [0.4] * 6 + [0.05] * 3)


def slowly(frame, model, epsilon, scale):
    def score(vote, others):
        return np.mean(others == vote) if scale == "nominal" else -np.sqrt(np.mean((others - vote) ** 2))

    p_values, advantages = [], []
    for person in PEOPLE:
        wins = []
        for _, row in frame.dropna(subset=[person, model]).iterrows():
            if len(others := row[PEOPLE].drop(person).dropna()):
                its, theirs = score(row[model], others), score(row[person], others)
                wins.append((its >= theirs, theirs >= its))
        its, theirs = np.array(wins, dtype=float).T
        p_values.append(ttest_1samp(theirs - its, epsilon, alternative="less").pvalue)
        advantages.append(its.mean())
    ranks = np.arange(1, 7)
    passing = ranks[np.sort(p_values) <= 0.05 * ranks / 6 / np.sum(1 / ranks)]
    return passing.max(initial=0) / 6, np.mean(advantages)


@pytest.mark.parametrize("scale, epsilon", [("nominal", 0.1), ("ordinal", 0.15)])
def test_it_equals_a_slow_version(scale, epsilon):
    frame = panel()
    test = combine_raters(read(frame), list(frame), scale=scale, method="majority").alternative_test(
        list(MODELS), epsilon
    )
    for model in MODELS:
        assert (test.winning_rate[model], test.advantage_probability[model]) == pytest.approx(
            slowly(frame, model, epsilon, scale)
        )
    assert test.agreement.value == alpha_of(frame[PEOPLE], scale)
    assert test.table.get_column("Model").tolist() == list(MODELS) and test.passes["good"] and not test.passes["poor"]


def test_too_few_people_or_items_give_no_figures_and_the_cause():
    for frame in panel()[["p0", "p1", "good"]], panel(n_items=30):
        test = combine_raters(read(frame), list(frame), method="majority").alternative_test("good")
        assert np.isnan(test.winning_rate["good"]) and not test.passes["good"] and "needs 3 people" in str(test)


@pytest.mark.parametrize(
    "models, epsilon, cause", [("gpt", 0.1, "no rater 'gpt'"), ([], 0.1, "No model"), ("good", 10, "from 0 to 0.3")]
)
def test_bad_arguments(models, epsilon, cause):
    with pytest.raises(ValueError, match=cause):
        combine_raters(read(frame := panel()), list(frame), method="majority").alternative_test(models, epsilon)
