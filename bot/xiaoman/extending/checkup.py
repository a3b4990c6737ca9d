"""What `xiaoman doctor` says about MCP servers, skills, subagents and plugins."""

import asyncio
from collections.abc import AsyncIterator, Collection

from xiaoman.agents.profile import read_profiles
from xiaoman.extending.mistakes import Mistake
from xiaoman.mcp.survey import survey
from xiaoman.plugins.feature import find_plugins
from xiaoman.settings import Settings
from xiaoman.skills.shelf import read_skills


async def examine(settings: Settings) -> AsyncIterator[tuple[str, str, str]]:
    """The subject, what was found, and the remedy if it is wrong. Each MCP server is started."""
    home = settings.home
    servers, mistakes = await survey(home)
    for name, tools in servers.items():
        yield f"MCP server {name}", f"answers; tools: {len(tools)}", ""
    for mistake in mistakes:
        yield mistake.subject, mistake.cause, "Mend it, or remove it: see docs/mcp.md."
    found: dict[str, tuple[Collection[str], list[Mistake]]] = {
        "skills": await asyncio.to_thread(read_skills, home),
        "subagents": await asyncio.to_thread(read_profiles, home),
        "plugins": await asyncio.to_thread(find_plugins, settings.plugins),
    }
    for subject, (names, mistakes) in found.items():
        if names:
            yield subject, ", ".join(names), ""
        for mistake in mistakes:
            yield mistake.subject, mistake.cause, "Mend it, or remove it: see docs/extending.md."
