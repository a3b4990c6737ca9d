from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from xiaoman.dates.calendar.days import Days, Unit, add_months
from xiaoman.dates.calendar.schedule import Interval, Recurring, upcoming, wall_time
from xiaoman.dates.parsing.days import pattern_of, span_of, take_bound
from xiaoman.dates.parsing.hours import DAY, HOUR, PossibleMinutes, minute_of_day
from xiaoman.dates.parsing.once import once
from xiaoman.dates.parsing.parts import (
    DayPart,
    Early,
    Length,
    Mark,
    Part,
    Repeat,
    Unsure,
    Zone,
    at_most_one,
    has,
    intervals_in,
    only,
)
from xiaoman.dates.parsing.results import Doubt

SHORTEST_INTERVAL = 60


@dataclass(frozen=True)
class Repeating:
    """Builds the schedule of a reminder that repeats."""

    parts: list[Part]
    """Without the words for the first and the last day."""
    now: datetime
    zone: ZoneInfo
    first: date | None
    last: date | None

    @classmethod
    def of(cls, parts: list[Part], now: datetime, zone: ZoneInfo) -> "Repeating":
        today = now.astimezone(zone).date()
        parts, first = take_bound(parts, Mark.FROM if Mark.FROM in parts else Mark.ONWARDS, today)
        parts, last = take_bound(parts, Mark.UNTIL, first or today)
        if first and not last:
            parts, last = take_bound(parts, Mark.THROUGH, first)
        return cls(parts, now, zone, first, last)

    def schedule(self, clocks: list[PossibleMinutes]) -> Interval | Recurring:
        if any(repeat.times not in (0, len(clocks)) for repeat in only(Repeat, self.parts)):
            raise Unsure(Doubt.NO_HOUR)
        steps = intervals_in(self.parts)
        if not steps:
            if set(only(Mark, self.parts)) - {Mark.BOTH_HALVES}:
                raise Unsure
            return self._recurring([_unambiguous(each) for each in clocks] or [self._this_minute()])
        if len(steps) > 1 or has(self.parts, Early):
            raise Unsure
        step = steps.pop()
        if step < SHORTEST_INTERVAL:
            raise Unsure(Doubt.TOO_OFTEN)
        if len(clocks) == 2 and has(self.parts, Mark) and step % 60 == 0:
            start, end = map(_unambiguous, clocks)
            return self._recurring(list(range(start, end + DAY * (end < start) + 1, step // 60)))
        return self._interval(step, clocks)

    def _interval(self, step: int, clocks: list[PossibleMinutes]) -> Interval | Recurring:
        marks = only(Mark, self.parts)
        if marks == [Mark.ON_THE_HOUR] and step == 3600 and not clocks:
            return self._recurring(list(range(0, DAY, HOUR)))
        calendar = any(each.unit != "second" for each in only(Repeat, self.parts))
        if calendar or len(clocks) > 1 or pattern_of(self.parts) != Days():
            raise Unsure(Doubt.NO_HOUR)  # "hourly on Mondays" needs its first and last hour
        first, last = self.now + timedelta(seconds=step), None
        if clocks and (self.first or marks in ([Mark.FROM], [Mark.ONWARDS])):
            first = self._moment(clocks)
        elif clocks and marks == [Mark.UNTIL]:
            last = self._moment(clocks)
        elif clocks or marks or self.first or span_of(self.parts) or has(self.parts, DayPart):
            raise Unsure
        if self.last:
            last = wall_time(self.last, DAY, self.zone)
        if length := at_most_one(Length, self.parts):
            last = self.now + timedelta(length.months * 30 + length.days, length.seconds)
        return Interval(step, first, last)

    def _moment(self, clocks: list[PossibleMinutes]) -> datetime:
        if self.first:
            return wall_time(self.first, _unambiguous(clocks[0]), self.zone)
        return once(self.parts, clocks, self.now, self.zone).moments[0]

    def _recurring(self, minutes: list[int]) -> Recurring:
        today = self.now.astimezone(self.zone).date()
        unit, every = self._stride()
        days = self._days(unit, every, self.first or today)
        first, last = span_of(self.parts) or (today - timedelta(days=1), date.max)
        if first == last and not intervals_in(self.parts):
            raise Unsure  # 明天每天八点
        zone = at_most_one(Zone, self.parts)
        schedule = Recurring(
            days,
            self._earlier(minutes),
            first=self.first or first,
            last=self.last or last,
            zone=zone.key if zone else "",
        )
        if every > 1 and pattern_of(self.parts) == Days() and not self.first:
            start = today + timedelta(every * (7 if unit == "week" else 1))
        else:
            start = self._first_day(schedule)
        schedule = replace(schedule, first=start, every=every, unit=unit)
        if length := at_most_one(Length, self.parts):
            if length.seconds:
                raise Unsure
            end = add_months(start, length.months) + timedelta(length.days - 1)
            return replace(schedule, last=end)
        return schedule

    def _stride(self) -> tuple[Unit, int]:
        repeats = only(Repeat, self.parts)
        strides = {(r.unit, r.every) for r in repeats if r.unit and r.unit != "second"}
        if len(strides) > 1:
            strides.discard(("day", 1))  # 每周一到周五每天八点
        if len(strides) > 1:
            raise Unsure
        return strides.pop() if strides else ("day", 1)

    def _days(self, unit: Unit, every: int, start: date) -> Days:
        days = pattern_of(self.parts)
        if unit == "week" and not days.weekdays and (every > 1 or self.first):
            return replace(days, weekdays=(start.weekday(),))
        in_month = days.monthdays or days.nth or days.solar_term
        enough = {"week": days.weekdays, "month": in_month, "year": in_month and days.months}
        if not enough.get(unit, True) or (days.lunar and not days.monthdays):
            raise Unsure(Doubt.NO_DAY)
        # Rent that is due on the 31st is also due in April.
        short = max(days.monthdays, default=0) > 28 and (days.lunar or not days.months)
        return replace(days, or_last=short)

    def _first_day(self, schedule: Recurring) -> date:
        found = upcoming(schedule, self.now, self.zone, 1)
        if not found:
            raise Unsure(Doubt.PAST if schedule.last < date.max else Doubt.NO_SUCH_TIME)
        local = found[0].astimezone(self.zone)
        past_midnight = minute_of_day(local) + DAY in schedule.minutes
        return local.date() - timedelta(days=past_midnight)

    def _earlier(self, minutes: list[int]) -> tuple[int, ...]:
        early = at_most_one(Early, self.parts)
        ahead = early.length if early else Length()
        if ahead.months or ahead.days or min(minutes) * 60 < ahead.seconds:
            raise Unsure
        return tuple(sorted({minute - ahead.seconds // 60 for minute in minutes}))

    def _this_minute(self) -> int:
        """An interval such as "every three days" counts from now; "every day" lacks its hour."""
        if self._stride()[1] == 1 or has(self.parts, Days, DayPart):
            raise Unsure(Doubt.NO_HOUR)
        return minute_of_day(self.now.astimezone(self.zone))


def _unambiguous(candidates: PossibleMinutes) -> int:
    if len(candidates) > 1:
        raise Unsure(Doubt.WHICH_HALF)
    return candidates[0]
