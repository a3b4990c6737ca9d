"""One audience's memories by section, a page at a time, however many there are."""

from datetime import datetime

from xiaoman_memory import memories
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory

MESSAGES = "messages"
# The index `memories_noted` has all that these two need, so a count reads no row.
NOTED = "audience = ?1 AND kind != 'said' AND kind != 'reply'"
SECTION = "CASE WHEN state != 'active' THEN state WHEN expires_at <= ?2 THEN 'past' ELSE kind END"
SPOKEN = """audience = ?1 AND row >> 32 IN (
    SELECT number FROM shelves WHERE audience = ?1 AND holds IN ('transcript', 'imports')
)"""


def audiences(db: Connection) -> list[str]:
    return [key for (key,) in db.execute("SELECT DISTINCT audience FROM shelves ORDER BY 1")]


def counts(db: Connection, audience: str, now: datetime) -> dict[str, int]:
    """Of each section but the messages."""
    sql = f"SELECT {SECTION}, count(*) FROM memories WHERE {NOTED} GROUP BY 1"
    return {section: count for section, count in db.execute(sql, (audience, now.timestamp()))}


def page(
    db: Connection, audience: str, section: str, now: datetime, before: tuple[float, int], most: int
) -> list[Memory]:
    """Newest first, from the `place` of the last one that was shown."""
    source = "memories INDEXED BY memories_noted", f"{NOTED} AND {SECTION} = ?3"
    if section == MESSAGES:
        source = "memories INDEXED BY memories_by_time", f"{SPOKEN} AND {memories.NOT_WITHHELD}"
    rows = f"""SELECT row FROM {source[0]} WHERE {source[1]} AND (at, row) < (?4, ?5)
               ORDER BY at DESC, row DESC LIMIT ?6"""
    condition = f"row IN ({rows}) ORDER BY at DESC, row DESC"
    return memories.where(db, condition, audience, now.timestamp(), section, *before, most)


def place(memory: Memory) -> tuple[float, int]:
    return memory.at.timestamp(), memory.row
