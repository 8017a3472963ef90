"""Cells that list several tags, such as "sport; politics". Each tag is a question with a yes or a no."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from .cells import BLANKS, spelling, texts_of
from .outputs import rebuilt
from .phrases import listed
from .validation import check_rows

NO_YES = ("no", "yes")
# In the attributes of a tag's target: the name of the column that it was read from
TAG_OF = "tag_of"
# doccano joins them with #, which also ends "C#".
SEPARATORS = [re.compile(pattern) for pattern in (r"[;|\n]", r"(?<=\S)#(?=[^\s#,])", ",")]
NUMBER_WITH_A_COMMA = re.compile(r"\d+,\d+")
MOST_TAGS, LONGEST_TAG = 100, 60


def split_tags(texts: Sequence[str]) -> list[list[str]]:
    """A cell may be a list as JSON or Python writes it. Commas part the tags only if no cell has another separator."""
    separator = next((one for one in SEPARATORS if any(map(one.search, texts))), SEPARATORS[-1])

    def parts(text: str) -> list[str]:
        if text.lstrip().startswith(("[", "{")):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _leaves(ast.literal_eval(text.strip()))
        return separator.split(text)

    return [[" ".join(part.split()) for part in parts(text) if spelling(part) not in BLANKS] for text in texts]


def _leaves(value: object) -> list[str]:
    """Label Studio writes {"choices": ["a", "b"]}."""
    parts = list(value.values()) if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in _leaves(part)] if isinstance(parts, list) else [str(value)]


def holds_tags(texts: Sequence[str]) -> bool:
    """Names of classes have commas too. Tags come in more lists than there are tags, or in lists of several orders."""
    lists = {tuple(map(spelling, tags)) for tags in split_tags(texts) if tags}
    sets, tags = {frozenset(one) for one in lists}, {tag for one in lists for tag in one}
    if len(tags) > MOST_TAGS or any(len(tag) > LONGEST_TAG for tag in tags):
        return False
    if all(text.isdigit() or NUMBER_WITH_A_COMMA.fullmatch(text) for text in texts if text):
        return False
    alone = {one[0] for one in lists if len(one) == 1}
    joins_two = any(len(one & alone) > 1 for one in sets)
    return joins_two or len(sets) < len(lists) or (len(sets) > len(tags) and len({*map(len, sets)}) > 1)


def tag_table(texts: Sequence[str], column: str) -> dict[str, np.ndarray]:
    """For each tag, in its first spelling by the alphabet: whether each text lists it."""
    lists = split_tags(texts)
    names = {spelling(tag): tag for tag in sorted({tag for tags in lists for tag in tags}, reverse=True)}
    if not 0 < len(names) <= MOST_TAGS:
        raise ValueError(
            f"'{column}' has {len(names):,} different tags, and there must be 1 to {MOST_TAGS}. Check that it holds "
            "tags, parted by semicolons, bars, # or commas."
        )
    sets = [{*map(spelling, tags)} for tags in lists]
    return {names[key]: np.array([key in tags for tags in sets]) for key in sorted(names)}


def tag_column(data: Table) -> Variable | None:
    """The target if it lists tags. Orange reads very many different lists as text, which cannot be a target."""
    targets = data.domain.class_vars
    columns = [var for var in targets or data.domain.metas if not var.is_continuous and len(targets) < 2]
    # The first rows rule out a long column of prose quickly.
    likely = (var for var in columns if var.is_discrete or holds_tags(texts_of(data[:1000], var)[0]))
    return next((var for var in likely if (targets or var.is_string) and holds_tags(texts_of(data, var)[0])), None)


def tags_in(data: Table, column: Variable) -> list[str]:
    return list(tag_table(texts_of(data, column)[0], column.name))


def with_tag_as_target(data: Table, tag: str) -> Table:
    """The target says whether a row has this tag, and is blank where its cell is. The lists become a meta."""
    check_rows(data)
    domain, source = data.domain, tag_source(data.domain)
    column = (
        domain[source] if source in domain else domain.class_var if len(domain.class_vars) == 1 else tag_column(data)
    )
    if column is None:
        raise ValueError("The data has no column of tags. Make it the target, in File or Select Columns.")
    texts, index = texts_of(data, column)
    found = {spelling(name): (name, has) for name, has in tag_table(texts, column.name).items()}
    if spelling(str(tag)) not in found:
        raise ValueError(f"'{column.name}' has no tag '{tag}'. Use one of {listed(tags_in(data, column), 10)}.")
    name, has_tag = found[spelling(str(tag))]
    metas, cells = domain.metas, data.metas
    if column in domain.class_vars:
        metas, cells = (*metas, column), np.column_stack([cells.astype(object), data.Y])
    names = [var.name for var in (*domain.attributes, *metas)]
    target = DiscreteVariable(get_unique_names(names, f"{column.name}: {name}"), NO_YES)
    target.attributes[TAG_OF] = column.name
    labels = np.where([spelling(text) in BLANKS for text in texts], np.nan, has_tag)[index]
    return rebuilt(data, Domain(domain.attributes, target, metas), labels, cells)


def tag_source(domain: Domain) -> str:
    """The name of the column that a tag's target was read from, which gives that target away; "" if there is none."""
    return next((str(var.attributes.get(TAG_OF, "")) for var in domain.class_vars), "")
