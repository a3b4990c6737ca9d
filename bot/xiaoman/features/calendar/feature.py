"""The calendar's hooks. Without a calendar there are none, and nothing is imported."""

from collections.abc import Callable

from xiaoman.component import component
from xiaoman.feature import Feature, Parts, Turn
from xiaoman.session.own_words import OwnWords
from xiaoman.workspace.permissions.decision import decide_for
from xiaoman_harness.policy import Intent, Risk, Verdict
from xiaoman_harness.tools import Tool


@component
class CalendarFeature(Feature):
    """The hooks, and today's events for a check-in's prompt."""

    today: Callable[[], str] = lambda: ""


def build(parts: Parts) -> CalendarFeature:
    settings = parts.settings
    if not (settings.daily.calendar_url or settings.caldav.is_set_up):
        return CalendarFeature()
    from xiaoman.features.calendar.calendars import Calendars
    from xiaoman.features.calendar.today import TodaysEvents
    from xiaoman.features.calendar.tools import CalendarTools, calendar, delete_event, save_event

    calendars = Calendars.of(settings)
    today = TodaysEvents(calendars, parts.clock)
    offered = [calendar, save_event, delete_event] if calendars.account else [calendar]

    def tools(turn: Turn) -> list[Tool]:
        words = OwnWords.of(turn)
        subject = CalendarTools(calendars, parts.clock, turn.language, words, today.changed.set)
        return [tool.bind(subject) for tool in offered]

    reading = decide_for(settings.permissions, "calendar", "daily", Intent(Risk.READ))
    if reading.verdict is not Verdict.ALLOW:  # a rule against the tool covers the note too
        return CalendarFeature(tools=tools)
    return CalendarFeature(tools=tools, note=today.note, jobs=[today.keep_fresh], today=today.line)
