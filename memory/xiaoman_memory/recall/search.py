"""One search, for a turn and for the command line alike."""

from collections.abc import Callable
from typing import NamedTuple

from xiaoman_memory import memories, partitions
from xiaoman_memory.database import Connection
from xiaoman_memory.partitions import Contents, Partition
from xiaoman_memory.recall import bounds, candidates, postings, selection
from xiaoman_memory.recall.bounds import Bounds
from xiaoman_memory.recall.postings import Term
from xiaoman_memory.recall.query import Query
from xiaoman_memory.recall.ranking import NEIGHBOURS, Match, rank
from xiaoman_memory.records import FACTS, Memory, MemoryState
from xiaoman_memory.transcript import NO_END

# So many of the best lines by words, and by meaning, are judged with the four around them. That is
# most of the work, so a turn does it only for a question, whose answer may have none of its words.
AROUND_FOR_A_QUESTION, AROUND_FOR_A_SEARCH = 12, bounds.CANDIDATES


class Hit(NamedTuple):
    """A search result with its score."""

    memory: Memory
    score: float
    """Its rank within one search."""
    fits: bool
    """A turn is shown it."""


class Scope(NamedTuple):
    """Partitions that are ranked together, and where the query's terms occur in them."""

    partitions: list[Partition]
    terms: dict[str, Term]
    bounds: Bounds
    by_words: list[list[int]]
    """The rows that hold most of them, for each partition."""


def look_up(db: Connection, query: Query, before: int, *, words_only: bool = True) -> list[Scope]:
    """The part of a turn's search that needs no vector, up to the transcript's row `before`."""
    is_narrow = words_only and not query.asks_about_talk
    return _scopes(db, query, before, bounds.narrow if is_narrow else bounds.wide)


def for_a_turn(db: Connection, query: Query, scopes: list[Scope], window: int) -> list[Memory]:
    """What a turn is shown. `window` is that of its model."""
    return _memories(db, _shown(db, query, scopes, window))


def search(
    db: Connection, query: Query, limit: int, *, before: int = NO_END, fitting: bool = False
) -> list[Hit]:
    """The best memories that the query's audience may read, first those that a turn is shown.

    Lines from the transcript's row `before` on are left out; with `fitting`, so are poor hits,
    by a lower threshold than a turn's.
    """
    scopes = look_up(db, query, before, words_only=query.gist is None)
    shown = _shown(db, query, scopes, NO_END)
    if any(scope.bounds.is_narrow for scope in scopes):
        scopes = _scopes(db, query, before, bounds.wide)
    matches = _matches(db, query, scopes, AROUND_FOR_A_SEARCH)
    rest = selection.relevant(query, matches) if fitting else matches
    best, fits = selection.distinct([*shown, *rest], limit), {x.memory.row for x in shown}
    return [
        Hit(memory, match.score, memory.row in fits)
        for match, memory in zip(best, _memories(db, best), strict=True)
    ]


def search_facts(db: Connection, query: Query, limit: int) -> list[Memory]:
    """The nearest of the audience's own facts that still hold."""
    own = [each for each in partitions.readable(db, query.audience) if each.with_cues]
    scopes = [_scope(db, own, bounds.wide(query))] if own else []
    matches = [
        match
        for match in _matches(db, query, scopes, around=0)
        if match.memory.kind in FACTS and match.memory.state == MemoryState.ACTIVE
    ]
    return _memories(db, matches[:limit])


def _scopes(
    db: Connection, query: Query, before: int, for_lines: Callable[[Query], Bounds]
) -> list[Scope]:
    readable = _readable(db, query.audience, before)
    # Apart, so that the many lines neither crowd out a fact nor decide which of its words are rare.
    facts = [each for each in readable if each.holds_facts]
    lines = [each for each in readable if not each.holds_facts]
    groups = (facts, bounds.wide), (lines, for_lines)
    return [_scope(db, group, within(query)) for group, within in groups if group]


def _scope(db: Connection, group: list[Partition], within: Bounds) -> Scope:
    terms = postings.look_up(db, within.terms, group, within.rows_of_a_term)
    return Scope(group, terms, within, candidates.by_words(terms, within.candidates))


def _shown(db: Connection, query: Query, scopes: list[Scope], window: int) -> list[Match]:
    matches = _matches(db, query, scopes, AROUND_FOR_A_QUESTION if query.asks else 0)
    return selection.for_a_turn(query, matches, window)


def _matches(db: Connection, query: Query, scopes: list[Scope], around: int) -> list[Match]:
    """Best first."""
    found = (each for scope in scopes for each in _ranked(db, query, scope, around))
    return sorted(found, key=lambda match: match.score, reverse=True)


def _ranked(db: Connection, query: Query, scope: Scope, around: int) -> list[Match]:
    readable, terms = scope.partitions, scope.terms
    lists = scope.by_words + candidates.by_meaning(db, query, readable)
    dated = candidates.by_date(db, query, readable)
    rows = dated.union(*lists)
    if in_context := around > 0 and not (readable[0].holds_facts or scope.bounds.is_narrow):
        best = dated.union(*(each[:around] for each in lists))
        rows |= {row + offset for row in best for offset in NEIGHBOURS}
    found = [each for x in readable for each in candidates.load(db, query, x, rows)]
    return rank(query, terms, found, sum(x.length for x in readable), in_context=in_context)


def _readable(db: Connection, audience: str, before: int) -> list[Partition]:
    sql = """
        SELECT row FROM memories WHERE audience = ? AND message >= ? AND kind IN ('said', 'reply')
        ORDER BY message LIMIT 1
    """
    found = partitions.readable(db, audience)
    if found and (end := db.execute(sql, (audience, before)).get):
        found = [s._replace(last=end - 1) if s.holds is Contents.TRANSCRIPT else s for s in found]
    return [partition for partition in found if partition.length > 0]


def _memories(db: Connection, matches: list[Match]) -> list[Memory]:
    rows = [match.memory.row for match in matches]
    loaded = {memory.row: memory for memory in memories.at_rows(db, rows)} if rows else {}
    return [loaded[row] for row in rows]
