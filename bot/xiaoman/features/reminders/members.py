"""The reminders that a group's member sets for themselves. They come there, with a mention."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from typing import Literal

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.features.reminders.reminder_list import ReminderList
from xiaoman.features.reminders.service import ReminderService
from xiaoman.i18n import say
from xiaoman.i18n.markup import one_line
from xiaoman.session import speakers
from xiaoman_harness.tools import Effect, Tool, ToolFailure, tool

MOST_PENDING, LONGEST_TEXT, SHORTEST_REPEAT = 5, 100, timedelta(hours=20)


@component
class MemberReminders:
    """The reminders of the member whose turn it is."""

    service: ReminderService
    turn: Turn

    def list_for(self, *request: object) -> ReminderList:
        asker = self.turn.asker
        of_the_group = self.service.for_message(asker, self.turn.language, repr(request))
        return replace(of_the_group, member=asker.sender)


@tool(effect=Effect.IDEMPOTENT)
async def remind(member: MemberReminders, when: str, text: str) -> str:
    """Set a reminder for the speaker, here. when: their own time words."""
    theirs, asker, language = member.list_for(when, text), member.turn.asker, member.turn.language
    others = await theirs.pending()
    if len(others) >= MOST_PENDING:
        raise ToolFailure(f"a member has at most {MOST_PENDING} reminders; they can cancel one")
    subject = speakers.as_text(one_line(text, LONGEST_TEXT))
    try:
        new = await asyncio.to_thread(theirs.parser.from_fields, when, subject)
        times = await asyncio.to_thread(theirs.wording.times, new)
        if any(later - first < SHORTEST_REPEAT for first, later in pairwise(times)):
            raise ToolFailure("in a group, a reminder repeats at most once a day")
        new = replace(new, session=asker.session, channel=asker.channel, chat=asker.chat)
        name = speakers.nickname(asker.sender_name)
        new = await theirs.add(replace(new, member=asker.sender, member_name=name))
    except UserError as error:
        raise ToolFailure(say(language, "reminders.ask", question=error)) from error
    lines = [say(language, "reminders.tell", confirmation=await theirs.confirm(new))]
    if others := [each for each in others if each.id != new.id]:
        lines.append(say(language, "reminders.also_set", listing=theirs.wording.listing(others)))
    return "\n".join(lines)


@tool(effect=Effect.IDEMPOTENT)
async def reminders(member: MemberReminders, action: Literal["list", "cancel"], id: int = 0) -> str:
    """The speaker's reminders."""
    theirs = member.list_for()
    if action == "list":
        return theirs.wording.listing(await theirs.pending())
    try:
        return await theirs.cancel(id)
    except UserError as error:
        raise ToolFailure(str(error)) from error


def tools_for_members(service: ReminderService, turn: Turn) -> list[Tool]:
    return [each.bind(MemberReminders(service, turn)) for each in (remind, reminders)]
