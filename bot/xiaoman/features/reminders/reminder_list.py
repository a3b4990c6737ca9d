import asyncio
from collections.abc import Callable
from dataclasses import replace

from xiaoman.component import component
from xiaoman.dates.calendar.schedule import Once, from_json
from xiaoman.errors import UserError
from xiaoman.features.reminders.duplicates import DuplicateTest, is_duplicate
from xiaoman.features.reminders.parser import ReminderParser
from xiaoman.features.reminders.wording import ReminderWording
from xiaoman.i18n import say
from xiaoman.modes import Mode
from xiaoman_memory import reminders
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.sessions import OWNER

MOST_PENDING = 1000
LATELY_SECONDS = 1800
USUAL_SNOOZE = "10 min"
SNOOZES = "snoozes "


def as_task(reminder: Reminder, mode: Mode) -> Reminder:
    return replace(reminder, mode=mode.name, tools=mode.task_tools)


@component
class ReminderList:
    """Sets, lists, changes, snoozes and cancels reminders, for commands, tools and the CLI.

    The owner's session sees all reminders but members', whose words must stay out of its prompt. A
    group sees only its own. Parsing and computing times may import a calendar, so both happen in a
    thread.
    """

    database: Database
    parser: ReminderParser
    wording: ReminderWording
    session: str = OWNER
    on_change: Callable[[], None] = lambda: None
    member: str = ""
    """If set, it has only this member's reminders."""

    async def parse(self, sentence: str) -> Reminder:
        return await asyncio.to_thread(self.parser.from_sentence, sentence)

    async def add(self, reminder: Reminder, is_same: DuplicateTest = is_duplicate) -> Reminder:
        """If it duplicates a pending reminder, that one takes its times and keeps its number."""
        if reminder.mode and not reminder.text:
            raise self._error("empty_task")

        def store(db: Connection) -> Reminder | None:
            # Apart, so that members cannot use up the owner's room.
            pending = [x for x in reminders.pending(db) if bool(x.member) == bool(reminder.member)]
            for test in (is_duplicate, is_same):
                if old := next((each for each in pending if test(reminder, each)), None):
                    new = replace(reminder, id=old.id, key=old.key, fired_at=old.fired_at)
                    new = replace(new, channel=new.channel or old.channel)
                    reminders.swap(db, old, new)
                    return new
            return reminders.add(db, reminder) if len(pending) < MOST_PENDING else None

        if (stored := await self.database.write(store)) is None:
            raise self._error("too_many", most=MOST_PENDING)
        self.on_change()
        return stored

    async def confirm(self, reminder: Reminder) -> str:
        return await asyncio.to_thread(self.wording.confirmation, reminder)

    async def pending(self) -> list[Reminder]:
        return list(filter(self._can_see, await self.database.read(reminders.pending)))

    async def set_lately(self) -> list[Reminder]:
        """Those that were set or moved in this conversation, and have not fired since."""
        oldest = self.parser.at.timestamp() - LATELY_SECONDS
        return [x for x in await self.pending() if x.since >= oldest and x.since != x.fired_at]

    async def cancel(self, number: int) -> str:
        reminder = await self.find(number)
        await self.database.write(reminders.remove, number)
        self.on_change()
        return say(self.parser.language, "reminders.cancelled", line=self.wording.line(reminder))

    async def change(
        self, number: int, when: str = "", text: str = "", message: str = ""
    ) -> Reminder:
        old = await self.find(number)
        if not (when or (text and old.due)):
            raise self._error("ask_missing")
        new = replace(old, text=self.parser.subject(text) or old.text)
        if new.text != old.text:  # they were approved for the old text
            new = replace(new, grants=())
        if when:
            new = await asyncio.to_thread(self.parser.moved, new, when)
        if message or new.text != old.text:
            new = replace(new, message=self.parser.subject(message))
        if not await self.database.write(reminders.swap, old, new):
            return await self.change(number, when, text, message)  # it has fired meanwhile
        self.on_change()
        return new

    async def snooze(self, number: int | None = None, when: str = "") -> Reminder:
        """Once more, a little later. A repeat keeps its times; a second snooze moves the first."""
        now = self.parser.at.timestamp()
        if number is not None:
            old = await self.find(number)
        elif fired := await self.database.read(reminders.last_fired, self.session, now):
            old = fired
        else:
            raise self._error("nothing_to_snooze")
        if old.fired_at is None and isinstance(from_json(old.schedule), Once):
            raise self._error("not_yet", number=old.id)
        again = await asyncio.to_thread(self.parser.retimed, old, when or USUAL_SNOOZE)
        again = replace(again, key=f"{self.parser.key}:{SNOOZES}{old.id}", fired_at=None)
        return await self.add(again, lambda _, each: each.key.endswith(f":{SNOOZES}{old.id}"))

    async def find(self, number: int) -> Reminder:
        reminder = await self.database.read(reminders.get, number) if 0 < number < 2**63 else None
        if reminder is None or not self._can_see(reminder):
            raise self._error("unknown", number=number)
        return reminder

    def _can_see(self, reminder: Reminder) -> bool:
        if self.session == OWNER:
            return not reminder.member
        return self.session == reminder.session and self.member in ("", reminder.member)

    def _error(self, name: str, **values: object) -> UserError:
        return UserError(say(self.parser.language, f"reminders.{name}", **values))
