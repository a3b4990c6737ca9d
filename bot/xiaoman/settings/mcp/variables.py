"""Fills in an entry's `${…}` variables and its `envFile`, as other MCP clients do."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv import dotenv_values

from xiaoman.home.text_files import read_text
from xiaoman.i18n.typos import ESCAPED_PATH
from xiaoman.settings.mcp.errors import ConfigError, MissingValues

VARIABLE = re.compile(r"\$\{(?:(env|input|config|command):([^{}:]+)|(\w+|/))(?::-([^{}]*))?\}")
# It never defaults to the workspace, or the model could write code that runs outside the sandbox.
FOLDER = "workspaceFolder"
EXPANDED = (
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "serverUrl",
    "httpUrl",
    "headers",
    "oauth",
    "auth",
)


@dataclass
class Variables:
    """Looks up the variables of one entry, and notes those that have no value."""

    values: Mapping[str, str]
    """The entry's own `values`, and the defaults of the file's `inputs`."""
    missing: list[str] = field(default_factory=list)

    def filled(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Raises ConfigError."""
        env = fields.get("env", {})
        if isinstance(env, dict):
            given = {name: value for name, value in env.items() if value is not None}
            env = self._env_file(fields.get("envFile")) | self._expand(given, "env")
        own = env if isinstance(env, dict) else {}
        filled = {
            key: self._expand(value, key, own if key == "args" else {})
            for key, value in fields.items()
            if key in EXPANDED and key != "env"
        }
        if self.missing:
            raise MissingValues(list(dict.fromkeys(self.missing)))
        folder = {"cwd": self.values[FOLDER]} if FOLDER in self.values else {}
        return folder | fields | filled | {"env": env}

    def _expand(self, value: Any, place: str, left_to_server: Mapping[str, str] = {}) -> Any:
        if isinstance(value, list):
            return [self._expand(each, place, left_to_server) for each in value]
        if isinstance(value, dict):
            return {key: self._expand(each, place) for key, each in value.items()}
        if not isinstance(value, str):
            return value
        if ESCAPED_PATH.search(value):
            raise ConfigError("backslash", place=place)
        return VARIABLE.sub(lambda match: self._value_of(match, left_to_server), value)

    def _value_of(self, match: re.Match[str], left_to_server: Mapping[str, str]) -> str:
        kind, name = match[1], match[2] or match[3]
        found = self.values.get(name, None if kind else self._predefined(name))
        if found is None and kind in (None, "env"):
            found = os.environ.get(name, match[4])
        if found is None and not kind and name in left_to_server:
            return match[0]  # mcp-remote fills it in itself, which keeps a key off its command line
        if found is None:
            self.missing.append(FOLDER if name.startswith("workspace") and not kind else name)
        return found or ""

    def _predefined(self, name: str) -> str | None:
        folder = self.values.get(FOLDER)
        known = {"userHome": str(Path.home()), "pathSeparator": os.sep, "/": os.sep}
        of_folder = {"workspaceRoot": folder, f"{FOLDER}Basename": folder and Path(folder).name}
        return (of_folder | known).get(name)

    def _env_file(self, name: object) -> dict[str, str]:
        if not name:
            return {}
        path = Path(os.path.expanduser(self._expand(str(name), "envFile")))  # noqa: PTH111 (pathlib may raise)
        if not path.is_absolute():
            path = os.path.expanduser(self._expand(f"${{{FOLDER}}}", "envFile")) / path  # noqa: PTH111
        if self.missing:
            return {}
        try:
            found = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)
        except (OSError, ValueError):
            raise ConfigError("env_file", path=path) from None
        return {key: value for key, value in found.items() if value is not None}
