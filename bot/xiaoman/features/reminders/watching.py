"""Tells whether a watched page has changed, with no model."""

import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Self

from pydantic import TypeAdapter

from xiaoman_harness.messages import as_foreign

PageReader = Callable[[str], Awaitable[str]]
"""The text of the page at an address. It raises `ToolFailure`."""

MOST_LINES, LONGEST_CHANGE = 5000, 4000
FAILURES_UNTIL_TOLD = 3


@dataclass(frozen=True)
class PageState:
    """What is kept of a page: a hash of each line, and none of its words."""

    lines: frozenset[int] = frozenset()
    failures: int = 0
    """How many reads in a row have failed since."""

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(frozenset(_lines(text)))

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return TypeAdapter(cls).validate_json(stored or "{}")

    def to_json(self) -> str:
        return TypeAdapter(type(self)).dump_json(self).decode()

    def after_a_failure(self) -> Self:
        return replace(self, failures=self.failures + 1)

    def change_in(self, text: str) -> str:
        """A note for the model, or nothing. Lines that have only moved are no change."""
        now = _lines(text)
        added = "\n".join(line for number, line in now.items() if number not in self.lines)
        gone = self.lines - now.keys()
        if not (added or gone):
            return ""
        heading = f"[The page has changed: {len(gone)} lines are gone, and these are new.]"
        return f"{heading}\n{as_foreign(added[:LONGEST_CHANGE] or '(none)')}"


def _lines(text: str) -> dict[int, str]:
    lines = filter(None, (" ".join(line.split()) for line in text.splitlines()[:MOST_LINES]))
    return {zlib.crc32(line.encode()): line for line in lines}
