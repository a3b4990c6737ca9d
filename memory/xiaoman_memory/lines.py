"""Copying what was said from the transcript into the index, so that every line can be found."""

from dataclasses import replace
from datetime import UTC, datetime

from xiaoman_memory import memories, spaces, stories, values
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Kind, Memory, Origin
from xiaoman_memory.transcript import NO_END
from xiaoman_memory.words import GONE

INDEXED = "memory.indexed"
BATCH = 100


def index(db: Connection, session: str, before: int = NO_END) -> bool:
    """Copy the next batch of messages. False when there were none."""
    sql = """
        SELECT id, uid, channel, role, speaker, text, at, state, extras ->> 'foreign' FROM messages
        WHERE session = ? AND id > ? AND id < ? ORDER BY id LIMIT ?
    """
    done = int(values.get(db, INDEXED, session) or 0)
    rows = list(db.execute(sql, (session, done, before, BATCH)))
    said = []
    for row, uid, channel, role, speaker, text, at, state, is_foreign in rows:
        if role != "tool" and state != "withheld" and text.strip() not in ("", GONE):
            kind = Kind.SAID if role == "user" else Kind.REPLY
            line = Memory(uid, session, kind, text, datetime.fromtimestamp(at, UTC))
            origin = origin_of(session, role == "assistant", is_foreign)
            said.append(replace(line, speaker=speaker, channel=channel, origin=origin, message=row))
    memories.add_all(db, said)
    if rows:
        values.put(db, INDEXED, session, str(rows[-1][0]))
    return bool(rows)


def origin_of(session: str, is_hers: bool, is_foreign: bool = False) -> Origin:
    if is_hers:
        return Origin.OUTSIDE if is_foreign else Origin.HER
    return Origin.OWNER if spaces.is_with_owner(session) else Origin.MEMBER


def last(db: Connection, session: str) -> int:
    return db.execute("SELECT max(id) FROM messages WHERE session = ?", (session,)).get or 0


def sessions(db: Connection) -> list[str]:
    sql = """
        WITH RECURSIVE found (key) AS (
            SELECT min(session) FROM messages
            UNION ALL
            SELECT (SELECT min(session) FROM messages WHERE session > key)
            FROM found WHERE key IS NOT NULL
        )
        SELECT key FROM found WHERE key IS NOT NULL
    """  # one step for each session, where DISTINCT would take one for each message
    unfinished = stories.importing(db)
    return [key for (key,) in db.execute(sql) if not (spaces.job_in(key) or key in unfinished)]
