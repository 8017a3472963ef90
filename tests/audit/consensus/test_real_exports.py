"""Each way in which votes really come gives the clean file's result, or no figure and the cause."""

import json

import krippendorff
import numpy as np
import pandas as pd
import pytest
from Orange.data import table_from_frame

from orangecontrib.labelnoise import combine_questions, combine_raters
from orangecontrib.labelnoise.tables.outputs import with_weights
from orangecontrib.labelnoise.votes.classes import vote_spelling
from tests.audit.consensus.test_agreement import graded
from tests.exports import crowdflower, labels, mechanical_turk, read, tagged, votes

MOODS, PEOPLE, SEVERITY = (
    ("negative", "neutral", "positive"),
    ["Ann", "Bo", "Cy"],
    ["none", "mild", "moderate", "severe"],
)


def long(seed=0, **options):
    return votes(seed, 120, **{"classes": MOODS, "wrong": 0.12} | options)[0]


def wide(frame, names=PEOPLE):
    return frame.pivot(index="item", columns="rater", values="vote").set_axis(names, axis=1).reset_index(drop=True)


def alpha_of(frame, scale="nominal"):
    """By another package."""
    frame = wide(frame, sorted({*frame.rater})) if "vote" in frame else frame
    codes = pd.factorize(frame.to_numpy().ravel(), sort=True)[0].reshape(frame.shape)
    return pytest.approx(krippendorff.alpha(np.where(codes < 0, np.nan, codes).T, level_of_measurement=scale))


def grades(seed=0, n_grades=5, blanks=0.15):
    return pd.DataFrame(graded(seed, 200, 3, (1 / n_grades,) * n_grades, 0.3, blanks) + 1, columns=PEOPLE).astype(
        "Int64"
    )


@pytest.mark.parametrize("form", ["{}.", "**{}**", '"{}"', "{}!\n", "`{}`."])
def test_a_model_that_decorates_its_answers(form):
    clean = wide(long())
    found = combine_raters(table_from_frame(clean.assign(Bo=[form.format(vote.title()) for vote in clean.Bo])))
    assert found.agreement == alpha_of(clean) and found.classes == MOODS and found.raters["Bo"].overall_rate < 0.25


def test_signs_that_are_part_of_a_name_stay():
    names = ["C", "C#", "C++", "A", "A-", "A*", "-1", "1", ".5", "5", "yes?", "yes", "*", "5'"]
    assert len({*map(vote_spelling, names)}) == len(names)


@pytest.mark.parametrize("words", [{"positive": "pos"}, dict(zip(MOODS, "012", strict=True))])
def test_a_rater_with_other_words_for_the_classes_is_refused(words):
    clean = wide(long())
    with pytest.raises(ValueError, match="'Bo' never votes.*one name in Edit Domain"):
        combine_raters(read(clean.assign(Bo=clean.Bo.replace(words))), PEOPLE)


@pytest.mark.parametrize(
    "n_raters, lost, classes", [(5, 0, MOODS), (12, 0.4, MOODS), (3, 0, ("no", "yes")), (60, 0, MOODS)]
)
def test_a_column_of_counts_for_each_class(n_raters, lost, classes):
    frame, truth = votes(0, 150, n_raters, n_raters, 0.15, classes)
    frame = frame.sample(frac=1 - lost, random_state=0)
    data = read(pd.crosstab(frame["item"], frame.vote).reset_index(drop=True).rename_axis("number").reset_index())
    for found in combine_raters(data), combine_raters(data, counts=classes):
        assert found.agreement == alpha_of(frame) and np.mean(labels(found.table) == truth) > 0.9
        assert found.verdict.startswith(f"{len(frame):,} votes by unnamed raters") and not found.warnings
        assert found.raters["Any rater"].overall_rate == pytest.approx(0.15, abs=0.04)
    with pytest.raises(ValueError, match="look like counts.*counts="):
        combine_raters(data, classes)


@pytest.mark.parametrize("lost", [0, 0.4])
@pytest.mark.parametrize("others", [["count"], ["class"], ["count", "class"]])
def test_a_total_and_the_winning_class_are_no_counts(others, lost):
    frame = long(n_raters=9, each=9).sample(frac=1 - lost, random_state=0)
    counts = pd.crosstab(frame["item"], frame.vote)
    extra = pd.DataFrame({"count": counts.sum(axis=1), "class": counts.to_numpy().argmax(axis=1)})
    assert combine_raters(read(counts.join(extra[others]))).agreement == alpha_of(frame)


def test_counts_may_have_blanks_for_zeros():
    frame = long(n_raters=5, each=5)
    assert combine_raters(read(pd.crosstab(frame["item"], frame.vote).replace(0, np.nan))).agreement == alpha_of(frame)


def test_counts_with_blanks_and_uneven_totals_must_be_named():
    frame = long(n_raters=9, each=9).sample(frac=0.6, random_state=0)
    data = read(pd.crosstab(frame["item"], frame.vote).replace(0, np.nan))
    with pytest.raises(ValueError, match="less than chance.*counts="):
        combine_raters(data)
    assert combine_raters(data, counts=MOODS).agreement == alpha_of(frame)


def test_shares_are_no_counts():
    with pytest.raises(ValueError, match="whole numbers.*'a' has other numbers"):
        combine_raters(read(pd.DataFrame({"a": [0.25, 1], "b": [0.75, 0]})), counts=["a", "b"])


@pytest.mark.parametrize("code", [99, -1, "None", "-", -99, 9, 999])
@pytest.mark.parametrize("scale", ["nominal", "ordinal"])
@pytest.mark.parametrize("lowest", [0, 1])
def test_a_code_for_a_missing_vote(code, scale, lowest):
    clean = grades() - 1 + lowest
    found = combine_raters(read(clean.astype(object).where(clean.notna(), code)), scale=scale)
    assert found.agreement == alpha_of(clean.astype(float), scale) and f"cells with '{code}'" in " ".join(found.repairs)


@pytest.mark.parametrize(
    "scale", [(-2, -1, 0, 1, 2), (-2, -1, 1, 2), (1, 3, 5, 7, 9), (-1, 0, 1), (-1, 1), (-1, 0, 1, 2, 3)]
)
def test_grades_that_look_like_codes_are_kept(scale):
    clean = grades(n_grades=len(scale)).astype(float).replace(dict(enumerate(scale, 1)))
    assert combine_raters(read(clean), PEOPLE, scale="ordinal").agreement == alpha_of(clean, "ordinal")


def test_a_zero_that_may_be_a_missing_vote_is_refused_until_it_is_named_as_a_grade():
    data = read(zeros := grades().fillna(0))
    with pytest.raises(ValueError, match="on 0 no better than chance"):
        combine_raters(data, scale="ordinal")
    assert combine_raters(data, scale="ordinal", order=range(6)).agreement == alpha_of(zeros.astype(float), "ordinal")


@pytest.mark.parametrize(
    "words", [SEVERITY, ["Never", "Rarely", "Often", "Always"], ["2 stars", "4 stars", "8 stars", "10 stars"]]
)
def test_grades_in_common_words_get_their_usual_order(words):
    clean = grades(n_grades=4).astype(float)
    found = combine_raters(read(clean.replace(dict(enumerate(words, 1)))), scale="ordinal")
    assert found.agreement == alpha_of(clean, "ordinal") and " < ".join(words) in found.verdict


def test_a_consensus_refuses_to_drop_copies_from_its_export_as_from_its_table():
    audit = combine_raters(read(grades()), PEOPLE).audit()
    for output in (audit.mended, audit.export):
        with pytest.raises(ValueError, match="no overview"):
            output(drop="copies")


def test_other_words_need_an_order():
    clean, words = grades(n_grades=4).astype(float), ["egg", "larva", "pupa", "adult"]
    data = read(clean.replace(dict(enumerate(words, 1))))
    with pytest.raises(ValueError, match="votes suggest 'adult', 'pupa', 'larva' and 'egg'.*order="):
        combine_raters(data, scale="ordinal")
    found = combine_raters(data, scale="ordinal", order=words)
    assert found.agreement == alpha_of(clean, "ordinal") and found.classes == tuple(words)
    assert combine_raters(data, scale="ordinal", order=np.array(words)).classes == tuple(words)
    with pytest.raises(ValueError, match="must name all the grades"):
        combine_raters(read(clean.replace(dict(enumerate(SEVERITY, 1)))), scale="ordinal", order=SEVERITY[1:])


def test_the_weighted_measures_have_the_fields_names():
    found = combine_raters(read(grades()), PEOPLE[:2], scale="ordinal")
    assert {"Gwet's AC2", "Cohen's weighted kappa"} < {*found.agreements.get_column("Measure")}


def test_tags_joined_as_doccano_does():
    found, clean = (combine_questions(read(tagged(join=join)[0])) for join in ("#".join, "; ".join))
    assert str(found) == str(clean) and len(found) == 3


def zooniverse(frame, **others):
    tasks = [{"T0": vote} | {task: own[row] for task, own in others.items()} for row, vote in enumerate(frame.vote)]
    return pd.DataFrame(
        {
            "classification_id": np.arange(len(frame)) + 10**8,
            "user_name": frame.rater,
            "user_id": pd.factorize(frame.rater)[0] + 700,
            "workflow_id": 5,
            "metadata": json.dumps({"source": "api", "session": None}),
            "annotations": [
                json.dumps(
                    [{"task": task, "task_label": 'Is it, "so"?', "value": value} for task, value in own.items()]
                )
                for own in tasks
            ],
            "subject_ids": frame["item"],
        }
    )


def test_zooniverses_tasks():
    frame, other = long(n_raters=9), long(1, n_raters=9, classes=("dark", "light"))
    assert combine_raters(read(zooniverse(frame))).agreement == alpha_of(frame)
    named = {"item": "subject_ids", "rater": "user_name", "label": "annotations"}
    assert combine_raters(read(zooniverse(frame)), **named).agreement == alpha_of(frame)
    with pytest.raises(ValueError, match="single column.*CSV File Import"):
        combine_questions(read(zooniverse(frame, T1=other.vote)))
    found = combine_questions(table_from_frame(zooniverse(frame, T1=other.vote)))
    assert [one.agreement for one in found.values()] == [alpha_of(frame), alpha_of(other)]
    found = combine_raters(table_from_frame(zooniverse(frame, T1=[f"remark {row}" for row in range(360)])))
    assert found.agreement == alpha_of(frame) and "free text: 'T1'" in " ".join(found.repairs)
    with pytest.raises(ValueError, match="marks or drawings"):
        combine_raters(table_from_frame(zooniverse(frame.assign(vote=[[{"x": 1.5, "y": 2}]] * len(frame)))))


@pytest.mark.parametrize("written", [repr, json.dumps, lambda cells: str(np.array(cells))])
@pytest.mark.parametrize("classes", [MOODS, (1, 2, 3)])
def test_argillas_lists_of_responses_and_users(written, classes):
    frame = long(n_raters=5, classes=classes).assign(status=np.where(np.arange(360) % 20, "submitted", "discarded"))
    lists = frame.groupby("item").agg(lambda cells: written(cells.tolist()))
    lists.columns = ["mood.responses.users", "mood.responses", "mood.responses.status"]
    found = combine_raters(table_from_frame(lists.reset_index(drop=True)))
    assert found.agreement == alpha_of(frame[frame.status == "submitted"]) and len(found.raters) == 5


def test_argillas_records_and_a_list_that_is_cut():
    frame = long()
    records = [
        own.rename(columns={"rater": "user_id", "vote": "value"}).to_json(orient="records")
        for _, own in frame.groupby("item")
    ]
    assert combine_raters(read(pd.DataFrame({"id": range(120), "mood": records}))).agreement == alpha_of(frame)
    with pytest.raises(ValueError, match="row 2 of 'mood' cannot be read"):
        combine_raters(table_from_frame(pd.DataFrame({"mood": [records[0], records[1][:-9]]})))


@pytest.mark.parametrize("n_headers", [1, 2])
@pytest.mark.parametrize("n_people, n_items, classes", [(23, 13, MOODS), (4, 30, (1, 2, 3, 4, 5)), (40, 5, MOODS)])
def test_qualtrics_header_rows(n_headers, n_people, n_items, classes):
    frame = votes(0, n_items, n_people, n_people, 0.12, classes)[0]
    rows = frame.pivot(index="rater", columns="item", values="vote").add_prefix("Q").reset_index(names="ResponseId")
    rows = rows.assign(Progress=100, Finished=True, Status=0, **{"Duration (in seconds)": np.arange(n_people) + 50})
    texts = ["Response ID", *(f"What of {name}, then?" for name in rows.columns[1:])]
    headers = pd.DataFrame([texts, [json.dumps({"ImportId": name}) for name in rows]], columns=rows.columns)
    found = combine_raters(read(pd.concat([headers[:n_headers], rows])))
    assert found.agreement == alpha_of(frame) and f"by {n_people} raters on {n_items} items" in found.verdict
    assert len(found.classes) == len(classes)


@pytest.mark.parametrize(
    "tool, column, mark", [(mechanical_turk, "AssignmentStatus", "Rejected"), (crowdflower, "_tainted", "true")]
)
def test_rejected_and_tainted_work_is_left_out(tool, column, mark):
    frame, spam = long(), long(1, wrong=0.67).assign(rater=lambda frame: frame.rater + "x")
    export = tool(pd.concat([frame, spam], ignore_index=True))
    export.loc[360:, column] = mark
    found = combine_raters(read(export))
    assert found.agreement == alpha_of(frame) and ": 360 rows" in " ".join(found.repairs)


def test_an_items_own_columns_are_not_taken_for_a_tools():
    clean = wide(long())
    own = clean.assign(tainted=np.arange(120) % 2, field=["Start Date", "Response ID", *map(str, range(118))])
    assert combine_raters(read(own), PEOPLE).agreement == alpha_of(clean)


TURK_FORMS = {
    "options": lambda vote: {f"Answer.mood.{mood}": mood == vote for mood in MOODS},
    "radio buttons": lambda vote: {f"Answer.{mood}.on": str(mood == vote).lower() for mood in MOODS},
    "JSON options": lambda vote: {"Answer.taskAnswers": json.dumps([{"mood": {mood: mood == vote for mood in MOODS}}])},
    "JSON buttons": lambda vote: {"Answer.taskAnswers": json.dumps([{mood: {"on": mood == vote} for mood in MOODS}])},
    "JSON label": lambda vote: {"Answer.taskAnswers": json.dumps([{"mood": {"label": vote}, "comments": "fine"}])},
}


@pytest.mark.parametrize("form", TURK_FORMS)
def test_mechanical_turks_answers_are_one_vote(form):
    frame = long(n_raters=7)
    export = (
        mechanical_turk(frame).drop(columns="Answer.sentiment").join(pd.DataFrame(map(TURK_FORMS[form], frame.vote)))
    )
    found = combine_raters(table_from_frame(export) if "JSON" in form else read(export))
    assert found.agreement == alpha_of(frame) and found.classes == MOODS


@pytest.mark.parametrize("name", ["Majority", "final", "final_label", "Adjudicated"])
def test_a_decision_beside_the_raters_is_left_out(name):
    clean = wide(frame := long())
    decided = clean.assign(**{name: clean.mode(axis=1)[0]})
    as_rows = pd.concat([frame, pd.DataFrame({"item": np.arange(120) + 100, "rater": name, "vote": decided[name]})])
    for found in (
        combine_raters(read(decided)),
        combine_raters(read(decided), list(decided)),
        combine_raters(read(as_rows)),
    ):
        assert found.agreement == alpha_of(clean) and not found.table.domain.attributes and len(found.raters) == 3


@pytest.mark.parametrize("classes", [MOODS, (0, 1), (1, 2, 3)])
def test_a_rater_without_blanks_is_kept(classes):
    clean = wide(long(n_raters=4, each=4, classes=classes), [*PEOPLE, "Di"])
    clean[PEOPLE] = clean[PEOPLE].mask(np.random.default_rng(0).random((120, 3)) < 0.5)
    found = combine_raters(
        read(clean.assign(wing=np.random.default_rng(1).choice([*classes[:2]], 120)) if 1 in classes else clean)
    )
    assert found.agreement == alpha_of(clean) and len(found.raters) == 4


def test_two_spellings_are_one_rater_unless_they_vote_on_the_same_items():
    frame = long().replace({"r0": "Ann"})
    frame.loc[(frame.rater == "Ann") & (frame["item"] % 3 == 0), "rater"] = "ann "
    found = combine_raters(read(frame))
    assert {*found.raters} == {"Ann", "r1", "r2"} and "one rater: 'Ann' and 'ann'" in " ".join(found.repairs)
    assert len(combine_raters(read(long().replace({"r0": "A", "r1": "a"}))).raters) == 3


@pytest.mark.parametrize("form", ["{question}_{coder}", "{coder}.{question}", "main {question} - {coder}"])
@pytest.mark.parametrize("topics", [("sport", "money"), MOODS])
def test_columns_named_after_question_and_coder(form, topics):
    clean = {"tone": wide(long()), "topic": wide(long(1, classes=topics))[PEOPLE[:2]]}
    columns = {form.format(question=asked, coder=name): own[name] for asked, own in clean.items() for name in own}
    data = read(pd.DataFrame(columns))
    for found in combine_questions(data), combine_questions(data, list(columns)):
        assert [one.agreement for one in found.values()] == [*map(alpha_of, clean.values())]
        assert {*next(iter(found.values())).raters} == {*PEOPLE}
    for raters in None, list(columns):
        with pytest.raises(ValueError, match="several questions.*combine_questions"):
            combine_raters(data, raters)


def test_models_with_several_prompts_answer_one_question():
    names = ["gpt_short", "gpt_long", "llama_short", "llama_long"]
    assert combine_raters(read(clean := wide(long(n_raters=4, each=4), names))).agreement == alpha_of(clean)


@pytest.mark.parametrize("clean", [wide(long()), grades()], ids=["words", "numbers"])
def test_a_header_that_was_read_as_a_row_is_refused(clean):
    with pytest.raises(ValueError, match="Row 1 holds names or units"):
        combine_raters(read(pd.concat([pd.DataFrame([["Smith", "Li", "Roy"]], columns=PEOPLE), clean])))
    rare = pd.concat([pd.DataFrame([["other"] * 3], columns=PEOPLE), wide(long())])
    assert combine_raters(read(rare)).agreement == alpha_of(rare)


def test_a_stray_word_does_not_make_a_code_a_class():
    (coded := grades().fillna(99).astype(object)).iloc[9, 0] = "#REF!"
    assert "99" not in combine_raters(read(coded)).classes


def test_a_few_raters_in_rows_and_merged_ids_are_refused():
    turned = wide(votes(0, 6, 20, 20, 0.1)[0], [f"p{one}" for one in range(20)]).T.add_prefix("q")
    with pytest.raises(ValueError, match="raters seem to be in the rows"):
        combine_raters(read(turned.reset_index(names="coder")), list(turned))
    frame = long().assign(item=lambda frame: frame["item"].map(lambda item: f"{item // 3}.{(1, 2, 10)[item % 3]}"))
    with pytest.raises(ValueError, match="1.1 equals 1.10"):
        combine_raters(read(frame), item="item", rater="rater", label="vote")


def test_whole_weights_count_items_and_others_are_refused():
    clean = wide(long())
    patterns = clean.value_counts().reset_index()
    data, counts = read(patterns[PEOPLE]), patterns["count"].to_numpy(float)
    assert (
        str(combine_raters(with_weights(data, counts))).split("\n")[:4]
        == str(combine_raters(read(clean))).split("\n")[:4]
    )
    for weighted in with_weights(data, counts / 7), with_weights(read(long()), np.arange(360.0)):
        with pytest.raises(ValueError, match="weights, which can only count items"):
            combine_raters(weighted)
