"""Over random tables, each public function gives a sound result or a ValueError of ours, and changes no input."""

import pickle
import traceback
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from Orange.classification import NaiveBayesLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table, TimeVariable
from Orange.evaluation import Results

import orangecontrib.labelnoise as api
from orangecontrib.labelnoise.tables.outputs import with_weights
from tests.data import chances

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:orangecontrib")
NAMES = ("a", '<b>&"x', "病気", "A ", "Noise rate", "0")
NUMBERS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "counts": lambda rng, n: rng.poisson(0.2, n).astype(float),
    "huge": lambda rng, n: rng.normal(size=n) * 1e300,
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-300,
    "constant": lambda rng, n: np.ones(n),
    "infinite": lambda rng, n: rng.choice([-np.inf, 0, 1, np.inf], n),
}
quick = settings(max_examples=30)
# Half of the tables have the rows, classes and features that every function needs. Their cells are still awkward.
LEAST_ACCEPTED_SHARE = 0.25
outcomes = []


@pytest.fixture(autouse=True)
def not_everything_is_refused():
    outcomes.clear()
    yield
    assert np.mean(outcomes) >= LEAST_ACCEPTED_SHARE


rates = st.sampled_from([0, 0.1, 0.5, 0.9, 1])
noises = st.one_of(rates, st.dictionaries(st.sampled_from(NAMES[:3]), rates))


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_rows, n_classes = rng.choice([0, 1, 2, 3, 8, 40, 40, 250, 250]), rng.choice([1, 2, 2, 2, 3, 6])
    n_features = rng.choice([0, 1, 2, 3, 4, 6, 6])
    if rng.random() < 0.5:
        n_rows, n_classes, n_features = max(n_rows, 40), max(n_classes, 2), max(n_features, 4)
    labels = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, rng.choice([0.3, 9])))).astype(float)
    features, x = [], np.empty((n_rows, n_features))
    for index in range(x.shape[1]):
        signal = labels * (rng.random(n_rows) < rng.choice([0, 0.6, 1]))
        if size := rng.choice([0, 0, 0, 1, 2, 2, 5]):
            features.append(DiscreteVariable(f"x{index}", NAMES[:size]))
            x[:, index] = (signal + (rng.random(n_rows) < 0.2) * rng.integers(size, size=n_rows)) % size
        else:
            features.append((TimeVariable if rng.random() < 0.1 else ContinuousVariable)(f"x{index}"))
            x[:, index] = NUMBERS[rng.choice(list(NUMBERS))](rng, n_rows) + signal * rng.integers(2)
        x[rng.random(n_rows) < rng.choice([0, 0, 0.3, 1]), index] = np.nan
    checked = np.where(rng.random(n_rows) < rng.choice([0, 0.2, 1]), rng.permutation(labels), np.nan)
    labels[rng.random(n_rows) < rng.choice([0, 0, 0.3])] = np.nan
    weights = [None, None, rng.integers(3, size=n_rows).astype(float), rng.lognormal(0, 5, n_rows)][rng.integers(4)]
    metas = [DiscreteVariable("checked", NAMES[:n_classes]), StringVariable("Suspicion")]
    domain = Domain(features, DiscreteVariable("y", NAMES[:n_classes]), metas)
    cells = np.column_stack([checked, np.full(n_rows, "text", dtype=object)])
    data = Table.from_numpy(domain, np.zeros_like(x), labels, cells, weights).copy()
    with data.unlocked_reference():  # from_numpy would drop the infinities
        data.X = sp.csr_matrix(x) if x.size and rng.random() < 0.25 else x
    return data


def contents(data):
    x = data.X.toarray() if sp.issparse(data.X) else data.X
    return x.tobytes(), data.Y.tobytes(), data.W.tobytes(), str(data.metas.tolist()), data.domain, dict(data.attributes)


@contextmanager
def sound_or_refused(*inputs):
    before = [contents(data) for data in inputs]
    try:
        yield
        outcomes.append(True)
    except ValueError as error:
        outcomes.append(False)
        origin = traceback.extract_tb(error.__traceback__)[-1]
        ours = Path(api.__file__).parent in Path(origin.filename).parents and origin.line.startswith("raise")
        if not ours:
            raise
    assert [contents(data) for data in inputs] == before


def assert_shares(values):
    assert ((values >= 0) & (values <= 1 + 1e-9)).all()
    np.testing.assert_allclose(values.sum(axis=-1), 1)


def assert_sound(model, data):
    assert_shares(chances(model, data))
    assert_shares(model.noise.matrix)
    assert_shares(model.noise.class_shares)
    if (ends := model.noise.rate_intervals) is not None:
        assert ((ends > -1e-9) & (ends < 1 + 1e-9)).all()
    assert "nan" not in str(model.noise) and len(model.noise.to_table()) == len(model.noise.classes)
    np.testing.assert_allclose(chances(pickle.loads(pickle.dumps(model)), data), chances(model, data))


@pytest.mark.parametrize("method", ["auto", "em", "formula", "unlabeled"])
@quick
@given(
    tables(),
    st.one_of(st.none(), st.none(), noises),
    st.sampled_from([None, None, "checked"]),
    st.sampled_from([1, 1, 0]),
)
def test_the_learner(method, data, noise, verified, smoothing):
    with sound_or_refused(data):
        noise = None if method == "unlabeled" else noise  # which it would always refuse
        model = api.NaiveBayesCCCNLearner(method, noise=noise, verified=verified, smoothing=smoothing)(data)
        assert_sound(model, data)
        assert all(np.isfinite(part).all() for part in model.log_cont_prob) and len(model.domain.attributes)


@pytest.mark.parametrize("method", ["auto", "em", "formula"])
@quick
@given(tables(), st.sampled_from([None, None, 0, 0.5]))
def test_the_pu_learner(method, data, share):
    with sound_or_refused(data):
        assert_sound(api.NaiveBayesPULearner("a", method, unlabeled_share=share)(data), data)


@quick
@given(tables(), st.one_of(st.none(), tables()))
def test_the_prior(data, unlabeled):
    with sound_or_refused(data, *[unlabeled] * (unlabeled is not None)):
        prior = api.estimate_prior(data, "a", unlabeled=unlabeled)
        assert all(0 <= share <= 1 for share in (prior.unlabeled_share, *prior.unlabeled_interval))
        assert "nan" not in str(prior) and len(prior.to_table()) == 2


@quick
@given(tables())
def test_combining(data):
    with sound_or_refused(data):
        both = api.combine_positive_unlabeled(data, data[::2], "a")
        assert len(both) == len(data) + len(data[::2]) and set(both.Y) <= {0, 1}


@quick
@given(
    tables(),
    st.one_of(st.none(), noises),
    st.sampled_from([None, None, NaiveBayesLearner(), TreeLearner()]),
    st.sampled_from([None, {"a": 0.3}, {"a": 1}]),
)
def test_the_corrected_learner(data, noise, base, shares):
    with sound_or_refused(data):
        assert_sound(api.NoiseCorrectedLearner(base, noise=noise, class_shares=shares)(data), data)


@quick
@given(tables(), st.sampled_from([None, None, NaiveBayesLearner()]), st.sampled_from([None, "checked"]))
def test_label_issues(data, learner, verified):
    with sound_or_refused(data):
        found = api.find_label_issues(data, learner, verified=verified)
        used = ~np.isnan(data.Y) & (data.W > 0 if data.has_weights() else True)
        for column in found.domain.metas[-3:-1]:
            assert ((found.get_column(column)[used] >= 0) & (found.get_column(column)[used] <= 1)).all()
        np.testing.assert_array_equal(found.ids, data.ids)


@quick
@given(tables(), noises, rates, st.booleans())
def test_spoiling_labels(data, noise, frequency, exact):
    with sound_or_refused(data):
        noisy = api.LabelNoise(noise, exact=exact)(data)
        assert noisy.domain == data.domain and (np.isnan(noisy.Y) == np.isnan(data.Y)).all()
    with sound_or_refused(data):
        assert (data.Y[api.HidePositives("a", frequency, exact=exact)(data).Y == 0] == 0).all()


@quick
@given(tables(), noises, st.sampled_from([None, "a"]), st.booleans())
def test_corrected_scores(data, noise, target, constant):
    size = len(data.domain.class_var.values)
    guesses = np.random.default_rng(0).dirichlet(np.ones(size), (1, 1 if constant else len(data)))
    guesses = np.broadcast_to(guesses, (1, len(data), size))
    results = Results(data, actual=data.Y, predicted=guesses.argmax(axis=2).astype(float), probabilities=guesses)
    with sound_or_refused(data):
        scores = api.corrected_scores(results, noise, target=target)
        assert not ((scores.X < 0) | (scores.X > 1)).any()
        assert all(scores.get_column("Note")[np.isnan(scores.get_column("Corrected"))])


@settings(max_examples=30)
@given(tables(), st.sampled_from([{"rates": [0, 1]}, {"sizes": [2, 30], "noise": 0.2}]))
def test_the_noise_curve(data, sweep):
    with sound_or_refused(data):
        curve = api.noise_curve(data, [api.NaiveBayesCCCNLearner("em")], folds=2, **sweep)
        assert len(curve) == 2 and all(curve.get_column("Failure")[np.isnan(curve.get_column("Accuracy"))])


@quick
@given(st.integers(0, 30), st.integers(0, 5), st.integers(1, 4), st.integers(1, 4), st.sampled_from([0, 1, 5]), rates)
def test_generated_data(rows, features, values, classes, separation, dependence):
    with sound_or_refused():
        train, test, model = api.naive_bayes_data(
            rows,
            test_rows=9,
            features=features,
            values=values,
            classes=classes,
            separation=separation,
            dependence=dependence,
        )
        assert train.X.shape == (rows, features)
        assert_sound(model, test)


groups = st.sampled_from([None, None, "checked", "x0"])


@quick
@given(
    tables(),
    st.sampled_from(["fix", "measure"]),
    st.sampled_from([None, "checked"]),
    st.sampled_from([None, None, "a"]),
    groups,
)
def test_next_rows(data, goal, verified, positive, group):
    with sound_or_refused(data):
        rows = api.Audit(data, verified=verified, positive=positive, groups=group).next_rows(30, goal)
        assert len(set(rows)) == len(rows) <= 30 and not (positive and (data.Y[rows] == 0).any())
        assert not verified or np.isnan(data.get_column("checked")[rows]).all()


@quick
@given(tables(), st.sampled_from([None, 0.5]), groups, st.booleans())
def test_mending(data, threshold, group, own):
    given = np.random.default_rng(0).dirichlet(np.ones(len(data.domain.class_var.values)), len(data)) if own else None
    with sound_or_refused(data):
        mended = api.mend_labels(data, verified="checked", threshold=threshold, groups=group, probabilities=given)
        answers = data.get_column("checked")
        assert (np.isnan(answers) | (answers == mended.Y)).all()
        np.testing.assert_array_equal(mended.get_column("Old label"), data.Y)


@quick
@given(tables(), groups)
def test_the_prior_with_answers(data, group):
    with sound_or_refused(data):
        prior = api.estimate_prior(data, "a", verified="checked", groups=group)
        assert all(0 <= share <= 1 for share in (prior.unlabeled_share, *prior.unlabeled_interval))


@quick
@given(tables())
def test_measured_scores(data):
    size = len(data.domain.class_var.values)
    guesses = np.random.default_rng(0).dirichlet(np.ones(size), (2, len(data)))
    results = Results(data, actual=data.Y, predicted=guesses.argmax(axis=2).astype(float), probabilities=guesses)
    with sound_or_refused(data):
        scores = api.corrected_scores(results, verified="checked")[:-1]
        assert not ((scores.X < 0) | (scores.X > 1)).any()
        assert all(scores.get_column("Note")[np.isnan(scores.get_column("Corrected"))])


@pytest.mark.parametrize("method", ["auto", "em", "majority"])
@settings(max_examples=30)
@given(
    tables(),
    st.sampled_from(
        [
            {"raters": ["y", "checked"]},
            {"raters": ["y"], "verified": "checked"},
            {"rater": "checked"},
            {"rater": "Suspicion", "item": "x0"},
        ]
    ),
    st.booleans(),
)
def test_combining_raters(method, data, columns, abstain):
    if "rater" in columns:  # with a row for each vote, weights are always refused
        data = with_weights(data, np.ones(len(data)))
    with sound_or_refused(data):
        found = api.combine_raters(data, method=method, abstain=abstain, **columns)
        assert_shares(found.probabilities)
        assert len(found.table) == len(found.probabilities) and "nan" not in str(found)
        for noise in found.raters.values():
            assert_shares(noise.matrix)
