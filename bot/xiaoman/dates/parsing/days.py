"""Puts the words for days together: 下周 and 周三 make one Wednesday."""

from dataclasses import asdict, replace
from datetime import date, timedelta
from itertools import islice, takewhile

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.parts import DateRange, Except, Mark, Part, Unsure, has, only
from xiaoman.dates.parsing.results import Doubt

LONGEST_YEAR = timedelta(days=385)  # a lunar one with a leap month


def pattern_of(parts: list[Part]) -> Days:
    fields: dict[str, object] = {}
    for days in only(Days, parts):
        for name, value in asdict(days).items():
            if value and fields.setdefault(name, value) != value:
                raise Unsure
    pattern = Days(**fields)  # type: ignore[arg-type]
    if left_out := {day for each in only(Except, parts) for day in each.weekdays}:
        kept = tuple(day for day in pattern.weekdays or range(7) if day not in left_out)
        if not kept:
            raise Unsure
        return replace(pattern, weekdays=kept)
    return pattern


def span_of(parts: list[Part]) -> tuple[date, date] | None:
    spans = only(DateRange, parts)
    if not spans:
        return None
    first, last = max(span.first for span in spans), min(span.last for span in spans)
    if first > last:
        raise Unsure
    return first, last


def days_of(parts: list[Part], earliest: date) -> list[date]:
    """The days of a reminder that does not repeat. A pattern means its next occurrence."""
    pattern, span = pattern_of(parts), span_of(parts)
    if span and span[0] == span[1] and pattern == Days():
        return [span[0]]
    if span and _is_late_lunar(pattern) and any(each.from_today for each in only(DateRange, parts)):
        if not span[0] <= earliest <= span[1]:
            raise Unsure(Doubt.WHICH_DAY)
        span = None  # 今年除夕, said in May, is next February's
    wanted = len(pattern.monthdays) or (1 if pattern.nth else len(pattern.weekdays)) or 1
    if not (pattern.monthdays or pattern.weekdays or pattern.nth or pattern.solar_term):
        raise Unsure(Doubt.NO_DAY)
    if pattern.weekdays == (5, 6) or (pattern.months and not _fixes_a_day(pattern)):
        raise Unsure(Doubt.NO_DAY)  # "at the weekend", "a Friday in March"
    # Beside a date, a weekday is only a check: nobody means the next Friday the 20th.
    dated = replace(pattern, weekdays=()) if pattern.monthdays else pattern
    first, last = span or (earliest, earliest + LONGEST_YEAR)
    found = list(islice(dated.between(first, last), wanted + 1))
    if len(found) < wanted:
        raise Unsure(Doubt.NO_SUCH_TIME)
    if span and len(found) > wanted:
        raise Unsure(Doubt.NO_DAY)  # "a Friday next month"
    if pattern.weekdays and any(day.weekday() not in pattern.weekdays for day in found[:wanted]):
        raise Unsure(Doubt.WHICH_DAY)
    return found[:wanted]


def _is_late_lunar(pattern: Days) -> bool:
    """The last two lunar months straddle the solar new year, so 明年 can mean two years."""
    return pattern.lunar and max(pattern.months, default=0) >= 11


def _fixes_a_day(pattern: Days) -> bool:
    return bool(pattern.monthdays or pattern.nth or pattern.solar_term)


def take_bound(parts: list[Part], mark: Mark, earliest: date) -> tuple[list[Part], date | None]:
    """Takes "starting Monday", 明天起 or "until the 20th" out of the parts, and gives its day."""
    if mark not in parts:
        return parts, None
    at = parts.index(mark)
    step = -1 if mark is Mark.ONWARDS else 1
    beside = parts[:at][::-1] if step < 0 else parts[at + 1 :]
    named = list(takewhile(lambda part: isinstance(part, DateRange | Days), beside))
    if not named:
        return parts, None
    low, high = sorted((at, at + step * len(named)))
    span = span_of(named)
    if span and not has(named, Days) and mark in (Mark.FROM, Mark.ONWARDS):
        return parts[:low] + parts[high + 1 :], span[0]
    return parts[:low] + parts[high + 1 :], days_of(named, earliest)[-1]
