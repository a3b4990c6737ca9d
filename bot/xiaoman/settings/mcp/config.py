"""`mcp.json` in the home, in the form of Claude Desktop, Cursor or VS Code."""

import contextlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from pydantic import AliasChoices, BaseModel, Field

from xiaoman.home import Home
from xiaoman.home.text_files import read_text
from xiaoman.i18n import Language, say
from xiaoman.i18n.typos import nearest
from xiaoman.settings.extension_problems import ExtensionProblem
from xiaoman.settings.mcp.errors import ConfigError, cause_in
from xiaoman.settings.mcp.jsonc import Node
from xiaoman.settings.mcp.server import McpServerConfig, Text
from xiaoman.settings.mcp.variables import Variables

FILE = "mcp.json"
LISTS = ("mcpServers", "servers")


class _Preamble(BaseModel):
    """The keys that are read before the rest of an entry."""

    disabled: bool = False
    enabled: bool = Field(True, validation_alias=AliasChoices("enabled", "isActive"))
    values: dict[str, Text] = {}


KEYS = (
    *McpServerConfig.model_fields.keys() - {"left_out", "only", "is_sandboxed"},
    *("disabledTools", "excludeTools", "includeTools", "envFile", "auth"),
    *_Preamble.model_fields,
)


@dataclass(frozen=True)
class Document:
    """The text of an `mcp.json`. Its methods raise ValueError."""

    root: Node

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(Node.root(text))

    @classmethod
    def read(cls, home: Home) -> Self:
        try:
            text = read_text(home.path / FILE)
        except FileNotFoundError:
            text = ""
        except OSError:
            raise ConfigError("unreadable") from None
        except ValueError:
            raise ConfigError("not_text") from None
        return cls.parse(text)

    @cached_property
    def lists(self) -> list[Node]:
        """The objects that hold servers. An empty file has none."""
        found = [each for name in LISTS if (each := self._top.member(name))]
        is_empty = self.root.is_object and not self.root.members()
        if not (is_empty or (found and all(each.is_object for each in found))):
            raise ConfigError("form")
        return found

    @cached_property
    def servers(self) -> dict[str, Node]:
        return {each.name: each for each in self._listed}

    def entry(self, name: str) -> McpServerConfig | None:
        """The server's checked config, or None if it is switched off."""
        if self._counts[name] > 1:
            raise ConfigError("twice", name=name)
        if not isinstance(fields := self.servers[name].value(), dict):
            raise ConfigError("not_an_entry")
        given = {key: value for key, value in fields.items() if value is not None}
        preamble = _Preamble.model_validate(given)
        if preamble.disabled or not preamble.enabled:
            return None
        for key in given.keys() - KEYS:  # a key like none of ours is another client's
            if (near := nearest(key, KEYS, likeness=0.8)) and near not in given:
                raise ConfigError("no_such_key", key=key, near=near)
        return McpServerConfig.model_validate(
            Variables(self.defaults | preamble.values).filled(given)
        )

    @cached_property
    def defaults(self) -> dict[str, str]:
        """Those of VS Code's `inputs`, by id."""
        with contextlib.suppress(ValueError, TypeError, KeyError, AttributeError):  # then asked for
            inputs = self._top.member("inputs")
            listed = inputs.value() if inputs else []
            return {each["id"]: str(each["default"]) for each in listed if each.get("default")}
        return {}

    @cached_property
    def _top(self) -> Node:
        """VS Code's settings.json has it all under `mcp`."""
        has_a_list = any(self.root.member(name) for name in LISTS)
        return self.root if has_a_list else self.root.member("mcp") or self.root

    @cached_property
    def _listed(self) -> list[Node]:
        return [server for each in self.lists for server in each.members()]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(each.name for each in self._listed)


def read_config(
    home: Home, language: Language = "en"
) -> tuple[dict[str, McpServerConfig], list[ExtensionProblem]]:
    try:
        names = list((document := Document.read(home)).servers)
    except ValueError as error:
        return {}, [ExtensionProblem(FILE, cause_in(language, error))]
    entries, problems = {}, []
    for name in names:
        try:
            if entry := document.entry(name):
                entries[name] = entry
        except ValueError as error:
            problems.append(server_problem(name, cause_in(language, error), language))
    return entries, problems


def server_problem(name: str, cause: str, language: Language) -> ExtensionProblem:
    return ExtensionProblem(say(language, "mcp.server", name=name), cause)
