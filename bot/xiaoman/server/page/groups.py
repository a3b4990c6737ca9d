import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field

from xiaoman import character
from xiaoman.app import Service
from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.features.groups.commands import GroupCommands
from xiaoman.features.groups.state import Level
from xiaoman.i18n import Language, say
from xiaoman.llm.budget import billed, midnight
from xiaoman.messaging.access import Access, group_of
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.server.rpc import Calls, methods_of
from xiaoman.settings import Settings
from xiaoman_adapters.channel import ChannelError
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_harness.models.model import Usage
from xiaoman_memory import inbox, members, usage
from xiaoman_memory.database import Database


def calls(service: Service) -> Calls:
    parts = service.settings, service.clock, service.database, service.access
    return methods_of(GroupsScreen(*parts, service.connections, service.groups.editor))


@component
class GroupsScreen:
    """The calls of the Groups screen."""

    settings: Settings
    clock: Clock
    database: Database
    access: Access
    connections: Mapping[str, ChannelConnection]
    editor: GroupCommands
    _listed: set[str] = field(default_factory=set)

    async def overview(self) -> Json:
        """Each group that she has heard from, or that has a level: the most spent first."""
        today = midnight(self.clock, self.settings.timezone)
        spent = await self.database.read(usage.by_session, today)
        sessions = await self._sessions()
        self._listed.update(sessions)
        groups = await asyncio.gather(*(self._describe(x, spent.get(x)) for x in sessions))
        groups.sort(key=lambda each: -each["tokens"])
        return {"groups": groups, "daily_tokens": self.settings.guests.daily_tokens}

    async def _describe(self, session: str, spent: Usage | None) -> Json:
        state, now = await self.editor.states.of(session), self.clock.now().timestamp()
        her = await character.current(self.database, self.settings.language, session=session)
        channel, group = session.partition(":")[0], group_of(session) or ""
        return {
            "session": session,
            "level": state.level,
            "muted_until": state.muted_until if state.muted_until > now else None,
            "allowed": channel in self.access.channels and self.access.allows(channel, group),
            "character": her.name,
            "tokens": billed(spent) if spent else 0,
            "memories": await self.database.read(members.count_memories, session),
        }

    async def name(self, session: str) -> str:
        """As the platform has it now, or empty if it does not say."""
        connection = self.connections.get(session.partition(":")[0])
        if session in self._listed and connection and connection.up.is_set():
            with suppress(ChannelError):
                return await (await connection.channel()).group_name(group_of(session) or "")
        return ""

    async def set_level(self, session: str, level: Level, language: Language) -> None:
        await self.editor.set_level(await self._known(session, language), level)

    async def unmute(self, session: str, language: Language) -> None:
        await self.editor.states.change(await self._known(session, language), muted_until=0)

    async def _sessions(self) -> list[str]:
        return sorted({*await self.database.read(inbox.groups), *await self.editor.states.all()})

    async def _known(self, session: str, language: Language) -> str:
        if session not in await self._sessions():
            raise UserError(say(language, "groups.unknown"))
        return session
