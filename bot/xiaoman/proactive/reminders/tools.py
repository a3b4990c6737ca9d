"""Reminders in plain talk. The model passes the owner's words on; it does no date arithmetic."""

import asyncio
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.phrases import say
from xiaoman.proactive.reminders.book import Book, as_task
from xiaoman.proactive.reminders.desk import Desk
from xiaoman.proactive.reminders.overhearing import HEARD
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.words import terms


@dataclass(frozen=True)
class Asking:
    desk: Desk
    turn: Turn

    def book(self, *wish: object) -> Book:
        return self.desk.book(self.turn.messages[-1], self.turn.language, repr(wish))

    async def already_set(self, book: Book, new: Reminder) -> list[Reminder]:
        """By code, from this turn's messages. Of several messages, each may have its own errand."""
        messages, words = self.turn.messages, set(terms(new.text))
        keys = {self.desk.book(each, self.turn.language, HEARD).request.key for each in messages}
        return [
            old
            for old in await book.pending()
            if old.key in keys
            and (old.due == new.due or _delay(old) == _delay(new))
            and (len(messages) == 1 or not old.text or not words.isdisjoint(terms(old.text)))
        ]

    async def confirm(self, book: Book, reminder: Reminder) -> str:
        return say(self.turn.language, "reminders.tell", confirmation=await book.confirm(reminder))

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise ToolFailure(say(self.turn.language, "reminders.ask", question=error)) from error


def _delay(reminder: Reminder) -> int:
    return round((reminder.due or 0) - reminder.since)


async def _setting(asking: Asking, when: str, text: str, task: bool, channel: str) -> Intent:
    """A task runs later as the owner's own wish, so text from outside must not write one unseen."""
    return Intent(Risk.FETCH, shown=f"{when}: {text}") if task else Intent(Risk.NONE)


async def _changing(asking: Asking, action: str, id: int, when: str, text: str) -> Intent:
    with asking.failures():
        rewrites_a_task = action == "change" and text and (await asking.book().find(id)).mode
    return await _setting(asking, when or f"[{id}]", text, bool(rewrites_a_task), "")


@tool(effect=Effect.IDEMPOTENT, intent=_setting)
async def remind(
    asking: Asking, when: str, text: str, task: bool = False, channel: str = ""
) -> str:
    """Set a reminder. when: the user's own time words. task: you do text then, as a job.
    channel: only if named."""
    book = asking.book(when, text, task)
    with asking.failures():
        reminder = await asyncio.to_thread(book.request.from_fields, when, text, channel)
        for overheard in await asking.already_set(book, reminder):
            await book.cancel(overheard.id)  # the model knows better what was meant
        stored = await book.add(as_task(reminder, asking.turn.mode) if task else reminder)
    return await asking.confirm(book, stored)


@tool(effect=Effect.IDEMPOTENT, intent=_changing)
async def reminders(
    asking: Asking,
    action: Literal["list", "change", "snooze", "cancel"],
    id: int = 0,
    when: str = "",
    text: str = "",
) -> str:
    """Manage reminders. snooze needs no id for the last one sent."""
    book = asking.book(action, id, when)
    with asking.failures():
        match action:
            case "list":
                return book.wording.listing(await book.pending())
            case "change":
                return await asking.confirm(book, await book.change(id, when, text))
            case "snooze":
                return await asking.confirm(book, await book.snooze(id or None, when))
            case "cancel":
                return await book.cancel(id)


def tools_for(desk: Desk, turn: Turn) -> list[Tool]:
    return [each.bind(Asking(desk, turn)) for each in (remind, reminders)]
