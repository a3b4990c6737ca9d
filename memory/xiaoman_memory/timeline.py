"""The owner's conversation as a chat window shows it, whichever channel each part took."""

from dataclasses import dataclass

from xiaoman_memory import inbox
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import Received
from xiaoman_memory.sessions import OWNER


@dataclass(frozen=True)
class Spoken:
    id: int
    """0 for what she said unasked in the middle of a turn. It gets one when the turn ends."""
    channel: str
    text: str
    at: float


def heard(db: Connection, after: int, count: int) -> list[Received]:
    """The owner's latest messages, oldest first."""
    sql = "SELECT id FROM inbox WHERE +session = ? AND id > ? ORDER BY id DESC LIMIT ?"
    return [inbox.get(db, row) for (row,) in sorted(db.execute(sql, (OWNER, after, count)))]


def spoken(db: Connection, after: int, count: int) -> list[Spoken]:
    """Her latest words, oldest first."""
    sql = """SELECT id, channel, text, at FROM messages WHERE session = ? AND id > ?
             AND role = 'assistant' AND text != '' AND state != 'withheld'
             ORDER BY id DESC LIMIT ?"""
    said = sorted(db.execute(sql, (OWNER, after, count)))
    sql = "SELECT 0, channel, text, at FROM asides WHERE session = ? ORDER BY id"
    return [Spoken(*row) for row in (*said, *db.execute(sql, (OWNER,)))]


def is_stored(db: Connection, channel: str, key: str) -> bool:
    sql = "SELECT 1 FROM inbox WHERE channel = ? AND key = ?"
    return db.execute(sql, (channel, key)).get is not None
