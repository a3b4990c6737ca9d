"""Only a person's own words are a source: not her guesses, a tool's output or a pasted page."""

import re
from functools import cached_property
from typing import NamedTuple, Self

from xiaoman.i18n.markup import one_line
from xiaoman_memory.unread import TranscriptLine
from xiaoman_memory.words import SENTENCE, bare, distinctive, terms

# Code, quoted lines, and the *stage directions* of role-play.
NOT_THEIR_OWN = re.compile(
    r"```.*?(?:```|\Z)|^>[^\n]*|(?<![*\w])\*[^*\s][^*\n]*\*(?!\*)", re.S | re.M
)
OPEN_QUESTION = re.compile(r"\b(what|who|where|when|which|how)\b|什么|哪|谁|几|多少", re.IGNORECASE)
NAME_OR_NUMBER = re.compile(r"(?<!^)\b[A-Z][a-zß-ɏ]+|\d{3,}")
NEGATION = re.compile(r"\b(?:not|no|never|cannot|dont|nor)\b|n['’]t\b|[不没未无]", re.I | re.A)
CLAUSE = re.compile(r"[,;，；]|\b(?:and|but|so|because)\b|但是?|不过|(?<=[^\x00-\x7f]) ")
# The model is asked for calendar dates, so its text may have these although nobody said them.
DATE_OR_PERSON = re.compile(
    r"(?<!\d)(?:\d{4}年|\d\d?[月日号])|用户"
    r"|\b(?:19|20)\d\d(?!\d)|\b(?:(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
    r"|(?:Jan|Feb)(?:r?uary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|(?:Sept?|Oct|Nov|Dec)(?:[eo]m?ber)?|User|Assistant)\b"
)
SHORT_ANSWER = 3  # terms


class Talk:
    """The lines that claims are checked against. Their terms are found once, for all claims."""

    def __init__(self, lines: list[TranscriptLine]) -> None:
        self.lines = lines

    @cached_property
    def hers(self) -> set[str]:
        return set(terms(" ".join(line.text for line in self.lines if line.is_hers)))

    @cached_property
    def theirs(self) -> set[str]:
        return set(terms(" ".join(line.text for line in self.lines if not line.is_hers)))

    @cached_property
    def speakers(self) -> set[str]:
        return set(terms(" ".join({line.speaker for line in self.lines})))


class Evidence(NamedTuple):
    """The quote that supports a fact, and the message that holds it."""

    quote: str
    line: TranscriptLine
    talk: Talk

    @classmethod
    def find(cls, quote: str, text: str, talk: Talk, hers: bool = False) -> Self | None:
        """The newest line of theirs that holds the quote, not as a question; or one of hers."""
        if len(letters := bare(quote)) < 2 or not (needed := set(terms(quote))):
            return None
        for line in reversed(talk.lines):
            is_a_source = line.is_hers == hers and not line.is_outside
            for part in NOT_THEIR_OWN.split(line.text) if is_a_source else ():
                if letters in bare(part) and not needed.isdisjoint(terms(part)):
                    told = [s for s in SENTENCE.findall(part) if hers or not _is_asked(quote, s)]
                    if letters in bare("".join(told)):
                        return cls(one_line(_widened(quote, text, told), 400), line, talk)
        return None

    def wording(self, text: str, known: str) -> str | None:
        """The model's text if the person's words support it, else the quote itself, or None if
        the text comes from her alone. It may also use the words of `known`, which nobody repeats:
        the names in their life, and the fact that it replaces.
        """
        if denial := self._denial(text):
            return denial
        plain = DATE_OR_PERSON.sub(" ", text)
        claimed = _units(plain) - set(terms(known))
        said = claimed & set(terms(f"{self.line.text} {self._question()}"))
        if not self.line.is_hers and self.borrowed(plain) - set(terms(known)):
            return self.quote if said else None
        is_supported = len(said) * 2 >= len(claimed) and not self._invented(plain, known)
        return text if plain.strip() and is_supported else self.quote

    def borrowed(self, text: str) -> set[str]:
        """The text's distinctive terms that she has used and they have not."""
        hers = distinctive(text) & self.talk.hers
        return hers.difference(self.talk.theirs, terms(self._question()))

    def mentions(self, name: str) -> bool:
        return bool(distinctive(name)) and bare(name) in bare(self.line.text)

    def _denial(self, text: str) -> str:
        """Their own words, if the text has lost the "not" that they put before the same thing."""
        if NEGATION.search(text):
            return ""
        claimed = distinctive(text)
        clauses = [each for told in SENTENCE.findall(self.line.text) for each in CLAUSE.split(told)]
        source = max(clauses, key=lambda each: len(claimed.intersection(terms(each))))
        negation = NEGATION.search(source)
        is_denied = negation and claimed.intersection(terms(source[negation.end() :]))
        return one_line(source) if is_denied else ""

    def _invented(self, text: str, known: str) -> set[str]:
        """Names and long numbers that nobody said. One wrong letter in these makes it false."""
        talk = self.talk
        return _names_and_numbers(text).difference(
            terms(known), talk.hers, talk.theirs, talk.speakers
        )

    def _question(self) -> str:
        """Her question, if their line is a bare answer such as "Mochi"."""
        before = [line for line in self.talk.lines if line.row < self.line.row][-1:]
        if not distinctive(self.line.text) or len(terms(self.line.text)) > SHORT_ANSWER:
            return ""
        asked = (
            line.text
            for line in before
            if line.is_hers and not line.is_outside and OPEN_QUESTION.search(line.text)
        )
        return next(asked, "")


def supported_sentences(text: str, said: str, outside: str) -> str:
    """The sentences of a summary that rest on what was said, and not on the outside text."""
    known, foreign, kept = set(terms(said)), set(terms(outside)), []
    for sentence in SENTENCE.findall(text):
        plain = DATE_OR_PERSON.sub("", sentence).strip()
        claimed = distinctive(plain)
        borrowed = (claimed - known) & foreign
        if not (_names_and_numbers(plain) - known or len(borrowed) > max(1, len(claimed) / 3)):
            kept.append(sentence)
    summary = "".join(kept).strip()
    claimed = _units(DATE_OR_PERSON.sub("", summary))
    return summary if len(claimed & known) * 5 >= len(claimed) else ""


def _names_and_numbers(text: str) -> set[str]:
    return distinctive(" ".join(NAME_OR_NUMBER.findall(text)))


def _is_asked(quote: str, sentence: str) -> bool:
    asks = sentence.rstrip().endswith(("?", "？")) and bool(OPEN_QUESTION.search(quote))
    return asks and bare(quote) in bare(sentence)


def _widened(quote: str, text: str, sentences: list[str]) -> str:
    """The sentence that the text rests on, where a model has quoted beside the point."""
    claimed = distinctive(text)
    if not claimed.isdisjoint(terms(quote)):
        return quote
    return max([quote, *sentences], key=lambda each: len(claimed.intersection(terms(each))))


def _units(text: str) -> set[str]:
    """Telling words and, since a rewording cuts Chinese into other pairs, single characters."""
    return {unit for term in distinctive(text) for unit in ([term] if term.isascii() else term)}
