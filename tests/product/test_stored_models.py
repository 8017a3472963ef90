"""Saved models open whole, and lose their names when saved again. The files in stored/ are never rewritten."""

import json
import pickle
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from orangecontrib.labelnoise.results.formats import FORMAT
from tests.data import chances

STORED = Path(__file__).parents[1] / "stored"


def assert_as_stored(model, expected, heart):
    np.testing.assert_allclose(chances(model, heart[:5])[:, 1], expected["probabilities"], atol=1e-6)
    np.testing.assert_allclose(model.noise.rates, expected["rates"], atol=1e-6)
    assert model.noise.basis == expected["basis"]


@pytest.mark.parametrize("kind", ["auto", "pu", "stack", "tree"])
@pytest.mark.parametrize("version", [4, 5])
def test_a_stored_model(heart, kind, version):
    expected = json.loads((STORED / f"models-{version}.json").read_text())[kind]
    assert_as_stored(pickle.loads((STORED / f"{kind}-{version}.pkcls").read_bytes()), expected, heart)


class AsWritten(pickle.Unpickler):
    """Our objects come back as their bare states."""

    def find_class(self, module, name):
        if "labelnoise" not in module:
            return super().find_class(module, name)
        assert (module, name[-5:]) == ("orangecontrib.labelnoise", "Model")
        return type(name, (dict,), {"__setstate__": dict.update})


def keys_of(state):
    if isinstance(state, dict):
        return {name: keys_of(value) for name, value in state.items()}
    return [keys_of(value) for value in state] if isinstance(state, list | tuple) else None


@pytest.mark.parametrize("kind", ["auto", "pu", "stack", "tree"])
def test_the_state_changes_only_with_the_format(kind):
    stored = (STORED / f"{kind}-{FORMAT}.pkcls").read_bytes()
    again = pickle.dumps(pickle.loads(stored))
    assert keys_of(AsWritten(BytesIO(again)).load()) == keys_of(AsWritten(BytesIO(stored)).load())


@pytest.mark.parametrize("version", [4, 5])
def test_an_estimate_that_was_pickled_by_itself(version):
    prior, text = pickle.loads((STORED / f"prior-{version}.pickle").read_bytes())
    for loaded in prior, pickle.loads(pickle.dumps(prior)):
        assert f"{loaded}\n{loaded.noise}" == text and loaded.noise.curves["1"].upper < 1


@pytest.mark.parametrize("kind", ["auto", "tree"])
def test_a_model_of_format_3_loses_its_names_when_saved_again(heart, kind):
    """Its table had a group among the features, and names in two metas."""
    old = (STORED / f"named-{kind}-3.pkcls").read_bytes()
    again = pickle.dumps(pickle.loads(old))
    assert b"Secret" in old and b"Secret" not in again
    for saved in old, again:
        assert_as_stored(pickle.loads(saved), json.loads((STORED / "named-models-3.json").read_text())[kind], heart)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.pkcls")), ids=lambda path: path.stem)
def test_a_model_that_is_saved_again_predicts_the_same(heart, path):
    model = pickle.loads(path.read_bytes())
    again = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(chances(again, heart), chances(model, heart), rtol=0, atol=1e-12)
    assert str(again.noise) == str(model.noise)
