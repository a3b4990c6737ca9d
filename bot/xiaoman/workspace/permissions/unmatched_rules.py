"""Finding the deny and ask rules that name no tool, and so would do nothing."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from xiaoman.i18n.typos import nearest
from xiaoman.settings.sections.permissions import PermissionRule
from xiaoman.settings.tool_names import LIKENESS, NAMES, mcp_name, mcp_names
from xiaoman.workspace.permissions.matching import matches_any, matches_everything, names_any
from xiaoman_harness.policy import Verdict

ALL_OF_MCP = ("mcp", "mcp_call")
OWN = [name for name in NAMES if name not in ALL_OF_MCP]


def about_extensions(rules: Iterable[PermissionRule]) -> list[PermissionRule]:
    """The deny and ask rules that only an MCP server's or a plugin's tool can match."""
    return [
        rule
        for rule in rules
        if rule.verdict is not Verdict.ALLOW
        and not names_any(rule, (*OWN, *ALL_OF_MCP) if matches_everything(rule) else OWN)
    ]


class ExtensionTools(NamedTuple):
    """The names of the tools of MCP servers and plugins."""

    servers: Mapping[str, Sequence[str] | None]
    """None for one that has never answered."""
    plugins: Sequence[str]
    all_plugins_seen: bool
    """A plugin names its tools only in a turn."""

    def unmatched(self, rules: Iterable[PermissionRule]) -> list[PermissionRule]:
        return [
            rule
            for rule in about_extensions(rules)
            if not names_any(rule, self.plugins)
            and not any(_names_in(rule, *server) for server in self.servers.items())
        ]

    def meant_by(self, rule: PermissionRule) -> PermissionRule | None:
        """The same rule with the most similar tool name, if there is one."""
        known = {name: (name, rule.match) for name in self.plugins}
        for server, tools in self.servers.items():
            known[server] = "mcp", f"{glob.escape(server)}/*"
            for tool in tools or ():
                target = f"{server}/{tool}"
                names = target, mcp_name(server, tool)
                known[tool] = "mcp", glob.escape(tool)  # on every server that has it
                known |= dict.fromkeys(names, ("mcp", glob.escape(target)))
        in_match = names_any(rule, (*ALL_OF_MCP, *self.servers))
        tries = [f"{rule.tool}/{rule.match}", rule.match if in_match else rule.tool]
        for given in [rule.tool] if matches_everything(rule) else tries:
            if near := nearest(given, known, LIKENESS):
                return rule.model_copy(update={"tool": known[near][0], "match": known[near][1]})
        return None


def _names_in(rule: PermissionRule, server: str, tools: Sequence[str] | None) -> bool:
    names_server = names_any(rule, (server, f"mcp__{server}"))
    names_mcp = names_any(rule, ALL_OF_MCP)
    if tools is None:  # it has never answered, so its own name is all that can be checked
        by_match = names_mcp and rule.match.partition("/")[0].lower() == server.lower()
        return names_server or by_match or rule.tool.startswith(f"mcp__{server}__")
    if names_server or names_mcp:
        names = (name for tool in tools for name in mcp_names(f"{server}/{tool}"))
        return matches_any(rule, names)
    return any(names_any(rule, mcp_names(f"{server}/{tool}")) for tool in tools)


def described(rule: PermissionRule) -> str:
    return rule.tool if matches_everything(rule) else f"{rule.tool} + {rule.match}"
