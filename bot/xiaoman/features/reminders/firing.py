import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import cast

from xiaoman.dates.calendar import workdays
from xiaoman.dates.calendar.schedule import next_due, to_json
from xiaoman.features.reminders.clock_jumps import DAY_SECONDS, ClockJumps
from xiaoman.features.reminders.parser import with_todays_holidays
from xiaoman.features.reminders.tasks import ScheduledTasks, is_running
from xiaoman.features.reminders.wording import ReminderWording
from xiaoman.i18n import Language, say
from xiaoman.messaging.announcer import ANYWHERE, Announcement, Announcer
from xiaoman.messaging.language import session_language
from xiaoman.messaging.outbound import Destination
from xiaoman.process.background import unless_stopped
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_memory import outbox, reminders
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.sessions import OWNER

# A long sleep would miss a suspended laptop, a changed clock and `xiaoman remind`.
POLL_SECONDS = 5
NOTICE_SECONDS = 3600

SilentGroups = Callable[[], Awaitable[set[str]]]
"""Gives the sessions of the groups in which she is off or muted."""


@dataclass
class ReminderTimer:
    """Fires each reminder when it is due. It needs no model, and quiet does not hold it back."""

    database: Database
    clock: Clock
    settings: Settings
    announcer: Announcer
    tasks: ScheduledTasks
    silent_groups: SilentGroups
    changed: asyncio.Event = field(default_factory=asyncio.Event)
    """Set it when a reminder is added, moved or cancelled."""

    async def run(self) -> None:
        jumps, holidays = ClockJumps(self.clock.now().timestamp()), None
        while True:
            self.changed.clear()
            reminder = await self.database.read(reminders.soonest, await self.silent_groups())
            now = self.clock.now()
            wait = reminder.due - now.timestamp() if reminder and reminder.due else DAY_SECONDS
            known, holidays = holidays, workdays.use_files_in(self.settings.home.path)
            if holidays and holidays != known:
                await self._report_unreadable_holidays()
            if jumps.update(now.timestamp()) or holidays != known:
                await self._recompute_all(jumps)
            elif reminder and wait <= 0:
                await self.fire(reminder, now, jumps)
            else:
                await self._sleep(wait)

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(POLL_SECONDS):
                await unless_stopped(self.changed, self.clock.sleep(seconds))

    async def _recompute_all(self, jumps: ClockJumps) -> None:
        """The clock may have jumped, the owner may have moved, or the holidays may have changed."""
        came_early = False
        for old in await self.database.read(reminders.unfinished_at, jumps.now):
            new = await asyncio.to_thread(self._recomputed, old, jumps)
            if new != old and await self.database.write(reminders.swap, old, new):
                came_early |= jumps.came_back and (old.fired_at or 0) >= jumps.landed_at
        if came_early:
            await self._tell(say(await self._language(), "reminders.came_early"))
        self.announcer.route()

    def _recomputed(self, reminder: Reminder, jumps: ClockJumps) -> Reminder:
        zone = self.settings.timezone
        reminder = with_todays_holidays(reminder, zone)
        return replace(reminder, due=jumps.due(reminder, zone))

    async def _report_unreadable_holidays(self) -> None:
        wording = ReminderWording(self.settings.timezone, await self._language())
        for line in await asyncio.to_thread(wording.unreadable_holidays):
            await self._tell(line)

    async def _tell(self, text: str) -> None:
        stale = self.clock.now().timestamp() + NOTICE_SECONDS
        words = Announcement(text, expires_at=stale, in_transcript=False)
        await self.announcer.announce(words)

    async def _language(self) -> Language:
        return await session_language(self.database, self.settings, OWNER)

    async def fire(self, reminder: Reminder, now: datetime, jumps: ClockJumps) -> None:
        """The next time counts from now, so all that a downtime missed comes as one."""
        zone, at = self.settings.timezone, now.timestamp()
        schedule = jumps.schedule(reminder, zone)
        due = await asyncio.to_thread(next_due, schedule, now, zone)
        fired = replace(reminder, schedule=to_json(schedule), since=at, fired_at=at, due=due)
        mark_fired = partial(reminders.swap, old=reminder, new=fired)
        session, to = await self._destination(reminder)
        prefer = reminder.channel or None
        wording = ReminderWording(zone, cast(Language, reminder.language))
        held_up = to == ANYWHERE and not await self.announcer.owner_is_reachable()
        if await self.database.read(_last_one_waits, reminder, to, held_up, wording):
            skipped = replace(fired, fired_at=reminder.fired_at)
            await self.database.write(reminders.swap, reminder, skipped)
            self.announcer.retry()
        elif reminder.mode:
            await self.tasks.run(reminder, wording.instruction(reminder, now), at, mark_fired)
        else:
            words = Announcement(wording.alarm(reminder, now, held_up), session, to, prefer)
            await self.announcer.announce(words, along_with=mark_fired)

    async def _destination(self, reminder: Reminder) -> tuple[str, Destination]:
        """With its session. The owner's comes in private while she is silent in its group."""
        if not reminder.chat:
            return reminder.session, ANYWHERE
        group = Destination(reminder.channel, reminder.chat, in_group=True)
        if reminder.member:
            return reminder.session, group._replace(mention=(reminder.member, reminder.member_name))
        if reminder.session in await self.silent_groups():
            return OWNER, ANYWHERE
        return reminder.session, group


def _last_one_waits(
    db: Connection, reminder: Reminder, to: Destination, held_up: bool, wording: ReminderWording
) -> bool:
    """A repeat must not pile up behind a dead channel, nor a task go on costing tokens there."""
    if reminder.fired_at is None:
        return False
    waiting = outbox.pending(db, to.channel, to.chat)
    if not reminder.mode:
        return any(row.text.partition("\n")[0] == wording.headline(reminder) for row in waiting)
    return is_running(db, reminder) or (
        held_up and any(row.at >= reminder.fired_at for row in waiting)
    )
