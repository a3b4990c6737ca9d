"""Picks the day and hour that vague time words leave open. The confirmation states the pick."""

from datetime import date, datetime

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.days import days_of, pattern_of
from xiaoman.dates.parsing.hours import minute_of_day, possible_minutes
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    DayPart,
    Early,
    Length,
    Mark,
    Part,
    Repeat,
    Routine,
    Unsure,
    has,
    intervals_in,
    only,
)
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.usual_days import ONE_DAY, apply_before_or_after, on_day, with_one_day
from xiaoman.dates.parsing.usual_hours import Window, refine_by_clock, windows_of, with_clocks


def make_exact(parts: list[Part], text: str, now: datetime) -> list[Part]:
    """The parts with a day and a clock time. `now` is in the zone that they speak of."""
    if not has(parts, Repeat) and _moves_the_day(parts):
        parts = apply_before_or_after(parts, now.date())
    if has(parts, Repeat):
        parts = _exact_repeat(parts, text)
    elif has(parts, ClockTime):
        parts = refine_by_clock(parts)
        is_over = max(map(max, possible_minutes(parts))) <= minute_of_day(now)
        parts = with_one_day(parts, now.date(), now.date() + is_over * ONE_DAY)
    else:
        parts = _exact_without_clock(parts, text, now)
    return [part for part in parts if part is not Mark.ANY_TIME]


def _moves_the_day(parts: list[Part]) -> bool:
    """Whether "before" or "after" applies to the day and not the hour, as in 中秋前一天晚上."""
    counts_days = any(length.days for length in only(Length, parts))
    return counts_days or not has(parts, ClockTime, DayPart, Routine)


def _exact_repeat(parts: list[Part], text: str) -> list[Part]:
    if has(parts, ClockTime):
        return refine_by_clock(parts)
    is_counted = any(repeat.every > 1 for repeat in only(Repeat, parts))
    if intervals_in(parts) or (is_counted and not has(parts, Days, DayPart, Routine)):
        return parts  # "every three days" counts from now
    return with_clocks(parts, [window.clock for window in windows_of(parts, text)])


def _exact_without_clock(parts: list[Part], text: str, now: datetime) -> list[Part]:
    today, windows = now.date(), windows_of(parts, text)
    is_dated, names_a_part = has(parts, DateRange, Days), has(parts, DayPart, Routine)
    if not (is_dated or names_a_part):
        raise Unsure(Doubt.NO_DAY if Mark.ANY_TIME in parts else Doubt.NO_HOUR)
    earliest = today + windows[-1].is_over(today, now) * ONE_DAY
    parts = with_one_day(parts, today, earliest)
    pattern = pattern_of(parts)
    if not is_dated:
        days = [today - ONE_DAY, today, today + ONE_DAY]  # 睡前, said at half past midnight
    elif names_a_part or has(parts, DateRange) or pattern != Days(pattern.weekdays):
        days = days_of(parts, earliest)
    else:
        days = []  # "on Friday", said on a Friday afternoon, is next week's
    if any(routine.recurs for routine in only(Routine, parts)):
        windows = [_next_meal(windows, days[0] if is_dated and days else today, now)]
    is_single = len(windows) == 1 and not (is_dated and days[1:]) and not has(parts, Early)
    for day in days * is_single:
        if soon := windows[0].time_soon(day, now):
            return with_clocks(on_day(parts, soon.date()), [ClockTime.exact(minute_of_day(soon))])
    return with_clocks(parts, [window.clock for window in windows])


def _next_meal(meals: list[Window], day: date, now: datetime) -> Window:
    """The next meal that is not over. On a later day it is the middle one, lunch."""
    if day > now.date():
        return meals[len(meals) // 2]
    return next((meal for meal in meals if not meal.is_over(day, now)), meals[0])
