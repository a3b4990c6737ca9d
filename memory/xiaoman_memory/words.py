"""Text as search terms: words by their stems, and Chinese by characters and pairs of them."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import apsw

UNSPACED = r"\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
RUN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
TITLE = r"\b(?:Dr|Mrs?|Ms|Prof|St)\. "
SENTENCE = re.compile(rf"(?:{TITLE}|[^.!?。！？；\n]|[.!?](?=[^\s.!?]))+[.!?。！？；]*")
STRETCHED = re.compile(r"(.)\1+")
CHEER = re.compile(r"6+|233+|h+|(ha|he)+h?|em+")
SHORT_OR_YEAR = re.compile(r"\d\d?|(19|20)\d\d|[a-z]")
LONGEST_WORD = 40
# Without these, most Chinese text is normalised already, and NFKC returns it at once.
WIDE_PUNCTUATION = tuple(zip("，！？：；（）", ",!?:;()", strict=True))
GONE = "…"
"""Stands where `/forget` has left nothing."""


def terms(text: str) -> list[str]:
    found: list[str] = []
    empty = _listed("empty")
    for characters, word in RUN.findall(folded(text)):
        if characters:
            found += [character for character in characters if character not in empty]
            found += [a + b for a, b in pairwise(characters) if a not in empty or b not in empty]
        elif word not in empty:
            found += _stems(word[:LONGEST_WORD])
    return found


def distinctive(text: str) -> set[str]:
    """The terms that say what a text is about: not `like` or 今天, but `sertraline` and 杭州."""
    found: set[str] = set()
    empty = _listed("empty")
    for characters, word in RUN.findall(folded(text)):
        if characters:
            for piece in _everyday_chinese().split(characters):
                found.update([a + b for a, b in pairwise(piece)] or piece)
        elif word not in empty and not SHORT_OR_YEAR.fullmatch(word):
            found.update(_stems(word[:LONGEST_WORD]))
    return found - empty - _everyday_stems()


def is_reaction(text: str) -> bool:
    """Whether it has no content: 行, 嗯嗯, "ok thanks", 666 or an emoji."""
    listed = _listed("reactions")
    for run in RUN.finditer(folded(text)):
        characters, word = run.groups("")
        spellings = {word, STRETCHED.sub(r"\1", word), STRETCHED.sub(r"\1\1", word)}
        if _chinese("reactions").sub("", characters) or (
            word and listed.isdisjoint(spellings) and not CHEER.fullmatch(word)
        ):
            return False
    return True


def names_a_feeling(text: str) -> bool:
    return bool(_chinese("feelings").search(text)) or not _feelings().isdisjoint(terms(text))


def adds_nothing(text: str, other: str) -> bool:
    """Whether `other` has each distinctive term and each number of the text."""
    own = distinctive(text) | set(filter(str.isdigit, terms(text)))
    return bool(own) and own <= set(terms(other))


def folded(text: str) -> str:
    for wide, narrow in () if text.isascii() else WIDE_PUNCTUATION:
        text = text.replace(wide, narrow)
    return unicodedata.normalize("NFKC", text).casefold()


def bare(text: str) -> str:
    """Letters and digits alone, to compare wordings whatever their case and punctuation."""
    return re.sub(r"[\W_]+", "", folded(text))


@lru_cache(maxsize=4096)
def _stems(word: str) -> tuple[str, ...]:
    reason = apsw.FTS5_TOKENIZE_DOCUMENT
    stems = _porter()(word.encode(), reason, None, include_offsets=False, include_colocated=False)
    return tuple(map(str, stems))


@cache
def _porter() -> apsw.FTS5Tokenizer:
    return apsw.Connection("").fts5_tokenizer("porter", ["unicode61", "remove_diacritics", "2"])


@cache
def _everyday_stems() -> frozenset[str]:
    return frozenset(stem for word in _listed("everyday") for stem in _stems(word))


@cache
def _everyday_chinese() -> re.Pattern[str]:
    words = [word for word in _listed("empty") | _listed("everyday") if not word.isascii()]
    words = [word for word in words if word not in _listed("part_of_words")]
    return re.compile("|".join(sorted(words, key=lambda word: (-len(word), word))))


@cache
def _chinese(name: str) -> re.Pattern[str]:
    words = (word for word in _listed(name) if not word.isascii())
    return re.compile("|".join(sorted(words, key=lambda word: (-len(word), word))))


@cache
def _feelings() -> frozenset[str]:
    return frozenset(terms(" ".join(filter(str.isascii, _listed("feelings")))))


@cache
def _listed(name: str) -> frozenset[str]:
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return frozenset(lists[name].split())
