"""What is wrong with an extension that the owner has configured."""

from typing import NamedTuple

from pydantic import ValidationError


class ExtensionProblem(NamedTuple):
    """A broken MCP server, skill, plugin or subagent, and why it is left out."""

    subject: str
    cause: str


def cause_of(error: Exception) -> str:
    """The error's text, without the value that pydantic refused, which may be a secret."""
    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        words = problem["msg"].removeprefix("Value error, ")
        return f"{place}: {words}" if place else words
    return (isinstance(error, OSError) and error.strerror) or str(error)
