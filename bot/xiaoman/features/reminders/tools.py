"""The `remind` and `reminders` tools. The model passes the owner's words on, and code parses."""

import asyncio
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from typing import Literal

from xiaoman.component import component
from xiaoman.dates.parsing.results import Doubt
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.features.reminders.duplicates import same_delay, same_subject, same_times
from xiaoman.features.reminders.parser import UnclearTime
from xiaoman.features.reminders.reminder_list import ReminderList, as_task
from xiaoman.features.reminders.safeguards import granted_by, guarded
from xiaoman.features.reminders.service import BY_CODE, ReminderService, request_key
from xiaoman.features.reminders.watching import PageReader, PageState
from xiaoman.i18n import say
from xiaoman.modes import modes
from xiaoman_harness.messages import UserMessage
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.words import terms

MOST_NAMED = 3


@component
class ReminderTools:
    """The state and helpers of the reminder tools in one turn."""

    service: ReminderService
    read_page: PageReader
    turn: Turn
    handled: set[int] = field(default_factory=set)
    """The reminders that the model has set or moved in this turn."""

    def list_for(self, *request: object) -> ReminderList:
        return self.service.for_message(self.turn.messages[-1], self.turn.language, repr(request))

    def is_reworded(self, new: Reminder, old: Reminder) -> bool:
        """The same request in other words: code set it during an outage, or it was said before."""
        messages, history = self.turn.messages, self.turn.history
        if old.id in self.handled:
            return False
        is_related = not old.text or not set(terms(new.text)).isdisjoint(terms(old.text))
        if old.key in {request_key(each, BY_CODE) for each in messages}:
            # Of several messages, each may have its own subject.
            is_at_its_time = old.due == new.due or same_delay(new, old)
            return is_at_its_time and (len(messages) == 1 or is_related)
        said = (each.text for each in history if isinstance(each, UserMessage))
        return is_related and messages[-1].text in said and same_times(new, old)

    async def corrected(self, reminders: ReminderList, text: str, task: bool) -> Reminder | None:
        """After 算了还是8点, the reminder that was just set for this subject."""
        found = [
            old
            for old in await reminders.set_lately()
            if old.id not in self.handled
            and bool(old.mode) == task
            and same_subject(text, old.text)
        ]
        if len(found) == 1 and await asyncio.to_thread(_corrects, self.turn.messages[-1].text):
            return found[0]
        return None

    async def as_task(self, reminder: Reminder, allow: Sequence[str], watch: str) -> Reminder:
        """A watched page is read now, so that a wrong address shows at once."""
        task = as_task(reminder, modes()["work"] if allow else self.turn.mode)
        watched = PageState.of(await self.read_page(watch)).to_json() if watch else ""
        return replace(task, grants=granted_by(allow), watch=watch, watched=watched)

    async def others_like(self, reminders: ReminderList, new: Reminder) -> str:
        """The model may have meant to replace one of them."""
        lately = {each.id for each in await reminders.set_lately()}
        found = [
            old
            for old in await reminders.pending()
            if old.id not in self.handled
            and (old.id in lately or old.due == new.due or same_subject(new.text, old.text))
        ]
        found.sort(key=lambda old: old.since, reverse=True)
        listing = reminders.wording.listing(found[:MOST_NAMED])
        return say(self.turn.language, "reminders.also_set", listing=listing) if found else ""

    async def confirm(self, reminders: ReminderList, reminder: Reminder) -> str:
        self.handled.add(reminder.id)
        confirmation = await reminders.confirm(reminder)
        return say(self.turn.language, "reminders.tell", confirmation=confirmation)

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            is_unread = isinstance(error, UnclearTime) and error.doubt is Doubt.UNCLEAR
            phrase = "reminders.propose" if is_unread else "reminders.ask"
            raise ToolFailure(say(self.turn.language, phrase, question=error)) from error


def _corrects(text: str) -> bool:
    from xiaoman.features.reminders.follow_through.detection import reads_as_a_correction

    return reads_as_a_correction(text)


@tool(effect=Effect.IDEMPOTENT)
async def remind(
    tools: ReminderTools,
    when: str,
    text: str,
    task: bool = False,
    channel: str = "",
    message: str = "",
    allow: tuple[Literal["write", "run"], ...] = (),
    watch: str = "",
) -> str:
    """Set a reminder. when, text: the user's exact words, however loose. message: what you will say
    when it is due, in your voice. task: you do text then, as a job. allow: if it must write files
    or run commands. watch: a URL, hourly unless told; only if it changed. channel: if named."""
    task = task or bool(allow or watch)
    reminders = tools.list_for(when, text, task, watch)
    with tools.failures():
        if not (allow or watch) and (old := await tools.corrected(reminders, text, task)):
            moved = await reminders.change(old.id, when, text, message)
            return await tools.confirm(reminders, moved)
        new = await asyncio.to_thread(reminders.parser.from_fields, when, text, channel, message)
        new = await tools.as_task(new, allow, watch) if task else new
        new = await reminders.add(new, tools.is_reworded)
    confirmation = await tools.confirm(reminders, new)
    return f"{confirmation}\n{await tools.others_like(reminders, new)}".strip()


@tool(effect=Effect.IDEMPOTENT)
async def reminders(
    tools: ReminderTools,
    action: Literal["list", "change", "snooze", "cancel"],
    id: int = 0,
    when: str = "",
    text: str = "",
) -> str:
    """Manage reminders. snooze needs no id for the last one sent."""
    reminder_list = tools.list_for(action, id, when)
    with tools.failures():
        match action:
            case "list":
                return reminder_list.wording.listing(await reminder_list.pending())
            case "cancel":
                return await reminder_list.cancel(id)
            case "change":
                new = await reminder_list.change(id, when, text)
            case "snooze":
                new = await reminder_list.snooze(id or None, when)
    return await tools.confirm(reminder_list, new)


def tools_for(service: ReminderService, read_page: PageReader, turn: Turn) -> list[Tool]:
    tools = ReminderTools(service, read_page, turn)
    return [guarded(each.bind(tools), tools.list_for(), turn) for each in (remind, reminders)]
