"""The parser's entry points. Each returns a schedule and a subject, or a question to ask."""

import re
from datetime import date, datetime
from zoneinfo import ZoneInfo

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.calendar.schedule import Once, Recurring, Schedule, upcoming
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    DayPart,
    Delay,
    Part,
    Repeat,
    Routine,
    Unsure,
    has,
)
from xiaoman.dates.parsing.rescheduling import Reschedule
from xiaoman.dates.parsing.resolve import resolve
from xiaoman.dates.parsing.results import MAX_CHARACTERS, Doubt, ParsedTime, TimeQuestion
from xiaoman.dates.parsing.scan import parts_in
from xiaoman.dates.parsing.selection import may_belong_to_subject, time_phrases
from xiaoman.dates.parsing.sentence import Sentence
from xiaoman.dates.parsing.spelling import plain
from xiaoman.dates.parsing.subject import subject_of, without_time
from xiaoman.i18n import HAN

LEAD_IN = re.compile("^(?:改[到成为]|to |make it )")
BARE_HOUR = re.compile(r"^(?=\d\d?$)")
LAST_NEW_HOUR = re.compile(r" → [\d:, ]+$")


def parse_time(
    text: str, now: datetime, zone: ZoneInfo, subject: str = ""
) -> ParsedTime | TimeQuestion:
    """A `subject` that is known already may settle the hour, as "wake up" does."""
    if len(text) > MAX_CHARACTERS:
        return TimeQuestion(Doubt.TOO_LONG)
    sentence = Sentence(" ".join(text.split()), now.astimezone(zone))
    phrases = sentence.phrases
    try:
        phrases = time_phrases(sentence)
        schedule = resolve(parts_in(phrases), f"{sentence.text} {plain(subject)}", now, zone)
    except Unsure as unsure:
        return TimeQuestion(unsure.doubt, sentence.words_of(phrases), subject_of(sentence, phrases))
    return ParsedTime(schedule, sentence.words_of(phrases), subject_of(sentence, phrases))


def parse_when(
    words: str, subject: str, now: datetime, zone: ZoneInfo
) -> ParsedTime | TimeQuestion:
    """Parses a time and a subject that a model gave separately. It may correct the subject."""
    subject, time_of_day = _split_off_time_of_day(words, subject, now.astimezone(zone))
    words = f"{words} {time_of_day}".strip()
    parsed = parse_time(words, now, zone, subject)
    if (isinstance(parsed, TimeQuestion) or parsed.subject) and HAN.search(words):
        again = parse_time(f"{words}提醒我", now, zone, subject)  # 起床 is a time only there
        parsed = again if isinstance(again, ParsedTime) and not again.subject else parsed
    if isinstance(parsed, TimeQuestion):
        return parsed
    if parsed.subject.lower() not in subject.lower():  # more of the time, which no rule has read
        return TimeQuestion(Doubt.UNCLEAR, words)
    return parsed._replace(subject=without_time(subject, parsed.words))


def _split_off_time_of_day(words: str, subject: str, now: datetime) -> tuple[str, str]:
    """If `words` name only a day, splits `subject` into the rest and any time of day in it."""
    named, sentence = times_named(words, now), Sentence(without_time(subject, words), now)
    if named and all(isinstance(part, DateRange | Days) for part in named):
        for each in sentence.phrases:
            is_loose = all(isinstance(part, DayPart | Routine) for part in each.parts)
            is_the_subjects = sentence.describes(each) or may_belong_to_subject(sentence, each)
            said, rest = sentence.words_of([each]), subject_of(sentence, [each])
            is_one_word = said.isascii() and said.isalpha()  # "evening class"
            if is_loose and rest and not (is_the_subjects or is_one_word):
                return rest, said
    return subject, ""


def parse_change(text: str, change: Reschedule) -> ParsedTime | TimeQuestion:
    """Parses a reminder's new time. A repeat keeps its first words, which alone describe it."""
    if len(text) > MAX_CHARACTERS:
        return TimeQuestion(Doubt.TOO_LONG)
    text, subject, parts = LEAD_IN.sub("", " ".join(text.split())), "", []
    text = BARE_HOUR.sub("at ", text)
    try:
        if (schedule := change.shifted(text)) is None:
            sentence = Sentence(text, change.now.astimezone(change.zone))
            phrases = time_phrases(sentence)
            parts = parts_in(phrases)
            schedule, subject = change.to(parts, sentence.text), subject_of(sentence, phrases)
            text = sentence.words_of(phrases)
        if not (times := upcoming(schedule, change.now, change.zone, 1)):
            raise Unsure(Doubt.PAST)
    except Unsure as unsure:
        return TimeQuestion(unsure.doubt, text)
    if isinstance(schedule, Once) or (has(parts, Repeat) and not _has_bounds(change.old)):
        return ParsedTime(schedule, text, subject)
    if all(isinstance(part, ClockTime | DayPart | Routine) for part in parts):
        minutes = schedule.minutes if isinstance(schedule, Recurring) else ()
        hours = [f"{each // 60 % 24:02}:{each % 60:02}" for each in minutes]
        text = ", ".join(hours) or f"{times[0].astimezone(change.zone):%H:%M}"
        return ParsedTime(schedule, f"{LAST_NEW_HOUR.sub('', change.words)} → {text}", subject)
    return ParsedTime(schedule, f"{change.words} → {text}", subject)


def times_named(text: str, now: datetime) -> set[Part]:
    """The days and times of day that a text mentions."""
    kinds = ClockTime, DayPart, Routine, Delay, DateRange, Days
    return {part for part in parts_in(Sentence(text, now).phrases) if isinstance(part, kinds)}


def _has_bounds(schedule: Schedule) -> bool:
    """Whether it has an end or a range of hours. A changed repeat keeps those unless told."""
    if isinstance(schedule, Recurring):
        return schedule.last < date.max or len(schedule.minutes) > 1
    return not isinstance(schedule, Once) and schedule.last is not None
