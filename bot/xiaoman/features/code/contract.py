import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from xiaoman_harness.tools import ToolFailure

EVERYTHING = "**"
LONGEST_GOAL = 500
WILDCARD = re.compile(r"[*?\[]")
QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
# A list or a pipe of commands ends with the status of its last one.
CANNOT_FAIL = re.compile(
    r"(^|[|;\n]) *(true|:|exit 0|pwd|(echo|printf)\b[^|&;\n]*);?$"
    r"|\| *(tail|head|tee|cat)\b[^|&;\n]*$"
)


@dataclass(frozen=True)
class Contract:
    """What a task may change, and which commands prove that it is done."""

    goal: str
    allowed: tuple[str, ...]
    excluded: tuple[str, ...]
    acceptance: tuple[str, ...]
    tests: str = ""
    """The project's test command, with which code runs the tests that a change touches."""
    job: str = ""
    """The command that does the work, if no model is needed for it."""
    own_checks: tuple[str, ...] = ()
    """The project's build, test and lint commands, as they were before the first edit."""

    def permits(self, name: str) -> bool:
        """Exclusions hold in any letter case, since some file systems do not tell them apart."""
        allowed, excluded = self._matchers
        return allowed.matches(name) and not excluded.matches(name.casefold())

    @cached_property
    def stems(self) -> list[PurePosixPath]:
        """Each allowed pattern up to its first wildcard."""
        parts = (PurePosixPath(pattern).parts for pattern in self.allowed)
        return [PurePosixPath(*takewhile(lambda p: not WILDCARD.search(p), each)) for each in parts]

    @cached_property
    def _matchers(self) -> tuple["PathMatcher", "PathMatcher"]:
        excluded = [pattern.casefold() for pattern in self.excluded]
        return PathMatcher(self.allowed), PathMatcher(excluded)


class PathMatcher:
    """Matches paths against files, folders and globs. A bare glob, `*.py`, matches anywhere."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._literal = tuple(f"{pattern}/" for pattern in patterns)  # `[id].tsx` is also a name
        self._globs = GitIgnoreSpec.from_lines(
            pattern if pattern.startswith("*") and "/" not in pattern else f"/{pattern}"
            for pattern in patterns
            if WILDCARD.search(pattern)
        )

    def matches(self, name: str) -> bool:
        return f"{name}/".startswith(self._literal) or self._globs.match_file(name)


def parse_contract(
    root: Path, goal: str, allowed: Sequence[str], excluded: Sequence[str], commands: Sequence[str]
) -> Contract:
    """Builds a contract from the model's arguments, or raises `ToolFailure`."""
    acceptance = tuple(dict.fromkeys(filter(None, map(str.strip, commands))))
    for command in acceptance:
        if CANNOT_FAIL.search(QUOTED.sub("''", command)):
            raise ToolFailure(f"`{command}` cannot fail, so it proves nothing; give the bare check")
    goal = " ".join(goal.split())[:LONGEST_GOAL]  # one line, which cannot pass for other terms
    return Contract(goal, _patterns(root, allowed), _patterns(root, excluded), acceptance)


def _patterns(root: Path, given: Sequence[str]) -> tuple[str, ...]:
    found = []
    for text in filter(None, map(str.strip, given)):
        path = PurePosixPath(text.replace("\\", "/"))
        if path.is_relative_to(root.as_posix()):
            path = path.relative_to(root.as_posix())
        if path.is_absolute() or ".." in path.parts or not text.isprintable():
            raise ToolFailure(f"{text} is not a path in the workspace")
        found.append(path.as_posix() if path.parts else EVERYTHING)
    return tuple(dict.fromkeys(found))
