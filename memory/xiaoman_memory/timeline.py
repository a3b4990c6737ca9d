"""The owner's conversation, or a story, as a chat window shows it, from every channel."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from xiaoman_harness.messages import ToolCall
from xiaoman_memory import inbox, spaces
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import FOR_A_JOB, InboxMessage
from xiaoman_memory.sessions import OWNER

_SHOWN = f"SELECT id FROM inbox WHERE key NOT GLOB '{FOR_A_JOB}*'"
_RECEIVED = f"{_SHOWN} AND session = ?"
_REPLIES = """SELECT id, channel, text, at FROM messages
              WHERE session = ? AND role = 'assistant' AND state != 'withheld'"""
# The conversation gets an attended job's answers. Its steps are only in the job's own history.
_STEPS = f"""SELECT id, channel, text, at FROM messages
            WHERE role = 'assistant' AND ? = '{OWNER}'
            AND session IN (SELECT '{spaces.JOB}' || id FROM jobs WHERE kind = 'attended')
            AND state != 'withheld' AND instr(extras, '"calls":')"""
_REMARKS = "SELECT id, channel, text, file, at FROM remarks WHERE session = ?"


class StoredReply(NamedTuple):
    """A message of hers, from the transcript."""

    id: int
    """0 for what she said unasked in the middle of a turn. It gets one when the turn ends."""
    channel: str
    text: str
    """Empty if she only called tools."""
    at: float


class Remark(NamedTuple):
    """A message from the service: why a turn failed, a task's verdict, or a sent `file`."""

    id: int
    channel: str
    text: str
    file: str
    at: float


class ToolStep(NamedTuple):
    """A tool call and its result."""

    call: ToolCall
    outcome: str = ""
    """Empty until its result is stored."""
    result: str = ""


TimelineItem = InboxMessage | StoredReply | Remark


def remark(
    db: Connection,
    channel: str,
    text: str,
    at: float,
    file: str = "",
    job: int = 0,
    session: str = OWNER,
) -> None:
    sql = "INSERT INTO remarks (channel, text, file, at, job, session) VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(sql, (channel, text, file, at, job, session))


def received(db: Connection, after: int, count: int, session: str = OWNER) -> list[InboxMessage]:
    """The owner's latest messages, oldest first."""
    sql = f"{_SHOWN} AND +session = ? AND id > ? ORDER BY id DESC LIMIT ?"  # by id, with no index
    return [inbox.get(db, row) for (row,) in sorted(db.execute(sql, (session, after, count)))]


def replies(db: Connection, after: int, count: int, session: str = OWNER) -> list[StoredReply]:
    """Her latest words, oldest first."""
    sql = "SELECT 0, channel, text, at FROM asides WHERE session = ? AND note ISNULL ORDER BY id"
    asides = [StoredReply(*row) for row in db.execute(sql, (session,))]
    return _replies(db, "id > ? ORDER BY id DESC LIMIT ?", session, after, count) + asides


def remarks(db: Connection, after: int, count: int, session: str = OWNER) -> list[Remark]:
    """The latest, oldest first."""
    return _remarks(db, "id > ? ORDER BY id DESC LIMIT ?", session, after, count)


def until(db: Connection, at: float, count: int, session: str = OWNER) -> list[TimelineItem]:
    """Up to that moment, oldest first."""
    return _items(db, "at <= ? ORDER BY at DESC, id DESC LIMIT ?", session, at, count)[-count:]


def since(db: Connection, at: float, count: int, session: str = OWNER) -> list[TimelineItem]:
    return _items(db, "at > ? ORDER BY at, id LIMIT ?", session, at, count)[:count]


def containing(
    db: Connection, words: Sequence[str], count: int, session: str = OWNER
) -> list[TimelineItem]:
    """The latest messages with all of the words, oldest first."""
    tests = " AND ".join([r"text LIKE ? ESCAPE '\'"] * len(words))
    patterns = ["%" + re.sub(r"[%_\\]", r"\\\g<0>", word) + "%" for word in words]
    condition = f"{tests} ORDER BY at DESC, id DESC LIMIT ?"
    return _items(db, condition, session, *patterns, count)[-count:]


def last_received(db: Connection, at: float, session: str = OWNER) -> list[InboxMessage]:
    """The message that she was answering at that moment, if any."""
    return _received(db, "at <= ? ORDER BY at DESC, id DESC LIMIT 1", session, at)


def steps(db: Connection, message: int) -> list[ToolStep]:
    """The tool calls of a message of hers. Their results follow it at once, in the same order."""
    sql = "SELECT session, extras -> 'calls' FROM messages WHERE id = ?"
    space, stored = db.execute(sql, (message,)).fetchone() or (OWNER, None)
    calls = [ToolCall(**each) for each in json.loads(stored or "[]")]
    sql = """SELECT extras ->> 'call_id', extras ->> 'outcome', text FROM messages
             WHERE session = ? AND id > ? ORDER BY id LIMIT ?"""
    results = {row[0]: row[1:] for row in db.execute(sql, (space, message, len(calls)))}
    return [ToolStep(call, *results.get(call.id, ())) for call in calls]


def rounds_of_job(db: Connection, space: str, count: int) -> list[StoredReply]:
    """Its last messages that called tools, oldest first."""
    sql = """SELECT id, channel, text, at FROM messages WHERE session = ? AND role = 'assistant'
             AND state != 'withheld' AND instr(extras, '"calls":') ORDER BY id DESC LIMIT ?"""
    return [StoredReply(*row) for row in sorted(db.execute(sql, (space, count)))]


def report_of_job(db: Connection, space: str) -> str:
    """Empty unless its history ends with her answer."""
    sql = """SELECT iif(role = 'assistant' AND NOT instr(extras, '"calls":'), text, '')
             FROM messages WHERE session = ? AND state != 'withheld' ORDER BY id DESC LIMIT 1"""
    return db.execute(sql, (space,)).get or ""


def remarks_of_job(db: Connection, job: int) -> list[Remark]:
    return _remarks(db, "job = ?", OWNER, job)


def pictures(db: Connection, message: InboxMessage) -> list[str]:
    """Their paths in the media folder. A platform's are fetched only when a turn takes them."""
    brought = list(message.images)
    if message.state == "waiting" or not (brought or message.attachments):
        return brought
    # From the transcript, where `/forget` takes them away with their words.
    sql = """SELECT extras -> 'images' FROM messages
             WHERE session = ? AND role = 'user' AND at = ? AND text = ? ORDER BY id DESC LIMIT 1"""
    return list(json.loads(db.execute(sql, (message.space, message.at, message.text)).get or "[]"))


def in_order(*lists: Sequence[TimelineItem]) -> list[TimelineItem]:
    return sorted((each for said in lists for each in said), key=lambda each: each.at)


def _items(db: Connection, condition: str, *values: float | str) -> list[TimelineItem]:
    """Here and below, the first of the values is the session."""
    return in_order(*(read(db, condition, *values) for read in (_received, _replies, _remarks)))


def _received(db: Connection, condition: str, *values: float | str) -> list[InboxMessage]:
    rows = sorted(db.execute(f"{_RECEIVED} AND {condition}", values))
    return [inbox.get(db, row) for (row,) in rows]


def _replies(db: Connection, condition: str, *values: float | str) -> list[StoredReply]:
    found = (db.execute(f"{sql} AND {condition}", values) for sql in (_REPLIES, _STEPS))
    return [StoredReply(*row) for row in sorted(row for rows in found for row in rows)]


def _remarks(db: Connection, condition: str, *values: float | str) -> list[Remark]:
    return [Remark(*row) for row in sorted(db.execute(f"{_REMARKS} AND {condition}", values))]
