import re

import numpy as np
import pytest
from Orange.data import Table

from orangecontrib.labelnoise import NaiveBayesCCCNLearner, NoiseEstimate, estimate_prior
from orangecontrib.labelnoise.results.verdicts import confusions_in_words
from tests.data import blobs, codes, flipped, human_labels


def test_on_the_features_nothing_is_worded_as_a_ceiling(heart):
    tables = [
        heart,
        Table("titanic"),
        human_labels(500)[0],
        flipped(heart, (0.1, 0.3)),
        flipped(blobs(500), (0.02, 0.02)),
    ]
    for data in tables:
        for method in ("auto", "em", "formula"):
            noise, prior = (
                NaiveBayesCCCNLearner(method)(data).noise,
                estimate_prior(data, data.domain.class_var.values[1], method=method),
            )
            assert not re.search("at most|up to", f"{noise} {prior}", re.I)
            assert not re.search("no hidden|no wrong", f"{noise} {prior}")
    assert "most real mistakes are not random" in NaiveBayesCCCNLearner()(tables[2]).noise.verdict


def test_the_commonest_mistake_and_the_worst_class_come_first():
    matrix = np.array([[0.95, 0.05, 0], [0, 1, 0], [0, 0.33, 0.67]])
    noise = NoiseEstimate(("one", "four", "seven"), matrix, np.full(3, 1 / 3), np.ones(3, bool), None)
    assert confusions_in_words(noise)[0] == "33% of the true 'seven' are labeled 'four'"
    assert [line.split(":")[0].strip() for line in str(noise).splitlines()[1:]] == ["seven", "one", "four"]


@pytest.mark.parametrize("suffix", ["tab", "csv"])
def test_basis_and_warnings_travel_with_the_noise_table(heart, tmp_path, suffix):
    data = flipped(heart, (0.2, 0.2))
    estimate = NaiveBayesCCCNLearner()(data).noise
    estimate.to_table().save(path := str(tmp_path / f"noise.{suffix}"))
    carried = NaiveBayesCCCNLearner(noise=Table(path))(data).noise
    assert "overlap" in codes(estimate) and carried.warnings == estimate.warnings and carried.basis == "features"
    assert NaiveBayesCCCNLearner(noise=0.1)(heart).noise.basis == "stated"
