"""Reads the feed and the CalDAV account as one calendar."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from xiaoman.component import component
from xiaoman.features.calendar.caldav_account import CalDavAccount, EventFile, Found
from xiaoman.features.calendar.occurrence import LISTING, Listing, Occurrence
from xiaoman.process.parsers import run_parser
from xiaoman.settings import Settings
from xiaoman.workspace.network.address_guard import AddressGuard, parse_web_url
from xiaoman.workspace.network.fetch import fetch
from xiaoman_harness.tools import ToolFailure

FEED_MEGABYTES = 20
DAY = timedelta(days=1)
# Every prompt may have these, so a calendar's name, which a stranger may choose, is in the cause.
FEED, ACCOUNT, PART_OF_THE_ACCOUNT = "the feed", "the CalDAV account", "a CalDAV calendar"


@component
class Calendars:
    """All of the owner's calendars."""

    feed: SecretStr | None
    account: CalDavAccount | None
    guard: AddressGuard
    zone: ZoneInfo

    @classmethod
    def of(cls, settings: Settings) -> Self:
        account = CalDavAccount(settings.caldav) if settings.caldav.is_set_up else None
        guard = AddressGuard.of(settings.web)
        return cls(settings.daily.calendar_url, account, guard, settings.timezone)

    def all_failed(self, listing: Listing) -> bool:
        return len(listing.failed.keys() & {FEED, ACCOUNT}) == bool(self.feed) + bool(self.account)

    async def between(self, first: date, days: int) -> Listing:
        """What can be read. The listing names each source that cannot."""
        parts = await asyncio.gather(
            _or_failure(ACCOUNT, self._in_account(first, days)),
            _or_failure(FEED, self._in_feed(first, days)),
        )
        return Listing.joined(parts)

    async def find(self, id: str) -> tuple[EventFile, Occurrence]:
        """An id holds the occurrence's day, so it is found again with nothing stored."""
        unknown = ToolFailure(f"there is no event {id[:40]}; `calendar` gives the present ids")
        try:
            day = date.fromisoformat(id[:8])
        except ValueError:
            raise unknown from None
        found = await self._files(day, 1)
        for file in found.files:
            if id.endswith(f"-{file.source}"):
                listing = await self._parse([(file.data, file.source, file.is_own)], day, 1)
                if event := next((each for each in listing.events if each.id == id), None):
                    return file, event
        if found.failures:
            raise ToolFailure("it may be in a calendar that cannot be read; `calendar` names it")
        raise unknown

    async def _in_account(self, first: date, days: int) -> Listing:
        files, failures, all_failed = await self._files(first, days)
        listing = await self._parse([(x.data, x.source, x.is_own) for x in files], first, days)
        source = ACCOUNT if all_failed else PART_OF_THE_ACCOUNT
        return replace(listing, failed={source: failures}) if failures else listing

    async def _in_feed(self, first: date, days: int) -> Listing:
        if not self.feed:
            return Listing([], 0, [])
        url = parse_web_url(self.feed.get_secret_value())
        feed = await fetch(self.guard.trusting(url), url, megabytes=FEED_MEGABYTES)
        return await self._parse([(feed.body, "", False)], first, days)

    async def _files(self, first: date, days: int) -> Found:
        # A day more on each side: the server reads all-day events in a zone of its own.
        start = datetime.combine(first, time(), self.zone)
        end = start + DAY * days
        return await self.account.files(start - DAY, end + DAY) if self.account else Found([])

    async def _parse(self, files: list[tuple[bytes, str, bool]], first: date, days: int) -> Listing:
        if not files:
            return Listing([], 0, [])
        function = f"{__package__}.events:events_in"
        return LISTING.validate_json(await run_parser(function, files, first, days, self.zone))


async def _or_failure(source: str, reading: Awaitable[Listing]) -> Listing:
    try:
        return await reading
    except ToolFailure as failure:
        return Listing([], 0, [], {source: str(failure)})
