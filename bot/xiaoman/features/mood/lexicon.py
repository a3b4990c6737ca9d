"""The emotion and the gesture that a text shows, by its words alone. See lexicon.toml."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from xiaoman.features.mood.emotions import EMOTIONS, GESTURES
from xiaoman_memory.words import folded

CHARACTERS_READ = 1000
NOT_PROSE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+|^>[^\n]*", re.S | re.M)


class Lexicon(NamedTuple):
    """The compiled keywords of emotions and gestures, and the words that negate them."""

    names: dict[str, str]
    """By keyword."""
    keyword: re.Pattern[str]
    negation: re.Pattern[str]


def names_in(text: str) -> list[str]:
    """One emotion and one gesture at most: the most frequent, and of those the first."""
    lexicon, text = _lexicon(), prose_of(text)
    found = Counter(
        lexicon.names[keyword[0]]
        for keyword in lexicon.keyword.finditer(text)
        if not is_negated(text, keyword.start())
    )
    ranked = [name for name, _ in found.most_common()]
    return [name for kind in (EMOTIONS, GESTURES) for name in [n for n in ranked if n in kind][:1]]


def prose_of(text: str) -> str:
    """The beginning of a text, without its code, addresses and quotations."""
    return folded(NOT_PROSE.sub("\n", text[:CHARACTERS_READ])).replace("’", "'")


def is_negated(text: str, start: int) -> bool:
    return _lexicon().negation.search(text, max(0, start - 40), start) is not None


def pattern_of(keywords: Iterable[str]) -> str:
    """The longest first. Neighbours share their boundaries, which are slow to compile."""
    ordered = sorted(keywords, key=lambda keyword: (-len(keyword), _boundaries(keyword)))
    return "|".join(
        f"{before}(?:{'|'.join(map(re.escape, alike))}){after}"
        for (before, after), alike in groupby(ordered, _boundaries)
    )


def _boundaries(keyword: str) -> tuple[str, str]:
    """What makes an English keyword match whole words only."""
    begins_word = "a" <= keyword[0] <= "z" and not keyword.startswith("n't")
    return "(?<![a-z])" * begins_word, "(?![a-z])" * ("a" <= keyword[-1] <= "z")


@cache
def _lexicon() -> Lexicon:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    names = {
        keyword: name
        for name, keywords in tables["keywords"].items()
        for keyword in keywords.split(", ")
    }
    negations = pattern_of(tables["negations"].split(", "))
    # Up to three words or characters may come between. 特别 (very) negates nothing.
    negation = rf"(?<!特)(?:{negations})(?:(?: [a-z]+){{0,3}} |[\u4e00-\u9fff]{{0,3}})\Z"
    return Lexicon(names, re.compile(pattern_of(names)), re.compile(negation))
