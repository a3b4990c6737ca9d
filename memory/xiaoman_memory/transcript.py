"""All that was said in each session, and which of it is still in the prompt."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields
from functools import lru_cache
from itertools import starmap
from typing import Literal, NamedTuple

from xiaoman_harness.messages import (
    AssistantMessage,
    Message,
    Outcome,
    Reasoning,
    ToolCall,
    ToolResult,
    UserMessage,
    is_foreign,
)
from xiaoman_memory import inbox
from xiaoman_memory.database import Connection

ROLES = {UserMessage: "user", AssistantMessage: "assistant", ToolResult: "tool"}
NO_END = 1 << 62
LINES_AT_ONCE = 8  # most turns carry fewer over


class Source(NamedTuple):
    """Where and when a message was said, and by whom."""

    channel: str
    at: float
    sender: str = ""
    speaker: str = ""
    job: int = 0
    """On a line of the conversation: the job in which it was said."""


class StoredMessage(NamedTuple):
    """A message of the transcript, with its place and time."""

    row: int
    at: float
    message: Message
    channel: str = ""
    job: int = 0


class SentPicture(NamedTuple):
    """The pictures of one message, and the words that went with them and answered them."""

    at: float
    images: tuple[str, ...]
    talk: str


def append(db: Connection, session: str, message: Message, source: Source) -> None:
    names = (each.name for each in fields(message) if each.name not in ("id", "text"))
    extras = {name: value for name in names if (value := getattr(message, name))}
    db.execute(
        """INSERT INTO messages
           (uid, session, role, text, extras, channel, at, sender, speaker, job)
           VALUES (:uid, :session, :role, :text, :extras, :channel, :at, :sender, :speaker, :job)
        """,
        source._asdict()
        | {"uid": message.id, "session": session, "role": ROLES[type(message)]}
        | {"text": message.text, "extras": json.dumps(extras, ensure_ascii=False, default=asdict)},
    )


def append_unasked(
    db: Connection, session: str, text: str, source: Source, foreign: bool = False
) -> None:
    append_between_turns(db, session, AssistantMessage(text, foreign=foreign), source)


def append_between_turns(
    db: Connection, session: str, message: UserMessage | AssistantMessage, source: Source
) -> None:
    """During a turn it waits as an aside, so that nothing comes between a call and its result."""
    if not inbox.turn_is_open(db, session):
        take_in_asides(db, session)
        append(db, session, message, source)
        return
    note = message.note if isinstance(message, UserMessage) else None
    db.execute(
        """INSERT INTO asides (session, channel, text, at, is_foreign, job, note)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        (session, source.channel, message.text, source.at, is_foreign(message), source.job, note),
    )


def withdraw_unasked(db: Connection, session: str, text: str, at: float) -> None:
    said = "session = ? AND text = ? AND at = ?"
    db.execute(f"DELETE FROM asides WHERE {said}", (session, text, at))
    db.execute(f"UPDATE messages SET state = 'withheld' WHERE {said}", (session, text, at))


def take_in_asides(db: Connection, session: str) -> None:
    sql = """DELETE FROM asides WHERE session = ?
             RETURNING id, channel, text, at, is_foreign, job, note"""
    for _, channel, text, at, foreign, job, note in sorted(db.execute(sql, (session,))):
        hers = AssistantMessage(text, foreign=bool(foreign))
        message = hers if note is None else UserMessage(text, note)
        append(db, session, message, Source(channel, at, job=job))


def live(db: Connection, session: str) -> list[Message]:
    rows = db.execute(
        """SELECT uid, role, text, extras FROM messages
           WHERE session = ? AND state = 'live' ORDER BY id""",
        (session,),
    )
    return list(starmap(_decode, rows))


def from_row(db: Connection, session: str, row: int, state: str) -> list[StoredMessage]:
    return _stored(db, "session = ? AND id >= ? AND state = ? ORDER BY id", session, row, state)


def first_live(db: Connection, session: str) -> int:
    """The row of the oldest message that is still in the session's prompt."""
    sql = """
        SELECT min(id) FROM messages INDEXED BY messages_live WHERE session = ? AND state = 'live'
    """
    return db.execute(sql, (session,)).get or NO_END


def first_of(db: Connection, messages: Iterable[Message]) -> int:
    """The row of the first of these messages that is stored."""
    rows = (db.execute("SELECT id FROM messages WHERE uid = ?", (m.id,)).get for m in messages)
    return next(filter(None, rows), NO_END)


def spoken_back_from(
    db: Connection, session: str, before: int, after: int
) -> Iterator[StoredMessage]:
    """What was said between two rows, newest first. It is read a page at a time."""
    rest = f"id < ? AND id > ? ORDER BY id DESC LIMIT {LINES_AT_ONCE}"
    while page := _spoken(db, rest, session, before, after):
        yield from page
        before = page[-1].row


def spoken_in_period(
    db: Connection, session: str, start: float, end: float, limit: int
) -> list[StoredMessage]:
    return _spoken(db, "at >= ? AND at < ? ORDER BY id LIMIT ?", session, start, end, limit)


def pictures(db: Connection, session: str, limit: int) -> list[SentPicture]:
    """Newest first."""
    sql = """
        SELECT at, extras ->> 'images', text || ' ' || coalesce((
            SELECT text FROM messages WHERE session = ?1 AND id > sent.id AND role = 'assistant'
            AND text != '' ORDER BY id LIMIT 1
        ), '')
        FROM messages AS sent
        WHERE session = ?1 AND role = 'user' AND state != 'withheld' AND instr(extras, '"images":')
        AND json_array_length(extras, '$.images') ORDER BY id DESC LIMIT ?2
    """
    rows = db.execute(sql, (session, limit))
    return [SentPicture(at, tuple(json.loads(images)), talk) for at, images, talk in rows]


def outside_text(db: Connection, session: str, first: int, last: int) -> str:
    """The start of each text from outside between two rows."""
    sql = """
        SELECT group_concat(substr(text, 1, 20000), ' ') FROM messages
        WHERE session = ? AND id BETWEEN ? AND ? AND extras ->> 'foreign'
    """
    return db.execute(sql, (session, first, last)).get or ""


def has_used(db: Connection, space: str, tool: str, since: float) -> bool:
    sql = """SELECT 1 FROM messages WHERE session = ? AND role = 'tool' AND at >= ?
             AND extras ->> 'name' = ? AND extras ->> 'outcome' = 'success' LIMIT 1"""
    return db.execute(sql, (space, since, tool)).get is not None


def _spoken(db: Connection, rest: str, *values: str | float) -> list[StoredMessage]:
    spoken = """session = ? AND role != 'tool' AND state != 'withheld'
        AND (text != '' OR instr(extras, '"images":') OR instr(extras, 'They sent the file'))"""
    return _stored(db, f"{spoken} AND {rest}", *values)


def _stored(db: Connection, where: str, *values: str | float) -> list[StoredMessage]:
    sql = f"SELECT id, at, channel, job, uid, role, text, extras FROM messages WHERE {where}"
    return [
        StoredMessage(row, at, _decode(*rest), channel, job)
        for row, at, channel, job, *rest in db.execute(sql, values)
    ]


def take_out(db: Connection, ids: Iterable[str], state: Literal["past", "withheld"]) -> None:
    db.executemany("UPDATE messages SET state = ? WHERE uid = ?", [(state, uid) for uid in ids])


def retire_through(db: Connection, session: str, last: int) -> None:
    sql = "UPDATE messages SET state = 'past' WHERE session = ? AND state = 'live' AND id <= ?"
    db.execute(sql, (session, last))


@lru_cache(maxsize=2048)  # each turn reads the rows of the turn before it
def _decode(uid: str, role: str, text: str, extras: str) -> Message:
    stored = {} if extras == "{}" else json.loads(extras)
    if role == "user":
        return UserMessage(text, stored.get("note", ""), tuple(stored.get("images", ())), uid)
    if role == "tool":
        outcome = Outcome(stored["outcome"])
        name, images = stored.get("name", ""), tuple(stored.get("images", ()))
        return ToolResult(stored["call_id"], name, outcome, text, uid, "foreign" in stored, images)
    calls = tuple(ToolCall(**call) for call in stored.get("calls", ()))
    reasoning = Reasoning(**stored["reasoning"]) if "reasoning" in stored else None
    return AssistantMessage(text, calls, reasoning, uid, "foreign" in stored)


def is_empty(db: Connection) -> bool:
    return not db.execute("SELECT 1 FROM messages LIMIT 1").get
