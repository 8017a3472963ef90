import ast

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orangecontrib.labelnoise.answers.comparison import FOUND
from orangecontrib.labelnoise.answers.log import AnswerLog
from orangecontrib.labelnoise.answers.storage import load_log, stored_log
from orangecontrib.labelnoise.core.features.rows import UNCHECKED
from orangecontrib.labelnoise.core.truth.record import BY_FIX
from orangecontrib.labelnoise.tables.answers.answer_column import NO_CLASS, NOT_SURE
from tests.answers.worlds import KINDS, N_ITEMS, World

PLACE = st.integers(0, 1000)
STEPS = st.one_of(
    st.tuples(st.just("answer"), st.lists(PLACE, min_size=1, max_size=3), st.sampled_from([0, 1, NOT_SURE, NO_CLASS])),
    st.tuples(st.just("answer"), st.lists(PLACE, min_size=5, max_size=9), st.sampled_from([0, 1])),
    st.tuples(st.just("rows"), st.sampled_from(["reverse", "shuffle", "filter", "append", "prepend", "all"]), PLACE),
    st.tuples(st.just("rename"), st.sampled_from(["fraud", "no", "yes", "id", "x0", "x3"])),
    st.tuples(st.sampled_from(["edit", "model", "origin", "question", "sparse"]), PLACE),
    st.tuples(st.sampled_from(["undo", "crash"])),
)


def moved(rows, how, seed):
    rng, others = np.random.default_rng(seed), [item for item in range(N_ITEMS) if item not in rows][:7]
    return {
        "reverse": rows[::-1],
        "shuffle": rng.permutation(rows).tolist(),
        "filter": [item for item in rows if rng.random() < 0.7] or rows,
        "append": [*rows, *others],
        "prepend": [*others, *rows],
        "all": range(60),
    }[how]


def after(world, kind, what, seed=0):
    if kind == "rows":
        return world.changed(rows=tuple(moved(world.rows, what, seed)))
    if kind == "rename":
        return world.changed(renamed=world.renamed ^ {what})
    return {
        "edit": world.changed(edits=world.edits ^ {world.rows[what % len(world.rows)]}),
        "model": world.changed(model=what),
        "origin": world.changed(origin=0 if world.origin else what),
        "question": world.changed(question=1 - world.question),
        "sparse": world.changed(is_sparse=not world.is_sparse),
    }[kind]


@pytest.mark.parametrize("has_id", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=6)
@given(st.lists(STEPS, min_size=4, max_size=14))
def test_no_sequence_of_steps_loses_or_misplaces_an_answer(kind, has_id, steps):
    """The truth is a plain list of what was said about which item, in which table and on which question."""
    world, log, said = World(kind, has_id), AnswerLog(), []
    for step, *arguments in [("answer", [0, 17, 31], 1), *steps]:
        log = log.on(world.index())
        if step == "answer":
            rows = sorted({place % len(world.rows) for place in arguments[0]})
            log = log.answered(np.array(rows), arguments[1], BY_FIX)
            said += [(world, world.rows[row], arguments[1]) for row in rows]
        elif step == "undo":
            log, said = log.undone(), [one for place, one in enumerate(said) if place not in log.to_undo]
        elif step == "crash":
            log = load_log(ast.literal_eval(repr(stored_log(log))))
        else:
            world = after(world, step, *arguments)
        log, expected = log.on(world.index()), np.full(len(world.rows), UNCHECKED)
        for (then, item, answer), row, state in zip(said, log.rows, log.entries["state"], strict=True):
            is_there = (then.origin, then.question) == (world.origin, world.question) and item in world.rows
            if state == FOUND:
                assert is_there and world.rows[row] == item
                expected[row] = answer
            elif is_there and (has_id or kind == "numbers") and not (then.renamed ^ world.renamed) & {"no", "yes"}:
                assert len(set(then.rows) & set(world.rows)) < 25, "rows that are plain to see were not found"
        np.testing.assert_array_equal(log.answers, expected)
    for place, (then, item, answer) in enumerate(said):
        entry = log.on(then.index()).entries[place]
        assert (entry["state"], then.rows[entry["last"]["position"]], entry["last"]["answer"]) == (FOUND, item, answer)
