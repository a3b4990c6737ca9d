"""`/group`, `/mute` and `/unmute`."""

import asyncio
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.dates.moments import instant, moment_in_words
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.features.groups.state import GroupStates, Level
from xiaoman.i18n import say
from xiaoman.messaging.access import group_of
from xiaoman.messaging.queue import Queue

LEVELS = {each.value: each for each in Level} | {
    **dict.fromkeys(("关", "关闭"), Level.OFF),
    **dict.fromkeys(("被动", "默认"), Level.MENTIONED),
    **dict.fromkeys(("活跃", "主动"), Level.ACTIVE),
}
USUAL_MUTE, LONGEST_MUTE, DAWN = timedelta(hours=1), timedelta(days=30), time(6)


@component
class GroupCommands:
    """Sets a group's level and mutes her there, for the commands and the page."""

    states: GroupStates
    queue: Queue
    zone: ZoneInfo

    async def set_level(self, session: str, level: Level) -> None:
        await self.states.change(session, level=level, joins_after=0, ignored=0)
        if level is Level.OFF:
            self.queue.stop(session)

    async def group(self, call: CommandCall) -> str:
        session, usage = _group_in(call), say(call.language, "groups.usage")
        if not call.argument:
            state = await self.states.of(session)
            level = f"{say(call.language, f'groups.level_{state.level}')} {usage}"
            if state.muted_until > call.message.at:
                return f"{self._muted(instant(state.muted_until), call)}\n{level}"
            return level
        if (chosen := LEVELS.get(call.argument.lower())) is None:
            raise UserError(usage)
        await self.set_level(session, chosen)
        return say(call.language, f"groups.level_{chosen}")

    async def mute(self, call: CommandCall) -> str:
        from xiaoman.dates.parsing.end_time import parse_end

        session, now = _group_in(call), instant(call.message.at)
        end = now + USUAL_MUTE
        if call.argument:
            named = await asyncio.to_thread(parse_end, call.argument, now, self.zone, DAWN)
            if not (named and now < named <= now + LONGEST_MUTE):
                raise UserError(say(call.language, "groups.mute_usage"))
            end = named
        await self.states.change(session, muted_until=end.timestamp())
        self.queue.stop(session)
        return self._muted(end, call)

    async def unmute(self, call: CommandCall) -> str:
        await self.states.change(_group_in(call), muted_until=0)
        return say(call.language, "groups.unmuted")

    def _muted(self, end: datetime, call: CommandCall) -> str:
        until = moment_in_words(end, self.zone, call.language)
        return say(call.language, "groups.muted", until=until)


def _group_in(call: CommandCall) -> str:
    if not group_of(call.message.session):
        raise UserError(say(call.language, "groups.only_in_a_group"))
    return call.message.session
