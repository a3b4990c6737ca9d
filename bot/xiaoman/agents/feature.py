"""How subagents join the service. Profiles are read for each turn, so an edit needs no restart."""

import asyncio

from xiaoman.extending.mistakes import Mistake, Teller
from xiaoman.feature import Feature, Parts, Turn
from xiaoman_harness.tools import Tool


def build(parts: Parts) -> Feature:
    teller = Teller(parts.replies)

    async def tools(turn: Turn) -> list[Tool]:
        if "agents" not in turn.mode.tools:
            return []
        found, mistakes = await asyncio.to_thread(_load, parts)
        teller.tell(turn, mistakes)
        return found

    return Feature(tools=tools)


def _load(parts: Parts) -> tuple[list[Tool], list[Mistake]]:
    from xiaoman.agents.profile import read_profiles
    from xiaoman.agents.tools import tools_for

    profiles, mistakes = read_profiles(parts.settings.home)
    return tools_for(profiles, parts.roles), mistakes
