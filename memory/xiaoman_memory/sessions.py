"""Each space's checkpoint, and each session's preferences."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from xiaoman_harness.journal import Checkpoint
from xiaoman_harness.messages import Message
from xiaoman_harness.state import Conversation, Digest, State
from xiaoman_memory import inbox, sittings, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.spaces import OWNER as OWNER
from xiaoman_memory.transcript import Source

_STATE, _DIGEST = TypeAdapter(State), TypeAdapter(Digest)


class Preferences(NamedTuple):
    """A session's mode, language and workspace, and a `/new` that is still to take effect."""

    mode: str = "chat"
    language: str | None = None
    fresh_after: int | None = None
    workspace: str | None = None


def preferences(db: Connection, session: str) -> Preferences:
    sql = "SELECT mode, language, fresh_after, workspace FROM sessions WHERE key = ?"
    return Preferences(*db.execute(sql, (session,)).fetchone() or ())


def conversation(db: Connection, session: str) -> Conversation:
    row = db.execute("SELECT digest, state FROM sessions WHERE key = ?", (session,)).fetchone()
    digest, state = row or ("{}", "{}")
    messages = transcript.live(db, session)
    return Conversation(messages, _DIGEST.validate_json(digest), _STATE.validate_json(state))


def state(db: Connection, session: str) -> State:
    stored = db.execute("SELECT state FROM sessions WHERE key = ?", (session,)).get
    return _STATE.validate_json(stored or "{}")


def with_approvals(db: Connection) -> list[str]:
    """The spaces in which a call has been parked. It may have been answered since."""
    return [
        key for (key,) in db.execute("SELECT key FROM sessions WHERE state ->> 'pending' NOTNULL")
    ]


def store(
    db: Connection, session: str, checkpoint: Checkpoint, source_of: Callable[[Message], Source]
) -> None:
    for message in checkpoint.added:
        transcript.append(db, session, message, source_of(message))
    transcript.take_out(db, checkpoint.retired, "past")
    transcript.take_out(db, checkpoint.withheld, "withheld")
    if checkpoint.digest:
        save_digest(db, session, checkpoint.digest)
    save_state(db, session, checkpoint.state)


def save_state(db: Connection, session: str, state: State) -> None:
    _set(db, session, "state", _STATE.dump_json(state).decode())


def save_digest(db: Connection, session: str, digest: Digest) -> None:
    _set(db, session, "digest", _DIGEST.dump_json(digest).decode())


def set_mode(db: Connection, session: str, mode: str) -> None:
    _set(db, session, "mode", mode)


def set_language(db: Connection, session: str, language: str) -> None:
    _set(db, session, "language", language)


def set_workspace(db: Connection, session: str, folder: str | None) -> None:
    _set(db, session, "workspace", folder)


def start_over_after(db: Connection, session: str, inbox_id: int) -> None:
    """Messages that came before this one are still answered with their history."""
    _set(db, session, "fresh_after", inbox_id)
    start_over_if_due(db, session)


def start_over_if_due(db: Connection, session: str) -> None:
    """Empty the prompt. Uncertain effects outlive this, since only the owner can settle them."""
    if (after := preferences(db, session).fresh_after) is None:
        return
    # An attended job's lines join the conversation, so its turn ends first too.
    rows = inbox.open_in_space(db, session) + [
        x for x in inbox.open_in(db, session) if not x.unattended
    ]
    if any(row.id < after and row.state in ("waiting", "taken") for row in rows):
        return
    sittings.end(db, session, "new")
    retire_through(db, session, transcript.NO_END)
    save_state(db, session, State(uncertain=state(db, session).uncertain))
    _set(db, session, "fresh_after", None)


def retire_through(db: Connection, session: str, last: int) -> None:
    """Take the messages up to a row out of the prompt, with the digest of those before them."""
    transcript.retire_through(db, session, last)
    left = conversation(db, session)
    save_digest(db, session, Digest(epoch=left.digest.epoch + 1))
    save_state(db, session, replace(left.state, settled=()))


def _set(db: Connection, session: str, column: str, value: str | int | None) -> None:
    db.execute(
        f"""INSERT INTO sessions (key, {column}) VALUES (?1, ?2)
            ON CONFLICT DO UPDATE SET {column} = ?2""",
        (session, value),
    )
