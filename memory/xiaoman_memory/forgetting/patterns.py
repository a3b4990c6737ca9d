"""Recognising words in prose, code, file names and addresses, without a model."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from xiaoman_memory.words import GONE, RUN, UNSPACED, distinctive, terms

FILLER = re.compile(
    r"(?!A$)(?i:an?|the|i|me|my|our|to|of|in|on|at|for|with|about|and|that|this|[ms]|is|am|are|was"
    r"|ha(?:ve|s))"
)
ENDINGS = "e|es|s|ed|ing|y|ies|ic|ion"
LETTER = rf"[^\W\d_{UNSPACED}]"
ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt](?=\S))")
ACCENT = re.compile(r"[\u0300-\u036f]")
CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
HASH = re.compile(r"[\da-f]{16,}")  # it holds a PIN by chance
# No other word or number holds one of this length by chance.
UNIQUE_LETTERS, UNIQUE_DIGITS = 10, 7
MOST_LOOSE_PARTS = 12


class WordPattern(NamedTuple):
    """One word, or one Chinese character beside a neighbour."""

    needle: str
    """Each match holds this, which is quicker to look for."""
    regex: re.Pattern[str]


@dataclass(frozen=True)
class Pattern:
    """Matches a text that has all of the words of `wording`, in any order and inflection."""

    wording: str
    loose: bool = False
    """More than half of its distinctive words are enough."""
    unless: tuple[str, ...] = ()
    """Longer words in which its characters mean something else."""

    @cached_property
    def parts(self) -> list[WordPattern]:
        found = list(dict.fromkeys(_parts(self.wording, self.loose)))
        return found[:MOST_LOOSE_PARTS] if self.loose else found

    @cached_property
    def needed(self) -> int:
        return len(self.parts) // 2 + 1 if self.loose else max(len(self.parts), 1)

    def may_match(self, plain_text: str) -> bool:
        return sum(part.needle in plain_text for part in self.parts) >= self.needed

    def matches(self, text: str) -> bool:
        if not self.may_match(plain_text := plain(text)):
            return False
        both = f"{plain_text}\n{plain(CAMEL_CASE.sub(' ', text))}"  # McDonald, and getMcDonald
        for other in self.unless:
            both = both.replace(other, " ")
        if all(len(part.needle) < UNIQUE_DIGITS for part in self.parts):
            both = HASH.sub(" ", both)
        return sum(bool(part.regex.search(both)) for part in self.parts) >= self.needed

    def masked(self, text: str) -> str:
        """With a gap in the place of each of its words."""

        def mask(run: re.Match[str]) -> str:
            if run[1]:
                needles = {part.needle for part in self.parts}
                return "".join(GONE if each in needles else each for each in run[1])
            return GONE if any(part.regex.search(plain(run[2])) for part in self.parts) else run[2]

        return re.sub(f"{GONE}+", GONE, RUN.sub(mask, text))


def plain(text: str) -> str:
    """In lower case, without accents, and with the escapes of JSON and of addresses undone."""
    if "\\" in text:  # both readings, since the \n of C:\notes is no escape
        text += "\n" + ESCAPE.sub(lambda found: chr(int(found[1] or "20", 16)), text)
    text = unquote(text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return text.casefold()


def _parts(wording: str, only_distinctive: bool) -> Iterator[WordPattern]:
    runs = RUN.findall(unicodedata.normalize("NFKC", wording))
    for characters, word in runs:
        if characters:
            # Among the terms, a character such as 的 occurs only as half of a pair.
            wanted = "".join(distinctive(characters)) if only_distinctive else terms(characters)
            yield from (_character(characters, n) for n, x in enumerate(characters) if x in wanted)
        elif distinctive(word) if only_distinctive else not FILLER.fullmatch(word):
            yield _word(plain(word), is_alone=len(runs) == 1)


def _character(run: str, place: int) -> WordPattern:
    pairs = {run[start : start + 2] for start in (place - 1, place) if 0 <= start < len(run) - 1}
    return WordPattern(run[place], re.compile("|".join(sorted(pairs)) or run))


def _word(word: str, is_alone: bool) -> WordPattern:
    word = "".join(filter(str.isalnum, word)) or "0"
    if word.isdigit():
        return WordPattern(
            word, re.compile(word if len(word) >= UNIQUE_DIGITS else rf"(?<!\d){word}(?!\d)")
        )
    # A short word that stands alone is often a name, and Tim is not Timed.
    inflected = re.fullmatch(rf"(.{{{5 if is_alone else 3},}}?)(?:{ENDINGS})", word)
    if inflected:
        root = inflected[1]
        forms = f"{root}(?:{ENDINGS}){'?' if len(root) >= 5 or word == f'{root}s' else ''}"
    else:
        is_plural = re.fullmatch(r".{2,}[^isu]s", word) and distinctive(word[:-1])
        root = word[:-1] if is_plural else word
        forms = f"{root}(?:s|es|ed|ing)?" if len(root) >= 5 else f"{root}s?"
    before, after = (r"\d" if end.isdigit() else LETTER for end in (word[0], word[-1]))
    within_others = f"|{word}" if len(word) >= UNIQUE_LETTERS else ""
    return WordPattern(root, re.compile(f"(?<!{before}){forms}(?!{after}){within_others}"))
