"""China's working days: no public holidays, and the weekend days that make up for them."""

from datetime import date, timedelta
from functools import cache

from xiaoman.proactive.calendar import lunar

MAINLAND_ZONES = {"Asia/Shanghai", "Asia/Chongqing", "Asia/Harbin", "Asia/Urumqi", "PRC"}


def is_workday(day: date) -> bool:
    """Past the published years, Monday to Friday without the holidays that the law fixes."""
    import chinese_calendar

    if day.year <= last_published_year():
        return bool(chinese_calendar.is_workday(day))
    return day.weekday() < 5 and day not in _statutory_holidays(day.year)


@cache
def last_published_year() -> int:
    import chinese_calendar

    return int(max(chinese_calendar.holidays).year)


@cache
def _statutory_holidays(year: int) -> set[date]:
    first_of = {month.number: month.first for month in lunar.months_of(year)}
    return {
        date(year, 1, 1),
        *(first_of[1] + timedelta(days) for days in (-1, 0, 1, 2)),
        lunar.solar_term("清明", year),
        *(date(year, 5, day) for day in (1, 2)),
        first_of[5] + timedelta(4),
        first_of[8] + timedelta(14),
        *(date(year, 10, day) for day in (1, 2, 3)),
    }
