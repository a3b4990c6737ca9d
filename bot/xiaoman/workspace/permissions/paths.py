"""The files that the owner's deny rules keep from every tool and command."""

import fnmatch
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from xiaoman.settings.sections.permissions import PermissionRule
from xiaoman.workspace.permissions.matching import (
    matches_everything,
    names_any,
    normalize,
    path_patterns,
)
from xiaoman_harness.policy import Verdict

READERS, WRITERS = ("files", "read_file"), ("write_file",)
# A rule for one of these tools denies a file only if it names a path.
OTHER_READERS, OTHER_WRITERS = ("documents", "read_document"), ("edit_file", "edit_document")
VAULT_READERS, VAULT_WRITERS = ("vault", "read_note"), ("write_note",)
WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class PathSet:
    """Real paths that match a pattern, and all that is under them."""

    pattern: re.Pattern[str] | None = None

    def __bool__(self) -> bool:
        return self.pattern is not None

    def __contains__(self, path: Path) -> bool:
        return bool(self.pattern and self.pattern.match(normalize(path.as_posix())))

    def has_all_in(self, folder: Path) -> bool:
        return bool(self.pattern and self.pattern.match(normalize(folder.as_posix()) + "/"))


class FileRules(NamedTuple):
    """The owner's rules, and the configured folders that their paths start at."""

    rules: tuple[PermissionRule, ...] = ()
    workspace: Path | None = None
    vault: Path | None = None
    in_vault: bool = False
    """The folder in use is the vault."""

    def unreadable(self, root: Path) -> PathSet:
        """`root` is the folder in use. It follows links, so call it in a thread."""
        return _path_set(self._patterns(root, READERS, OTHER_READERS, VAULT_READERS))

    def unwritable(self, root: Path) -> PathSet:
        return _path_set(self._patterns(root, WRITERS, OTHER_WRITERS, VAULT_WRITERS))

    def _patterns(
        self, root: Path, tools: Iterable[str], others: Iterable[str], for_notes: Iterable[str]
    ) -> Iterator[tuple[Path, str]]:
        vault = root if self.in_vault else self.vault
        for rule in self.rules:
            if rule.verdict is not Verdict.DENY:
                continue
            if matches_everything(rule):
                yield from [(root, "*")] if names_any(rule, tools) and not self.in_vault else []
            elif names_any(rule, (*tools, *others)):
                starts = {root, self.workspace, vault}
                yield from ((start, rule.match) for start in starts if start)
            elif vault and names_any(rule, for_notes):
                yield vault, rule.match


def file_denials(rules: Iterable[PermissionRule]) -> list[str]:
    """The patterns of the rules that deny files, as the owner wrote them."""
    tools = (*READERS, *WRITERS)
    others = (*OTHER_READERS, *OTHER_WRITERS, *VAULT_READERS, *VAULT_WRITERS)
    return [
        rule.match
        for rule in rules
        if rule.verdict is Verdict.DENY
        and names_any(rule, tools if matches_everything(rule) else (*tools, *others))
    ]


def _path_set(patterns: Iterable[tuple[Path, str]]) -> PathSet:
    expressions = {
        re.escape(normalize(Path(os.path.realpath(folder)).as_posix()).rstrip("/"))
        + fnmatch.translate(normalize(rest) + inside)
        for start, match in patterns
        for pattern in path_patterns(match)
        for folder, rest in _splits(start.expanduser(), pattern)
        for inside in ("", "/*")
    }
    return PathSet(re.compile("|".join(expressions)) if expressions else None)


def _splits(start: Path, pattern: str) -> Iterator[tuple[Path, str]]:
    """A folder and a pattern under it: as written, and behind any link that the pattern names."""
    yield start, f"/{pattern}"
    parts = pattern.split("/")
    literal = [*takewhile(lambda part: not WILDCARD.search(part), parts)]
    if "\0" not in pattern:
        stem = os.path.expanduser("/".join(literal))  # noqa: PTH111 (pathlib may raise)
        yield start / stem, "".join(f"/{part}" for part in parts[len(literal) :])
