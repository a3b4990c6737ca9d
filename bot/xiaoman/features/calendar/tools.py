"""The calendar tools."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from xiaoman.component import component
from xiaoman.features.calendar.caldav_account import EventFile
from xiaoman.features.calendar.calendars import DAY, Calendars
from xiaoman.features.calendar.occurrence import Edit, Occurrence
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import one_line
from xiaoman.process.parsers import run_parser
from xiaoman.session.own_words import OwnWords
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, exposed_action, tool

LONGEST_TITLE, LONGEST_NOTES = 200, 2000


@component
class CalendarTools:
    """What the calendar tools work with in one turn."""

    calendars: Calendars
    clock: Clock
    language: Language = "en"
    own_words: OwnWords | None = None
    changed: Callable[[], None] = lambda: None

    async def plan(
        self, id: str, title: str, start: str, end: str, place: str | None, notes: str | None
    ) -> tuple[EventFile | None, Occurrence | None, Occurrence]:
        """The event's file, and the event as it is and as it shall be."""
        if max(len(title), len(place or "")) > LONGEST_TITLE or len(notes or "") > LONGEST_NOTES:
            raise ToolFailure(f"a title has {LONGEST_TITLE} characters, notes {LONGEST_NOTES}")
        if not (id or (title.strip() and start)):
            raise ToolFailure("a new event needs a title and a start")
        file, old = await self.calendars.find(id) if id else (None, None)
        first, last, is_all_day = _times(start, end, old, self.calendars.zone)
        new = old or Occurrence(first, last, is_all_day, title="")
        new = replace(
            new,
            start=first,
            end=last,
            is_all_day=is_all_day,
            title=one_line(title) or new.title,
            place=new.place if place is None else one_line(place),
            notes=new.notes if notes is None else _plain(notes),
        )
        return file, old, new

    def intent(self, old: Occurrence | None, new: Occurrence | None, heading: str) -> Intent:
        event, lines = new or old, [heading]
        assert event
        if old and new:
            lines.append(say(self.language, "calendar.before", line=old.line(self.language)))
            lines.append(say(self.language, "calendar.after", line=new.line(self.language)))
        else:
            lines.append(event.line(self.language))
        if new and new.notes != (old.notes if old else ""):
            lines.append(say(self.language, "calendar.notes", notes=new.notes or "-"))
        lines += [say(self.language, "calendar.only_this_one")] * event.repeats
        people = ", ".join(event.people)
        lines += [say(self.language, "calendar.people", people=people)] * bool(people)
        warning = say(self.language, "calendar.may_notify") if people else ""
        return Intent(Risk.OUTWARD, event.title, "\n".join(lines), warning)

    async def apply(
        self, file: EventFile | None, old: Occurrence | None, new: Occurrence | None
    ) -> None:
        assert self.calendars.account
        edit = Edit(old, new, self.clock.now(), self.calendars.zone)
        text = await run_parser(f"{__package__}.editing:edited", file.data if file else b"", edit)
        try:
            await self.calendars.account.write(file, text)
        finally:
            self.changed()


# A plain read to the policy: only dates are sent, and only to the owner's own server.
@tool(effect=Effect.READ, family="daily", foreign=True, parallel=True)
async def calendar(
    tools: CalendarTools,
    start: date | None = None,
    days: Annotated[int, Field(ge=1, le=366)] = 7,
) -> str:
    """The owner's calendar, from `start` or today. One day also shows notes."""
    zone = tools.calendars.zone
    first = start or tools.clock.now().astimezone(zone).date()
    listing = await tools.calendars.between(first, days)
    if tools.calendars.all_failed(listing):
        raise ToolFailure(listing.failures)
    return listing.render(first, days, zone)


async def _saving(tools: CalendarTools, **arguments: Any) -> Intent:
    _, old, new = await tools.plan(**arguments)
    if old:
        return tools.intent(old, new, say(tools.language, "calendar.change"))
    assert tools.calendars.account
    name = await tools.calendars.account.own_calendar()
    return tools.intent(None, new, say(tools.language, "calendar.add", name=name))


@tool(effect=Effect.ONCE, family="daily", intent=_saving, timeout=180)
async def save_event(
    tools: CalendarTools,
    title: str = "",
    start: str = "",
    end: str = "",
    place: str | None = None,
    notes: str | None = None,
    id: str = "",
) -> str:
    """Add an event, or with `id` change the given fields of one. The owner is first shown it for
    approval; nobody is invited. start, end: 2026-03-01T15:00 in the owner's zone, or dates for
    whole days."""
    file, old, new = await tools.plan(id, title, start, end, place, notes)
    is_owners = tools.own_words and tools.own_words.has_words(title)
    is_outside = bool(title and exposed_action() and not is_owners)
    await tools.apply(file, old, replace(new, is_outside=is_outside))
    return f"Saved for {new.when()}."


async def _deleting(tools: CalendarTools, id: str) -> Intent:
    _, old = await tools.calendars.find(id)
    return tools.intent(old, None, say(tools.language, "calendar.delete"))


@tool(effect=Effect.ONCE, family="daily", intent=_deleting, timeout=180)
async def delete_event(tools: CalendarTools, id: str) -> str:
    """Delete an event, after approval. Of a series, only that one."""
    await tools.apply(*await tools.calendars.find(id), None)
    return "Deleted."


def _times(
    start: str, end: str, old: Occurrence | None, zone: ZoneInfo
) -> tuple[datetime, datetime, bool]:
    """The start, the end, and whether it is all day. A moved event keeps its length."""
    first, is_all_day = (old.start, old.is_all_day) if old and not start else _moment(start, zone)
    if end:
        last, is_a_date = _moment(end, zone)
        if is_a_date != is_all_day or last + DAY * is_all_day <= first:
            raise ToolFailure("end must be after start, and both be dates or both have a time")
        return first, last + DAY * is_all_day, is_all_day
    if old and old.is_all_day == is_all_day:
        # By the wall clock, since a day may have 23 hours.
        length = old.end.replace(tzinfo=None) - old.start.replace(tzinfo=None)
        return first, first + length if start else old.end, is_all_day
    return first, first + (DAY if is_all_day else timedelta(hours=1)), is_all_day


def _moment(text: str, zone: ZoneInfo) -> tuple[datetime, bool]:
    try:
        if len(text := text.strip()) <= len("2026-03-01"):
            return datetime.combine(date.fromisoformat(text), time(), zone), True
        moment = datetime.fromisoformat(text).replace(second=0, microsecond=0)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone), False
    except (ValueError, OverflowError):
        raise ToolFailure(f"{text[:40]!r} is not like 2026-03-01T15:00 or 2026-03-01") from None


def _plain(text: str) -> str:
    """iCalendar allows no control characters."""
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join("".join(c for c in line if c >= " " and c != "\x7f") for line in lines).strip()
