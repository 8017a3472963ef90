"""What a Corpus of Orange3-Text holds besides its columns. That add-on need not be installed."""

from collections.abc import Sequence

import numpy as np
from Orange.data import Table


def is_corpus(data: Table) -> bool:
    return hasattr(data, "text_features")


def forget_dropped_columns(table: Table, source: Table) -> None:
    """In a new copy of ``source``. A text or a title that was left out must not travel on in the tokens and titles."""
    if not is_corpus(table):
        return
    # By name, since a look-up by variable makes Orange index all the words of a bag.
    dropped = {var.name for var in source.domain.metas} - {var.name for var in table.domain.metas}
    if any(var.name in dropped for var in source.text_features):
        # Not set_text_features, which would also mark the variables that the input shares.
        table.text_features = [var for var in source.text_features if var.name not in dropped]
        vars(table).update(_tokens=None, _pos_tags=None, _pp_documents=None)
    if any(var.attributes.get("title") and var.name in dropped for var in source.domain.metas):
        vars(table)["_titles"] = np.array([f"Document {row + 1}" for row in range(len(table))])


def join_documents(joined: Table, parts: Sequence[Table]) -> None:
    """Give a new corpus the text features, titles and tokens of its parts. Where they differ, the last one decides."""
    corpora = [part for part in parts if is_corpus(part)]
    if not corpora:
        return
    leader = corpora[-1]
    joined.text_features = [joined.domain[var.name] for var in leader.text_features if var.name in joined.domain]
    titles = np.concatenate([corpus.titles for corpus in corpora])
    if len(set(titles)) == len(joined):  # two files both number their documents from 1
        vars(joined)["_titles"] = titles
    if not leader.has_tokens():
        return
    if len(corpora) < len(parts) or not all(corpus.has_tokens() for corpus in corpora):
        corpora = [leader.used_preprocessor(joined)]
    joined.ngram_range, joined.used_preprocessor = leader.ngram_range, leader.used_preprocessor
    joined.store_tokens([list(tokens) for corpus in corpora for tokens in corpus.tokens])
    if all(corpus.pos_tags is not None for corpus in corpora):
        joined.pos_tags = np.array([list(tags) for corpus in corpora for tags in corpus.pos_tags], dtype=object)
