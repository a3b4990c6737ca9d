"""One occurrence of an event, and how it is written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from xiaoman.i18n import Language, say

MOST_EVENTS = 300


@dataclass(frozen=True)
class Occurrence:
    """An event at one time, in the owner's zone. A series has many."""

    start: datetime
    end: datetime
    is_all_day: bool
    title: str
    place: str = ""
    notes: str = ""
    people: tuple[str, ...] = ()
    """The organiser and the guests."""
    repeats: bool = False
    is_outside: bool = True
    """A stranger may have worded it."""
    source: str = ""
    """Stands for its file on the CalDAV server. One from the feed has none."""

    @property
    def id(self) -> str:
        return f"{self.start:%Y%m%dT%H%M}-{self.source}" if self.source else ""

    def is_on(self, day: date) -> bool:
        midnight = datetime.combine(day, time(), self.start.tzinfo)
        return self.start.date() == day or self.start < midnight < self.end

    def when(self, language: Language = "en") -> str:
        def day(moment: datetime) -> str:
            weekday = say(language, "reminders.weekdays").split()[moment.weekday()]
            return say(language, "calendar.day", weekday=weekday, at=moment)

        def span(start: str, end: str) -> str:
            return say(language, "calendar.span", start=start, end=end)

        start, end = self.start, self.end
        if self.is_all_day:
            last = end - timedelta(days=1)  # the end itself is not part of it
            days = span(day(start), day(last)) if last > start else day(start)
            return say(language, "calendar.all_day", days=days)
        until = f"{end:%H:%M}" if end.date() == start.date() else f"{day(end)} {end:%H:%M}"
        begins = f"{day(start)} {start:%H:%M}"
        return span(begins, until) if end != start else begins

    def line(self, language: Language = "en") -> str:
        return f"{self.when(language)}: {self.title}" + (f" ({self.place})" if self.place else "")


@dataclass(frozen=True)
class Edit:
    """An occurrence as it is and as it shall be. A new one has no `old`, a deleted one no `new`."""

    old: Occurrence | None
    new: Occurrence | None
    now: datetime
    zone: ZoneInfo


@dataclass(frozen=True)
class Listing:
    """The events of some days, in order."""

    events: list[Occurrence]
    left_out: int
    unreadable: list[str]
    failed: dict[str, str] = field(default_factory=dict)
    """Each source that could not be read, with the cause."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        events = [event for part in parts for event in part.events]
        events.sort(key=lambda event: (event.start, event.end, event.title))
        return cls(
            events[:MOST_EVENTS],
            len(events[MOST_EVENTS:]) + sum(part.left_out for part in parts),
            [title for part in parts for title in part.unreadable],
            {name: cause for part in parts for name, cause in part.failed.items()},
        )

    @property
    def failures(self) -> str:
        return "; ".join(f"{name} cannot be read: {cause}" for name, cause in self.failed.items())

    def render(self, first: date, days: int, zone: ZoneInfo) -> str:
        lines = [f"{first} to {first + timedelta(days=days - 1)}, in {zone.key} time:"]
        for event in self.events:
            lines.append(event.line() + (f" id={event.id}" if event.id else ""))
            if days == 1 and (details := " ".join([*event.people[:10], *event.notes.split()])):
                lines.append(f"  {details[:600]}")
        lines += [] if self.events or self.unreadable or self.failed else ["No events."]
        if self.left_out:
            lines.append(f"{self.left_out} more are left out; ask for fewer days.")
        if self.unreadable:
            lines.append(f"Left out, as their dates cannot be read: {'; '.join(self.unreadable)}")
        if self.failed:
            lines.append(f"There may be more. Tell the owner that {self.failures}")
        return "\n".join(lines)


LISTING = TypeAdapter(Listing)
"""A child process answers in JSON."""
