"""Today's events, which she knows without a tool. No turn waits for the calendar's server."""

import asyncio
import logging
from dataclasses import replace
from datetime import date, datetime, timedelta

from xiaoman.feature import Turn
from xiaoman.features.calendar.calendars import Calendars
from xiaoman.features.calendar.occurrence import Listing, Occurrence
from xiaoman.process.background import unless_stopped
from xiaoman.session.speakers import AS_TEXT
from xiaoman_harness.clock import Clock
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

REFRESH_SECONDS = 20 * 60
STALE_AFTER = timedelta(hours=6)
MOST_EVENTS, LONGEST_TITLE = 12, 40
OPENING = "[Their calendar for "


class TodaysEvents:
    """Keeps today's and tomorrow's events, so that the day can turn between two readings."""

    def __init__(self, calendars: Calendars, clock: Clock) -> None:
        self._calendars, self._clock = calendars, clock
        self._listing = Listing([], 0, [])
        self._read_at: datetime | None = None
        self.changed = asyncio.Event()
        """Set it to have the calendar read again."""

    async def keep_fresh(self) -> None:
        while True:
            self.changed.clear()
            now = self._now()
            listing = await self._calendars.between(now.date(), 2)
            if listing.failed.keys() - self._listing.failed.keys():
                log.warning("Of the calendars, %s", listing.failures)
            if self._calendars.all_failed(listing):  # the last reading serves until it is stale
                self._listing = replace(self._listing, failed=listing.failed)
            else:
                self._listing, self._read_at = listing, now
            await unless_stopped(self.changed, self._clock.sleep(REFRESH_SECONDS))

    def line(self) -> str:
        """Empty if the day is not known. Of an event that a stranger may have worded, the time."""
        now = self._now()
        if not (self._read_at and timedelta() <= now - self._read_at < STALE_AFTER):
            return ""
        events = [_short(x, now.date()) for x in self._listing.events if x.is_on(now.date())]
        more = [f"{len(events) - MOST_EVENTS} more"] * (len(events) > MOST_EVENTS)
        more += ["some events' dates cannot be read"] * bool(self._listing.unreadable)
        # Without the cause, which may have a stranger's words.
        more += [f"{name} cannot be read, so there may be more" for name in self._listing.failed]
        return f"{OPENING}{now:%Y-%m-%d}: {'; '.join(events[:MOST_EVENTS] + more) or 'free'}]"

    async def note(self, turn: Turn) -> str:
        """Written once in a sitting, and again if it changes, so that the prefix cache holds."""
        if turn.session != OWNER or {"daily", "calendar"}.isdisjoint(turn.mode.tools):
            return ""
        told = [x for x in "\n".join(turn.earlier_notes).splitlines() if x.startswith(OPENING)]
        return "" if [line := self.line()] == told[-1:] else line

    def _now(self) -> datetime:
        return self._clock.now().astimezone(self._calendars.zone)


def _short(event: Occurrence, day: date) -> str:
    start, end = (
        f"{x:%H:%M}" if x.date() == day else f"{x:%m-%d %H:%M}" for x in (event.start, event.end)
    )
    when = "all day" if event.is_all_day else f"{start}-{end}"
    title = "(title: see calendar)" if event.is_outside else event.title[:LONGEST_TITLE]
    return f"{when} {title.translate(AS_TEXT)}"
