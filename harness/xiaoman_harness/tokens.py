"""Token counts without a tokenizer: close enough to budget with, and cheap on every turn."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Protocol

MESSAGE_OVERHEAD = 4
IMAGE_TOKENS = 1000


class Counted(Protocol):
    """A message or a tool, which knows its own tokens."""

    @property
    def tokens(self) -> int: ...


def text_tokens(text: str) -> int:
    """Three bytes a token: about right for Chinese and code, a little high for English."""
    return len(text.encode(errors="replace")) // 3 + 1


def tokens_of(parts: Iterable[Counted]) -> int:
    return sum(map(attrgetter("tokens"), parts))
