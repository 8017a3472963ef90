"""Combining raters, as single calls."""

from collections.abc import Sequence
from dataclasses import replace

from Orange.data import Table, Variable

from ...tables.cells import named_column
from ...tables.own_columns import own_columns
from ...tables.phrases import listed
from ...tables.validation import seed_of
from ...votes.classes import vote_spelling
from ...votes.export import read_export
from ...votes.guessing import guess_unpacked
from ...votes.raters import questions_in_names
from ...votes.structure import Coded
from ...votes.tools import Unpacked, unpacked
from ...votes.vote_forms import COUNTS, IN_THE_NAMES, LONG, NOMINAL, ORDINAL, TRANSPOSED, WIDE, Reading, VoteForm
from .pooling import RATER_METHODS, Pooling
from .questions import QuestionConsensus
from .result import Consensus

COLUMNS_OF = {WIDE: "raters", TRANSPOSED: "items", COUNTS: "counts of the classes"}
FORMS_OF_VOTES = (
    "Name a column for each rater, or the columns of the item and the rater in a table with a row for each vote."
)


def combine_raters(
    data: Table,
    raters: Sequence[str] | None = None,
    *,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    method: str = "auto",
    verified: str | None = None,
    abstain: bool = False,
    seed: int = 0,
    scale: str = "nominal",
    features: Sequence[str] | None = None,
    items: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
) -> Consensus:
    """Combine raters' votes into one label for each item, and judge the raters.

    Votes may be categorical, text or whole numbers, and are matched whatever their case and spaces. If no column
    is named and the table has no target, the columns are guessed, and ``repairs`` says how.

    Parameters
    ----------
    data : Table
        Exports of labelling tools are first unpacked. A whole row weight counts as so many items.
    raters : sequence of str, optional
        For a table with a column for each rater: their names. By default, the table's targets.
    item, rater, label : str, optional
        For a table with a row for each vote: those columns. ``label`` defaults to the target.
        With ``rater`` alone each row is an item, and the features tell which rater or site is careless.
    method : {"auto", "em", "majority"}
        ``"auto"`` shrinks raters towards each other, and uses the features. ``"em"`` is Dawid and Skene's plain
        maximum likelihood on the votes.
    verified : str, optional
        A column with the right label where someone has checked. An item with "no class" there gets no consensus,
        and its votes are left out of the raters' figures.
    abstain : bool
        A missing vote is an abstention that says something, as when a rule does not fire.
    seed : int
    scale : {"nominal", "ordinal"}
        For the agreement. Ordinal grades are numbers, or words in their ``order``.
    features : sequence of str, optional
        The features that describe the items. By default, those that are the same in all rows of an item, but for IDs,
        bookkeeping, gold answers and the columns that this add-on has added.
    items : sequence of str, optional
        For a table with a row for each rater: the items' columns. ``rater`` may name the rows.
    counts : sequence of str, optional
        For a table with a column for each class, which holds its number of votes: those columns.
    order : sequence of str, optional
        The grades, from the lowest. By default that of the columns' values, or the usual one for common words.

    Returns
    -------
    Consensus

    Examples
    --------
    >>> from Orange.data import Domain, StringVariable
    >>> columns = [StringVariable(name) for name in ("Ann", "Bo", "Cy")]
    >>> rows = [["cat", "Cat", "dog"], ["dog", "dog", ""], ["cat", "", "cat"]]
    >>> consensus = combine_raters(Table.from_list(Domain([], metas=columns), rows), ["Ann", "Bo", "Cy"])
    >>> [row["Consensus"].value for row in consensus.table]
    ['cat', 'dog', 'cat']
    """
    source = unpacked(data)
    if counts is None:
        form, repairs = _form(source, raters, item, rater, label, items)
    elif any(one is not None for one in (raters, item, rater, label, items)):
        raise ValueError("With `counts`, name the classes' columns and no others.")
    else:
        form, repairs = VoteForm(COUNTS, _names(source.table, counts, "a class")), []
    if form.question or form.tags:
        where = "the columns' names" if form.question == IN_THE_NAMES else f"'{form.question}'"
        found = f"several questions, in {where}" if form.question else "lists of tags"
        raise ValueError(f"The table seems to hold {found}. Use combine_questions, or name the columns.")
    reading = _reading(source.table, verified, abstain, scale, features, order)
    return _combined(source, form, reading, method, seed, repairs)[""]


def combine_questions(
    data: Table,
    raters: Sequence[str] | None = None,
    *,
    question: str | None = None,
    tags: bool = False,
    item: str | None = None,
    rater: str | None = None,
    label: str | None = None,
    method: str = "auto",
    verified: str | None = None,
    abstain: bool = False,
    seed: int = 0,
    scale: str = "nominal",
    features: Sequence[str] | None = None,
    items: Sequence[str] | None = None,
    order: Sequence[str] | None = None,
) -> QuestionConsensus:
    """Combine raters' votes on several questions or tags, each by itself.

    Parameters
    ----------
    data, raters, item, rater, label, method, verified, abstain, seed, scale, features, items, order
        As for `combine_raters`.
    question : str, optional
        The column that says which question a row answers. Without one, the raters' columns may be named after their
        question and rater, as ``tone_Ann`` and ``topic_Ann`` are.
    tags : bool
        A vote is a list of tags, parted by semicolons, bars, # or commas, or written as JSON. Each tag is a question
        with the classes "no" and "yes". With a row for each vote, a blank says that no tag applies.

    Returns
    -------
    QuestionConsensus

    Examples
    --------
    >>> from Orange.data import Domain, StringVariable
    >>> columns = [StringVariable(name) for name in ("photo", "asked", "Ann", "Bo")]
    >>> rows = [["1", "animal", "cat", "cat"], ["1", "sharp", "no", "no"]]
    >>> rows += [["2", "animal", "dog", "dog"], ["2", "sharp", "yes", "yes"]]
    >>> votes = Table.from_list(Domain([], metas=columns), rows)
    >>> found = combine_questions(votes, ["Ann", "Bo"], item="photo", question="asked")
    >>> [(row["animal"].value, row["sharp"].value) for row in found.table]
    [('cat', 'no'), ('dog', 'yes')]
    """
    data = (source := unpacked(data)).table
    form, repairs = _form(source, raters, item, rater, label, items)
    form = replace(form, question=_name(data, question, "questions") or form.question, tags=bool(tags) or form.tags)
    if (
        form.form == WIDE
        and not form.question
        and questions_in_names([Coded.of(data, data.domain[name]) for name in form.raters])
    ):
        form = replace(form, question=IN_THE_NAMES)
    if not (form.question or form.tags):
        raise ValueError("Name the column of the question, or give tags=True. For one question, use combine_raters.")
    reading = _reading(data, verified, abstain, scale, features, order)
    return QuestionConsensus(_combined(source, form, reading, method, seed, repairs))


def _combined(
    source: Unpacked, form: VoteForm, reading: Reading, method: str, seed: int, repairs: list[str]
) -> dict[str, Consensus]:
    if method not in RATER_METHODS:
        raise ValueError(f"There is no method {method!r}. Use one of {listed(RATER_METHODS)}.")
    seed, export = seed_of(seed), read_export(source, form, reading)
    named = {*map(vote_spelling, reading.order)}
    if named and not any({*map(vote_spelling, one.values)} <= named for one in export.questions.values()):
        grades = listed(next(iter(export.questions.values())).values, 10)
        raise ValueError(f"The order must name all the grades, which are {grades}.")
    if wanted := sorted(reading.included & set(export.items.varying)):
        raise ValueError(
            f"{listed(wanted)} differs between the votes on one item, so it cannot describe it. Leave it out."
        )
    if gold := listed(export.items.gold, 3):
        repairs = [*repairs, f"Not used as a feature, since it seems to hold labels of its own: {gold}."]
    questions = {name: replace(one, repairs=(*repairs, *one.repairs)) for name, one in export.questions.items()}
    export = replace(export, questions=questions)
    return {name: Pooling(export, name, method, seed).consensus(one.answers) for name, one in questions.items()}


def _form(
    source: Unpacked,
    raters: Sequence[str] | None,
    item: str | None,
    rater: str | None,
    label: str | None,
    items: Sequence[str] | None,
) -> tuple[VoteForm, list[str]]:
    data = source.table
    own = own_columns(data)
    targets = tuple(var.name for var in data.domain.class_vars if var.name not in own)
    form = VoteForm(item=_name(data, item, "items"), rater=_name(data, rater, "raters"))
    if items is not None:
        if raters is not None or item is not None or label is not None or not len(items):
            raise ValueError("With `items`, name the items' columns, and no other column but the `rater`.")
        return replace(form, form=TRANSPOSED, raters=_names(data, items, "an item")), []
    if rater is not None:
        if raters is not None:
            raise ValueError(f"Give either `raters` or `rater`, not both. {FORMS_OF_VOTES}")
        if label is None and len(targets) != 1:
            raise ValueError("The column of the votes is not named. Give it as the label, or make it the target.")
        return replace(form, form=LONG, label=_name(data, label, "votes") or targets[0]), []
    if label is None and (names := targets if raters is None else _names(data, raters, "a rater")):
        return replace(form, form=WIDE, raters=names), []
    if raters is None and item is None and label is None:
        guess = guess_unpacked(source)
        if guess.other_votes:
            raise ValueError(
                f"{listed([guess.form.label, *guess.other_votes])} could each hold the votes. Name one, as in "
                f"item={guess.form.item!r}, rater={guess.form.rater!r}, label={guess.form.label!r}."
            )
        if (form := guess.form).is_complete:
            return form, [f"The columns were guessed: {_in_words(form)}."]
    if form.form == LONG:
        raise ValueError(f"No column is plainly the vote, though {_in_words(form)}. Name all three.")
    misread = " If the table's columns look wrong, remove what stands above the file's header."
    raise ValueError(f"The raters are not named. {FORMS_OF_VOTES}{misread}")


def _in_words(form: VoteForm) -> str:
    if form.form != LONG:
        return f"the {COLUMNS_OF[form.form]} are {listed(form.raters)}"
    roles = {"item": form.item, "rater": form.rater, "question": form.question, "vote": form.label}
    return ", ".join(f"the {role} is '{name}'" for role, name in roles.items() if name)


def _name(data: Table, name: object, purpose: str) -> str:
    return "" if name is None else named_column(data.domain, name, purpose).name


def _names(data: Table, names: Sequence[str], purpose: str) -> tuple[str, ...]:
    every = [names] if isinstance(names, str | Variable) else names
    return tuple(named_column(data.domain, name, purpose).name for name in every)


def _reading(
    data: Table,
    verified: str | None,
    abstain: bool,
    scale: str,
    features: Sequence[str] | None,
    order: Sequence[str] | None,
) -> Reading:
    if scale not in (NOMINAL, ORDINAL):
        raise ValueError(f"There is no scale {scale!r}. Use '{NOMINAL}' or '{ORDINAL}'.")
    if order is not None and (scale != ORDINAL or isinstance(order, str)):
        raise ValueError(f"`order` is a list of the grades, and needs scale='{ORDINAL}'.")
    reading = Reading(verified, bool(abstain), scale, order=() if order is None else tuple(map(str, order)))
    if features is None:
        return reading
    included, every = frozenset(_names(data, features, "features")), {var.name for var in data.domain.attributes}
    if others := sorted(included - every):
        raise ValueError(f"{listed(others)} is not among the table's features. Make it one with Select Columns.")
    return replace(reading, included=included, excluded=frozenset(every - included))
