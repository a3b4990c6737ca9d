"""Messages that have arrived, from the moment they are stored until they are answered."""

import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from xiaoman_harness.approval import Consent
from xiaoman_harness.messages import Json
from xiaoman_memory import spaces
from xiaoman_memory.database import Connection

State = Literal["command", "overheard", "waiting", "taken", "done"]

OVERHEARD_IN_A_TURN = 20
TALK_KEPT_SECONDS = 86400
KEY_KEPT_SECONDS = 30 * 86400
_COLUMNS = (
    *("session", "channel", "key", "chat", "sender", "text", "at"),
    *("message_id", "sender_name", "state", "id", "job"),
)
_PLAIN = (
    *("files", "images", "notes", "via", "late", "spoken", "voice_codec", "receipt"),
    *("outside", "unattended", "by_owner", "optional", "overheard"),
)
FOR_A_JOB = "job:"
"""Begins the key of a row that the service wrote for a job, which no window shows."""
_IN_SPACE = "session = ? AND job = ?"


class StoredAttachment(NamedTuple):
    """A file that came with a message, and that its channel can fetch."""

    kind: str
    source: str
    name: str = ""
    transcript: str = ""


class StoredQuote(NamedTuple):
    """The message that this one replies to. With no text, only its id is known."""

    message_id: str
    sender_name: str = ""
    text: str = ""
    is_outside: bool = False


class TurnOptions(NamedTuple):
    """What a message asks of its turn. Messages whose options differ are not answered together."""

    mode: str | None = None
    workspace: str | None = None
    yes: bool = False
    """`--yes`: calls run without asking."""
    diff: bool = False
    """`--diff`: Code shows its change, and does not make it."""


NO_OPTIONS = TurnOptions()


class Instruction(NamedTuple):
    """What a job is to do, in words that may be a model's own."""

    text: str
    prefer: str | None = None
    """The channel to try first for its answer."""
    approved: str = ""
    """The part of it that the owner wrote or approved. Its addresses may be opened."""


class ParkedTask(NamedTuple):
    """The task that asked the question which a message answers."""

    asker: int
    """The id of the message that began it."""
    asked_after: int = 0
    """The newest message's id when the question was asked."""


class ApprovalAnswer(NamedTuple):
    """The owner's answer to the approval request with that code."""

    code: str
    consent: Consent


class StandingEffect(NamedTuple):
    """A side effect of an exchange that was taken back."""

    tool: str
    arguments: str
    blocks_tool: bool = False
    """No call of that tool is run, whatever its arguments."""


class InboxMessage(NamedTuple):
    """One row of the inbox. The fields after `job` are stored together, as JSON."""

    session: str
    channel: str
    key: str
    chat: str
    sender: str
    text: str
    at: float
    message_id: str = ""
    sender_name: str = ""
    state: State = "waiting"
    id: int = 0
    job: int = 0
    """The job that answers it, if any."""

    attachments: Sequence[StoredAttachment] = ()
    quote: StoredQuote | None = None
    outside: str = ""
    """What the sender passed on and someone else wrote, such as a forward or a card."""
    by_owner: bool = False
    """The owner wrote it in a group."""
    optional: bool = False
    """It may not be meant for her, so she may leave it unanswered."""
    overheard: bool = False
    """It began no turn, and is erased after a day. Unlike the state, this stays set."""
    files: Sequence[str] = ()
    """The names of what a local client sent with it, for showing."""
    images: Sequence[str] = ()
    """A local client's pictures, as paths in the media folder."""
    notes: Sequence[str] = ()
    """What the model is told of a local client's other files."""
    via: str = ""
    """The window that sent it through the terminal's channel."""
    late: bool = False
    """Its client was offline when it was written."""
    spoken: Literal["", "note", "call"] = ""
    voice_codec: str = ""
    """If set, the answer also goes as a voice note."""
    options: TurnOptions = NO_OPTIONS
    tools: Sequence[str] | None = None
    """If set, its turn has only these of the mode's tools."""
    task: Instruction | None = None
    unattended: bool = False
    """Nobody waits for the answer, which goes to where the owner is by then."""
    answers: ParkedTask | None = None
    consent: ApprovalAnswer | None = None
    receipt: str = ""
    """The answer to a `/forget` whose own words are erased already."""
    stands: Sequence[StandingEffect] = ()
    """What was done for the exchange that this message takes the place of."""

    @property
    def space(self) -> str:
        """The key of the history that it joins: its job's, or else its session's."""
        return spaces.of_job(self.job) if self.job else self.session

    def bare(self) -> "InboxMessage":
        """Without any of the fields that are stored as JSON."""
        return InboxMessage(*(getattr(self, column) for column in _COLUMNS))

    @property
    def extras_json(self) -> str:
        """The `extras` column: one flat object, without the fields that are not set."""
        stored = {name: value for name in _PLAIN if (value := getattr(self, name))}
        stored |= {k: v for k, v in self.options._asdict().items() if v not in (None, False)}
        if self.attachments:
            stored["attachments"] = [each._asdict() for each in self.attachments]
        if self.quote:
            stored["quote"] = {k: v for k, v in self.quote._asdict().items() if v is not False}
        if self.task:
            stored |= {"task": self.task.text, "prefer": self.task.prefer}
            stored |= {"approved": self.task.approved} if self.task.approved else {}
            stored.pop("unattended", None)  # every task is
        if self.tools is not None:
            stored["tools"] = self.tools
        if self.answers:
            stored |= self.answers._asdict()
        if self.consent:
            stored["consent"] = self.consent
        if self.stands:
            stored["stands"] = self.stands
        return json.dumps(stored, ensure_ascii=False)


def add(db: Connection, message: InboxMessage) -> InboxMessage | None:
    """The message with its id, or None if it was stored before."""
    if message.state == "overheard":
        message = message._replace(overheard=True)
    number = db.execute(
        """INSERT INTO inbox
           (session, channel, key, chat, sender, text, at, message_id, sender_name, state, job,
            extras)
           VALUES (:session, :channel, :key, :chat, :sender, :text, :at, :message_id, :sender_name,
                   :state, :job, :extras)
           ON CONFLICT DO NOTHING RETURNING id""",
        message._asdict() | {"extras": message.extras_json},
    ).get
    if number is None:
        return None
    if message.state == "overheard":
        _keep_newest_for_the_turn(db, message.session)
        erase_old_talk(db, message.at)
    return message._replace(id=number)


def open_in(db: Connection, session: str) -> list[InboxMessage]:
    """All that is not done, oldest first. The owner's include those of jobs."""
    return _select(db, "WHERE session = ? AND state != 'done' ORDER BY id", session)


def open_in_space(db: Connection, space: str) -> list[InboxMessage]:
    return _select(db, f"WHERE {_IN_SPACE} AND state != 'done' ORDER BY id", *_place(space))


def first_of_job(db: Connection, job: int) -> InboxMessage:
    """The request that started it."""
    return _select(db, "WHERE job AND job = ? ORDER BY id LIMIT 1", job)[0]


def last_answered(db: Connection, session: str) -> InboxMessage | None:
    """The newest message that a person wrote, other than a command."""
    where = """WHERE +session = ? AND text != '' AND text NOT GLOB '[/／]*'
               AND key NOT GLOB ? ORDER BY id DESC LIMIT 1"""
    return next(iter(_select(db, where, session, f"{FOR_A_JOB}*")), None)


def unfinished(db: Connection) -> list[InboxMessage]:
    """What a restart must take up."""
    return _select(db, "WHERE state != 'done' AND state != 'overheard' ORDER BY id")


def newest_id(db: Connection) -> int:
    return db.execute("SELECT max(id) FROM inbox").get or 0


def get(db: Connection, number: int) -> InboxMessage:
    return _select(db, "WHERE id = ?", number)[0]


def with_key(db: Connection, channel: str, key: str) -> InboxMessage | None:
    return next(iter(_select(db, "WHERE channel = ? AND key = ?", channel, key)), None)


def update(db: Connection, message: InboxMessage) -> None:
    sql = "UPDATE inbox SET state = ?, text = ?, job = ?, extras = ? WHERE id = ?"
    db.execute(sql, (message.state, message.text, message.job, message.extras_json, message.id))


def find(db: Connection, channel: str, chat: str, message_id: str) -> InboxMessage | None:
    where = "WHERE channel = ? AND chat = ? AND message_id = ? ORDER BY id DESC LIMIT 1"
    return next(iter(_select(db, where, channel, chat, message_id)), None)


def latest(db: Connection, channel: str, count: int) -> list[InboxMessage]:
    """Oldest first."""
    where = "WHERE +channel = ? AND key NOT GLOB ? ORDER BY id DESC LIMIT ?"
    return _select(db, where, channel, f"{FOR_A_JOB}*", count)[::-1]


def said_since(db: Connection, session: str, since: float, limit: int) -> list[InboxMessage]:
    """The newest lines of a group, oldest first."""
    where = """WHERE session != 'owner' AND session = ? AND at >= ? AND state != 'command'
               AND (text != '' OR extras != '{}') ORDER BY at DESC, id DESC LIMIT ?"""
    return _select(db, where, session, since, limit)[::-1]


def groups(db: Connection) -> list[str]:
    sql = "SELECT DISTINCT session FROM inbox WHERE session != 'owner' AND session GLOB '*:group:*'"
    return [session for (session,) in db.execute(sql)]


def chats_of(db: Connection, session: str, channel: str, sender: str) -> list[str]:
    sql = "SELECT DISTINCT chat FROM inbox WHERE session = ? AND channel = ? AND sender = ?"
    return [chat for (chat,) in db.execute(sql, (session, channel, sender))]


def mark(db: Connection, messages: Iterable[InboxMessage], state: State) -> None:
    db.executemany("UPDATE inbox SET state = ? WHERE id = ?", [(state, m.id) for m in messages])


def turn_is_open(db: Connection, space: str) -> bool:
    # SQLite uses the index `inbox_open` only if the query repeats its condition.
    sql = f"SELECT 1 FROM inbox WHERE {_IN_SPACE} AND state != 'done' AND state = 'taken' LIMIT 1"
    return db.execute(sql, _place(space)).get is not None


def withdraw(db: Connection, channel: str, chat: str, message_id: str) -> None:
    """Its sender recalled a message. If no turn has it yet, none will. A job's copy stays."""
    db.execute(
        """UPDATE inbox SET state = 'done', text = '', extras = '{}'
           WHERE channel = ? AND chat = ? AND message_id = ?
             AND (state IN ('waiting', 'overheard') OR extras ->> 'overheard')
             AND key NOT GLOB ?""",
        (channel, chat, message_id, f"{FOR_A_JOB}*"),
    )


def _place(space: str) -> tuple[str, int]:
    return spaces.audience_of(space), spaces.job_in(space)


def _keep_newest_for_the_turn(db: Connection, session: str) -> None:
    db.execute(
        """UPDATE inbox SET state = 'done' WHERE id IN (
               SELECT id FROM inbox WHERE session = ? AND state != 'done' AND state = 'overheard'
               ORDER BY id DESC LIMIT -1 OFFSET ?)""",
        (session, OVERHEARD_IN_A_TURN),
    )


def erase_old_talk(db: Connection, now: float) -> None:
    """Other people's talk is kept only while recent. Its key stays a month longer."""
    db.execute(
        """UPDATE inbox SET state = 'done', text = '', extras = '{}'
           WHERE extras ->> 'overheard' = 1 AND at < ?""",
        (now - TALK_KEPT_SECONDS,),
    )
    db.execute(
        "DELETE FROM inbox WHERE state = 'done' AND text = '' AND extras = '{}' AND at < ?",
        (now - KEY_KEPT_SECONDS,),
    )


def _select(db: Connection, where: str, *values: str | float) -> list[InboxMessage]:
    rows = db.execute(f"SELECT {', '.join(_COLUMNS)}, extras FROM inbox {where}", values)
    return [InboxMessage(*row[:-1], **_from_json(row[-1])) for row in rows]


def _from_json(extras: str) -> Json:
    stored = json.loads(extras)
    if not stored:  # most messages
        return {}
    fields = {name: stored[name] for name in (*_PLAIN, "tools") if name in stored}
    fields["options"] = TurnOptions(**{k: stored[k] for k in TurnOptions._fields if k in stored})
    if "attachments" in stored:
        fields["attachments"] = [StoredAttachment(**each) for each in stored["attachments"]]
    if "quote" in stored:
        fields["quote"] = StoredQuote(**stored["quote"])
    if "task" in stored:
        fields["task"] = Instruction(stored["task"], stored["prefer"], stored.get("approved", ""))
        fields["unattended"] = True
    if "asker" in stored:
        fields["answers"] = ParkedTask(stored["asker"], stored.get("asked_after", 0))
    if "consent" in stored:
        fields["consent"] = ApprovalAnswer(*stored["consent"])
    if "stands" in stored:
        fields["stands"] = [StandingEffect(*each) for each in stored["stands"]]
    return fields
