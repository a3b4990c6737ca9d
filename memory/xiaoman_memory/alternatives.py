"""The replies that she has tried for one message, and changing the one that stands."""

import json
from dataclasses import replace
from typing import NamedTuple

from xiaoman_harness.messages import INTERRUPTED, AssistantMessage, is_foreign
from xiaoman_memory import exchanges, memories, spaces, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Kind, Origin
from xiaoman_memory.transcript import StoredMessage


class Alternative(NamedTuple):
    """One wording of a reply."""

    text: str
    is_foreign: bool = False


def last_reply(db: Connection, session: str) -> StoredMessage | None:
    """Her answer to the last message, or a story's greeting. None for an answer from a job."""
    sql = """SELECT id, job FROM messages INDEXED BY messages_live
             WHERE session = ? AND state = 'live' AND role = 'user' ORDER BY id DESC LIMIT 1"""
    asked, job = db.execute(sql, (session,)).fetchone() or (0, 0)
    turn = [] if job else exchanges.rows_from(db, session, asked)[0]
    last = turn[-1] if turn else None
    return last if last and isinstance(last.message, AssistantMessage) else None


def words_of(reply: StoredMessage) -> str:
    return reply.message.text.removesuffix(INTERRUPTED).rstrip()


def of(db: Connection, session: str, reply: StoredMessage) -> tuple[list[Alternative], int]:
    """Oldest first, and the index of the one that stands."""
    sql = "SELECT text, is_foreign FROM alternatives WHERE place = ? ORDER BY id"
    rows = db.execute(sql, (_place(db, session, reply.row),))
    found = [Alternative(text, bool(foreign)) for text, foreign in rows]
    texts = [each.text for each in found]
    if (words := words_of(reply)) in texts:
        return found, texts.index(words)
    return [*found, Alternative(words, is_foreign(reply.message))], len(found)


def add(db: Connection, session: str, row: int, tried: list[Alternative]) -> None:
    """For the reply in that row. A wording that is there already keeps its position."""
    sql = """INSERT INTO alternatives (place, text, is_foreign) SELECT ?1, ?2, ?3
             WHERE ?2 != '' AND ?2 NOT IN (SELECT text FROM alternatives WHERE place = ?1)"""
    place = _place(db, session, row)
    db.executemany(sql, [(place, each.text, each.is_foreign) for each in tried])


def keep(db: Connection, session: str, reply: StoredMessage) -> None:
    add(db, session, reply.row, [Alternative(words_of(reply), is_foreign(reply.message))])


def clear(db: Connection, session: str, reply: StoredMessage) -> None:
    db.execute("DELETE FROM alternatives WHERE place = ?", (_place(db, session, reply.row),))


def put_in(db: Connection, session: str, reply: StoredMessage, chosen: Alternative) -> None:
    """Make it the reply. What was learnt from the old wording goes."""
    foreign = chosen.is_foreign or is_foreign(reply.message)
    indexed = memories.where(db, "audience = ? AND message = ?", session, reply.row)
    exchanges.unlearn(db, session, [reply])
    extras = json.dumps({"foreign": True} if foreign else {})
    sql = "UPDATE messages SET text = ?, extras = ? WHERE id = ?"
    db.execute(sql, (chosen.text, extras, reply.row))
    for line in (each for each in indexed if each.kind is Kind.REPLY):
        origin = Origin.OUTSIDE if foreign else line.origin
        memories.add(db, replace(line, text=chosen.text, origin=origin))


def reword(db: Connection, session: str, reply: StoredMessage, text: str) -> None:
    """The old wording is not kept as an alternative."""
    sql = "UPDATE alternatives SET text = ? WHERE place = ? AND text = ?"
    db.execute(sql, (text, _place(db, session, reply.row), words_of(reply)))
    put_in(db, session, reply, Alternative(text))


def join_continuation(db: Connection, session: str, added: str) -> None:
    """Append the newest message, which has that id, to her reply before it."""
    rows = transcript.from_row(db, session, 0, "live")[-2:]
    if len(rows) < 2 or rows[1].message.id != added:
        return
    reply, more = rows
    exchanges.withhold(db, session, [more])
    start, rest = words_of(reply), words_of(more).removeprefix(words_of(reply))
    if rest.strip():
        has_no_spaces = start[-1:] >= "\u2e80" and rest[0] >= "\u2e80"  # Chinese or Japanese
        gap = "" if has_no_spaces or rest[0].isspace() or rest[0] in ",.;:!?" else " "
        reword(db, session, reply, f"{start}{gap}{rest}".strip())


def _place(db: Connection, session: str, row: int) -> int:
    """The message that the reply answers, since a retry keeps its row. Else the reply itself."""
    asked = "TRUE" if spaces.is_story(session) else "sender != ''"
    sql = f"""SELECT iif(role = 'user', id, NULL) FROM messages
              WHERE session = ? AND id < ? AND state != 'withheld' AND {asked}
              ORDER BY id DESC LIMIT 1"""
    return db.execute(sql, (session, row)).get or row
