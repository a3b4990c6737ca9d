"""Records where each sitting ends. A sitting is one stretch of talk in a session."""

from typing import Literal, NamedTuple

from xiaoman_memory import inbox
from xiaoman_memory.database import Connection

PAUSE_SECONDS = 3600

Ending = Literal["pause", "size", "new"]


class Sitting(NamedTuple):
    """A sitting that has ended."""

    last: int = 0
    """The row of its last message."""
    ending: Ending = "new"
    tries: int = 0
    """Closing calls that gave no usable answer."""


def latest(db: Connection, session: str) -> Sitting:
    """The messages after it are the present sitting."""
    return _one(db, "ORDER BY last DESC", session) or Sitting()


def first_after(db: Connection, session: str, row: int) -> Sitting | None:
    return _one(db, "AND last > ? ORDER BY last", session, row)


def started_over_at(db: Connection, session: str) -> int:
    """The last row before the newest `/new`."""
    sql = "SELECT max(last) FROM sittings WHERE session = ? AND ending = 'new'"
    return db.execute(sql, (session,)).get or 0


def end(db: Connection, session: str, ending: Ending, last: int | None = None) -> None:
    """End the present sitting at a row, by default the newest."""
    sql = """
        INSERT INTO sittings (session, last, ending)
        SELECT session, coalesce(?3, id), ?2 FROM messages WHERE session = ?1
        ORDER BY id DESC LIMIT 1
        ON CONFLICT DO UPDATE SET ending = ?2
    """
    db.execute(sql, (session, ending, last))


def end_if_dropped(db: Connection, session: str) -> None:
    """End a sitting where a run had to take messages out of a full window."""
    sql = "SELECT max(id) FROM messages WHERE session = ? AND id > ? AND state = 'past'"
    if dropped := db.execute(sql, (session, latest(db, session).last)).get:
        end(db, session, "size", dropped)


def end_if_paused(db: Connection, session: str, now: float) -> float | None:
    """Returns the seconds after which to look again, or None if no sitting is open any more.

    What she has said unasked does not keep a sitting open. If it is recent, it begins the next one.
    """
    if inbox.turn_is_open(db, session):
        return PAUSE_SECONDS
    start = latest(db, session).last
    sql = """
        SELECT id, at FROM messages WHERE session = ?1 AND id > ?2 AND id >= coalesce((
            SELECT id FROM messages WHERE session = ?1 AND id > ?2 AND role != 'assistant'
            ORDER BY id DESC LIMIT 1
        ), 0) ORDER BY id
    """
    # The last message or tool result, her reply to it, and then all that she said unasked.
    rows = list(db.execute(sql, (session, start)))
    if not rows:
        return None
    if (silence := abs(now - rows[:2][-1][1])) < PAUSE_SECONDS:  # a clock may have been ahead
        return float(PAUSE_SECONDS - silence)
    end(db, session, "pause", max(row for row, at in rows if abs(now - at) >= PAUSE_SECONDS))
    return None


def count_try(db: Connection, session: str, sitting: Sitting) -> None:
    sql = "UPDATE sittings SET tries = tries + 1 WHERE session = ? AND last = ?"
    db.execute(sql, (session, sitting.last))


def _one(db: Connection, rest: str, *values: str | int) -> Sitting | None:
    sql = f"SELECT last, ending, tries FROM sittings WHERE session = ? {rest} LIMIT 1"
    row = db.execute(sql, values).fetchone()
    return Sitting(*row) if row else None
