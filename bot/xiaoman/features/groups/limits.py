"""Caps each member's tool calls, and lets her open only the links that the group has posted."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from xiaoman.component import component
from xiaoman.features.groups.recap import MOST_LINES
from xiaoman.features.groups.state import GroupStates
from xiaoman_harness.policy import Intent
from xiaoman_harness.tools import Tool, ToolFailure
from xiaoman_memory import inbox
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage

CALLS_A_DAY = 20
OWN_CAPS = {"forget_speaker": 3}  # apart, so that a member at the cap can still be forgotten


@component
class MemberLimits:
    """Applies the limits of one message's sender to a turn's tools."""

    database: Database
    states: GroupStates
    asker: InboxMessage

    def applied_to(self, tool: Tool) -> Tool:
        async def counted(*subject: object, **arguments: Any) -> str:
            await self._count(tool.spec.name)
            return await tool.function(*subject, **arguments)

        async def opening(url: str) -> Intent:
            assert tool.intent
            intent = await tool.intent(url=url)
            return replace(intent, chosen_service=await self._was_posted(url))

        intent = opening if tool.spec.name == "read_page" else tool.intent
        return tool._replace(function=counted, intent=intent)

    async def _count(self, name: str) -> None:
        if self.asker.by_owner:
            return
        session, sender = self.asker.session, self.asker.sender
        key, most = (
            f"{sender} {name}" if name in OWN_CAPS else sender,
            OWN_CAPS.get(name, CALLS_A_DAY),
        )
        uses = (await self.states.of(session)).uses
        if uses.get(key, 0) >= most:
            raise ToolFailure(f"this member has had their {most} tool calls for today; say so")
        await self.states.change(session, uses=uses | {key: uses.get(key, 0) + 1})

    async def _was_posted(self, url: str) -> bool:
        """Then the address holds nothing that the model has put there."""
        since = self.asker.at - inbox.TALK_KEPT_SECONDS
        said = await self.database.read(inbox.said_since, self.asker.session, since, MOST_LINES)
        core = unquote(url.strip().partition("://")[2].removesuffix("/"))
        link = re.compile(rf"(?<![\w.-]){re.escape(core)}(?![\w-])", re.ASCII)
        texts = (f"{x.text} {x.outside} {x.quote.text if x.quote else ''}" for x in said)
        return any(link.search(unquote(text)) for text in texts)
