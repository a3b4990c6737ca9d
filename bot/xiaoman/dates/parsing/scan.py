"""Finds the time words of a sentence, and groups those that stand together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    DayPart,
    Mark,
    Part,
    Repeat,
    Unparsed,
    Unsure,
    has,
    only,
)
from xiaoman.dates.parsing.phrases import (
    clocks,
    dates,
    festivals,
    lengths,
    near_days,
    repeats,
    roughly,
    routines,
    unparsed,
    weekdays,
    zones,
)

# The longest match wins, and of two as long, the one that is listed first.
KINDS = (
    clocks,
    near_days,
    weekdays,
    dates,
    festivals,
    repeats,
    roughly,
    lengths,
    zones,
    routines,
    unparsed,
)
RULES = [rule for kind in KINDS for rule in kind.RULES]

LEADING = (
    r"\b(?:at|on|in|the|around|about(?= \d)|(?:over|during)(?= the)|exactly)\b"
    r"|[@(在于从]|大[约概]|差不多|以后|今后"
)
TRAILING = (
    r"\b(?:sharp|exactly|on the dot|or so)\b|-?ish\b"
    r"|左右|前后|准时|的?时候|时分|期间|那会儿?|[那当]天|为止|之间|\)"
)
BETWEEN = re.compile(
    rf"(?:{LEADING}|{TRAILING}|\b(?:and|of)\b|[ ,、&的和跟与及]|还有|以及)*", re.ASCII
)
BEFORE = re.compile(rf"(?:(?:{LEADING}) *){{0,4}}$", re.ASCII)
AFTER = re.compile(rf"(?: *(?:{TRAILING})){{0,3}}", re.ASCII)
NEVER_ALONE = (Mark.THROUGH, Mark.FROM, Mark.ONWARDS)


@dataclass(frozen=True)
class Phrase:
    """Adjacent time words: their place in the text, and their meaning."""

    start: int
    end: int
    parts: list[Part]


def parts_in(phrases: list[Phrase]) -> list[Part]:
    return [part for phrase in phrases for part in phrase.parts]


def phrases_of(text: str, now: datetime) -> list[Phrase]:
    groups: list[list[Phrase]] = []
    for found in _matches(text, now):
        possessive = text.startswith("'s", found.end)  # "Friday's report" stands by itself
        if groups and not possessive and BETWEEN.fullmatch(text, groups[-1][-1].end, found.start):
            groups[-1].append(found)
        else:
            groups.append([found])
    return [_joined(group, text) for group in map(_trimmed, groups) if group]


def _matches(text: str, now: datetime) -> Iterator[Phrase]:
    position = 0
    while position < len(text):
        fitting = [(found, rule) for rule in RULES if (found := rule.pattern.match(text, position))]
        if not fitting:
            position += 1
            continue
        match, rule = max(fitting, key=lambda pair: pair[0].end())
        try:
            parts = list(rule.meaning(match, now))
        except Unsure as unsure:
            parts = [Unparsed(unsure.doubt)]
        if parts:
            yield Phrase(position, match.end(), parts)
        position = match.end()


def _trimmed(group: list[Phrase]) -> list[Phrase]:
    """Drops the "to" of "at noon to call", or the 每个 of 每个人."""
    while group and group[-1].parts[0] in NEVER_ALONE:
        group = group[:-1]
    while group and group[0].parts == [Mark.THROUGH]:
        group = group[1:]
    return [] if all(each.parts in ([Repeat()], [Mark.UNTIL]) for each in group) else group


def _joined(group: list[Phrase], text: str) -> Phrase:
    before = BEFORE.search(text, max(0, group[0].start - 40), group[0].start)
    after = AFTER.match(text, group[-1].end)
    assert before
    assert after
    return Phrase(before.start(), after.end(), list(_parts_of(group, text)))


def _parts_of(group: list[Phrase], text: str) -> Iterator[Part]:
    """A word such as "before" is read only with its time: 前 follows that, "before" leads it."""
    for index, each in enumerate(group):
        side = next((unparsed.side for unparsed in only(Unparsed, each.parts)), None)
        leads = text[each.start].isascii()
        beside = (group[index + 1 :] if leads else group[:index][::-1])[:1]
        if side and beside and _is_attached(each, beside[0], text):
            yield from (side, *each.parts[1:])
        else:
            yield from each.parts[: 1 if side else None]


def _is_attached(word: Phrase, time: Phrase, text: str) -> bool:
    gap = text[min(word.end, time.end) : max(word.start, time.start)].strip()
    if has(time.parts, ClockTime):
        return not gap  # "before the 3pm train"
    return gap in ("", "the", "的") and has(time.parts, DayPart, DateRange, Days)
