"""Which memories came to mind in which turn: for `/why`, and so that none is shown twice."""

from collections.abc import Iterable
from datetime import datetime

from xiaoman_memory import memories
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory


def record(db: Connection, turn: str, used: Iterable[Memory], now: datetime) -> None:
    """`turn` is the uid of the user's message. A memory that is used again stops fading."""
    for memory in used:
        db.execute("INSERT OR IGNORE INTO recalls VALUES (?, ?)", (turn, memory.row))
        db.execute("UPDATE memories SET used_at = ? WHERE row = ?", (now.timestamp(), memory.row))


def is_in_prompt(db: Connection, session: str, memory: Memory) -> bool:
    """Whether a live message holds it: as a note, or as the words that it came from."""
    sql = """
        SELECT 1 FROM recalls JOIN messages ON uid = turn
        WHERE row = :row AND +session = :session AND +state = 'live'
        UNION ALL
        SELECT 1 FROM messages WHERE id = :message AND session = :session AND state = 'live'
        LIMIT 1
    """
    named = {"row": memory.row, "message": memory.message, "session": session}
    return db.execute(sql, named).get is not None


def of_last_turn(db: Connection, session: str) -> list[Memory]:
    condition = """row IN (SELECT row FROM recalls WHERE turn = (
        SELECT uid FROM messages WHERE session = ? AND role = 'user' ORDER BY id DESC LIMIT 1
    )) ORDER BY at"""
    return memories.where(db, condition, session)
