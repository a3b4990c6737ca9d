"""Fires what is due. It needs no model, and no gate holds it back."""

import asyncio
import contextlib
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import cast

from xiaoman.channels.announcer import ANYWHERE, Announcement
from xiaoman.channels.outbound import Address
from xiaoman.feature import Parts
from xiaoman.phrases import Language
from xiaoman.proactive.calendar.schedule import from_json, next_due
from xiaoman.proactive.reminders.wording import Wording, instant
from xiaoman.session.queue import Task
from xiaoman_memory import inbox, outbox, reminders
from xiaoman_memory.database import Connection
from xiaoman_memory.reminders import Reminder

# A sleep knows nothing of a closed lid, a clock that was set, or `xiaoman remind`.
LOOK_AGAIN_SECONDS = 5
DAY_SECONDS = 86_400
FINISHED_KEPT_SECONDS = 7 * DAY_SECONDS  # so that one can still be snoozed


class Timer:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._changed = False
        self._waiting: asyncio.Timeout | None = None

    def wake(self) -> None:
        self._changed = True
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    async def run(self) -> None:
        await self._reckon_again()
        while True:
            self._changed = False
            reminder = await self._parts.database.read(reminders.soonest)
            now = self._parts.clock.now()
            wait = reminder.due - now.timestamp() if reminder and reminder.due else DAY_SECONDS
            if reminder and wait <= 0:
                await self._fire(reminder, now)
            elif not self._changed:
                await self._sleep(wait)

    async def _sleep(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(LOOK_AGAIN_SECONDS) as self._waiting:
                try:
                    await self._parts.clock.sleep(seconds)
                finally:
                    self._waiting = None

    async def _reckon_again(self) -> None:
        """Since the last run, the owner may have moved, or the holiday data may have grown."""
        database = self._parts.database
        for old in await database.read(reminders.pending):
            due = await asyncio.to_thread(self._due_after, old, instant(old.since))
            if due != old.due:
                await database.write(reminders.swap, old, replace(old, due=due))

    async def _fire(self, reminder: Reminder, now: datetime) -> None:
        """The next time counts from now, so all that a downtime missed comes as one."""
        due = await asyncio.to_thread(self._due_after, reminder, now)
        fired = replace(reminder, since=now.timestamp(), fired_at=now.timestamp(), due=due)
        move_on = partial(reminders.swap, old=reminder, new=fired)
        to = Address(reminder.channel, reminder.chat, in_group=True) if reminder.chat else ANYWHERE
        prefer = reminder.channel or None
        wording = Wording(self._parts.settings.timezone, cast(Language, reminder.language))
        held_up = to == ANYWHERE and not await self._parts.announcer.owner_is_reachable()
        if await self._parts.database.read(_last_one_waits, reminder, to, held_up, wording):
            skipped = replace(fired, fired_at=reminder.fired_at)
            await self._parts.database.write(reminders.swap, reminder, skipped)
        elif reminder.mode:
            key, instruction = f"{reminder.id}:{reminder.due}", wording.instruction(reminder, now)
            task = Task(
                key, reminder.session, instruction, to, prefer, reminder.mode, reminder.tools
            )
            await self._parts.queue.add_task(task, along_with=move_on)
        else:
            words = Announcement(
                wording.alarm(reminder, now, held_up), reminder.session, to, prefer
            )
            await self._parts.announcer.announce(words, along_with=move_on)
        oldest = now.timestamp() - FINISHED_KEPT_SECONDS
        await self._parts.database.write(reminders.remove_finished, oldest)

    def _due_after(self, reminder: Reminder, moment: datetime) -> float | None:
        return next_due(from_json(reminder.schedule), moment, self._parts.settings.timezone)


def _last_one_waits(
    db: Connection, reminder: Reminder, to: Address, held_up: bool, wording: Wording
) -> bool:
    """A repeat must not pile up behind a dead channel, nor a task go on costing tokens there."""
    if reminder.fired_at is None:
        return False
    waiting = outbox.pending(db, to.channel, to.chat)
    if not reminder.mode:
        return any(row.text.partition("\n")[0] == wording.headline(reminder) for row in waiting)
    runs = (row.key for row in inbox.open_in(db, reminder.session))
    is_running = any(key.startswith(f"task:{reminder.id}:") for key in runs)
    return is_running or (held_up and any(row.at >= reminder.fired_at for row in waiting))
