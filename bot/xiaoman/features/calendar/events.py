"""Lists the events of iCalendar files. It runs in a child process."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from xiaoman.features.calendar.occurrence import LISTING, Listing, Occurrence
from xiaoman.home.text_files import decode

TRAILING_SPACE = re.compile(rb"(?<![ \t])[ \t]++(?=\n[^ \t])")  # before a fold, it is text
FOLD = re.compile(rb"\n+[ \t]")  # it may fall inside a character
NOT_A_FEED = "the calendar's address does not give an iCalendar feed; it may have been reset"
FROM_OUTSIDE = "X-XIAOMAN-OUTSIDE"
"""Marks an event that she worded with outside text in view."""


def events_in(
    files: Sequence[tuple[bytes, str, bool]], first: date, days: int, zone: ZoneInfo
) -> str:
    """A `Listing` as JSON. Each file comes with its source, and whether it is the owner's own."""
    start = datetime.combine(first, time(), zone)
    end = start + timedelta(days=days)
    found: list[Occurrence] = []
    unreadable: list[str] = []
    for data, source, is_own in files:
        try:
            all_series = series_in(data)
        except ValueError:
            if not source:
                raise
            all_series, unreadable = [], [*unreadable, "(a damaged event)"]
        for series in all_series:
            try:
                events = recurring_ical_events.of(series).between(start, end)
                if events and any(map(_has_unknown_zone, series.subcomponents)):
                    raise ValueError("it would be shown at the wrong hour")
                events = [event for event in events if not _is_cancelled(event)]
                found += [occurrence_of(event, series, zone, source, is_own) for event in events]
            except (ValueError, KeyError, TypeError, AttributeError):
                unreadable.append(_text(series.subcomponents[0], "SUMMARY") or "(no title)")
    return LISTING.dump_json(Listing.joined([Listing(found, 0, unreadable[:10])])).decode()


def series_in(feed: bytes) -> list[Any]:
    """A calendar for each event and its exceptions, so that a broken one spoils no other."""
    tidy = TRAILING_SPACE.sub(b"", b"\n".join(feed.strip().splitlines()))
    try:
        text = decode(FOLD.sub(b"", tidy)).content
        calendars: Any = icalendar.Calendar.from_ical(text.encode(), multiple=True)
    except ValueError:
        raise ValueError(NOT_A_FEED) from None
    if not calendars:
        raise ValueError(NOT_A_FEED)
    series: list[Any] = []
    for calendar in calendars:
        by_uid: dict[str, Any] = defaultdict(calendar.copy)  # its properties, without its events
        for number, event in enumerate(calendar.walk("VEVENT")):
            by_uid[str(event.get("UID", number))].add_component(event)
        series += by_uid.values()
    return series


def occurrence_of(
    event: Any, series: Any, zone: ZoneInfo, source: str = "", is_own: bool = False
) -> Occurrence:
    guests = event.get("ATTENDEE", [])
    people = [event.get("ORGANIZER"), *(guests if isinstance(guests, list) else [guests])]
    parts = series.walk("VEVENT")
    # Anyone can name the owner as an invitation's organiser, so any organiser counts.
    signs = ("ORGANIZER", "ATTENDEE", "URL", FROM_OUTSIDE)
    return Occurrence(
        _local(event.start, zone),
        _local(event.end, zone),
        is_all_day=not isinstance(event.start, datetime),
        title=_text(event, "SUMMARY") or "(no title)",
        place=_text(event, "LOCATION"),
        notes=str(event.get("DESCRIPTION", ""))[:2000],
        people=tuple(dict.fromkeys(re.sub("(?i)^mailto:", "", x)[:100] for x in people if x)),
        repeats=any(x in part for part in parts for x in ("RRULE", "RDATE", "RECURRENCE-ID")),
        is_outside=not is_own or any(sign in part for part in parts for sign in signs),
        source=source,
    )


def _local(moment: date, zone: ZoneInfo) -> datetime:
    if not isinstance(moment, datetime):
        return datetime.combine(moment, time(), zone)
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _has_unknown_zone(event: Any) -> bool:
    start = event["DTSTART"]
    return "TZID" in start.params and isinstance(start.dt, datetime) and not start.dt.tzinfo


def _is_cancelled(event: Any) -> bool:
    return _text(event, "STATUS").upper() == "CANCELLED"


def _text(event: Any, name: str) -> str:
    return " ".join(str(event.get(name, "")).split())[:200]
