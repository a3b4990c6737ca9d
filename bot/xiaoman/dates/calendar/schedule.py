"""Schedules: at set moments, at an interval, or by the calendar."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import islice
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from xiaoman.dates.calendar import workdays
from xiaoman.dates.calendar.days import Days, Unit, add_months, ordinal


@dataclass(frozen=True)
class Once:
    """A schedule of fixed moments, which does not repeat."""

    moments: tuple[datetime, ...]
    official: bool = False
    """Its day was found in China's calendar of working days."""
    kind: Literal["once"] = "once"

    def after(self, now: datetime, owner_zone: ZoneInfo) -> Iterator[datetime]:
        return (moment for moment in self.moments if moment > now)


@dataclass(frozen=True)
class Interval:
    """A schedule that repeats by elapsed time, whatever the clocks do."""

    seconds: int
    first: datetime
    last: datetime | None = None
    kind: Literal["interval"] = "interval"

    def after(self, now: datetime, owner_zone: ZoneInfo) -> Iterator[datetime]:
        from apscheduler.triggers.interval import IntervalTrigger

        trigger = IntervalTrigger(
            seconds=self.seconds, start_date=self.first, end_date=self.last, timezone=UTC
        )
        while now := trigger.get_next_fire_time(None, now + timedelta(milliseconds=1)):
            yield now


@dataclass(frozen=True)
class Recurring:
    """A schedule of wall-clock times on a pattern of days."""

    days: Days
    minutes: tuple[int, ...]
    """From the day's start, in order. "Friday night at one" is 25 hours into Friday."""
    first: date
    last: date = date.max
    every: int = 1
    unit: Unit = "day"
    """Every so many of these, counted from `first`."""
    zone: str = ""
    """Empty to follow the owner, wherever they move."""
    kind: Literal["recurring"] = "recurring"

    def after(self, now: datetime, owner_zone: ZoneInfo) -> Iterator[datetime]:
        zone = ZoneInfo(self.zone) if self.zone else owner_zone
        yesterday = now.astimezone(zone).date() - timedelta(days=1)
        for day in self.days.between(max(self.first, yesterday), self.last):
            if (ordinal(day, self.unit) - ordinal(self.first, self.unit)) % self.every == 0:
                for moment in sorted(wall_time(day, minute, zone) for minute in self.minutes):
                    if moment > now:
                        yield (now := moment)


Schedule = Once | Interval | Recurring


def wall_time(day: date, minute: int, zone: ZoneInfo) -> datetime:
    """A time in a skipped hour moves on by the gap; one in a repeated hour is the first."""
    return (datetime.combine(day, time(), zone) + timedelta(minutes=minute)).astimezone(UTC)


def upcoming(
    schedule: Schedule, now: datetime, owner_zone: ZoneInfo, count: int = 3
) -> list[datetime]:
    return list(islice(schedule.after(now.astimezone(UTC), owner_zone), count))


def next_due(schedule: Schedule, after: datetime, owner_zone: ZoneInfo) -> float | None:
    return next((moment.timestamp() for moment in upcoming(schedule, after, owner_zone, 1)), None)


def start_of(schedule: Schedule, owner_zone: ZoneInfo) -> datetime | None:
    """When a repeating schedule starts. None for one that does not repeat."""
    if isinstance(schedule, Recurring):
        return wall_time(schedule.first, schedule.minutes[0], owner_zone)
    return schedule.first if isinstance(schedule, Interval) else None


def begun_by(schedule: Schedule, moment: datetime) -> Schedule:
    """The schedule with its start moved back by whole periods, so that its times stay."""
    if isinstance(schedule, Interval):
        step = timedelta(seconds=schedule.seconds)
        return replace(schedule, first=moment - (moment - schedule.first) % step)
    if isinstance(schedule, Recurring):
        rounds = ((schedule.first - moment.date()).days // 365 + 2) * schedule.every
        if schedule.unit in ("day", "week"):
            return replace(schedule, first=schedule.first - timedelta(weeks=53 * rounds))
        return replace(schedule, first=add_months(schedule.first, -12 * rounds))
    return schedule


def is_official(schedule: Schedule) -> bool:
    """Whether it depends on China's calendar of working days."""
    if isinstance(schedule, Recurring):
        return bool(schedule.days.official)
    return isinstance(schedule, Once) and schedule.official


def is_past_holiday_data(schedule: Schedule, moment: datetime) -> bool:
    last = schedule.moments[-1] if isinstance(schedule, Once) else moment
    return is_official(schedule) and last.year > workdays.last_published_year()


def to_json(schedule: Schedule) -> str:
    return _adapter().dump_json(schedule).decode()


def from_json(text: str) -> Schedule:
    return _adapter().validate_json(text)


@cache
def _adapter() -> TypeAdapter[Schedule]:
    return TypeAdapter(Schedule)
