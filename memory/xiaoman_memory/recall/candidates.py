"""The first stage: a few hundred rows that may matter, by words, by meaning and by date."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic_core import from_json

from xiaoman_memory import signs, vectors
from xiaoman_memory.database import Connection
from xiaoman_memory.memories import NOT_WITHHELD
from xiaoman_memory.partitions import Partition
from xiaoman_memory.recall.postings import Term, readable_terms
from xiaoman_memory.recall.query import Query

BY_SIGNS = 160
BY_MEANING = 20
BY_DATE = 60


@dataclass(slots=True)
class Candidate:
    """The columns of a memory that ranking needs, as stored: quicker to load than a `Memory`."""

    row: int
    id: str
    kind: str
    state: str
    origin: str
    text: str
    quote: str
    speaker: str
    about: str
    thread: str
    at: float
    used_at: float | None
    important: int
    successor: str
    message: int | None
    terms: list[str]
    closeness: float | None
    """None until it is embedded."""


def load(db: Connection, query: Query, partition: Partition, rows: set[int]) -> list[Candidate]:
    """Those of the rows that are in the partition, and that the query's audience may read."""
    if not (wanted := sorted(row for row in rows if partition.first <= row <= partition.last)):
        return []
    sql = f"""
        SELECT json_group_array(json_array(
            row, memories.id, kind, state, origin, text, quote, speaker, about, thread,
            at, used_at, important, successor, message, terms
        )) FROM json_each(?) CROSS JOIN memories ON row = value
        WHERE (audience = ? OR shared) AND state != 'proposed' AND {NOT_WITHHELD}
    """
    stored = from_json(db.execute(sql, (json.dumps(wanted), query.audience)).get)
    closeness = vectors.closeness(db, partition, wanted, query.vectors)
    for columns in stored:
        columns[-1:] = readable_terms(columns[-1], partition), closeness.get(columns[0])
    return [Candidate(*columns) for columns in stored]


def by_words(terms: dict[str, Term], count: int) -> list[list[int]]:
    """The best of each partition, so that the many lines about a fact do not crowd it out."""
    found = []
    weights = [term.weight for term in terms.values()]
    for postings in zip(*(term.rows for term in terms.values()), strict=True):
        scores: dict[int, float] = {}
        for weight, rows in zip(weights, postings, strict=True):
            for row in rows:
                scores[row] = scores[row] + weight if row in scores else weight
        found.append(_best(count, scores))
    return found


def by_meaning(db: Connection, query: Query, partitions: list[Partition]) -> list[list[int]]:
    if query.gist is None:
        return []
    found = []
    for partition in partitions:
        near = signs.nearest(db, partition, query.gist, BY_SIGNS)
        closeness = vectors.closeness(db, partition, near, query.vectors)
        if partition.holds_facts:  # and episodes, which must not take the places of facts
            episodes = {row: closeness.pop(row) for row in _episodes(db, list(closeness))}
            found.append(_best(BY_MEANING // 2, episodes))
        found.append(_best(BY_MEANING, closeness))
    return found


def by_date(db: Connection, query: Query, partitions: list[Partition]) -> set[int]:
    """Rows from all over the period."""
    if query.period is None:
        return set()
    sql = """
        SELECT json_group_array(row) FROM memories
        WHERE audience = ? AND at >= ? AND at < ? AND +row BETWEEN ? AND ?
    """
    period = query.audience, query.period.start.timestamp(), query.period.end.timestamp()
    found = (from_json(db.execute(sql, (*period, x.first, x.last)).get) for x in partitions)
    return {row for rows in found for row in _spread(BY_DATE, rows)}


def _episodes(db: Connection, rows: list[int]) -> list[int]:
    sql = """
        SELECT json_group_array(row) FROM json_each(?) CROSS JOIN memories ON row = value
        WHERE kind = 'episode'
    """
    found: list[int] = from_json(db.execute(sql, (json.dumps(rows),)).get)
    return found


def _spread(count: int, rows: Sequence[int]) -> Sequence[int]:
    return rows[:: len(rows) // count + 1]


def _best(count: int, scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:count]
