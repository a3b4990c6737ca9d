"""A pattern of days, such as "Fridays", "the 15th" or "the last working day of the month"."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from xiaoman.dates.calendar import lunar, workdays

LAST = -1
HORIZON = timedelta(days=366 * 12)  # a pattern with no day in this long has none at all

Unit = Literal["day", "week", "month", "year"]


@dataclass(frozen=True)
class Days:
    """A pattern of days. A day must fit every field that is set, so `Days()` is every day."""

    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    monthdays: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    lunar: bool = False
    """`monthdays` and `months` are lunar ones, and a negative month is a leap month."""
    or_last: bool = False
    """A month too short for one of `monthdays` gives its last day."""
    official: Literal["", "working", "resting"] = ""
    """By China's calendar of public holidays."""
    nth: int = 0
    """If set, only the nth fitting day of each month. `LAST` is the last one."""
    solar_term: str = ""

    def between(self, first: date, last: date = date.max) -> Iterator[date]:
        return filter(self._is_nth, filter(self.fits, self._candidates(first, last)))

    def _candidates(self, first: date, last: date) -> Iterator[date]:
        """The days that fit the part of the pattern that cron can express."""
        from apscheduler.triggers.cron import CronTrigger

        days = [day if day != LAST else "last" for day in self.monthdays]
        fields = {
            "day_of_week": self.weekdays,
            "month": () if self.lunar else self.months,
            "day": () if self.lunar else days + ["last"] * self.or_last,
        }
        trigger = CronTrigger(
            **{name: ",".join(map(str, values)) or "*" for name, values in fields.items()},
            hour=0,
            end_date=datetime.combine(min(last, first + HORIZON), time(), UTC),
            timezone=UTC,  # where no day is skipped
        )
        moment = datetime.combine(first, time(), UTC)
        while moment := trigger.get_next_fire_time(None, moment):
            yield moment.date()
            moment += timedelta(days=1)

    def fits(self, day: date) -> bool:
        if self.weekdays and day.weekday() not in self.weekdays:
            return False
        if self.official and workdays.is_workday(day) != (self.official == "working"):
            return False
        if self.solar_term:
            return day == lunar.solar_term(self.solar_term, day.year)
        if not self.lunar:
            return self._fits_month(day.month, day.day, monthrange(day.year, day.month)[1])
        month = lunar.month_of(day)
        return self._fits_month(month.number, (day - month.first).days + 1, month.length)

    def _fits_month(self, month: int, day: int, length: int) -> bool:
        wanted = {
            length if each == LAST or (self.or_last and each > length) else each
            for each in self.monthdays
        }
        return (not self.months or month in self.months) and (not wanted or day in wanted)

    def _is_nth(self, day: date) -> bool:
        if not self.nth:
            return True
        month = (day.replace(day=n + 1) for n in range(monthrange(day.year, day.month)[1]))
        fitting = list(filter(self.fits, month))
        return self.nth in (fitting.index(day) + 1, fitting.index(day) - len(fitting))


def ordinal(day: date, unit: Unit) -> int:
    """The number of the day, week, month or year that holds `day`."""
    return {
        "day": day.toordinal(),
        "week": (day.toordinal() - 1) // 7,
        "month": day.year * 12 + day.month,
        "year": day.year,
    }[unit]


def add_months(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
