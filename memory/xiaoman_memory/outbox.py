"""Messages on their way out, stored before they are sent."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xiaoman_harness.messages import Json
from xiaoman_memory.database import Connection
from xiaoman_memory.sessions import OWNER

Outcome = Literal["sent", "unknown", "failed"]

ANY_CHANNEL = "*"
"""Where a message for the owner waits until a channel can take it."""
_VALUES = ("file", "voice_seconds", "draft", "gap", "quotes", "mention", "story")
_FLAGS = ("optional", "unrendered", "unasked", "for_this_chat", "refused_before")

# In two halves, each with an index, so that the many sent ones are never read.
UNSENT = """
    SELECT id, state, at FROM outbox WHERE state = 'pending' UNION ALL
    SELECT id, state, at FROM outbox WHERE state = 'unknown' OR state = 'failed'
"""


class StoredButton(NamedTuple):
    """A button under a message, and the text that a press sends."""

    label: str
    says: str


class Routing(NamedTuple):
    """How a chat is chosen for a message that waits in `ANY_CHANNEL`."""

    prefer: str | None = None
    expires_at: float | None = None
    refused: Sequence[str] = ()
    """The channels that have refused it since the last retry."""


@dataclass(frozen=True)
class OutboxMessage:
    """One row of the outbox. The fields after `tried_at` are stored together, as JSON."""

    key: str
    channel: str
    chat: str
    text: str
    at: float
    tried_at: float | None = None
    """When a try began whose outcome is unknown."""

    buttons: Sequence[StoredButton] = ()
    file: str | None = None
    """A path in the media folder."""
    voice_seconds: float | None = None
    draft: str | None = None
    """The key of the draft that it replaces."""
    gap: float | None = None
    """The seconds to leave after the chat's last message."""
    quotes: str | None = None
    """The platform's id of the message that it answers."""
    mention: Sequence[str] | None = None
    """The id and the name of a member whom it notifies."""
    story: str | None = None
    """The key of the story in which it was written, and with which it is deleted."""
    optional: bool = False
    """It is dropped if its first try fails."""
    unrendered: bool = False
    """Its channel was off, so the text is still Markdown."""
    unasked: bool = False
    routing: Routing = field(default_factory=Routing)
    whole: "OutboxMessage | None" = None
    """On the first part of an unasked message: the row that waits again if this chat fails."""
    for_this_chat: bool = False
    """It goes to another chat only once this one is given up."""
    refused_before: bool = False


@dataclass(frozen=True)
class Unsent:
    """An outbox row that waits, has failed or has an unknown outcome, for showing."""

    id: int
    channel: str
    chat: str
    text: str
    file: str | None
    at: float
    state: str
    error: str


def add(db: Connection, messages: Iterable[OutboxMessage]) -> None:
    db.executemany(
        "INSERT INTO outbox (key, channel, chat, text, at, extras) VALUES (?, ?, ?, ?, ?, ?)",
        [
            (m.key, m.channel, m.chat, m.text, m.at, json.dumps(_extras(m), ensure_ascii=False))
            for m in messages
        ],
    )


def pending(db: Connection, channel: str, chat: str) -> list[OutboxMessage]:
    rows = db.execute(
        """SELECT key, text, at, extras, tried_at FROM outbox
           WHERE channel = ? AND chat = ? AND state = 'pending' ORDER BY id""",
        (channel, chat),
    )
    return [
        OutboxMessage(key, channel, chat, text, at, tried_at, **_fields(key, json.loads(extras)))
        for key, text, at, extras, tried_at in rows
    ]


def chats_with_pending(db: Connection) -> list[tuple[str, str]]:
    rows = db.execute("SELECT DISTINCT channel, chat FROM outbox WHERE state = 'pending'")
    return [(channel, chat) for channel, chat in rows]


def set_tried(db: Connection, key: str, at: float | None, refusal: str | None = None) -> None:
    sql = "UPDATE outbox SET tried_at = ?, error = coalesce(?, error) WHERE key = ?"
    db.execute(sql, (at, refusal, key))


def settle(
    db: Connection, key: str, outcome: Outcome, message_id: str = "", error: str = ""
) -> None:
    db.execute(
        "UPDATE outbox SET state = ?, message_id = ?, error = ? WHERE key = ?",
        (outcome, message_id, error, key),
    )


def replace(db: Connection, old: Iterable[OutboxMessage], new: Iterable[OutboxMessage]) -> None:
    db.executemany("DELETE FROM outbox WHERE key = ?", [(message.key,) for message in old])
    add(db, new)


def sent_text(db: Connection, channel: str, chat: str, message_id: str) -> str | None:
    text: str | None = db.execute(
        """SELECT text FROM outbox WHERE channel = ? AND chat = ? AND message_id = ?
           ORDER BY id DESC LIMIT 1""",
        (channel, chat, message_id),
    ).get
    return text


def count_unsent(db: Connection, since: float) -> dict[str, int]:
    """How many messages wait, and how many recent ones failed or have an unknown outcome."""
    rows = db.execute(
        f"""SELECT state, count(*) FROM ({UNSENT})
            WHERE state = 'pending' OR at >= ? GROUP BY state""",
        (since,),
    )
    return {"pending": 0, "unknown": 0, "failed": 0} | {state: count for state, count in rows}


def unsent(db: Connection, before: int, count: int) -> list[Unsent]:
    """What waits, has failed or has an unknown outcome, newest first."""
    rows = db.execute(
        f"""SELECT id, channel, chat, text, extras ->> 'file', at, state, error FROM outbox
            WHERE id IN (SELECT id FROM ({UNSENT})) AND id < ? ORDER BY id DESC LIMIT ?""",
        (before, count),
    )
    return [Unsent(*row) for row in rows]


def _extras(row: OutboxMessage) -> Json:
    stored = {name: value for name in _VALUES if (value := getattr(row, name)) is not None}
    stored |= {name: True for name in _FLAGS if getattr(row, name)}
    if row.buttons or row.channel == ANY_CHANNEL:
        stored["buttons"] = [button._asdict() for button in row.buttons]
    if row.channel == ANY_CHANNEL:
        stored |= row.routing._asdict()
    if whole := row.whole:
        stored["whole"] = {"text": whole.text, "at": whole.at, "extras": _extras(whole)}
    return stored


def _fields(key: str, stored: Json) -> Json:
    fields = {name: stored[name] for name in (*_VALUES, *_FLAGS) if name in stored}
    if "buttons" in stored:
        fields["buttons"] = [StoredButton(**button) for button in stored["buttons"]]
    if "refused" in stored:
        fields["routing"] = Routing(stored["prefer"], stored["expires_at"], stored["refused"])
    if whole := stored.get("whole"):
        its = _fields(key, whole["extras"])
        fields["whole"] = OutboxMessage(key, ANY_CHANNEL, OWNER, whole["text"], whole["at"], **its)
    return fields
