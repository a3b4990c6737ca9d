"""Storing and loading memories of any kind, with their word index kept in step."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields, replace
from datetime import UTC, datetime
from typing import Any

from xiaoman_memory import partitions, words
from xiaoman_memory.database import Connection
from xiaoman_memory.records import FACTS, Kind, Memory, MemoryState, Origin, Section, Yearly

FIELDS = tuple(field.name for field in fields(Memory))
TIMES = ("at", "until", "expires_at", "follow_up_at", "used_at")
COLUMNS = ", ".join(FIELDS)
SLOTS = ", ".join(f":{name}" for name in FIELDS)
CUE_MARK = "·"
"""Begins each term that only a memory's cues have, so that a search can leave them out."""
REMOVED_AT_ONCE = 200
NOT_WITHHELD = """NOT EXISTS (
    SELECT 1 FROM messages WHERE messages.id = memories.message AND messages.state = 'withheld'
)"""


def add(db: Connection, memory: Memory) -> Memory:
    return add_all(db, [memory])[0]


def add_all(db: Connection, memories: Iterable[Memory]) -> list[Memory]:
    added, unindexed = [], []
    for memory in memories:
        added.append(replace(memory, row=partitions.free_row(db, memory)))
        unindexed.append(stored := _stored(added[-1]))
        db.execute(f"INSERT INTO memories ({COLUMNS}, terms) VALUES ({SLOTS}, :terms)", stored)
        if memory.kind in FACTS and not memory.cues:
            db.execute("INSERT INTO cue_requests (row) VALUES (:row)", stored)
    for stored in unindexed:  # last, since any write between two makes FTS5 begin a new segment
        _index(db, stored)
    return added


def add_unknown(db: Connection, memories: Iterable[Memory]) -> int:
    """Add those that are neither here already nor forgotten, and count them."""
    known = """
        SELECT 1 FROM memories INDEXED BY memories_by_id WHERE id = ? AND audience = ? AND text = ?
        UNION ALL SELECT 1 FROM forgotten WHERE fingerprint = ?
    """
    new: dict[bytes, Memory] = {}
    for memory in memories:
        fingerprint = _hash(memory.audience, memory.id, memory.text)
        if not db.execute(known, (memory.id, memory.audience, memory.text, fingerprint)).get:
            new.setdefault(fingerprint, memory)
    return len(add_all(db, new.values()))


def update(db: Connection, memory: Memory) -> None:
    stored = _stored(memory)
    indexed = db.execute("SELECT terms FROM memories WHERE row = :row", stored).get
    if has_new_terms := indexed != stored["terms"]:  # wiping the old ones takes milliseconds
        _unindex(db, memory.row)
    sql = """
        DELETE FROM memory_vectors
        WHERE row = :row AND (:text, :cues) != (SELECT text, cues FROM memories WHERE row = :row)
    """
    db.execute(sql, stored)
    sql = f"UPDATE memories SET ({COLUMNS}, terms) = ({SLOTS}, :terms) WHERE row = :row"
    db.execute(sql, stored)
    if has_new_terms:
        _index(db, stored)


def remove(db: Connection, memory: Memory) -> None:
    _unindex(db, memory.row)
    db.execute("DELETE FROM memories WHERE row = ?", (memory.row,))


def remove_some(db: Connection, audience: str) -> bool:
    """False when it had none left. The word index keeps their bytes until it is merged.

    Wiping each row's terms in place would take milliseconds.
    """
    rows = "SELECT row FROM memories WHERE audience = ? LIMIT ?"
    found = json.dumps(sorted(row for (row,) in db.execute(rows, (audience, REMOVED_AT_ONCE))))
    secure_delete = "INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', ?)"
    db.execute(secure_delete, (0,))
    db.execute("DELETE FROM memory_words WHERE rowid IN (SELECT value FROM json_each(?))", (found,))
    db.execute(secure_delete, (1,))
    db.execute("DELETE FROM memories WHERE row IN (SELECT value FROM json_each(?))", (found,))
    return db.changes() > 0


def mark_forgotten(db: Connection, audience: str, id: str, text: str) -> None:
    """No import brings this wording of it back."""
    db.execute("INSERT OR IGNORE INTO forgotten VALUES (?)", (_hash(audience, id, text),))


def terms_of(text: str, quote: str, about: str, shared: bool, cues: str) -> str:
    """The quote is searched too, since a fact may be worded, or translated, unlike its source."""
    own = words.terms(text)
    more = set(words.terms(about if shared else f"{quote} {about}")).difference(own)
    cued = set(words.terms(cues)).difference(own, more)
    return " ".join([*own, *sorted(more), *(CUE_MARK + term for term in sorted(cued))])


def named(db: Connection, id: str) -> list[Memory]:
    return where(db, "id = ?", id)


def at_rows(db: Connection, rows: Sequence[int]) -> list[Memory]:
    return where(db, "row IN (SELECT value FROM json_each(?))", json.dumps(rows))


def after(db: Connection, row: int, limit: int) -> list[Memory]:
    """A page of everything, for an export."""
    return where(db, f"row > ? AND {NOT_WITHHELD} ORDER BY row LIMIT ?", row, limit)


def where(db: Connection, condition: str, *values: str | float) -> list[Memory]:
    rows = db.execute(f"SELECT {COLUMNS} FROM memories WHERE {condition}", values)
    return [_loaded(dict(zip(FIELDS, row, strict=True))) for row in rows]


def _index(db: Connection, stored: dict[str, Any]) -> None:
    db.execute("INSERT INTO memory_words (rowid, terms) VALUES (:row, :terms)", stored)


def _unindex(db: Connection, row: int) -> None:
    db.execute("DELETE FROM memory_words WHERE rowid = ?", (row,))


def _hash(audience: str, id: str, text: str) -> bytes:
    return hashlib.sha256(json.dumps([audience, id, text]).encode()).digest()


def _stored(memory: Memory) -> dict[str, Any]:
    stored = {name: getattr(memory, name) for name in FIELDS}
    stored |= {name: stored[name].timestamp() for name in TIMES if stored[name]}
    cues = "\n".join(" ".join(cue.split()) for cue in memory.cues)
    return stored | {
        "about": "\n".join(memory.about),
        "cues": cues,
        "yearly": memory.yearly and json.dumps(astuple(memory.yearly)),
        "terms": terms_of(memory.text, memory.quote, " ".join(memory.about), memory.shared, cues),
    }


def _loaded(stored: dict[str, Any]) -> Memory:
    stored |= {n: datetime.fromtimestamp(stored[n], UTC) for n in TIMES if stored[n] is not None}
    stored |= {
        "kind": Kind(stored["kind"]),
        "state": MemoryState(stored["state"]),
        "about": tuple(stored["about"].splitlines()),
        "cues": tuple(stored["cues"].splitlines()),
        "origin": Origin(stored["origin"]),
        "section": Section(stored["section"]),
        "important": bool(stored["important"]),
        "shared": bool(stored["shared"]),
        "yearly": stored["yearly"] and Yearly(*json.loads(stored["yearly"])),
    }
    return Memory(**stored)
