"""What `xiaoman doctor` says about MCP servers, skills, subagents and plugins."""

import asyncio
from collections.abc import AsyncIterator, Collection

from xiaoman.features.mcp.probe import probe_all
from xiaoman.features.plugins.feature import find_plugins
from xiaoman.features.skills.library import read_skills
from xiaoman.home.database import database_of
from xiaoman.i18n import Language, say
from xiaoman.session.extensions.known_tools import extension_tools
from xiaoman.session.subagents.profile import read_profiles
from xiaoman.settings import Settings
from xiaoman.settings.extension_problems import ExtensionProblem
from xiaoman.workspace.permissions.unmatched_rules import about_extensions, described


async def examine(
    settings: Settings, language: Language = "en"
) -> AsyncIterator[tuple[str, str, str]]:
    """The subject, what was found, and the remedy if it is wrong. Each MCP server is started."""
    home = settings.home

    def _say(phrase: str, /, **values: object) -> str:
        return say(language, f"checkup.{phrase}", **values)

    servers, problems = await probe_all(home, language)
    for name, tools in servers.items():
        yield _say("mcp_server", name=name), _say("mcp_answers", count=len(tools)), ""
    for problem in problems:
        yield problem.subject, problem.cause, _say("fix_or_remove", page="mcp")
    if about_extensions(settings.permissions.rules):
        async with database_of(home) as database:
            known = await extension_tools(settings, database)
        answered = {name: [offer.name for offer in offers] for name, offers in servers.items()}
        known = known._replace(servers={**known.servers, **answered})
        for rule in known.unmatched(settings.permissions.rules) if known.all_plugins_seen else ():
            remedy = _say("fix_or_remove", page="permissions")
            yield _say("rule", rule=described(rule)), _say("names_no_tool"), remedy
    found: dict[str, tuple[Collection[str], list[ExtensionProblem]]] = {
        "skills": await asyncio.to_thread(read_skills, home),
        "subagents": await asyncio.to_thread(read_profiles, home),
        "plugins": await asyncio.to_thread(find_plugins, settings.plugins),
    }
    for subject, (names, problems) in found.items():
        if names:
            yield _say(subject), ", ".join(names), ""
        for problem in problems:
            yield problem.subject, problem.cause, _say("fix_or_remove", page="extending")
