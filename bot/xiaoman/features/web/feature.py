"""The web tools' hook. They are imported when first offered."""

from dataclasses import replace

from xiaoman.feature import Feature, Parts, Turn
from xiaoman.settings import Settings
from xiaoman.workspace.permissions.decision import DeniedByRule, decide_for
from xiaoman_harness.policy import Intent, Risk, Verdict
from xiaoman_harness.tools import Tool, ToolFailure


def build(parts: Parts) -> Feature:
    def tools(turn: Turn) -> list[Tool]:
        if {"web", "web_search", "read_page"}.isdisjoint(turn.mode.tools):
            return []
        return _bound(parts.settings, turn, may_reach_lan=True)

    def group_tools(turn: Turn) -> list[Tool]:
        return _bound(parts.settings, turn, may_reach_lan=False)

    return Feature(tools=tools, group_tools=group_tools)


def _bound(settings: Settings, turn: Turn, may_reach_lan: bool) -> list[Tool]:
    """With `may_reach_lan`, the private addresses in `web.allow` can be opened."""
    from xiaoman.features.web.tools import WebTools, read_page, web_search
    from xiaoman.workspace.network.address_guard import AddressGuard

    guard = AddressGuard.of(settings.web, settings.permissions)
    guard = guard if may_reach_lan else replace(guard, allowed=())
    web = WebTools(guard, settings.web, settings.language, turn.page_bytes)
    return [web_search.bind(web), read_page.bind(web)]


async def text_of_page(settings: Settings, url: str) -> str:
    """For a watched page. The owner's rules for `read_page` hold here too."""
    from xiaoman.features.web.tools import NO_TEXT, text_at
    from xiaoman.workspace.network.address_guard import AddressGuard

    ruling = decide_for(settings.permissions, "read_page", "web", Intent(Risk.FETCH, url))
    if ruling.verdict is not Verdict.ALLOW:
        raise DeniedByRule(url)
    _, text = await text_at(AddressGuard.of(settings.web, settings.permissions), url)
    if not text:
        raise ToolFailure(NO_TEXT)
    return text
