"""One search, for a turn and for the command line alike."""

import json
from dataclasses import replace

from xiaoman_memory import memories, shelves, vectors
from xiaoman_memory.database import Connection
from xiaoman_memory.lines import NO_END
from xiaoman_memory.recall import candidates
from xiaoman_memory.recall.cue import Cue
from xiaoman_memory.recall.ranking import Candidate, Hit, rank
from xiaoman_memory.records import FACTS, LINES, Memory, State
from xiaoman_memory.shelves import Holds, Shelf
from xiaoman_memory.words import bare

CONTEXT = (-2, -1, 0, 1, 2)


def search(
    db: Connection, cue: Cue, limit: int, *, before: int = NO_END, fitting: bool = False
) -> list[Hit]:
    """The best memories that the cue's audience may read.

    Lines from the transcript's row `before` on are left out; with `fitting`, so are poor hits.
    """
    return _search(db, cue, _readable(db, cue.audience, before), limit, fitting)


def search_facts(db: Connection, cue: Cue, limit: int) -> list[Memory]:
    """The nearest of the audience's own facts that still hold."""
    own = [s for s in shelves.readable(db, cue.audience) if s.holds_facts]
    found = (hit.memory for hit in _search(db, cue, own, NO_END, fitting=False))
    return [
        fact
        for fact in found
        if fact.audience == cue.audience and fact.kind in FACTS and fact.state is State.ACTIVE
    ][:limit]


def _search(
    db: Connection, cue: Cue, readable: list[Shelf], limit: int, fitting: bool
) -> list[Hit]:
    if not readable:
        return []
    terms = candidates.look_up(db, cue, readable)
    useful = [
        term
        for name, term in terms.items()
        if not fitting or (name in cue.telling and not term.is_everywhere)
    ]
    rows = candidates.by_words(terms) if any(any(t.rows) for t in useful) else set()
    rows |= candidates.by_meaning(db, cue, readable) | candidates.by_date(db, cue)
    hits = rank(cue, terms, _load(db, cue, _with_context(rows, readable)))
    return _distinct([hit for hit in hits if hit.fits or not fitting], limit)


def _readable(db: Connection, audience: str, before: int) -> list[Shelf]:
    sql = """
        SELECT row FROM memories WHERE audience = ? AND message >= ? AND kind IN ('said', 'reply')
        ORDER BY message LIMIT 1
    """
    found = shelves.readable(db, audience)
    if found and (end := db.execute(sql, (audience, before)).get):
        found = [replace(s, last=end - 1) if s.holds is Holds.TRANSCRIPT else s for s in found]
    return [shelf for shelf in found if shelf.length > 0]


def _with_context(rows: set[int], readable: list[Shelf]) -> list[int]:
    wanted: set[int] = set()
    for shelf in readable:
        offsets = (0,) if shelf.holds_facts else CONTEXT
        near = (row + offset for row in rows for offset in offsets)
        wanted.update(row for row in near if shelf.first <= row <= shelf.last)
    return sorted(wanted)


def _load(db: Connection, cue: Cue, rows: list[int]) -> dict[int, Candidate]:
    if not rows:
        return {}
    sql = f"""
        SELECT row, terms FROM json_each(?) CROSS JOIN memories ON row = value
        WHERE (audience = ? OR shared) AND state != 'proposed' AND {memories.NOT_WITHHELD}
    """
    terms = {row: text.split() for row, text in db.execute(sql, (json.dumps(rows), cue.audience))}
    closeness = vectors.closeness(db, terms, cue.vectors) if cue.vectors else {}
    return {
        memory.row: Candidate(memory, terms[memory.row], closeness.get(memory.row))
        for memory in memories.at_rows(db, list(terms))
    }


def _distinct(hits: list[Hit], limit: int) -> list[Hit]:
    """Without repetitions, and without a line that a better hit already quotes whole."""
    kept: list[Hit] = []
    told: set[tuple[str, str]] = set()
    for hit in hits:
        memory = hit.memory
        if len(kept) == limit:
            break
        wording = (memory.speaker, bare(memory.text))
        if memory.kind in LINES and wording in told:
            continue
        kept.append(hit)
        told.add((memory.speaker, bare(memory.quote)) if memory.kind in FACTS else wording)
    return kept
