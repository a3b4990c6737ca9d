"""Stores embeddings, and gives their cosines with a query. signs.py finds which to compare."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import from_json

from xiaoman_memory.database import Connection
from xiaoman_memory.partitions import Partition


class Vector(NamedTuple):
    """An embedding, as sign bits and as 8-bit numbers."""

    embedder: int
    """Vectors of different embedders are never compared."""
    signs: bytes
    int8: bytes


class Unembedded(NamedTuple):
    """A memory that has no vector yet."""

    row: int
    text: str
    cues: str = ""


def enable(db: Connection, extension: str) -> None:
    """Give this connection the distance functions of sqlite-vec."""
    db.enable_load_extension(True)
    db.load_extension(extension)
    db.enable_load_extension(False)


def missing(db: Connection, embedder: int, rows: range) -> list[Unembedded]:
    """Those of the rows that have no vector of this embedder's, last first."""
    sql = """
        SELECT row, text, cues FROM memories LEFT JOIN memory_vectors USING (row)
        WHERE row BETWEEN ? AND ? AND embedder IS NOT ? AND text != '' ORDER BY row DESC
    """
    return [Unembedded(*row) for row in db.execute(sql, (rows[0], rows[-1], embedder))]


def put(db: Connection, embedded: Iterable[tuple[Unembedded, Vector, Vector | None]]) -> None:
    """Store the vector of each text, and that of the text with its cues.

    A memory that was changed or forgotten meanwhile gets none. Every audience scans the signs of
    a shared fact, so they do not depend on its cues.
    """
    sql = """
        INSERT OR REPLACE INTO memory_vectors (row, embedder, signs, vector, with_cues)
        SELECT row, ?, iif(shared, ?, ?), ?, ? FROM memories WHERE row = ? AND text = ? AND cues = ?
    """
    for memory, plain, cued in embedded:
        made = plain.embedder, plain.signs, (cued or plain).signs, plain.int8, cued and cued.int8
        db.execute(sql, (*made, memory.row, memory.text, memory.cues))


def closeness(
    db: Connection, partition: Partition, rows: Sequence[int], vectors: Sequence[Vector]
) -> dict[int, float]:
    """For each row that has a vector, its cosine with the nearest of `vectors`."""
    sql = """
        SELECT json_group_array(json_array(row, 1 - min(
            vec_distance_cosine(vec_int8(vector), vec_int8(?3)),
            iif(?4 AND with_cues NOTNULL, vec_distance_cosine(vec_int8(with_cues), vec_int8(?3)), 2)
        ))) FROM json_each(?1) CROSS JOIN memory_vectors ON row = value WHERE embedder = ?2
    """
    best: dict[int, float] = {}
    for each in vectors:
        asked = json.dumps(rows), each.embedder, each.int8, partition.with_cues
        for row, cosine in from_json(db.execute(sql, asked).get):
            best[row] = max(best.get(row, -1), cosine or 0)
    return best
