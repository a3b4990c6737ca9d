"""Decides for each line of a group whether she takes it up. No model is asked."""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import field, replace

from xiaoman import character
from xiaoman.component import component
from xiaoman.features.groups import addressing, members
from xiaoman.features.groups.follow_ups import Line, has_name, is_for_a_member, needs_no_answer
from xiaoman.features.groups.room import Room
from xiaoman.features.groups.state import GroupState, GroupStates, Level
from xiaoman.i18n import Language
from xiaoman.messaging.access import Access, group_of
from xiaoman.messaging.events import Answered, ServiceEvent
from xiaoman.session.wording import PASS
from xiaoman_adapters.channel import Incoming
from xiaoman_harness.clock import Clock
from xiaoman_memory import facts, inbox
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.records import MemoryState, Origin
from xiaoman_memory.words import distinctive, is_reaction

JOINS_A_DAY, SECONDS_BETWEEN_JOINS, MOST_DOUBLINGS = 12, 600, 5
QUIET_SECONDS = 3 * 3600
FRESH_SECONDS = 60
FACTS_SEARCHED, TERMS_OF_A_SUBJECT = 200, 2

MAY_GO_ON = f"[No mention of you. If this is for someone else, answer only {PASS}.]"
MAY_BE_ABOUT_HER = f"[If this is about you and not for you, you may answer only {PASS}.]"
MAY_JOIN = f"[Nobody asked you. Join in only if you can add something; else answer only {PASS}.]"


@component
class GroupListener:
    """Marks a group's message as one to answer, one that she may answer, or context."""

    database: Database
    clock: Clock
    language: Language
    access: Access
    states: GroupStates
    _rooms: defaultdict[str, Room] = field(default_factory=lambda: defaultdict(Room))

    async def hear(
        self, message: InboxMessage, incoming: Incoming, is_admin: Callable[[], Awaitable[bool]]
    ) -> InboxMessage | None:
        state = await self.states.of(message.session)
        if state.level is Level.OFF:
            return None
        # After a reconnect a platform may deliver old lines again, which must not count as new.
        if await self.database.read(inbox.with_key, message.channel, message.key):
            return None
        room, quote = self._rooms[message.session], message.quote
        quotes_another = bool(quote and quote.is_outside and not incoming.addressed)
        line = Line(message.at, message.sender, message.sender_name, message.text)
        line = replace(line, quotes_another=quotes_another)
        heard = None
        if state.muted_until <= self.clock.now().timestamp():
            heard = await self._take_up(message, incoming, line, state, is_admin)
        room.lines.append(replace(line, is_for_her=bool(heard and MAY_JOIN not in heard.notes)))
        about = "" if incoming.from_bot else members.about_themselves(message)
        if heard:
            if members.A_NAME.search(about):  # a closing call could miss it
                await self.database.write(members.keep, message, about)
            return room.with_pictures(heard, line)
        if not self.access.allows(message.channel, incoming.group or ""):
            return None
        room.keep_picture(message)
        if about:
            await self.database.write(members.keep, message, about)
        return message._replace(state="overheard")

    async def withdrawn(self, session: str, message_id: str) -> None:
        self._rooms[session].withdraw(message_id)
        await self.database.write(members.withdraw, session, message_id)

    def on_event(self, event: ServiceEvent) -> None:
        match event:
            case Answered([*_, last], answer) if last.state != "command" and answer.text:
                if group_of(last.session):
                    now = self.clock.now().timestamp()
                    hers = Line(now, last.sender, "", answer.text, is_hers=True)
                    self._rooms[last.session].lines.append(hers)

    async def _take_up(
        self,
        message: InboxMessage,
        incoming: Incoming,
        line: Line,
        state: GroupState,
        is_admin: Callable[[], Awaitable[bool]],
    ) -> InboxMessage | None:
        room, now = self._rooms[message.session], self.clock.now().timestamp()
        name = ""
        if not incoming.addressed:
            her = await character.current(self.database, self.language, session=message.session)
            name = addressing.name_pattern(her.names)
        is_called = incoming.addressed or addressing.calls_her(line, name)
        is_fresh = now - message.at <= FRESH_SECONDS and not incoming.from_bot
        goes_on = not is_called and is_fresh and room.goes_on(line)
        goes_on = goes_on and not await self._has_an_asked_name(message.session, line)

        time = addressing.quiet_asked_for(line, name)
        if time is not None and (is_called or goes_on or room.spoke_last()):
            room.lines.clear()  # which ends every follow-up
            await self.states.change(message.session, joins_after=now + QUIET_SECONDS)
            is_order = is_called and await is_admin()
            return message._replace(text=f"/mute {time}", state="command") if is_order else None
        if is_called or goes_on:
            if state.ignored:
                after = min(state.joins_after, now + SECONDS_BETWEEN_JOINS)
                await self.states.change(message.session, ignored=0, joins_after=after)
            if is_called:
                return message if incoming.addressed else message._replace(notes=[MAY_BE_ABOUT_HER])
            is_idle = not message.attachments and needs_no_answer(line, [*room.lines])
            return None if is_idle or _is_sticker(message) else _optional(message, MAY_GO_ON)
        may_join = state.joins < JOINS_A_DAY and state.joins_after <= now
        if (
            state.level is Level.ACTIVE
            and is_fresh
            and may_join
            and await self._invites(message, line, name)
        ):
            gap = SECONDS_BETWEEN_JOINS * 2 ** min(state.ignored, MOST_DOUBLINGS)
            counts = {"joins": state.joins + 1, "ignored": state.ignored + 1}
            await self.states.change(message.session, joins_after=now + gap, **counts)
            return _optional(message, MAY_JOIN)
        return None

    async def _has_an_asked_name(self, session: str, line: Line) -> bool:
        """Friends use the name that a member has asked for, which is seldom their nickname."""
        others = {each.sender for each in self._rooms[session].lines} - {line.sender}
        names = await self.database.read(members.asked_names, session, others)
        return any(has_name(line, name) for name in names)

    async def _invites(self, message: InboxMessage, line: Line, name: str) -> bool:
        before = [*self._rooms[message.session].lines]
        if re.search(name, line.folded) or addressing.is_open_question(line, before):
            return True
        if is_for_a_member(line, before) or is_reaction(line.text):
            return False
        return await self.database.read(_knows_of, message.session, line.topics)


def _optional(message: InboxMessage, note: str) -> InboxMessage:
    return message._replace(optional=True, notes=[note])


def _is_sticker(message: InboxMessage) -> bool:
    return re.fullmatch(r"(?:\[(?:unread: )?sticker[^\]]*\]\s*)+", message.text) is not None


def _knows_of(db: Connection, session: str, topics: set[str]) -> bool:
    """Whether a fact of this group is on the same subject."""
    return any(
        len(topics & distinctive(fact.text)) >= TERMS_OF_A_SUBJECT
        or any(subject and subject <= topics for subject in map(distinctive, fact.about))
        for fact in facts.newest(db, session, FACTS_SEARCHED)
        if fact.state is MemoryState.ACTIVE and fact.origin is not Origin.OUTSIDE
    )
