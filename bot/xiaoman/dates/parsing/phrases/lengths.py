"""Lengths of time, and what is counted with them: 半小时后, "in 2h 15m", 提前十分钟."""

import re
from datetime import datetime, timedelta

from xiaoman.dates.calendar.days import add_months
from xiaoman.dates.parsing.parts import DateRange, Delay, Early, Length, Part, Unsure
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.rule import Match, Rule
from xiaoman.dates.parsing.spelling import EN, ZH, number

SECONDS_A_DAY = 86_400
LONGEST_DAYS = 366 * 100

UNITS = {
    r"秒钟?|s(?:ec(?:ond)?s?)?": Length(seconds=1),
    r"分钟?|m(?:in(?:ute)?s?)?": Length(seconds=60),
    r"刻钟|quarters? (?:of an )?hour": Length(seconds=900),
    r"小时|钟头|(?:(?<=个)|(?<=个半))钟|h(?:(?:ou)?rs?)?": Length(seconds=3600),
    r"天|d(?:ays?)?": Length(days=1),
    r"周(?![一二三四五六日天末年])|星期|礼拜|w(?:(?:ee)?ks?)?": Length(days=7),
    r"fortnights?": Length(days=14),
    r"(?:(?<=个)|(?<=个半))月|mo(?:nth)?s?": Length(months=1),
    r"年|y(?:(?:ea)?rs?)?": Length(months=12),
}
UNIT = rf"(?:{'|'.join(UNITS)})(?![a-z])"
AMOUNT = (
    rf"(?<![\d.])\d{{1,3}}\.\d\d?|{ZH}|{EN}|半"
    r"|\bhalf(?: an?)?(?=[ -])|\b(?:a half|a couple(?: of)?|an?)(?= )"
)
HALF = "半| and a half"
TERM = re.compile(rf"({AMOUNT}) ?个?({HALF})?[ -]?({UNIT})({HALF})?", re.ASCII)
HEDGE = "(?:(?:about|around|roughly|like|another|exactly) )"
PLAIN_TERM = rf"(?:{AMOUNT}) ?个?(?:{HALF})?[ -]?{UNIT}(?:{HALF})?"
LENGTH = rf"(?P<length>{PLAIN_TERM}(?:(?:,? and |,? |零|又)?{PLAIN_TERM}){{0,3}}(?:(?<=h)\d\d\b)?)"


def amount(text: str) -> float:
    if "half" in text or text == "半":
        return 0.5
    if text.startswith("a"):
        return 2 if "couple" in text else 1
    return float(text) if "." in text else number(text)


def length_of(text: str) -> Length:
    months = days = seconds = 0.0
    for term in TERM.finditer(text):
        count = amount(term[1]) + (0.5 if term[2] or term[4] else 0)
        unit = next(
            unit
            for names, unit in UNITS.items()
            if re.compile(f"(?:{names})(?![a-z])").match(text, term.start(3))
        )
        months += count * unit.months
        days += count * unit.days
        seconds += count * unit.seconds
    if minutes := re.search(r"h(\d\d)$", text):
        seconds += 60 * int(minutes[1])
    if months % 1 or days % 1:
        raise Unsure  # 半天 and 半个月 are figures of speech
    if not 0 < months * 31 + days + seconds / SECONDS_A_DAY < LONGEST_DAYS:
        raise Unsure(Doubt.NO_SUCH_TIME)
    return Length(int(months), int(days), round(seconds))


def later_by(length: Length, now: datetime) -> Part:
    if not length.seconds:
        day = add_months(now.date(), length.months) + timedelta(length.days)
        return DateRange(day, day)
    if length.months:
        raise Unsure
    return Delay(length.days * SECONDS_A_DAY + length.seconds)


def from_now(match: Match, now: datetime) -> list[Part]:
    return [later_by(length_of(match["length"]), now)]


def days_from_now(match: Match, now: datetime) -> list[Part]:
    """By itself, 三日 would be a date."""
    return [later_by(Length(days=number(match["days"])), now)]


def early(match: Match, now: datetime) -> list[Part]:
    return [Early(length_of(match["length"]))]


def bare_length(match: Match, now: datetime) -> list[Part]:
    return [length_of(match["length"])]


RULES = [
    Rule(
        rf"(?:再?[过等]个?)?{LENGTH} ?(?:(?:左右)?[之以过]?后|(?:from now|from today|later)\b)",
        from_now,
    ),
    Rule(
        rf"(?:再?[过等]个?|\b(?:in|after) {HEDGE}?|\+){LENGTH}(?: or two\b)?",
        from_now,
    ),
    Rule(rf"\bin {LENGTH}(?:'s?)? (?:time|from now)\b", from_now),
    Rule(rf"(?P<days>{ZH})日[之以]?后", days_from_now),
    Rule(rf"提[前早]{LENGTH}", early),
    Rule(
        rf"{LENGTH} (?:before(?:hand)?|early|earlier|ahead|in advance)\b"
        r"(?! (?!at\b|to\b|(?:my|our|the) [\d:]+ ?[ap]m\b)[a-z])",
        early,
    ),
    Rule(rf"(?:连续|持续|一?共|\bfor (?:the next )?)?{LENGTH}", bare_length),
]
