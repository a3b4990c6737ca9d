import asyncio
from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from xiaoman.app import Service
from xiaoman.component import component
from xiaoman.dates.calendar.schedule import Once, from_json
from xiaoman.features.checkins import history
from xiaoman.features.checkins.decision import THRESHOLD, Score
from xiaoman.features.checkins.quiet import QuietService
from xiaoman.features.checkins.sources import fact_behind
from xiaoman.features.reminders.parser import UnclearTime
from xiaoman.features.reminders.reminder_list import ReminderList, as_task
from xiaoman.features.reminders.service import ReminderService
from xiaoman.i18n import Language, language_of, say
from xiaoman.modes import modes
from xiaoman.server.page.paging import FETCHED, Number, page_at
from xiaoman.server.rpc import Calls, methods_of
from xiaoman.settings.sections.proactive import ProactiveSettings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_memory import check_ins, reminders
from xiaoman_memory.check_ins import CheckIn
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.reminders import Reminder

Text = Annotated[str, Field(max_length=10_000)]

MOST_RECENT = 5
MOVED = " → "


def calls(service: Service) -> Calls:
    limits = service.settings.proactive
    services = service.reminders.service, service.checkins.quiet
    return methods_of(AgendaScreen(service.database, service.clock, limits, *services))


@component
class AgendaScreen:
    """The calls of the Agenda screen."""

    database: Database
    clock: Clock
    limits: ProactiveSettings
    reminder_service: ReminderService
    quiet_service: QuietService

    async def upcoming(self, language: Language, cursor: Number = 0) -> Json:
        reminder_list = self.reminder_service.for_page(language)
        shown = (await reminder_list.pending())[cursor : cursor + FETCHED]

        def listed(reminder: Reminder) -> Json:
            if MOVED not in reminder.words:
                return _listed(reminder)
            # Its words are the history of its changes, so its times stand in for them.
            later = [moment.timestamp() for moment in reminder_list.wording.times(reminder)[1:]]
            return _listed(reminder) | {"repeats": "", "later": later}

        return page_at(await asyncio.to_thread(lambda: list(map(listed, shown))), cursor)

    async def recent(self) -> list[Json]:
        now = self.clock.now().timestamp()
        fired = await self.database.read(reminders.lately_fired, now, MOST_RECENT)
        return list(map(_listed, fired))

    async def preview(self, sentence: Text, language: Language, number: int | None = None) -> Json:
        """What `add` would set or `change` would move that number to, or what she would ask."""
        reminder_list = self._list_for(sentence, language)
        old = None if number is None else await reminder_list.find(number)

        def reading() -> Json:
            parser, wording = reminder_list.parser, reminder_list.wording
            reminder = parser.moved(old, sentence) if old else parser.from_sentence(sentence)
            times = [moment.timestamp() for moment in wording.times(reminder)]
            return {"text": reminder.text, "times": times, "note": wording.caveat(reminder)}

        try:
            return await asyncio.to_thread(reading)
        except UnclearTime as question:
            return {"question": str(question)}

    async def add(self, sentence: Text, language: Language, task: bool = False) -> Json:
        reminder_list = self._list_for(sentence, language)
        reminder = await reminder_list.parse(sentence)
        reminder = as_task(reminder, modes()["work"]) if task else reminder
        return _listed(await reminder_list.add(reminder))

    async def change(
        self, number: int, language: Language, when: Text = "", text: Text = ""
    ) -> Json:
        return _listed(await self._list_for(when, language).change(number, when, text))

    async def snooze(self, number: int, language: Language, when: Text = "") -> Json:
        return _listed(await self._list_for(when, language).snooze(number, when))

    async def cancel(self, number: int, language: Language) -> str:
        return await self.reminder_service.for_page(language).cancel(number)

    async def check_in_status(self) -> Json:
        """The limits on her check-ins, and until when she was asked for quiet."""
        now = self.clock.now().timestamp()
        until = await self.database.read(history.quiet_until, now)
        left = until - now
        quiet = {"until": until, "seconds_left": left} if left > 0 else None
        return {"quiet": quiet, "limits": self.limits}

    async def quiet(self, words: Text, language: Language) -> str:
        return await self.quiet_service.ask(words, language)

    async def decisions(self, language: Language, cursor: Number = 0) -> Json:
        def explained(db: Connection) -> list[Json]:
            page = check_ins.page(db, self.clock.now().timestamp(), cursor, FETCHED)
            return [_explained(db, each, language) for each in page]

        return page_at(await self.database.read(explained), cursor)

    def _list_for(self, said: str, language: Language) -> ReminderList:
        return self.reminder_service.for_page(language_of(said) or language)


def _listed(reminder: Reminder) -> Json:
    repeats = not isinstance(from_json(reminder.schedule), Once)
    return {
        "number": reminder.id,
        "text": reminder.text,
        "due": reminder.due,
        "fired_at": reminder.fired_at,
        "repeats": reminder.words if repeats else "",
        "task": reminder.mode is not None,
        "channel": reminder.channel,
        "group": reminder.chat,
    }


def _explained(db: Connection, check_in: CheckIn, language: Language) -> Json:
    score, fact = Score(**check_in.score), fact_behind(db, check_in.key)
    return {
        "at": check_in.at,
        "about": say(language, f"checkins.kind_{check_in.kind}"),
        "fact": fact.text if fact else "",
        "verdict": check_in.verdict,
        "reason": say(language, f"checkins.reason_{check_in.reason}"),
        "outcome": check_in.outcome,
        "score": asdict(score) | {"total": score.total, "needed": THRESHOLD},
    }
