import re
from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator
from pydantic_settings import NoDecode

from xiaoman.settings.tool_names import Family, check_name
from xiaoman.settings.values import Section, split_names
from xiaoman_harness.policy import Verdict

FILE_TOOLS = ("files", "read_file", "write_file", "edit_file", "send_file", "documents", "vault")
FULL_PATH = re.compile(r"~?[/\\]|[A-Za-z]:[/\\]")


class PermissionRule(Section):
    """Allows, denies or asks about the tool calls that it matches."""

    tool: str
    """A tool's name or family; `*` stands for any run of characters."""
    match: str = "*"
    """The same kind of pattern, for the call's path, command or address."""
    verdict: Verdict

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        check_name(self.tool)
        if self.tool.lower() in FILE_TOOLS and FULL_PATH.match(self.match):
            raise ValueError(
                f"{self.match} would match no file; give the path from the workspace or the vault "
                "on, such as finance/*"
            )
        return self


class PermissionSettings(Section):
    """The owner's limits on tools."""

    read_only: bool = False
    off: Annotated[frozenset[Family], NoDecode, BeforeValidator(split_names)] = frozenset()
    rules: tuple[PermissionRule, ...] = ()
