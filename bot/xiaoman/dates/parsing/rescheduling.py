import contextlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.calendar.schedule import Interval, Once, Recurring, Schedule, wall_time
from xiaoman.dates.parsing.days import days_of
from xiaoman.dates.parsing.hours import (
    DAY,
    HALF_DAY,
    HOUR,
    PossibleMinutes,
    minute_of_day,
    possible_minutes,
)
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    DayPart,
    Delay,
    Length,
    Mark,
    Part,
    Repeat,
    Routine,
    Shift,
    Unparsed,
    Unsure,
    Zone,
    at_most_one,
    has,
    intervals_in,
)
from xiaoman.dates.parsing.phrases.lengths import LENGTH, later_by, length_of
from xiaoman.dates.parsing.resolve import resolve
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.scan import parts_in, phrases_of
from xiaoman.dates.parsing.spelling import plain
from xiaoman.dates.parsing.usual_hours import refine_by_clock, windows_of, with_clocks

NEAR = 2 * HOUR  # 11am changed to "1" is 1pm
ONE_SECOND = timedelta(seconds=1)  # an end at midnight belongs to the day before
SHIFT = re.compile(
    rf"(?:(?P<later>推迟|推后|延[后迟]|往后[推挪延]?|晚|(?:postpone|delay|later) (?:by )?)"
    rf"|(?P<earlier>提[前早]|往前[提挪]?|早|earlier by ))?{LENGTH}"
    r"(?(later)|(?(earlier)| (?:later|(?P<sooner>earlier|sooner))))",
    re.ASCII,
)


@dataclass(frozen=True)
class Reschedule:
    """Changes a schedule. What the new words leave out stays: day, hour, am or pm, repeat."""

    old: Schedule
    words: str
    due: datetime
    """Its next time, or its last if none is left."""
    now: datetime
    zone: ZoneInfo

    def shifted(self, text: str) -> Schedule | None:
        """Applies "an hour later" or 提前十分钟 to the old time. None for any other words."""
        if not (found := SHIFT.fullmatch(plain(text))) or self.due <= self.now:
            return None
        length, sign = length_of(found["length"]), -1 if found["earlier"] or found["sooner"] else 1
        if length.months:
            raise Unsure
        if isinstance(self.old, Recurring):
            minutes = tuple(each + sign * length.seconds // 60 for each in self.old.minutes)
            if length.days or not 0 <= minutes[0] <= minutes[-1] < DAY + 4 * HOUR:
                raise Unsure(Doubt.REPEATS)
            return replace(self.old, minutes=minutes)
        days, seconds = timedelta(sign * length.days), timedelta(seconds=sign * length.seconds)
        moments = [(each + days).astimezone(UTC) + seconds for each in self._moments]
        return self._apply(Once(tuple(moments)))

    def to(self, parts: list[Part], text: str) -> Schedule:
        if len(parts) == 1 and isinstance(parts[0], Length):
            parts = [later_by(parts[0], self.now.astimezone(self.zone))]
        if hours := self._new_interval_in_same_hours(parts):
            return hours
        if intervals_in(parts) or has(parts, Unparsed, Delay):
            return self._apply(resolve(parts, text, self.now, self.zone))
        parts = self._with_an_hour(parts, text)
        keeps_its_days = not has(parts, Repeat, DateRange, Days)
        if isinstance(self.old, Recurring) and not has(parts, Repeat):
            return self._recurring(self.old, parts)
        if keeps_its_days and self.due > self.now:
            return self._new_time_on_same_days(parts)
        if not has(parts, ClockTime) or any(len(each) > 1 for each in possible_minutes(parts)):
            parts = _with_minutes(parts, self._minutes(parts))
        return self._apply(resolve(parts, text, self.now, self.zone))

    def _with_an_hour(self, parts: list[Part], text: str) -> list[Part]:
        """The usual hour of "after lunch", or of a part of the day that the old one is not in."""
        if has(parts, ClockTime):
            return refine_by_clock(parts)
        if not has(parts, DayPart, Routine):
            return parts
        if not has(parts, Routine, Shift):
            with contextlib.suppress(Unsure):
                self._minutes(parts)
                return parts
        return with_clocks(parts, [window.clock for window in windows_of(parts, text)])

    def _new_time_on_same_days(self, parts: list[Part]) -> Schedule:
        if not all(
            isinstance(p, ClockTime | DayPart | Zone) or p is Mark.BOTH_HALVES for p in parts
        ):
            raise Unsure
        named, minutes = at_most_one(Zone, parts), self._merge_with_old(self._minutes(parts))
        zone = ZoneInfo(named.key) if named else self.zone
        days = {self._day_and_minute(each.astimezone(zone))[0] for each in self._moments}
        if isinstance(self.old, Interval) and wall_time(min(days), minutes[0], zone) <= self.now:
            days = {min(days) + timedelta(1)}
        moments = sorted(wall_time(day, minute, zone) for day in days for minute in minutes)
        return self._apply(Once(tuple(moments)))

    def _apply(self, new: Schedule) -> Schedule:
        """A single time does not end a repeat: an interval goes on from it."""
        if not isinstance(new, Once):
            return self._keep_end(new)
        if new.moments[0] <= self.now:
            raise Unsure(Doubt.PAST)
        if isinstance(self.old, Once):
            return new
        if isinstance(self.old, Recurring) or len(new.moments) > 1:
            raise Unsure(Doubt.REPEATS)
        return replace(self.old, first=new.moments[0])

    def _keep_end(self, new: Interval | Recurring) -> Schedule:
        """The new repeat ends when the old one did, unless the words name another end."""
        old = self.old
        if isinstance(old, Once) or new.last not in (None, date.max) or self.due <= self.now:
            return new
        if isinstance(old, Interval):
            end = old.last
        else:
            end = None if old.last == date.max else wall_time(old.last, DAY, self.zone)
        if isinstance(new, Interval):
            return replace(new, last=end)
        return replace(new, last=(end - ONE_SECOND).astimezone(self.zone).date()) if end else new

    def _new_interval_in_same_hours(self, parts: list[Part]) -> Recurring | None:
        """A bare interval for "hourly from 9 to 6" keeps those hours, and its days."""
        old, steps = self.old, intervals_in(parts)
        if not (isinstance(old, Recurring) and old.minutes[1:] and len(parts) == len(steps) == 1):
            return None
        step, seconds = divmod(steps.pop(), 60)
        if seconds or not 0 < step <= old.minutes[-1] - old.minutes[0]:
            raise Unsure(Doubt.REPEATS)
        return replace(old, minutes=tuple(range(old.minutes[0], old.minutes[-1] + 1, step)))

    def _recurring(self, old: Recurring, parts: list[Part]) -> Recurring:
        parts = [part for part in parts if part not in (Mark.FROM, Mark.ONWARDS)]
        named, known = at_most_one(Zone, parts), (ClockTime, DayPart, DateRange, Days, Zone)
        if not all(isinstance(part, known) or part is Mark.BOTH_HALVES for part in parts):
            raise Unsure(Doubt.REPEATS)
        if old.zone not in ("", self.zone.key, named and named.key):
            raise Unsure(Doubt.REPEATS)  # by whose clock?
        minutes = self._merge_with_old(self._minutes(parts))
        new = replace(old, minutes=minutes, zone=named.key if named else old.zone)
        if not has(parts, DateRange, Days):
            return new
        zone = ZoneInfo(new.zone) if new.zone else self.zone
        today = self.now.astimezone(zone).date()
        days = days_of(parts, today + timedelta(wall_time(today, minutes[-1], zone) <= self.now))
        if wall_time(days[0], minutes[-1], zone) <= self.now:
            raise Unsure(Doubt.PAST)
        return replace(new, days=_pattern_including(old.days, days), first=days[0])

    def _minutes(self, parts: list[Part]) -> list[int]:
        old = self._old_minutes
        if not has(parts, ClockTime):
            with contextlib.suppress(Unsure):  # "tomorrow morning" says nothing of 3pm
                return [possible_minutes([*parts, ClockTime.exact(each)])[0][0] for each in old]
            raise Unsure(Doubt.NO_HOUR)
        new = possible_minutes(parts)
        if len(new) == len(old):
            return list(map(_pick_am_or_pm, old, new))
        choices = [{_pick_am_or_pm(minute, each) for minute in old} for each in new]
        if any(len(each) > 1 for each in choices) or (new[1:] and max(map(len, new)) > 1):
            raise Unsure(Doubt.WHICH_HALF)
        return [each.pop() for each in choices]

    def _merge_with_old(self, minutes: list[int]) -> tuple[int, ...]:
        """One new hour for a reminder with several replaces the one in its half of the day."""
        old = self._old_minutes
        if len(minutes) == 1 < len(old):
            kept = [each for each in old if (each < HALF_DAY) != (minutes[0] < HALF_DAY)]
            if len(kept) != len(old) - 1:
                raise Unsure(Doubt.REPEATS)
            minutes = minutes + kept
        return tuple(sorted(set(minutes)))

    @property
    def _moments(self) -> list[datetime]:
        moments = self.old.moments if isinstance(self.old, Once) else ()
        coming = [each for each in moments if each > self.now] or [self.due]
        return [each.astimezone(self.zone) for each in coming]

    @property
    def _old_minutes(self) -> list[int]:
        if isinstance(self.old, Recurring):
            return list(self.old.minutes)
        return sorted({self._day_and_minute(each)[1] for each in self._moments})

    def _day_and_minute(self, local: datetime) -> tuple[date, int]:
        """The day and minute as the owner said them: 周五晚上12点 is minute 1440 of Friday."""
        minute = minute_of_day(local)
        said = parts_in(phrases_of(plain(self.words), local))
        with contextlib.suppress(Unsure):
            if any(minute + DAY in each for each in possible_minutes(said)):
                return local.date() - timedelta(1), minute + DAY
        return local.date(), minute


def _pick_am_or_pm(old: int, candidates: PossibleMinutes) -> int:
    if len(candidates) == 1:
        return candidates[0]
    nearest = min(*candidates, candidates[0] + DAY, key=lambda minute: abs(minute - old))
    is_twelve, was_past_midnight = candidates[0] >= HALF_DAY, old >= DAY
    if abs(nearest - old) <= NEAR or is_twelve or was_past_midnight:
        return nearest
    is_at_night = candidates[0] < 6 * HOUR and old - candidates[0] >= 4 * HOUR  # 9am to "3"
    return candidates[old >= HALF_DAY or is_at_night]


def _with_minutes(parts: list[Part], minutes: list[int]) -> list[Part]:
    others = [part for part in parts if not isinstance(part, ClockTime | DayPart)]
    return [*others, *map(ClockTime.exact, minutes)]


def _pattern_including(old: Days, days: list[date]) -> Days:
    """The old pattern if it includes the day; else one of the same kind that does."""
    day, *others = days
    if not others and any(old.between(day, day)):
        return old
    if old == Days(old.weekdays) and (len(old.weekdays) == 1 or (old.weekdays and others)):
        return Days(tuple(sorted({each.weekday() for each in days})))
    is_one_date = len(old.monthdays) == 1 and not (old.lunar or old.weekdays or old.official)
    if is_one_date and not others:
        months = (day.month,) if old.months else ()
        return Days(monthdays=(day.day,), months=months, or_last=day.day > 28 and not months)
    raise Unsure(Doubt.REPEATS)
