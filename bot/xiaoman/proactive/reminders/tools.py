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
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool
from xiaoman_memory.reminders import Reminder


@dataclass(frozen=True)
class Asking:
    desk: Desk
    turn: Turn

    def book(self, *wish: object) -> Book:
        return self.desk.book(self.turn.messages[-1], self.turn.language, repr(wish))

    async def already_set(self, book: Book, due: float | None) -> list[Reminder]:
        keys = {
            self.desk.book(m, self.turn.language, HEARD).request.key for m in self.turn.messages
        }
        return [each for each in await book.pending() if each.key in keys and each.due == due]

    async def confirm(self, book: Book, reminder: Reminder) -> str:
        return say(self.turn.language, "reminders.tell", confirmation=await book.confirm(reminder))

    @contextlib.contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise ToolFailure(say(self.turn.language, "reminders.ask", question=error)) from error


@tool(effect=Effect.IDEMPOTENT)
async def remind(
    asking: Asking, when: str, text: str, task: bool = False, channel: str = ""
) -> str:
    """Set a reminder. when: the user's own time words. task: you do text then, as a job.
    channel: only if named."""
    book = asking.book(when, text, task)
    with asking.failures():
        reminder = await asyncio.to_thread(book.request.from_fields, when, text, channel)
        for overheard in await asking.already_set(book, reminder.due):
            await book.cancel(overheard.id)  # the model knows better what was meant
        stored = await book.add(as_task(reminder, asking.turn.mode) if task else reminder)
    return await asking.confirm(book, stored)


@tool(effect=Effect.IDEMPOTENT)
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
