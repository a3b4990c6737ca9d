"""Recognising, without a model, the sentences in which a forgotten thing lives on.

A person's own sentence goes only if it states the thing. What she made of it (replies, notes,
summaries) goes at the first clue, since little is lost with it.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from xiaoman_memory.words import SENTENCE, bare, telling, terms

GONE = "…"
MOST_NEEDLES = 200
SHORTEST_PHRASE = 6
PHRASE_START = 40  # a note may show only the start of a long line
CODE = re.compile(r"(?=.*\d).{4,}")  # a number or a password gives itself away


@dataclass
class Traces:
    audience: str
    keys: list[set[str]] = field(default_factory=list)
    """For each wording of the thing, its telling terms."""
    asked: set[str] = field(default_factory=set)
    """The terms of the words that the owner asked her to forget."""
    phrases: set[str] = field(default_factory=set)
    clues: set[str] = field(default_factory=set)
    since: float = 0
    """When it was first said. Nothing that she wrote earlier can come from it."""

    def add_wording(self, text: str) -> None:
        self.add_phrase(text)
        if key := telling(text):
            self.keys.append(key)

    def add_phrase(self, text: str) -> None:
        if len(phrase := bare(text)[:PHRASE_START]) >= SHORTEST_PHRASE and telling(text):
            self.phrases.add(phrase)

    def is_asked(self, text: str) -> bool:
        return bool(self.asked) and self.asked <= set(terms(text))

    def states(self, text: str) -> bool:
        return self.is_stated_by(set(terms(text)))

    def is_stated_by(self, held: set[str]) -> bool:
        return (bool(self.asked) and self.asked <= held) or any(
            len(key & held) * 2 > len(key) or any(map(CODE.match, key & held)) for key in self.keys
        )

    def gives_away(self, text: str) -> bool:
        """It holds something of it that no remaining fact does."""
        if not self.clues.isdisjoint(terms(text)) or self.is_asked(text):
            return True
        letters = bare(text)
        return any(phrase in letters for phrase in self.phrases)

    def hints(self, text: str) -> bool:
        return self.gives_away(text) or self.states(text)

    @property
    def terms(self) -> set[str]:
        return self.asked.union(self.clues, *self.keys)

    @property
    def needles(self) -> list[str]:
        """For a quick first look at many texts. A stem's last letter may not be the word's."""
        starts = {term[:-1] if len(term) > 3 else term for term in self.terms}
        return sorted(starts, key=len, reverse=True)[:MOST_NEEDLES]

    def test_for(self, at: float) -> Callable[[str], bool]:
        """For something that she wrote at that time."""
        return self.hints if at >= self.since else self.states


def without_sentences(text: str, is_trace: Callable[[str], bool]) -> str:
    kept = SENTENCE.sub(lambda found: "" if is_trace(found[0]) else found[0], text)
    if kept == text:
        return text
    return kept.strip() if bare(kept) else GONE


def without_lines(text: str, is_trace: Callable[[str], bool]) -> str:
    return "\n".join(line for line in text.split("\n") if not is_trace(line))
