"""Which rows hold each of a query's terms, and how rare the term is."""

import math
from collections import Counter
from dataclasses import dataclass

from pydantic_core import from_json, to_json

from xiaoman_memory.database import Connection
from xiaoman_memory.memories import CUE_MARK
from xiaoman_memory.partitions import Partition

ROWS_FOR_A_LOOKUP = 30  # so many are read in the time that the index takes to find one term
UNSEEN = 20  # rows that a young store is taken to have, or all its words would seem common


@dataclass(slots=True)
class Term:
    """A search term, with its weight and the rows that hold it."""

    weight: float
    """Higher for a rarer one."""
    rows: tuple[list[int], ...]
    """Where it occurs, on each partition, newest first."""
    is_everywhere: bool


def look_up(
    db: Connection, wanted: list[str], partitions: list[Partition], limit: int
) -> dict[str, Term]:
    """Only a term's newest `limit` rows are read, so that it costs no more as years pass."""
    if not (asked := Counter(wanted)):
        return {}
    postings, counts = [], []
    for partition in partitions:
        is_short = partition.length <= ROWS_FOR_A_LOOKUP * len(asked)
        found = (_read_through if is_short else _from_index)(db, list(asked), partition, limit)
        postings.append(found)
        counts.append([len(x) if len(x) < limit else _estimate(x, partition) for x in found])
    total, terms = sum(partition.length for partition in partitions), {}
    sums = map(sum, zip(*counts, strict=True))
    for term, rows, count in zip(asked, zip(*postings, strict=True), sums, strict=True):
        rarity = math.log((total + UNSEEN) / ((count or 1) + 0.5))
        terms[term] = Term(rarity * math.sqrt(asked[term]), rows, count > UNSEEN + total / 3)
    return terms


def readable_terms(stored: str, partition: Partition) -> list[str]:
    if partition.with_cues:
        return stored.replace(CUE_MARK, "").split()
    return stored.partition(CUE_MARK)[0].split()


def _from_index(
    db: Connection, terms: list[str], partition: Partition, limit: int
) -> list[list[int]]:
    sql = """
        SELECT group_concat((
            SELECT json_group_array(rowid) FROM (
                SELECT rowid FROM memory_words
                WHERE memory_words MATCH value AND rowid BETWEEN ?2 AND ?3
                ORDER BY rowid DESC LIMIT ?4)
        )) FROM json_each(?1)
    """  # as one value: for each row that it fetches, this thread must wait for the GIL
    match = f'"{{0}}" OR "{CUE_MARK}{{0}}"' if partition.with_cues else '"{0}"'
    matches = to_json(list(map(match.format, terms))).decode()
    found = db.execute(sql, (matches, partition.first, partition.last, limit)).get
    postings: list[list[int]] = from_json(f"[{found}]")
    return postings


def _read_through(
    db: Connection, terms: list[str], partition: Partition, limit: int
) -> list[list[int]]:
    sql = """
        SELECT json_group_array(row), CAST(group_concat(replace(terms, ?, ''), ',') AS BLOB)
        FROM memories WHERE row BETWEEN ? AND ?
    """  # bytes are split and hashed faster than text
    mark = CUE_MARK if partition.with_cues else ""
    numbers, stored = db.execute(sql, (mark, partition.first, partition.last)).get
    postings: dict[bytes, list[int]] = {term.encode(): [] for term in terms}
    held = map(set(postings).intersection, map(bytes.split, (stored or b"").split(b",")))
    for row, found in sorted(zip(from_json(numbers), held, strict=False), reverse=True):
        for term in found:
            postings[term].append(row)
    return [rows[:limit] for rows in postings.values()]


def _estimate(rows: list[int], partition: Partition) -> float:
    """How many rows of the partition hold a term, from how densely the newest lie."""
    return len(rows) * partition.length / (partition.last - rows[-1] + 1)
