"""Finds a session's last exchange, and takes its rows out of the prompt and out of memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from xiaoman_harness.messages import AssistantMessage, ToolResult
from xiaoman_memory import episodes, inbox, memories, sittings, spaces, transcript, unread, values
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.records import MemoryState
from xiaoman_memory.transcript import StoredMessage

RECENT_MESSAGES, RECENT_ROWS = 100, 2000


class Said(NamedTuple):
    """A person's message, with its row in the transcript."""

    message: InboxMessage
    row: int | None
    """None if no turn has taken it."""
    state: str = ""


def recent(db: Connection, session: str) -> list[InboxMessage]:
    """The session's latest inbox rows, newest first."""
    sql = "SELECT id FROM inbox WHERE +session = ? ORDER BY id DESC LIMIT ?"
    return [inbox.get(db, id) for (id,) in list(db.execute(sql, (session, RECENT_MESSAGES)))]


def last(db: Connection, session: str) -> list[Said]:
    """The messages that her last turn answered, oldest first. Not those of unattended jobs."""
    found: list[Said] = []
    for message in recent(db, session):
        if message.unattended and not (message.job or found):
            break
        if message.unattended:
            continue
        if not (message.text or message.images or message.attachments or message.files):
            continue  # it was taken back, or asked for a retry
        said = _in_transcript(db, message, found[0].row if found else None)
        if said.row is None and message.text.lstrip().startswith(("/", "／")):
            continue
        if found and not _in_one_turn(db, said, found[0]):
            break
        found.insert(0, said)
    return found


def is_in_prompt(db: Connection, session: str, row: int) -> bool:
    """False once `/new`, a later sitting or a summary has taken anything from this row on."""
    sql = "SELECT 1 FROM messages WHERE session = ? AND id >= ? AND state = 'past' LIMIT 1"
    return row > sittings.started_over_at(db, session) and not db.execute(sql, (session, row)).get


def rows_from(
    db: Connection, session: str, row: int
) -> tuple[list[StoredMessage], list[StoredMessage]]:
    """The rest of the turn from that row on, and what she or a job has added since."""
    later = transcript.from_row(db, session, row, "live")
    if spaces.is_story(session):  # nothing is said unasked there
        return later, []
    rows = [each for each in later if not each.job]
    last_input = max(
        (n for n, each in enumerate(rows) if not isinstance(each.message, AssistantMessage)),
        default=None,
    )
    end = 0 if last_input is None else last_input + 2  # her reply follows it
    turn = {each.row for each in rows[:end]}
    return rows[:end], [each for each in later if each.row not in turn]


def withhold(db: Connection, session: str, rows: Sequence[StoredMessage]) -> None:
    transcript.take_out(db, [each.message.id for each in rows], "withheld")
    unlearn(db, session, rows)
    if rows and (job := spaces.job_in(session)):  # and the conversation's copies of them
        later = transcript.from_row(db, spaces.OWNER, rows[0].row, "live")
        withhold(db, spaces.OWNER, [each for each in later if each.job == job])


def restore_last(db: Connection, session: str) -> None:
    """Put the last exchange back in the prompt, if it left with its sitting."""
    sql = """
        UPDATE messages SET state = 'live' WHERE session = ?1 AND state = 'past'
        AND id >= coalesce((
            SELECT id FROM messages WHERE session = ?1 AND role = 'user' AND state != 'withheld'
            ORDER BY id DESC LIMIT 1
        ), 0)
    """
    db.execute(sql, (session,))


def erase_words(db: Connection, session: str, rows: Sequence[StoredMessage]) -> None:
    """Her words beside tool calls go, while the calls and their results stay."""
    spoken = [x for x in rows if isinstance(x.message, AssistantMessage) and x.message.text]
    db.executemany("UPDATE messages SET text = '' WHERE id = ?", [(x.row,) for x in spoken])
    unlearn(db, session, spoken)


def postpone(db: Connection, session: str, unasked: Sequence[StoredMessage]) -> None:
    """What she said unasked joins the transcript again when the coming turn ends."""
    sql = """
        INSERT INTO asides (session, channel, text, at, is_foreign, job, note)
        SELECT session, channel, text, at, extras ->> 'foreign' IS TRUE, job,
               iif(role = 'user', coalesce(extras ->> 'note', ''), NULL)
        FROM messages WHERE id = ?
    """
    db.executemany(sql, [(each.row,) for each in unasked])
    withhold(db, session, unasked)


def reopen(db: Connection, request: InboxMessage) -> None:
    """Store a command as the message that it has become. It may join a story that way."""
    inbox.update(db, request)
    db.execute("UPDATE inbox SET session = ? WHERE id = ?", (request.session, request.id))


def hide(db: Connection, messages: Sequence[InboxMessage]) -> None:
    """From the chat windows. Each key stays, so that a redelivery still does nothing."""
    for message in messages:
        inbox.update(db, message.bare()._replace(text="", state="done"))


def drop_remarks(db: Connection, session: str, since: float) -> None:
    """Those about the turn, such as why it failed. A sent file stays, and so does a job's."""
    sql = "DELETE FROM remarks WHERE session = ? AND at >= ? AND file = '' AND NOT job"
    db.execute(sql, (session, since))


def results_in(rows: Sequence[StoredMessage]) -> dict[str, ToolResult]:
    """By the id of their call."""
    return {x.message.call_id: x.message for x in rows if isinstance(x.message, ToolResult)}


def _in_transcript(db: Connection, message: InboxMessage, before: int | None) -> Said:
    sql = """
        SELECT id, state FROM (
            SELECT * FROM messages WHERE session = ? AND id < ? ORDER BY id DESC LIMIT ?
        ) WHERE role = 'user' AND at = ? AND text = ? LIMIT 1
    """
    found = (message.space, before or transcript.NO_END, RECENT_ROWS, message.at, message.text)
    return Said(message, *db.execute(sql, found).fetchone() or (None,))


def _in_one_turn(db: Connection, earlier: Said, later: Said) -> bool:
    """An approval continues its turn, while the answer to a question begins another."""
    if earlier.row is None or later.row is None or earlier.state != later.state:
        return False
    if earlier.message.job != later.message.job:
        return False
    if later.message.answers:
        return later.message.consent is not None
    sql = """
        SELECT 1 FROM messages WHERE session = ? AND id > ? AND id < ?
        AND role = 'assistant' AND extras -> 'calls' IS NULL AND state != 'withheld' LIMIT 1
    """
    return not db.execute(sql, (later.message.space, earlier.row, later.row)).get


def unlearn(db: Connection, session: str, rows: Sequence[StoredMessage]) -> None:
    """Remove what was learnt from the rows, and restore the facts that they had ended."""
    for each in rows:
        for memory in memories.where(db, "audience = ? AND message = ?", session, each.row):
            memories.remove(db, memory)
    ended = "audience = ? AND kind != 'said' AND kind != 'reply' AND state = 'past' AND until = ?"
    for at in {round(each.at, 6) for each in rows}:
        for fact in memories.where(db, ended, session, at):
            if not memories.named(db, fact.successor):
                restored = replace(fact, state=MemoryState.ACTIVE, until=None, successor="")
                memories.update(db, restored)
    for episode, first, _ in list(episodes.resting_on(db, [session], [x.row for x in rows])):
        memories.remove(db, episode)  # the closing call is made again, without the rows
        read = int(values.get(db, unread.READ, session) or 0)
        unread.mark_read(db, session, min(read, first - 1))
