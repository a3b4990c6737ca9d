"""Picks the day for words that name several, or none: 周末, "next week", 春节前."""

from datetime import date, timedelta

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.days import days_of, pattern_of, span_of
from xiaoman.dates.parsing.parts import DateRange, Length, Mark, Part, Unsure, at_most_one, has
from xiaoman.dates.parsing.phrases.festivals import WEEK_LONG
from xiaoman.dates.parsing.phrases.weekdays import WEEKEND
from xiaoman.dates.parsing.results import Doubt

ONE_DAY = timedelta(days=1)
LONGEST_SPAN = timedelta(days=31)  # "next year" could be any day


def with_one_day(parts: list[Part], today: date, earliest: date) -> list[Part]:
    """Narrows a week or a month to its first day, or to tomorrow if it has begun."""
    if not (span := _days_to_pick_from(parts, earliest)):
        return parts
    first, last = span
    is_weekend = Days(WEEKEND) in parts
    return on_day(parts, max(first, min(last, earliest if is_weekend else today + ONE_DAY)))


def apply_before_or_after(parts: list[Part], today: date) -> list[Part]:
    """Picks the day for 周五前, "by Friday" and "after the weekend"."""
    side = at_most_one(Mark, [p for p in parts if p in (Mark.BEFORE, Mark.BY, Mark.AFTER)])
    if not side or not has(parts, DateRange, Days):
        return parts
    span = _days_to_pick_from(parts, today)
    first, last = span or (days_of(parts, today + ONE_DAY)[0],) * 2
    is_long, length = pattern_of(parts) in WEEK_LONG, at_most_one(Length, parts)
    if length and (length.months or length.seconds):
        raise Unsure
    if side is Mark.AFTER:
        day = last + timedelta(length.days if length else 7 if is_long else 1)
    else:
        ahead = length.days if length else 3 if is_long else int(side is Mark.BEFORE or bool(span))
        day = max(first - timedelta(ahead), min(today, last))
    return on_day([part for part in parts if part not in (side, length)], day)


def on_day(parts: list[Part], day: date) -> list[Part]:
    others = [part for part in parts if not isinstance(part, DateRange | Days)]
    return [DateRange(day, day, from_today=False), *others]


def _days_to_pick_from(parts: list[Part], earliest: date) -> tuple[date, date] | None:
    pattern, span = pattern_of(parts), span_of(parts)
    is_weekend = pattern == Days(WEEKEND) and Mark.ANY_TIME in parts
    if is_weekend or (len(pattern.months) == 1 and pattern == Days(months=pattern.months)):
        first, last = span or (earliest, date.max)
        if (start := next(pattern.between(max(first, earliest), last), None)) is None:
            raise Unsure(Doubt.PAST)
        return start, max(pattern.between(start, start + (ONE_DAY if is_weekend else LONGEST_SPAN)))
    is_a_span = span and pattern == Days() and timedelta() < span[1] - span[0] <= LONGEST_SPAN
    return span if is_a_span else None
