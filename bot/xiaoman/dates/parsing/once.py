"""The instants of a reminder that does not repeat."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from xiaoman.dates.calendar.days import Days, add_months
from xiaoman.dates.calendar.schedule import Once, wall_time
from xiaoman.dates.parsing.days import days_of, span_of
from xiaoman.dates.parsing.hours import DAY, HOUR, PossibleMinutes
from xiaoman.dates.parsing.parts import DateRange, Early, Part, Unsure, at_most_one, only
from xiaoman.dates.parsing.phrases.clocks import LATE_NIGHT
from xiaoman.dates.parsing.phrases.near_days import DAY_BEGINS_AT
from xiaoman.dates.parsing.results import Doubt

SOON = timedelta(hours=6)  # "at three", said at two, needs no am or pm


def once(parts: list[Part], clocks: list[PossibleMinutes], now: datetime, zone: ZoneInfo) -> Once:
    moments = [moment for candidates in clocks for moment in _moments(parts, candidates, now, zone)]
    if early := at_most_one(Early, parts):
        halfway = [now + (moment - now) / 2 for moment in moments]
        moments = [_earlier(moment, early, zone) for moment in moments]
        if early.at_most and min(moments) <= now:
            moments = [moment.replace(second=0, microsecond=0) for moment in halfway]
    if min(moments) <= now:
        raise Unsure(Doubt.PAST)
    official = any(part.official for part in parts if isinstance(part, DateRange | Days))
    return Once(tuple(sorted(set(moments))), official)


def _moments(
    parts: list[Part], candidates: PossibleMinutes, now: datetime, zone: ZoneInfo
) -> list[datetime]:
    local = now.astimezone(zone)
    today = local.date()
    if not span_of(parts) and not only(Days, parts):
        soonest = min(_next(minute % DAY, now, zone) for minute in candidates)
        awake = soonest.astimezone(zone).hour >= 7 or soonest.astimezone(zone).hour == 0
        if len(candidates) > 1 and not (awake and soonest - now <= SOON):
            raise Unsure(Doubt.WHICH_HALF)
        return [soonest]
    over = wall_time(today, candidates[-1], zone) <= now
    days = days_of(parts, today + timedelta(days=over))
    if len(candidates) > 1:
        if days != [today] or wall_time(today, candidates[0], zone) > now:
            raise Unsure(Doubt.WHICH_HALF)
        candidates = candidates[1:]
    if candidates[0] >= DAY + HOUR and _night_is_unclear(parts, days[0], local):
        raise Unsure(Doubt.WHICH_DAY)
    return [wall_time(day, candidates[0], zone) for day in days]


def _night_is_unclear(parts: list[Part], day: date, local: datetime) -> bool:
    """周五半夜两点 may open Friday or end it, and so may "tonight at two" after midnight."""
    return local.hour < DAY_BEGINS_AT if day == local.date() else LATE_NIGHT in parts


def _next(minute: int, now: datetime, zone: ZoneInfo) -> datetime:
    today = now.astimezone(zone).date()
    moment = wall_time(today, minute, zone)
    return moment if moment > now else wall_time(today + timedelta(days=1), minute, zone)


def _earlier(moment: datetime, early: Early, zone: ZoneInfo) -> datetime:
    local = moment.astimezone(zone)
    day = add_months(local.date(), -early.length.months) - timedelta(early.length.days)
    wall = datetime.combine(day, local.timetz()).astimezone(UTC)
    return wall - timedelta(seconds=early.length.seconds)
