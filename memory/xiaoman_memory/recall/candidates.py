"""The first stage: a few hundred rows that may matter, by words, by meaning and by date."""

import heapq
import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass

from xiaoman_memory import vectors
from xiaoman_memory.database import Connection
from xiaoman_memory.recall.cue import Cue
from xiaoman_memory.shelves import Shelf

POSTINGS = 1000  # of each term, the newest, so that a common word costs no more as years pass
SHORT_SHELF = 300  # rows that are sooner read than sought in the index, which all chats share
UNSEEN = 20  # rows that a young store is taken to have, or all its words would seem common
BY_WORDS = 24
BY_SIGNS = 160
BY_MEANING = 20
BY_DATE = 60


@dataclass(frozen=True)
class Term:
    weight: float
    """Higher for a rarer one."""
    rows: list[list[int]]
    """Where it occurs, on each shelf."""
    is_everywhere: bool


def look_up(db: Connection, cue: Cue, shelves: list[Shelf]) -> dict[str, Term]:
    asked = Counter(cue.terms)
    postings = [
        (_read_through if shelf.length <= SHORT_SHELF else _from_index)(db, set(asked), shelf)
        for shelf in shelves
    ]
    total, found = sum(shelf.length for shelf in shelves), {}
    for term, times in asked.items():
        rows = [each[term] for each in postings]
        count = sum(map(_estimate, rows, shelves))
        rarity = math.log((total + UNSEEN) / (max(count, 1) + 0.5))
        in_a_fact = any(held for held, s in zip(rows, shelves, strict=True) if s.holds_facts)
        is_everywhere = count > UNSEEN + total / 3 and not in_a_fact
        found[term] = Term(rarity * math.sqrt(times), rows, is_everywhere)
    return found


def by_words(terms: dict[str, Term]) -> set[int]:
    """The best of each shelf, so that a fact is not crowded out by the many lines about it."""
    scores: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for term in terms.values():
        for shelf, rows in enumerate(term.rows):
            score, weight = scores[shelf], term.weight
            for row in rows:
                score[row] += weight
    return {row for score in scores.values() for row in _best(BY_WORDS, score)}


def by_meaning(db: Connection, cue: Cue, shelves: list[Shelf]) -> set[int]:
    if cue.gist is None:
        return set()
    near = (vectors.scan(db, shelf, cue.gist, BY_SIGNS) for shelf in shelves)
    closeness = (vectors.closeness(db, rows, cue.vectors) for rows in near)
    return {row for score in closeness for row in _best(BY_MEANING, score)}


def by_date(db: Connection, cue: Cue) -> set[int]:
    if cue.period is None:
        return set()
    sql = "SELECT row FROM memories WHERE audience = ? AND at >= ? AND at < ? ORDER BY at LIMIT ?"
    start, end = cue.period.start.timestamp(), cue.period.end.timestamp()
    return {row for (row,) in db.execute(sql, (cue.audience, start, end, BY_DATE))}


def _from_index(db: Connection, terms: set[str], shelf: Shelf) -> dict[str, list[int]]:
    sql = """
        SELECT json_group_array(rowid) FROM (
            SELECT rowid FROM memory_words
            WHERE memory_words MATCH ? AND rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?)
    """  # as one value: for each row that it fetches, this thread must wait for the GIL
    return {
        term: json.loads(db.execute(sql, (f'"{term}"', shelf.first, shelf.last, POSTINGS)).get)
        for term in terms
    }


def _read_through(db: Connection, terms: set[str], shelf: Shelf) -> dict[str, list[int]]:
    sql = "SELECT row, terms FROM memories WHERE row BETWEEN ? AND ? ORDER BY row DESC"
    postings: dict[str, list[int]] = {term: [] for term in terms}
    for row, held in db.execute(sql, (shelf.first, shelf.last)):
        for term in terms.intersection(held.split()):
            postings[term].append(row)
    return postings


def _estimate(rows: list[int], shelf: Shelf) -> float:
    """How many rows of the shelf hold a term, from how densely the newest lie."""
    if len(rows) < POSTINGS:
        return len(rows)
    return len(rows) * shelf.length / (shelf.last - rows[-1] + 1)


def _best(count: int, scores: dict[int, float]) -> list[int]:
    return heapq.nlargest(count, scores, key=scores.__getitem__)
