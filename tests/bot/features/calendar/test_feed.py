import asyncio
from dataclasses import replace
from datetime import date
from zoneinfo import ZoneInfo

import pytest
from pydantic import SecretStr

from support.service import free_port
from support.site import call
from support.waiting import eventually
from xiaoman.features.calendar.caldav_account import CalDavAccount
from xiaoman.features.calendar.calendars import Calendars
from xiaoman.features.calendar.events import events_in
from xiaoman.features.calendar.occurrence import LISTING
from xiaoman.features.calendar.today import TodaysEvents
from xiaoman.features.calendar.tools import CalendarTools, calendar
from xiaoman.settings.sections.daily import DailySettings
from xiaoman.settings.sections.mail import CalDavSettings
from xiaoman_harness.tools import ToolFailure

FEED = """BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:standup
SUMMARY:Stand-up
DTSTART;TZID=America/New_York:20260105T090000
DTEND;TZID=America/New_York:20260105T093000
RRULE:FREQ=WEEKLY;BYDAY=MO,WE,FR
EXDATE;TZID=America/New_York:20260304T090000
END:VEVENT
BEGIN:VEVENT
UID:standup
RECURRENCE-ID;TZID=America/New_York:20260306T090000
SUMMARY:Stand-up
STATUS:CANCELLED
DTSTART;TZID=America/New_York:20260306T090000
END:VEVENT
BEGIN:VEVENT
UID:trip
SUMMARY:回老家
DTSTART;VALUE=DATE:20260307
DTEND;VALUE=DATE:20260309
END:VEVENT
BEGIN:VEVENT
UID:dentist
SUMMARY:看牙
LOCATION:口腔医院\\, 三楼
DTSTART;TZID=China Standard Time:20260303T150000
DURATION:PT1H
END:VEVENT
BEGIN:VEVENT
UID:floating
SUMMARY:Run
DTSTART:20260302T063000
END:VEVENT
END:VCALENDAR
"""
EXPECTED = """2026-03-02 to 2026-03-09, in Asia/Shanghai time:
Mon 2026-03-02 06:30: Run
Mon 2026-03-02 22:00 to 22:30: Stand-up
Tue 2026-03-03 15:00 to 16:00: 看牙 (口腔医院, 三楼)
Sat 2026-03-07 to Sun 2026-03-08 all day: 回老家
Mon 2026-03-09 21:00 to 21:30: Stand-up"""
PATH = "/private-s3cret/basic.ics"
ZONE = ZoneInfo("Asia/Shanghai")


@pytest.fixture
def tools(site, names, clock):
    return CalendarTools(Calendars(SecretStr(site.url + PATH), None, names.guard(), ZONE), clock)


def read(feed):
    week = date(2026, 3, 2), 8, ZONE
    return LISTING.validate_json(events_in([(feed, "", False)], *week)).render(*week)


def test_a_feed_in_gbk_and_a_fold_inside_a_character_lose_no_letter():
    name = "看牙".encode()
    assert read(FEED.encode().replace(name, name[:2] + b"\r\n " + name[2:])) == EXPECTED
    assert read(FEED.encode("gbk")) == EXPECTED


async def test_the_week_is_on_the_owners_clock_across_a_change_to_summer_time(tools, site):
    site.file(PATH, FEED.encode(), "text/calendar")
    assert await call(calendar, tools, days=8) == EXPECTED


@pytest.mark.parametrize("line_end", ["\r\n", "\r", "  \n"])
def test_a_feed_reads_the_same_however_it_was_saved(line_end):
    assert read(FEED.replace("\n", line_end).encode("utf-8-sig") + b"\r\n\r\n") == EXPECTED


@pytest.mark.parametrize(
    "broken", ["DTSTART:tomorrow", "DTSTART;TZID=Atlantis:20260302T063000", "DTSTAMP:20260302"]
)
def test_a_broken_event_is_named_and_spoils_no_other(broken):
    answer = read(FEED.replace("DTSTART:20260302T063000", broken).encode())
    assert answer.endswith("dates cannot be read: Run")
    assert "看牙" in answer


async def test_a_day_whose_only_event_is_broken_is_not_called_free(site, names, clock):
    feed = FEED.partition("BEGIN:VEVENT")[0] + FEED[FEED.rindex("BEGIN:VEVENT") :]
    site.file(PATH, feed.replace("20260302T063000", "tomorrow").encode(), "text/calendar")
    today = TodaysEvents(Calendars(SecretStr(site.url + PATH), None, names.guard(), ZONE), clock)
    reading = asyncio.create_task(today.keep_fresh())
    await eventually(today.line)
    reading.cancel()
    assert today.line().endswith(": some events' dates cannot be read]")


async def test_a_day_is_no_longer_called_free_once_its_feed_fails(tools, site, clock):
    site.file(PATH, b"BEGIN:VCALENDAR\nEND:VCALENDAR", "text/calendar")
    today = TodaysEvents(tools.calendars, clock)
    reading = asyncio.create_task(today.keep_fresh())
    assert (await eventually(today.line)).endswith(": free]")

    site.redirect(PATH, "/gone")
    today.changed.set()
    await eventually(lambda: "free" not in today.line())
    reading.cancel()
    assert "cannot be read" in today.line()


async def test_the_feed_is_shown_although_the_account_fails(tools, site):
    site.file(PATH, FEED.encode(), "text/calendar")
    settings = CalDavSettings(url=f"http://127.0.0.1:{free_port()}/", username="a", password="b")
    calendars = replace(tools.calendars, account=CalDavAccount(settings))
    answer = await call(calendar, replace(tools, calendars=calendars), days=8)
    assert answer.startswith(EXPECTED)
    assert "the CalDAV account cannot be read" in answer


@pytest.mark.parametrize("body", [b"", b"<html>Sign in</html>", FEED.encode()[:400]])
def test_what_is_not_a_whole_feed_is_not_an_empty_week(body):
    with pytest.raises(ValueError, match="does not give an iCalendar feed"):
        read(body)


async def test_no_failure_gives_the_feeds_address_away(tools, site, private, caplog):
    for target in (PATH, private.url + PATH, "/gone"):
        site.redirect(PATH, target)
        with pytest.raises(ToolFailure) as failure:
            await call(calendar, tools)
        assert "s3cret" not in f"{failure.value} {tools} {caplog.text}"
    assert not private.visits


def test_a_webcal_link_is_fetched_over_https():
    settings = DailySettings(calendar_url="webcal://cal.example/a.ics")
    assert settings.calendar_url.get_secret_value() == "https://cal.example/a.ics"
