"""Packs the sign bits of vectors into blocks of 1,024 rows, and scans them for the nearest.

Triggers delete a block when one of its rows changes. Until it is packed again, a scan reads its
rows one by one. A packed block stays in memory, under a stamp that changes with its contents.
"""

import json
import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from xiaoman_memory.database import Connection
from xiaoman_memory.partitions import Partition
from xiaoman_memory.vectors import Vector

if TYPE_CHECKING:
    from numpy.typing import NDArray

Block = tuple["NDArray[Any]", "NDArray[Any]"]
"""Its rows in order, and their signs with a column for each row, which numpy compares fastest."""

BLOCKS_KEPT = 256  # 14 MB with the default embedder
NO_ROW = 0xFFFF  # as a distance
SAMPLE_STEP = 16
IN_BLOCK = "row BETWEEN block << 10 AND (block << 10) + 1023"
PACKED = f"""
    SELECT unhex(group_concat(printf('%016x', row) || hex(signs), '')) FROM memory_vectors
    WHERE {IN_BLOCK} AND embedder = :embedder
"""


def unpacked(db: Connection, embedder: int) -> list[int]:
    """The blocks that are not packed, last first. Only these can have a memory with no vector."""
    sql = """
        WITH RECURSIVE blocks (block) AS (
            SELECT max(row) >> 10 FROM memories
            UNION ALL
            SELECT (SELECT max(row) >> 10 FROM memories WHERE row < block << 10)
            FROM blocks WHERE block NOTNULL
        )
        SELECT block FROM blocks WHERE block NOTNULL
        AND NOT EXISTS (SELECT 1 FROM sign_blocks WHERE number = block AND embedder = ?)
    """
    return [block for (block,) in db.execute(sql, (embedder,))]


def rows_of(block: int) -> range:
    return range(block << 10, (block + 1) << 10)


def pack(db: Connection, embedder: int, block: int) -> None:
    """Does nothing if one of its memories has no vector."""
    sql = f"""
        INSERT OR REPLACE INTO sign_blocks
        SELECT block, :embedder, random(), coalesce(({PACKED}), x'') FROM (SELECT :block AS block)
        WHERE NOT EXISTS (
            SELECT 1 FROM memories LEFT JOIN memory_vectors USING (row)
            WHERE {IN_BLOCK} AND embedder IS NOT :embedder AND text != '')
    """
    db.execute(sql, {"embedder": embedder, "block": block})


def nearest(db: Connection, partition: Partition, vector: Vector, limit: int) -> list[int]:
    """The rows whose signs differ least from the vector's. Of equals, the newest."""
    import numpy as np  # only a service with an embedder needs it

    sql = """
        SELECT json_group_array(json_array(value, stamp))
        FROM json_each(?) LEFT JOIN sign_blocks ON number = value AND embedder = ?
    """
    numbers = json.dumps(list(range(partition.first >> 10, (partition.last >> 10) + 1)))
    blocks = [
        _unpacked_block(db, number, vector)
        if stamp is None
        else _packed_block(db, number, stamp, len(vector.signs))
        for number, stamp in json.loads(db.execute(sql, (numbers, vector.embedder)).get)
    ]
    # numpy is twice as fast with arrays of one shape as when it broadcasts.
    asked = np.frombuffer(vector.signs, _word(len(vector.signs)))[:, None].repeat(1024, axis=1)
    distances = np.full((len(blocks), 1024), NO_ROW, np.uint16)
    for (rows, signs), of_block in zip(blocks, distances, strict=True):
        np.bitwise_count(signs ^ asked[:, : len(rows)]).sum(axis=0, out=of_block[: len(rows)])
    distances[-1, np.count_nonzero(blocks[-1][0] <= partition.last) :] = NO_ROW
    return [blocks[at >> 10][0].item(at & 1023) for at in _smallest(distances.ravel(), limit)]


def _smallest(distances: "NDArray[Any]", limit: int) -> list[int]:
    """Their places; of equals, the last. A sample that has `limit` of them bounds the rest."""
    import numpy as np

    sample, bound = distances[::SAMPLE_STEP], NO_ROW - 1
    if len(sample) > limit:
        bound = min(bound, np.partition(sample, limit)[limit])
    near = np.flatnonzero(distances <= bound)[::-1]
    places: list[int] = near[np.argsort(distances[near], kind="stable")[:limit]].tolist()
    return places


@lru_cache(maxsize=BLOCKS_KEPT)
def _packed_block(db: Connection, number: int, _stamp: int, width: int) -> Block:
    sql = "SELECT packed FROM sign_blocks WHERE number = ?"
    return _as_arrays(db.execute(sql, (number,)).get, width)


def _unpacked_block(db: Connection, number: int, like: Vector) -> Block:
    sql = f"SELECT coalesce(({PACKED}), x'') FROM (SELECT :block AS block)"
    packed = db.execute(sql, {"embedder": like.embedder, "block": number}).get
    return _as_arrays(packed, len(like.signs))


def _as_arrays(packed: bytes, width: int) -> Block:
    import numpy as np

    word = np.dtype(_word(width))
    entries = np.frombuffer(packed, [("row", ">i8"), ("signs", word, (width // word.itemsize,))])
    return entries["row"].astype(np.int64), entries["signs"].T.copy()


def _word(width: int) -> str:
    """The widest integer type that signs of so many bytes divide into."""
    return f"u{math.gcd(width, 8)}"
