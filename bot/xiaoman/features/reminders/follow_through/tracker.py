"""Tracks what a turn's messages ask for that is not done yet, and how code would do it."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from xiaoman.dates.moments import instant
from xiaoman.feature import Turn
from xiaoman.features.reminders.duplicates import is_duplicate
from xiaoman.features.reminders.parser import UnclearTime
from xiaoman.features.reminders.reminder_list import ReminderList
from xiaoman.features.reminders.service import BY_CODE, ReminderService, is_from
from xiaoman.i18n import Language, say
from xiaoman_harness.messages import UserMessage
from xiaoman_memory import inbox
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.reminders import Reminder
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.words import terms

if TYPE_CHECKING:
    from xiaoman.features.reminders.follow_through.detection import UserRequest

LONGEST_REQUEST, LONGEST_CORRECTION = 300, 40
# Most messages stop here, and so never load the grammar.
MAY_REQUEST = re.compile(
    r"提醒|[叫喊催]醒?一?下?我|通知我|[闹鬧][钟鐘]|[计計][时時]|我忘|(?:[烦煩吵找理]|打[扰擾])我|[静靜]"
    r"|remind|wak(?:e|ing)|alarm|timer|\b(?:ping|nudge|alert|notify|leave|let) me"
    r"|(?:disturb|bother|messag|text|ping)\w* me",
    re.IGNORECASE,
)
MAY_CORRECT = re.compile(
    r"算了|[还還]是|不[对對用要，,]|[错錯改换換]"
    r"|\b(?:actually|no|wait|instead|meant?|it|that|thoughts?|never ?mind)\b",
    re.IGNORECASE,
)
ASKS_WHEN = re.compile(
    r"(?:几点|几号|什么时[候间]|哪|还是|\b(?:when|what time|which|or)\b)[^.。]*[?？]", re.IGNORECASE
)

SetQuiet = Callable[[str, Language], Awaitable[str]]
"""Pauses check-ins until the time that the words name, and returns the confirmation."""


@dataclass(frozen=True, eq=False)
class OpenRequest:
    """Something that the owner has asked for, and that no tool has done yet."""

    tool: str
    undone: str
    """What to tell the owner if it stays undone."""
    carry_out: Callable[[], Awaitable[str]] | None = None
    """Does it without a model, and says so. None if code cannot be sure of it."""
    is_clear: bool = False
    """Nothing needs to be asked back."""
    due: float | None = None


@dataclass
class RequestTracker:
    """Keeps a turn's open requests. It reads each message once."""

    service: ReminderService
    set_quiet: SetQuiet
    turn: Turn
    has_set_a_reminder: bool = False
    _read: int = 0
    _open: list[OpenRequest] = field(default_factory=list)

    async def still_open(self, done: Collection[str]) -> list[OpenRequest]:
        """`done` are the tools that the model has used."""
        for message in self.turn.messages[self._read :]:
            self._read += 1
            if await self._may_request(message):
                for request in await asyncio.to_thread(self._requests_in, message):
                    await self._add(request, message)
            elif self._read == 1 and await self._gives_the_hour(message):
                self._open.append(OpenRequest("remind", self._say("not_set")))
        left = [each for each in self._open if each.tool not in done]
        return left + (await self._missed() if "remind" in done else [])

    async def promised(self) -> list[OpenRequest]:
        """For "I'll remind you", which may also be said of one that is set already."""
        last = self.turn.messages[-1]
        pending = await self._reminders(last).pending()
        if pending and not await asyncio.to_thread(self._names_a_time, last):
            return []
        is_set = await self._just_set(last)
        return [] if is_set else [OpenRequest("remind", self._say("not_set"))]

    async def claimed_changed(self) -> list[OpenRequest]:
        """For "I've cancelled it", if the message names a reminder's subject."""
        last = self.turn.messages[-1]
        words, pending = set(terms(last.text)), await self._reminders(last).pending()
        is_named = any(not words.isdisjoint(terms(each.text)) for each in pending)
        is_meant = is_named or await self._just_set(last)
        return [OpenRequest("reminders", self._say("not_changed"))] if is_meant else []

    def close(self, request: OpenRequest) -> None:
        self._open.remove(request)

    async def set_by_tools(self) -> list[str]:
        reminders = self._reminders(self.turn.messages[-1])
        return [await reminders.confirm(each) for each in await self._set_in_this_turn()]

    async def unsaid_in(self, reply: str) -> list[str]:
        """The confirmations of those whose hour was picked, if the reply does not give it."""
        reminders = self._reminders(self.turn.messages[-1])
        return [
            await reminders.confirm(each)
            for each in await self._set_in_this_turn()
            if await asyncio.to_thread(self._is_unsaid, each, reply)
        ]

    def _is_unsaid(self, reminder: Reminder, reply: str) -> bool:
        from xiaoman.features.reminders.follow_through.detection import leaves_the_hour_unsaid

        due, now = (
            instant(at or 0).astimezone(self.service.zone) for at in (reminder.due, reminder.since)
        )
        return leaves_the_hour_unsaid(self.turn.text, reply, due, now)

    async def _set_in_this_turn(self) -> list[Reminder]:
        messages = self.turn.messages
        pending = await self._reminders(messages[-1]).pending()
        return [x for x in pending if any(is_from(x, each) for each in messages)]

    async def _missed(self) -> list[OpenRequest]:
        """Of several reminders asked for in one turn, those that the model has left out."""
        to_remind = [each for each in self._open if each.tool != "quiet"]
        if len(to_remind) < 2 or any(each.tool == "reminders" for each in to_remind):
            return []
        if len(await self._set_in_this_turn()) >= len(to_remind):  # one may have been moved since
            return []
        reminders = self._reminders(self.turn.messages[-1])
        set_already = {each.due for each in await reminders.pending()}
        times = {each.due for each in to_remind if each.due} - set_already
        moments = (reminders.wording.moment(instant(due)) for due in sorted(times))
        return [OpenRequest("remind", self._say("none_at", at=at), is_clear=True) for at in moments]

    async def _may_request(self, message: InboxMessage) -> bool:
        text = message.text
        if len(text) > LONGEST_REQUEST or message.consent:
            return False
        if MAY_REQUEST.search(text):
            return True
        may_correct = len(text) <= LONGEST_CORRECTION and MAY_CORRECT.search(text)
        return bool(may_correct and (self._open or await self._just_set(message)))

    async def _gives_the_hour(self, message: InboxMessage) -> bool:
        """She has just asked when to remind them, and this is the answer."""
        history = self.turn.history
        asked = next((m.text for m in reversed(history) if isinstance(m, UserMessage)), "")
        if not (MAY_REQUEST.search(asked) and ASKS_WHEN.search(history[-1].text)):
            return False
        requests = await asyncio.to_thread(self._requests_in, message._replace(text=asked))
        if all(each.kind != "remind" for each in requests) or await self._just_set(message):
            return False
        return await asyncio.to_thread(self._names_a_time, message)

    def _requests_in(self, message: InboxMessage) -> "list[UserRequest]":
        from xiaoman.features.reminders.follow_through.detection import requests_in

        return requests_in(message.text, instant(message.at).astimezone(self.service.zone))

    def _names_a_time(self, message: InboxMessage) -> bool:
        from xiaoman.features.reminders.follow_through.detection import names_a_time

        return names_a_time(message.text, instant(message.at).astimezone(self.service.zone))

    async def _add(self, request: "UserRequest", message: InboxMessage) -> None:
        reminders, kind, when = self._reminders(message), request.kind, request.when
        to_remind = [each for each in self._open if each.tool == "remind"]
        if kind == "quiet":
            pause = partial(self.set_quiet, when, self.turn.language)
            self._open.append(OpenRequest("quiet", self._say("not_quiet"), pause, is_clear=True))
        elif kind == "remind":
            await self._add_reminder(message, request.sure)
        elif kind == "correct" and request.sure and (to_remind or await self._just_set(message)):
            move = partial(self._move, reminders, message, when)
            undone = self._say("not_changed")
            self._open.append(OpenRequest("reminders", undone, move, is_clear=True))
        elif to_remind and not when:  # taken back before it was set
            self.close(to_remind[-1])
        elif await (reminders.pending() if kind == "change" else self._just_set(message)):
            self._open.append(OpenRequest("reminders", self._say("not_changed")))
        elif when and MAY_REQUEST.search(message.text):  # 还是8点叫我, with nothing to correct
            await self._add_reminder(message, sure=False)

    async def _add_reminder(self, message: InboxMessage, sure: bool) -> None:
        reminders = self._reminders(message)

        async def carry_out() -> str:
            self.has_set_a_reminder = True
            return await reminders.confirm(await reminders.add(await reminders.parse(message.text)))

        try:
            new = await reminders.parse(message.text)
        except UnclearTime:
            new = None
        if not (new and any(is_duplicate(new, old) for old in await reminders.pending())):
            action, due = carry_out if sure else None, new.due if new else None
            self._open.append(OpenRequest("remind", self._say("not_set"), action, bool(new), due))

    async def _move(self, reminders: ReminderList, message: InboxMessage, when: str) -> str:
        self.has_set_a_reminder = True
        if len(found := await self._just_set(message)) != 1:
            return self._say("not_changed")
        return await reminders.confirm(await reminders.change(found[0].id, when))

    async def _just_set(self, message: InboxMessage) -> list[Reminder]:
        """Set or moved by the owner's message before this one."""
        if not (lately := await self._reminders(message).set_lately()):
            return []
        rows = await self.service.database.read(inbox.latest, message.channel, 20)
        earlier = [row for row in rows if row.session == OWNER and row.id < message.id]
        return [each for each in lately if earlier and each.since >= earlier[-1].at]

    def _reminders(self, message: InboxMessage) -> ReminderList:
        return self.service.for_message(message, self.turn.language, BY_CODE)

    def _say(self, name: str, **values: object) -> str:
        return say(self.turn.language, f"reminders.{name}", **values)
