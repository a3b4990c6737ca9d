from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_settings import NoDecode

from xiaoman_harness.policy import Verdict

Family = Literal[
    "files", "shell", "web", "browser", "documents", "daily",
    "mcp", "skills", "agents", "plugins", "vault", "code", "desktop", "screen",
]  # fmt: skip


def _words(value: object) -> object:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


class Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    tool: str
    """A tool's name or family; `*` stands for any run of characters."""
    match: str = "*"
    """The same kind of pattern, for the call's path, command or address."""
    verdict: Verdict


class PermissionSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    read_only: bool = False
    off: Annotated[frozenset[Family], NoDecode, BeforeValidator(_words)] = frozenset()
    rules: tuple[Rule, ...] = ()
