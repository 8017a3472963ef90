"""What may leave the widget of a table and its rows: no name, and no hash of a single cell or ID.

A row keeps one salted hash of all its values. A column keeps a checksum of all its rows, unless that could be guessed.
"""

from __future__ import annotations

import base64
from dataclasses import replace

import numpy as np

from ..tables.answers.row_keys import digest
from .fingerprint import ANY_TWIN, REDACTED, Fingerprint, Mark, Part, joined, salted_hashes

# A part keeps its checksums if it would take 2 to this power of guesses to hit upon its cells.
FEWEST_BITS = 50
# With this many values, even a sorted part cannot be guessed.
MANY_VALUES = 20


def salted_checksum(table: Fingerprint, checksum: object) -> int:
    return digest(f"{table.salt} {checksum}") >> 16


def redacted_digest(table: Fingerprint) -> str:
    """Formats 2 and 3 stored nothing of a table but the names of its columns."""
    return table.digest if table.is_redacted or not table.parts else REDACTED + table.digest


def redacted_table(table: Fingerprint) -> Fingerprint:
    if table.digest == redacted_digest(table):
        return table
    anchors = (redacted_mark(table, mark)._replace(position=-1) for mark in table.anchors)
    has_many_ids = table.ids_in_order and table.size >= MANY_VALUES
    return replace(
        table,
        digest=redacted_digest(table),
        parts=tuple(_redacted_part(table, part) for part in table.parts),
        in_any_order=salted_checksum(table, table.in_any_order),
        in_order=salted_checksum(table, [part.in_order for part in table.parts if part.columns]),
        ids_in_order=salted_checksum(table, table.ids_in_order) if has_many_ids else 0,
        anchors=tuple(sorted(anchors, key=lambda mark: mark.salted)),
    )


def _redacted_part(table: Fingerprint, part: Part) -> Part:
    is_varied = part.is_shuffled or (part.collision <= 1 / MANY_VALUES and table.size >= MANY_VALUES)
    is_hard_to_guess = is_varied and -table.size * np.log2(part.collision) >= FEWEST_BITS
    if part.columns and not is_hard_to_guess:
        return Part(part.columns, 0, 0, 0, part.collision, part.is_numbering)
    in_order, pattern = salted_checksum(table, part.in_order), salted_checksum(table, part.pattern)
    return Part(part.columns, in_order, 0, pattern, part.collision, part.is_numbering)


def redacted_mark(table: Fingerprint, mark: Mark) -> Mark:
    """A mark that has no salted hash keeps its key, which is all that it can be found by."""
    twins = ANY_TWIN if table.parts and table.has_twin(mark.twins) else 0
    return Mark(0 if mark.salted else mark.key, mark.position, twins, mark.label, salted=mark.salted)


def with_salted_hash(table: Fingerprint, mark: Mark) -> Mark:
    """For a mark of format 4 or 5. The key of an ID is not enough: it takes the hashes of the other cells too."""
    if not table.parts or (table.id_column and not mark.hashes):
        return mark
    values = np.zeros(1, dtype=np.uint64)
    if table.id_column:
        cells = np.frombuffer(base64.b64decode(mark.hashes), dtype="<u4")[table.hashed_parts]
        values = joined(cells[:, None]).sum(axis=0)
    return mark._replace(salted=int(salted_hashes(table.salt, np.array([mark.key], dtype=np.uint64), values)[0, 0]))
