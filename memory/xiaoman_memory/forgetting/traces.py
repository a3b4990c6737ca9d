import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from xiaoman_memory.forgetting.patterns import Pattern, plain
from xiaoman_memory.words import GONE, SENTENCE, bare

SHORTEST_COPY = 6
COPY_START = 40  # a note may show only the start of a long line
TAG = re.compile(r"</?[a-z][^<>]*>")  # the outbox holds a reply in its platform's markup


@dataclass
class Traces:
    """What one `/forget` looks for and removes from texts. It is stored until it is done."""

    audience: str
    sessions: set[str]
    """The audience, and the sessions in which a shared fact among `facts` was used."""
    patterns: list[Pattern]
    by_words: bool
    """Any fact that has the words goes, and not only `facts`."""
    facts: set[tuple[str, str]] = field(default_factory=set)
    """The id and text of each."""
    spared: set[str] = field(default_factory=set)
    """The bare wordings of similar facts that stay."""
    sentences: dict[str, set[str]] = field(default_factory=dict)
    """Bare sentences that go whatever words they have, by the id of their message, and for its
    copies in the inbox and outbox by the second of its time."""
    messages: set[int] = field(default_factory=set)
    """The rows of the transcript that lose a sentence."""
    media: set[str] = field(default_factory=set)
    """Paths in the media folder that go."""
    member: str = ""
    """The member of a group who has asked for it."""
    whole: set[str] = field(default_factory=set)
    """The ids of the tool calls and results that go whole, and the keys of a member's reminders."""

    def names(self, text: str) -> bool:
        """Whether this sentence, line or name says it."""
        if not any(pattern.matches(text) for pattern in self.patterns):
            return False
        return not any(wording in bare(text) for wording in self.spared)

    def is_in(self, text: str) -> bool:
        """Whether any sentence of the text says it."""
        return self._may_be_in(text) and any(map(self.names, SENTENCE.findall(text)))

    def going(self, key: str) -> set[str]:
        return self.sentences.get(key, set())

    def without(self, text: str, also: Collection[str] = (), gap: str = "") -> str:
        """Without the sentences that say it, and those whose bare form is in `also`."""

        def kept(sentence: re.Match[str]) -> str:
            goes = self.names(sentence[0]) or (also and bare(TAG.sub("", sentence[0])) in also)
            return gap if goes else sentence[0]

        if not (also or self._may_be_in(text)) or (left := SENTENCE.sub(kept, text)) == text:
            return text
        return left.strip() if bare(left) else GONE

    def without_lines(self, text: str, also: Collection[str] = (), gap: str = "") -> str:
        """Without the lines that say it, and those that quote a sentence of `also`."""
        starts = [each[:COPY_START] for each in also if len(each) >= SHORTEST_COPY]

        def goes(line: str) -> bool:
            return self.is_in(line) or any(start in bare(line) for start in starts)

        lines = (gap or None if goes(line) else line for line in text.split("\n"))
        return "\n".join(line for line in lines if line is not None)

    def masked(self, text: str) -> str:
        """With gaps for its words, and the rest of the sentence as it was."""
        for pattern in self.patterns:
            text = pattern.masked(text) if pattern.matches(text) else text
        return GONE if self.is_in(text) else text

    def without_in_json(
        self, node: Any, keep: Collection[str] = (), also: Collection[str] = (), whole: bool = False
    ) -> Any:
        """Each string is rid of it or, with `whole`, goes. Keys in `keep` hold ids and names."""

        def walk(node: Any, key: str) -> Any:
            if key in keep:
                return node
            if isinstance(node, dict):
                return {name: walk(value, name) for name, value in node.items()}
            if isinstance(node, list):
                return [walk(item, key) for item in node]
            if not isinstance(node, str):
                return node
            if key == "arguments":
                return self._arguments(node)
            left = self.without(node, also, GONE)
            return GONE if whole and left != node else left

        return walk(node, "")

    def _may_be_in(self, text: str) -> bool:
        text = plain(text)
        return any(pattern.may_match(text) for pattern in self.patterns)

    def _arguments(self, written: str) -> str:
        """A tool call's: JSON within a string, if the model wrote it well."""
        try:
            arguments = json.loads(written)
        except ValueError:
            return "{}" if self.is_in(written) else written
        left = self.without_in_json(arguments)
        if isinstance(left, dict) and left.get("quote") != arguments.get("quote"):
            return "{}"  # the rest of a call to `remember` rewords its quote
        return written if left == arguments else json.dumps(left, ensure_ascii=False)


def second_of(at: float) -> str:
    return f"@{int(at)}"
