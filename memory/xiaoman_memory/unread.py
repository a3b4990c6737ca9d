"""The part of a transcript that no closing call has read yet."""

from datetime import UTC, datetime
from typing import NamedTuple

from xiaoman_memory import lines, sittings, values
from xiaoman_memory.database import Connection
from xiaoman_memory.sittings import Sitting
from xiaoman_memory.transcript import NO_END

READ = "memory.read"
_SELECT = """
    SELECT id, role = 'assistant', substr(text, 1, 8000), sender, speaker, channel, at,
        extras ->> 'foreign' IS TRUE, json_array_length(extras, '$.images') IS TRUE AS has_picture
    FROM messages WHERE session = ? AND role != 'tool' AND state != 'withheld'
    AND (text != '' OR has_picture)
"""


class TranscriptLine(NamedTuple):
    """One message of the transcript, with its sender and time."""

    row: int
    is_hers: bool
    text: str
    sender: str
    speaker: str
    channel: str
    at: datetime
    is_outside: bool = False
    """She wrote it with outside text in view."""
    has_picture: bool = False


def next_sitting(db: Connection, session: str) -> Sitting | None:
    """The oldest ended sitting that is not read to its end."""
    return sittings.first_after(db, session, _done(db, session))


def next_lines(
    db: Connection, session: str, limit: int, last: int = NO_END
) -> list[TranscriptLine]:
    rest = "AND id > ? AND id <= ? ORDER BY id LIMIT ?"
    return _select(db, rest, session, _done(db, session), last, limit)


def last_lines(db: Connection, session: str, limit: int) -> list[TranscriptLine]:
    return _select(db, "ORDER BY id DESC LIMIT ?", session, limit)[::-1]


def between(db: Connection, session: str, first: int, last: int) -> list[TranscriptLine]:
    return _select(db, "AND id BETWEEN ? AND ? ORDER BY id", session, first, last)


def mark_read(db: Connection, session: str, row: int) -> None:
    values.put(db, READ, session, str(row))


def sessions(db: Connection) -> list[str]:
    return [session for session in lines.sessions(db) if next_lines(db, session, 1)]


def _done(db: Connection, session: str) -> int:
    return int(values.get(db, READ, session) or 0)


def _select(db: Connection, rest: str, *parameters: str | int) -> list[TranscriptLine]:
    rows = db.execute(f"{_SELECT} {rest}", parameters)
    return [
        TranscriptLine(
            row,
            bool(hers),
            text,
            sender,
            speaker,
            channel,
            datetime.fromtimestamp(at, UTC),
            bool(outside),
            bool(picture),
        )
        for row, hers, text, sender, speaker, channel, at, outside, picture in rows
    ]
