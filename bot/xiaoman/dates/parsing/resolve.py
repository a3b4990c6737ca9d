"""Makes a schedule of a reminder's time words."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from xiaoman.dates.calendar.days import Days
from xiaoman.dates.calendar.schedule import Once, Schedule, upcoming
from xiaoman.dates.parsing.hours import HOUR, PossibleMinutes, possible_minutes
from xiaoman.dates.parsing.loose import make_exact
from xiaoman.dates.parsing.once import once
from xiaoman.dates.parsing.parts import (
    ClockTime,
    DateRange,
    Delay,
    Length,
    Mark,
    Part,
    Repeat,
    Unparsed,
    Unsure,
    Zone,
    at_most_one,
    has,
    only,
)
from xiaoman.dates.parsing.phrases.lengths import later_by
from xiaoman.dates.parsing.repeating import Repeating
from xiaoman.dates.parsing.results import Doubt
from xiaoman.dates.parsing.usual_hours import WAKING
from xiaoman.i18n import HAN


def resolve(parts: list[Part], text: str, now: datetime, owner_zone: ZoneInfo) -> Schedule:
    if unparsed := only(Unparsed, parts):
        raise Unsure(unparsed[0].doubt)
    if len(parts) == 1 and isinstance(parts[0], Length):  # 十分钟提醒我, "a timer for 10 minutes"
        parts = [later_by(parts[0], now.astimezone(owner_zone))]
    now = now.astimezone(UTC)
    if has(parts, Delay):
        return _delayed(parts, now, owner_zone)
    zone = _zone(parts, now, owner_zone)
    parts = make_exact(parts, text, now.astimezone(zone))
    clocks = _clocks(parts, text) if has(parts, ClockTime) else []
    if has(parts, Repeat):
        schedule = Repeating.of(parts, now, zone).schedule(clocks)
        if not upcoming(schedule, now, owner_zone, 1):
            raise Unsure(Doubt.PAST)
        return schedule
    if set(only(Mark, parts)) - {Mark.BOTH_HALVES} or has(parts, Length):
        raise Unsure
    return once(parts, clocks, now, zone)


def _delayed(parts: list[Part], now: datetime, owner_zone: ZoneInfo) -> Once:
    today = now.astimezone(owner_zone).date()
    delay, *others = [
        part for part in parts if part not in (DateRange(today, today), Mark.ANY_TIME)
    ]
    if others or not isinstance(delay, Delay):
        raise Unsure
    return Once((now + timedelta(seconds=delay.seconds),))


def _zone(parts: list[Part], now: datetime, owner_zone: ZoneInfo) -> ZoneInfo:
    named = at_most_one(Zone, parts)
    zone = ZoneInfo(named.key) if named else owner_zone
    near = any(span.from_today and span.first == span.last for span in only(DateRange, parts))
    if near and now.astimezone(zone).date() != now.astimezone(owner_zone).date():
        raise Unsure(Doubt.WHICH_DAY)  # whose tomorrow?
    return zone


def _clocks(parts: list[Part], text: str) -> list[PossibleMinutes]:
    """Settles the am or pm where the rest of the sentence leaves no real doubt."""
    dated = has(parts, DateRange, Days, Repeat)
    clocks = possible_minutes(parts)
    if Mark.BOTH_HALVES in parts:
        return clocks
    on_24_hours = any(candidates[0] >= 13 * HOUR for candidates in clocks) and HAN.search(text)
    settled = []
    for clock, candidates in zip(only(ClockTime, parts), clocks, strict=True):
        waking = WAKING.search(text) and 4 <= clock.hour < 12
        written = clock.style == "digits" and clock.hour >= 6 and HAN.search(text)
        as_said = waking or on_24_hours or (dated and (written or clock.hour == 12))
        settled.append(candidates[:1] if as_said else candidates)
    return settled
