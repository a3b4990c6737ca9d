"""The reasons to check in. Each source reads what is stored already, and calls no model."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from zlib import crc32

from xiaoman.dates.calendar.days import Days
from xiaoman.messaging.signals import Signal, SignalAction, SignalKind, SignalSource
from xiaoman.modes import modes
from xiaoman_harness.state import render_todos
from xiaoman_memory import check_ins, facts, inbox, jobs, memories, sessions
from xiaoman_memory.database import Connection
from xiaoman_memory.records import Memory, Origin, Section
from xiaoman_memory.sessions import OWNER

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def follow_ups(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    for fact in facts.follow_ups(db, OWNER, now - 2 * DAY):
        if (at := fact.follow_up_at) and at + 3 * HOUR <= now and fact.origin is not Origin.HER:
            yield _signal(fact, now, SignalKind.FOLLOW_UP, _key_of_event(fact), at + 2 * DAY)


def promises(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    """A reminder at about that time keeps "I'll remind you at nine" already."""
    for fact in facts.follow_ups(db, OWNER, now - 2 * DAY):
        at = fact.follow_up_at if fact.section is Section.PROMISE else None
        if at and at <= now and not check_ins.has_reminder_near(db, at.timestamp()):
            yield _signal(fact, now, SignalKind.PROMISE, _key_of_event(fact), at + 2 * DAY)


def anniversaries(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    for fact in facts.yearly(db, OWNER):
        assert fact.yearly
        month, day, lunar = fact.yearly.month, fact.yearly.day, fact.yearly.lunar
        days = Days(monthdays=(day,), months=(month,), lunar=lunar, or_last=True)
        is_today = now.hour >= 7 and fact.at < _at(now, 0) and days.fits(now.date())
        if is_today and fact.origin is not Origin.HER:
            key = f"yearly:{fact.id}:{now:%Y-%m-%d}"
            yield _signal(fact, now, SignalKind.ANNIVERSARY, key, _at(now, 0) + DAY)


def mornings_and_evenings(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    """Never a bare greeting: there must be an event ahead, or fresh news to ask about once."""
    kind, ends = (SignalKind.MORNING, 11) if now.hour < 12 else (SignalKind.EVENING, 22)
    if not ends - 4 <= now.hour < ends or now - last_wrote < 6 * HOUR:
        return
    going_on = facts.going_on(db, OWNER, now)
    for fact in sorted(going_on, key=lambda each: (not each.follow_up_at, not each.important)):
        if fact.follow_up_at:
            worth_it = kind is SignalKind.MORNING and now < fact.follow_up_at < _at(now, 0) + DAY
        else:
            worth_it = now - fact.at < 36 * HOUR
        if worth_it:
            expires = min(_at(now, ends), fact.follow_up_at or _at(now, ends))
            yield _signal(fact, now, kind, f"news:{fact.id}", expires)
            return


def unfinished_tasks(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    if not 4 * HOUR <= now - last_wrote < 2 * DAY:
        return
    last = inbox.last_answered(db, OWNER)
    job = jobs.get(db, last.job) if last else None
    state = sessions.state(db, job.space if job else OWNER)
    left = tuple(todo for todo in state.todos if todo.status != "done")
    if left and state.question is None:
        mode = modes()[job.mode if job else "chat"]
        key = f"todos:{crc32(' '.join(todo.text for todo in state.todos).encode())}"
        action = SignalAction(mode.name, mode.task_tools, job.id if job else 0)
        yield Signal(
            SignalKind.UNFINISHED, key, render_todos(left), last_wrote + 2 * DAY, action=action
        )


def silence(db: Connection, now: datetime, last_wrote: datetime) -> Iterator[Signal]:
    if 3 * DAY <= now - last_wrote < 7 * DAY and 10 <= now.hour < 21:
        key = f"silence:{last_wrote.timestamp()}"
        yield Signal(SignalKind.SILENCE, key, str((now - last_wrote).days), last_wrote + 7 * DAY)


SOURCES: tuple[SignalSource, ...] = (
    anniversaries,
    promises,
    follow_ups,
    unfinished_tasks,
    silence,
    mornings_and_evenings,
)


def fact_behind(db: Connection, key: str) -> Memory | None:
    """The fact that a signal's key names, unless it has been forgotten."""
    source, _, rest = key.partition(":")
    named = memories.named(db, rest.split(":")[0]) if source in ("after", "yearly", "news") else []
    return next((fact for fact in named if fact.audience == OWNER), None)


def _key_of_event(fact: Memory) -> str:
    return f"after:{fact.id}:{fact.follow_up_at:%Y-%m-%d}"


def _signal(fact: Memory, now: datetime, kind: SignalKind, key: str, expires: datetime) -> Signal:
    about = f"{fact.text} ({fact.at.astimezone(now.tzinfo):%Y-%m-%d})"
    return Signal(kind, key, about, expires, fact.important, foreign=fact.origin is Origin.OUTSIDE)


def _at(now: datetime, hour: int) -> datetime:
    return datetime.combine(now.date(), time(hour), now.tzinfo)
