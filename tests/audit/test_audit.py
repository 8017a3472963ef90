"""What an audit says and mends, on labels whose mistakes are not random."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.data.io import CSVReader
from scipy.special import expit
from sklearn.metrics import average_precision_score

from orangecontrib.labelnoise import Audit, NaiveBayesCCCNLearner, estimate_prior, find_label_issues, mend_labels
from tests.audits import anew, column, is_held, mistakes_left, tell, work
from tests.data import add_column, blobs, by_a_model, codes, flipped, human_labels, relabel, table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def judged():
    return by_a_model(1000)


def test_without_answers_nothing_says_that_the_labels_are_right(judged):
    data, truth = judged
    audit, clean = Audit(data, text="text"), blobs(300, apart=4)
    assert np.mean(truth != data.Y) > 0.15 and audit.noise.overall_rate < 0.05
    for noise in (audit.noise, Audit(clean).noise, NaiveBayesCCCNLearner("em")(clean).noise):
        lead, *rest = noise.verdict.split(". ")
        assert "%" not in lead and "no wrong" not in str(noise) and "at least 50 random rows" in rest[-1]
        assert "random noise" in noise.verdict.lower()
    assert audit.noise.verdict.startswith(f"About {audit.noise.n_disputed} of the 1,000 labels do not fit")
    assert "no hidden" not in estimate_prior(clean, "1").verdict and "To measure" in estimate_prior(clean, "1").verdict


@pytest.mark.parametrize("roles", [[], ["confidence"], ["text"], ["confidence", "text"]], ids=str)
def test_any_mix_of_columns_ranks_and_measures(judged, roles):
    data, truth = judged
    audit, wrong = Audit(data, **{role: role * (role in roles) for role in ("confidence", "text")}), truth != data.Y
    precision = average_precision_score(wrong, column(audit, "Suspicion"))
    assert precision > wrong.mean() + 0.1 if roles else "no_signal" in codes(audit.noise)
    assert sum(is_held(work(anew(audit, seed), truth, ("measure", 60)), truth) for seed in range(10)) >= 8
    assert audit.issues.domain.attributes == audit.mended().domain.attributes == ()


def test_the_scale_of_the_confidence_plays_no_part(judged):
    data, _ = judged
    level = np.digitize(data.get_column("confidence").astype(float), [0.6, 0.8])
    first, *others = (
        column(Audit(add_column(data, variable, cells), confidence="sure", text=""), "P(wrong)")
        for variable, cells in (
            (ContinuousVariable("sure"), level),
            (ContinuousVariable("sure"), np.log(level + 1) - 5),
            (DiscreteVariable("sure", ("High", "Low", "Medium")), (level + 1) % 3),
            (DiscreteVariable("sure", ("100%", "5%", "50%")), (level + 1) % 3),
        )
    )
    np.testing.assert_allclose(others, [first] * 3)
    assert first[level == 0].min() > first[level == 2].max()


@pytest.mark.parametrize("seed", range(4))
def test_classes_that_overlap_are_not_mended(seed):
    """Clean labels, in which even the riskiest rows are of the rare class only now and then."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1500, 3))
    data = table(x, rng.random(1500) < 0.08 + 0.45 * expit(5 * (x[:, 0] - 1)), numeric=True)
    audit = Audit(data)
    assert np.sum(column(audit, "Suggested label") != data.Y) > 30
    np.testing.assert_array_equal(audit.mended().Y, data.Y)
    assert [mistakes_left(work(audit, data.Y, ("fix", count)), data.Y) for count in (1, 30)] == [0, 0]


def test_answers_that_bear_the_suggestions_out_let_them_be_applied():
    clean = blobs(1000, features=1, apart=5)
    audit = Audit(flipped(clean, (0.2, 0.2)))
    before = mistakes_left(audit, clean.Y)
    assert before > 150 and mistakes_left(work(audit, clean.Y, ("fix", 20), ("fix", 20)), clean.Y) < before / 4


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_one_surprise_does_not_overturn_the_features(seed, n_classes):
    clean = blobs(1000, seed, n_classes=n_classes, apart=2)
    noisy = flipped(clean, 0.8 * np.eye(n_classes) + 0.2 * (1 - np.eye(n_classes)) / (n_classes - 1), seed)
    audit = Audit(noisy)
    before = np.sum(audit.mended(0.5).Y != clean.Y)
    assert before < 70 and np.sum(work(audit, noisy.Y, ("fix", 1)).mended(0.5).Y != clean.Y) <= before + 6
    assert np.sum(work(audit, noisy.Y, *[("fix", 15)] * 3).mended(0.5).Y != noisy.Y) < 20


def with_a_kind_of_mistake(kind, seed):
    """The labeller takes class 1 for class 0 in a tenth of the rows, which the features cannot learn from labels."""
    rng, clean = np.random.default_rng(seed), blobs(1500, seed, apart=1.2)
    marked, options = rng.random(1500) < 0.1, {}
    if kind == "site":
        data = add_column(clean, DiscreteVariable("site", tuple("abcdefghij")), rng.integers(1, 10, 1500) * ~marked)
    elif kind == "corner":
        data = clean
        for name in "uv":
            data = add_column(data, ContinuousVariable(name), rng.normal(size=1500) + 4 * marked)
    else:
        words = [" ".join(f"w{n}" for n in rng.integers(60, size=5)) + " irony" * int(mark) for mark in marked]
        data, options = add_column(clean, StringVariable("text"), words, meta=True), {"text": "text"}
    wrong = marked & (clean.Y == 1)
    return Audit(relabel(data, clean.Y - wrong), **options), clean.Y, np.flatnonzero(wrong)


@pytest.mark.parametrize("kind, few", [("site", 6), ("corner", 6), ("word", 10)])
def test_a_few_corrections_of_one_kind_raise_and_mend_its_like(kind, few):
    """One word among many takes more corrections to stand out."""
    risen, left = [], []
    for seed in range(3):
        audit, truth, wrong = with_a_kind_of_mistake(kind, seed)
        before = column(audit, "Suspicion")[wrong[few:]].mean()
        risen.append([before, column(tell(audit, truth, wrong[:few]), "Suspicion")[wrong[few:]].mean()])
        work(audit, truth, *[("fix", 5)] * 6)
        left.append(mistakes_left(audit, truth) / np.sum(truth != audit.mended(None).Y))
    before, after = np.mean(risen, axis=0)
    assert before < 0.8 and after > 0.9 and np.mean(left) < 0.8, (risen, left)


def test_corrections_by_hand_say_nothing_of_how_many_labels_are_wrong():
    data, truth = human_labels(800)
    audit = tell(Audit(data), truth, known := np.flatnonzero(truth != data.Y)[::2])
    assert audit.noise.basis != "checked" and mistakes_left(audit, truth) <= len(known) + 8


@pytest.mark.parametrize("suffix", ["tab", "csv", "plain.csv", "xlsx", "pkl"])
def test_the_record_survives_a_file_and_the_audit_goes_on(tmp_path, suffix):
    data, truth = human_labels(300)
    audit = work(Audit(data), truth, ("fix", 20), ("measure", 60))
    waiting, path = audit.next_rows(10), str(tmp_path / f"checked.{suffix}")
    if suffix == "plain.csv":
        CSVReader.write_file(path, audit.data, with_annotations=False)
        Path(path).write_text(Path(path).read_text().replace("Answer,How picked", "ANSWER,how picked "))
    else:
        audit.data.save(path)
    read = Table(path)
    read = read.transform(
        Domain([v for v in read.domain.attributes if v.name != "y"], read.domain["y"], read.domain.metas)
    )
    again = Audit(read)
    assert again.noise.verdict == audit.noise.verdict and "broken_record" not in codes(again.noise)
    np.testing.assert_array_equal(again.next_rows(10), waiting)
    assert "measured by 90 answers" in work(again, truth, ("measure", 30)).noise.verdict
    assert [var.name for var in again.data.domain.metas] == ["Answer", "How picked"]
    assert "How picked" not in again.mended().domain and Audit(again.mended()).noise.basis != "checked"


@pytest.mark.parametrize("damage", ["a cell is edited", "two audits are joined"])
def test_a_damaged_record_is_named_and_its_answers_still_count(damage):
    data, truth = human_labels(300)
    first, second = (
        work(Audit(data[part]), truth[part], ("measure", 60)).data for part in np.split(np.arange(300), [140])
    )
    joined = Table.concatenate([first, second.transform(first.domain)]) if damage.startswith("two") else first.copy()
    with joined.unlocked():
        joined.metas[0, -1] = joined.metas[0, -1] if damage.startswith("two") else "ask Monday"
    audit, answers = Audit(joined), joined.get_column("Answer").astype(float)
    assert "broken_record" in codes(audit.noise) and audit.noise.basis != "checked"
    np.testing.assert_array_equal(audit.mended().Y[answers >= 0], answers[answers >= 0])
    assert work(audit, truth, ("measure", 50)).noise.basis == "checked"


def test_the_single_calls_give_the_audits_tables(judged):
    data, options = judged[0][:300], {"confidence": "confidence", "text": "text"}
    audit = Audit(data, **options)
    np.testing.assert_array_equal(find_label_issues(data, **options).metas.astype(str), audit.issues.metas.astype(str))
    np.testing.assert_array_equal(mend_labels(data, **options).Y, audit.mended().Y)


def test_a_later_answer_replaces_an_earlier_one_and_no_output_changes_afterwards(iris):
    audit = Audit(iris)
    audit.answer(3, "iris-virginica ")
    first = audit.data
    audit.answer([3, 4], ["Iris-versicolor", "not sure"])
    again = pickle.loads(pickle.dumps(audit))
    assert [row["Answer"].value for row in (first[3], *again.data[3:5])] == [
        "Iris-virginica",
        "Iris-versicolor",
        "not sure",
    ]
    assert not {3, 4} & {*audit.next_rows(150), *audit.next_rows(150, "fix")} and not iris.domain.metas


@pytest.mark.parametrize(
    "call, reason",
    [
        (lambda audit: audit.answer([0, 1], ["Iris-setosa", "tulip"]), "no class 'tulip'. Answer by name"),
        (lambda audit: audit.answer([0], [1]), "no class '1'"),
        (lambda audit: audit.answer([0, 1], ["Iris-setosa"]), "2 rows and 1 answer"),
        (lambda audit: audit.answer([150], "Iris-setosa"), "no row 150"),
        (lambda audit: audit.answer([-1], "Iris-setosa"), "no row -1"),
        (lambda audit: audit.answer([True, False], "Iris-setosa"), "whole numbers"),
        (lambda audit: audit.next_rows(5, "all"), "no goal 'all'"),
        (lambda audit: audit.next_rows(-1), "The count"),
        (lambda audit: audit.mended(2), "The threshold"),
        (lambda audit: Audit(audit.data, text="words"), "no column 'words' of text"),
        (lambda audit: Audit(audit.data, confidence="iris"), "target itself"),
        (lambda audit: Audit(audit.data, positive="Iris-setosa", noise=0.1), "Leave out noise"),
    ],
)
def test_bad_input_gives_the_reason_and_records_nothing(iris, call, reason):
    audit = Audit(iris.transform(Domain([], iris.domain.class_var)))
    with pytest.raises(ValueError, match=reason):
        call(audit)
    assert not audit.data.domain.metas
