"""Picks the hour for words that name none: 明早, "after lunch", or only a day."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.hours import HOUR
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DayPart,
    Early,
    Length,
    Mark,
    Part,
    Repeat,
    Routine,
    Shift,
    Unsure,
    at_most_one,
    has,
    only,
)
from xiaoman.dates.parsing.phrases.clocks import EVENING, MORNING
from xiaoman.dates.parsing.phrases.weekdays import WEEKEND

WAKING = re.compile(r"起床|叫醒|\bwake\b|\bget up\b")
SLEEPING = re.compile(r"睡觉|[点去该]睡|\bto (?:bed|sleep)\b")
AND = re.compile(r"[和跟与及、,&]|还有|\band\b")
ON_A_DAY, AT_THE_WEEKEND, LATE_IN_A_DAY, TO_WAKE, TO_SLEEP = 9, 10, 17, 7, 22.5
AHEAD_OF_A_DEADLINE = Length(seconds=1800)
LONGEST_WAIT = timedelta(hours=2)


@dataclass(frozen=True)
class Window:
    """The default hour for some time words, and the hour at which they mean the next day."""

    usual: float
    over: float

    @property
    def clock(self) -> ClockTime:
        return ClockTime.exact(round(self.usual * HOUR))

    def is_over(self, day: date, now: datetime) -> bool:
        return _at(day, self.over, now) <= now

    def time_soon(self, day: date, now: datetime) -> datetime | None:
        """A round time soon, for "tonight" said at nine. None unless it is past the usual hour."""
        if _at(day, self.usual, now) > now or self.is_over(day, now):
            return None
        wait = min((_at(day, self.over, now) - now) / 3, LONGEST_WAIT)
        step = 1800 if wait >= timedelta(hours=1) else 300
        seconds = math.ceil((now + wait).timestamp() / step) * step
        return datetime.fromtimestamp(seconds, now.tzinfo)


def windows_of(parts: list[Part], text: str) -> list[Window]:
    """One for each time of day that the parts name, in order."""
    periods, shift = _periods(parts), sum(each.hours for each in only(Shift, parts))
    if routines := only(Routine, parts):
        routines = routines if AND.search(text) else routines[-1:]  # 下班后到家 is one time
        found = [x for each in routines for x in _routine_windows(each, periods)]
    elif periods:
        found = [_period_window(each, parts, shift, text) for each in periods]
    elif shift < 0 or WAKING.search(text):
        found = [Window(TO_WAKE, 12)]
    else:
        weekend = Days(WEEKEND) in parts
        found = [Window(LATE_IN_A_DAY if shift else AT_THE_WEEKEND if weekend else ON_A_DAY, 24)]
    return sorted(set(found), key=lambda window: window.usual)


def with_clocks(parts: list[Part], clocks: list[ClockTime]) -> list[Part]:
    """The clocks take the place of all words for the time of day."""
    used = [Mark.BOTH_HALVES, *([Mark.BEFORE, Mark.BY, Mark.AFTER] * has(parts, DayPart, Routine))]
    kept = [p for p in parts if not isinstance(p, DayPart | Routine | Shift) and p not in used]
    return [*kept, *clocks]


def refine_by_clock(parts: list[Part]) -> list[Part]:
    """With a clock time, "after dinner" only tells am from pm, and "before" makes it earlier."""
    found: list[Part] = []
    is_a_deadline = Mark.BEFORE in parts or Mark.BY in parts
    lead = at_most_one(Length, parts) if is_a_deadline and not has(parts, Repeat) else None
    for part in parts:
        if isinstance(part, Routine):
            hour = round(part.hours[0])
            found += [] if has(parts, DayPart) or part.recurs else [DayPart(hour - 5, hour + 6)]
        elif part in (Mark.BEFORE, Mark.BY):
            found.append(Early(lead or AHEAD_OF_A_DEADLINE, at_most=not lead))
        elif not isinstance(part, Shift) and part not in (Mark.AFTER, lead):
            found.append(part)
    return found


def _periods(parts: list[Part]) -> list[DayPart]:
    """今晚半夜 is one part of the day, and 早上和晚上 are two."""
    if Mark.BOTH_HALVES in parts:
        return [MORNING, EVENING]
    periods = list({period: period for period in only(DayPart, parts)}.values())
    for wide in (MORNING, EVENING):
        if any(each != wide and wide.holds(each.usual) for each in periods):
            periods = [each for each in periods if each != wide]
    if {period.start for period in periods} == {0, EVENING.start}:
        raise Unsure  # 今晚凌晨
    return periods


def _routine_windows(routine: Routine, periods: list[DayPart]) -> list[Window]:
    if periods:  # 下午起床后 is in the afternoon, whatever is usual
        fitting = [next(filter(x.holds, routine.hours), x.usual) for x in periods]
    else:
        fitting = list(routine.hours if routine.recurs else routine.hours[:1])
    return [Window(hour, hour + routine.slack) for hour in fitting]


def _period_window(period: DayPart, parts: list[Part], shift: float, text: str) -> Window:
    if Mark.BEFORE in parts or Mark.BY in parts:
        return Window(max(period.start, TO_WAKE), period.usual)
    if Mark.AFTER in parts:
        return Window(period.usual + 1, period.over + 2)
    usual = period.usual + shift
    if period == MORNING and WAKING.search(text):
        usual = min(usual, TO_WAKE)
    if period == EVENING and SLEEPING.search(text):
        usual = TO_SLEEP
    return Window(usual, max(period.over, usual))


def _at(day: date, hour: float, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo) + timedelta(hours=hour)
