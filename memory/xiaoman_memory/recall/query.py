import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from xiaoman_harness.tokens import text_tokens
from xiaoman_memory import words
from xiaoman_memory.recall.dates import Period, period_in
from xiaoman_memory.recall.intent import Intent, asks, intent_of, is_personal
from xiaoman_memory.vectors import Vector

MOST_LINES = 8
LONGEST_LINE = 600
MOST_TERMS = 200

LABEL = re.compile(r"^[^\s:：]{1,24}(: |：)")
MEMBER_ID = re.compile(r"(?:^| )#\S+$")


def lines_of(text: str) -> list[str]:
    """The start and end of a long text, and a dialogue without its speakers' labels."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if len(lines) > MOST_LINES:
        lines = lines[: MOST_LINES // 2] + lines[-MOST_LINES // 2 :]
    if len(lines) > 1 and all(map(LABEL.match, lines)):
        lines = [LABEL.sub("", line) for line in lines]
    return [line[:LONGEST_LINE] for line in lines]


@dataclass(frozen=True)
class Query:
    """What a search looks for: a few lines of conversation, with their terms and vectors."""

    audience: str
    lines: list[str]
    now: datetime
    """In the owner's zone, which decides what "yesterday" is."""
    vectors: tuple[Vector, ...] = ()
    """One for each line: a memory that fits any line fits."""
    gist: Vector | None = None
    """Their mean."""

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def terms(self) -> list[str]:
        return words.terms(self.text)[-MOST_TERMS:]

    @cached_property
    def distinctive(self) -> set[str]:
        # "Where do I live?" has only everyday words, and still asks for something.
        return words.distinctive(self.text) or set(self.terms if self.asks else ())

    @cached_property
    def asks(self) -> bool:
        return bool(self.lines) and asks(self.lines[-1])

    @cached_property
    def is_personal(self) -> bool:
        return self.asks and is_personal(self.lines[-1])

    @cached_property
    def intent(self) -> Intent:
        return intent_of(self.lines, names_a_period=self.period is not None)

    @property
    def asks_about_talk(self) -> bool:
        """Whether old lines may be its answer."""
        return self.intent in (Intent.ANSWER, Intent.RECAP)

    @cached_property
    def period(self) -> Period | None:
        # "I ran yesterday" is news; only "what did I do yesterday?" points back.
        return period_in(self.lines[-1], self.now, relative=self.asks) if self.lines else None

    @cached_property
    def size(self) -> int:
        return text_tokens(self.text)

    def names(self, name: str) -> bool:
        """Whether it mentions this person or thing. A group's speaker is `Name #id`."""
        name, text = words.folded(MEMBER_ID.sub("", name)), self._folded
        whole = rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])"
        return len(name) > 1 and name in text and bool(re.search(whole, text))

    @cached_property
    def _folded(self) -> str:
        return words.folded(self.text)
