"""Puts clock times and parts of the day together: 晚上 and 八点 make 20:00."""

from datetime import datetime

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.parsing.parts import ClockTime, DateRange, DayPart, Mark, Part, Unsure, has, only
from xiaoman.dates.parsing.results import Doubt

HOUR, HALF_DAY, DAY = 60, 720, 1440  # in minutes

PossibleMinutes = tuple[int, ...]
"""The minutes into the day that one clock time can mean: two when it lacks its am or pm."""


def minute_of_day(moment: datetime) -> int:
    return moment.hour * HOUR + moment.minute


def possible_minutes(parts: list[Part]) -> list[PossibleMinutes]:
    clocks = only(ClockTime, parts)
    if not clocks:
        raise Unsure(Doubt.NO_HOUR)
    between = parts[parts.index(clocks[0]) : len(parts) - parts[::-1].index(clocks[-1])]
    if has(between, DateRange, Days):
        raise Unsure(Doubt.SEVERAL)  # "at 8pm and tomorrow at 9am"
    if Mark.BOTH_HALVES in parts:
        if len(clocks) > 1:
            raise Unsure
        return [(minute,) for minute in _possible_minutes(clocks[0], [])]
    found: list[PossibleMinutes] = []
    carried: list[DayPart] = []
    for clock, periods in _paired(parts):
        inherits = not periods and clock.style != "exact"
        carried = carried if inherits else periods
        found.append(_possible_minutes(clock, carried))
        if inherits and carried and found[-1] < found[-2]:
            raise Unsure(Doubt.WHICH_HALF)  # 上午九点和三点
    return found


def _paired(parts: list[Part]) -> list[tuple[ClockTime, list[DayPart]]]:
    """Parts of the day come before their hours (晚上八点), or after them ("8 in the evening")."""
    words = [part for part in parts if isinstance(part, ClockTime | DayPart)]
    pairs: list[tuple[ClockTime, list[DayPart]]] = [(clock, []) for clock in only(ClockTime, parts)]
    index = -1 if isinstance(words[0], ClockTime) else 0
    for word in words:
        if isinstance(word, ClockTime):
            index += 1
        else:
            pairs[min(index, len(pairs) - 1)][1].append(word)
    return pairs


def _possible_minutes(clock: ClockTime, periods: list[DayPart]) -> PossibleMinutes:
    said = clock.hour * HOUR + clock.minute
    if clock.style == "exact" or (clock.style == "padded" and not periods):
        options: PossibleMinutes = (said,)
    else:
        options = (said, said + HALF_DAY)
    if not periods:
        return options
    # 今晚凌晨两点 names two parts of the day: both must fit, and the night says which day.
    fitting = [_within(period, options) for period in periods]
    if len({minute % DAY for minute in fitting}) > 1:
        raise Unsure
    return (max(fitting),)


def _within(period: DayPart, options: PossibleMinutes) -> int:
    both_days = sorted(option % DAY + extra for option in options for extra in (0, DAY))
    for minute in both_days:
        if period.start * HOUR - HOUR // 2 <= minute < period.end * HOUR:
            return minute
    raise Unsure
