"""Records which memories each turn recalled, for `/why` and `/forget`."""

from collections.abc import Iterable
from datetime import datetime

from xiaoman_memory import lines, memories
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory


def record(db: Connection, session: str, used: Iterable[Memory], now: datetime) -> None:
    """A memory that is used again starts to fade anew. One that is gone by now is left out."""
    for memory in used:
        sql = "UPDATE memories SET used_at = ? WHERE row = ? AND id = ?"
        db.execute(sql, (now.timestamp(), memory.row, memory.id))
        if db.changes():
            turn = (memory.row, session, lines.last(db, session))
            db.execute("INSERT OR IGNORE INTO recalls (row, session, after) VALUES (?, ?, ?)", turn)


def of_last_turn(db: Connection, session: str) -> list[Memory]:
    newest = "SELECT id FROM messages WHERE session = ?1 AND {} ORDER BY id DESC LIMIT 1"
    asked = newest.format("role = 'user'")
    before = newest.format(f"role != 'user' AND id < ({asked})")
    used = f"SELECT row FROM recalls WHERE session = ?1 AND after >= coalesce(({before}), 0)"
    return memories.where(db, f"row IN ({used}) ORDER BY at", session)
