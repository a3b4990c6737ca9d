import contextlib
import inspect
import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from functools import partial
from typing import get_args

from xiaoman.feature import Feature, Turn
from xiaoman.session.extensions.errors import ExtensionErrors
from xiaoman.session.extensions.known_tools import add_plugin_tools
from xiaoman.settings.extension_problems import ExtensionProblem
from xiaoman.settings.tool_names import Family
from xiaoman_harness.tools import Effect, Tool
from xiaoman_memory.database import Database

log = logging.getLogger(__name__)

OPEN_HOOKS = ("standing", "note", "tools", "commands", "why", "jobs", "routes", "close")


@dataclass
class PluginHost:
    """Calls the plugins' hooks, so that one plugin's error stops nothing else."""

    extension_errors: ExtensionErrors
    database: Database
    problems: list[ExtensionProblem]
    plugins: dict[str, Feature] = field(default_factory=dict)
    _seen: dict[str, set[str]] = field(default_factory=dict)

    def add(self, name: str, build: Callable[[], Feature]) -> None:
        with self._catching(name):
            if not isinstance(feature := build(), Feature):
                raise TypeError("its entry point must return a Feature")
            given = (each.name for each in fields(Feature) if getattr(feature, each.name))
            if closed := [hook for hook in given if hook not in OPEN_HOOKS]:
                raise TypeError(f"`{'`, `'.join(closed)}`: not open to plugins")
            self.plugins[name] = feature

    def feature(self) -> Feature:
        """The service already catches the errors of commands, jobs, routes and tool calls."""
        plugins = self.plugins.values()
        return Feature(
            standing=partial(self._texts, "standing"),
            note=partial(self._texts, "note"),
            tools=self._tools,
            commands=[command for plugin in plugins for command in plugin.commands],
            why=partial(self._texts, "why"),
            jobs=[job for plugin in plugins for job in plugin.jobs],
            routes=[route for plugin in plugins for route in plugin.routes],
            close=self._close,
        )

    async def _tools(self, turn: Turn) -> list[Tool]:
        tools: list[Tool] = []
        for name, plugin in self.plugins.items():
            with self._catching(name):
                offered = plugin.tools(turn) if plugin.tools else ()
                own = [
                    *map(_with_family, await offered if inspect.isawaitable(offered) else offered)
                ]
                tools += own
                names = {tool.spec.name for tool in own}
                if name not in self._seen or not names <= self._seen[name]:
                    self._seen[name] = await add_plugin_tools(self.database, name, names)
        self.extension_errors.report(turn, self.problems)
        return tools

    async def _close(self) -> None:
        await self._texts("close")

    async def _texts(self, hook: str, *arguments: object) -> str:
        texts = []
        for name, plugin in self.plugins.items():
            with self._catching(name):
                if (function := getattr(plugin, hook)) and (text := await function(*arguments)):
                    texts.append(text.strip())
        return "\n".join(texts)

    @contextlib.contextmanager
    def _catching(self, name: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if all(known.subject != f"plugin {name}" for known in self.problems):
                log.exception("The plugin %s failed", name)
                self.problems.append(
                    ExtensionProblem(f"plugin {name}", f"{type(error).__name__}: {error}")
                )


def _with_family(tool: Tool) -> Tool:
    """A tool with no family would count as one of her own, which never need approval."""
    if not re.fullmatch(r"[\w-]{1,64}", tool.spec.name, re.ASCII):  # vendors refuse the request
        raise ValueError(f"the name of its tool {tool.spec.name} must be ASCII letters and digits")
    family = tool.family if tool.family in get_args(Family) else "plugins"
    # Nobody has checked where what it reads comes from.
    return tool._replace(family=family, foreign=tool.foreign or tool.effect is Effect.READ)
