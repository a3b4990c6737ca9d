"""Reads the feed and the CalDAV account as one calendar."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import SecretStr

from xiaoman.features.calendar.caldav_account import CalDavAccount, EventFile
from xiaoman.features.calendar.occurrence import LISTING, Listing, Occurrence
from xiaoman.process.parsers import run_parser
from xiaoman.settings import Settings
from xiaoman.workspace.network.address_guard import AddressGuard, parse_web_url
from xiaoman.workspace.network.fetch import fetch
from xiaoman_harness.tools import ToolFailure

FEED_MEGABYTES = 20
DAY = timedelta(days=1)


@dataclass(frozen=True)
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
        return len(listing.failed) == bool(self.feed) + bool(self.account)

    async def between(self, first: date, days: int) -> Listing:
        """What can be read. The listing names each source that cannot."""
        parts = await asyncio.gather(
            _or_failure("the CalDAV account", self._in_account(first, days)),
            _or_failure("the feed", self._in_feed(first, days)),
        )
        return Listing.joined(parts)

    async def find(self, id: str) -> tuple[EventFile, Occurrence]:
        """An id holds the occurrence's day, so it is found again with nothing stored."""
        unknown = ToolFailure(f"there is no event {id[:40]}; `calendar` gives the present ids")
        try:
            day = date.fromisoformat(id[:8])
        except ValueError:
            raise unknown from None
        for file in await self._files(day, 1):
            if id.endswith(f"-{file.source}"):
                listing = await self._parse([(file.data, file.source, file.is_own)], day, 1)
                if event := next((each for each in listing.events if each.id == id), None):
                    return file, event
        raise unknown

    async def _in_account(self, first: date, days: int) -> Listing:
        files = [(x.data, x.source, x.is_own) for x in await self._files(first, days)]
        return await self._parse(files, first, days)

    async def _in_feed(self, first: date, days: int) -> Listing:
        if not self.feed:
            return Listing([], 0, [])
        url = parse_web_url(self.feed.get_secret_value())
        feed = await fetch(self.guard.trusting(url), url, megabytes=FEED_MEGABYTES)
        return await self._parse([(feed.body, "", False)], first, days)

    async def _files(self, first: date, days: int) -> list[EventFile]:
        # A day more on each side: the server reads all-day events in a zone of its own.
        start = datetime.combine(first, time(), self.zone)
        end = start + DAY * days
        return await self.account.files(start - DAY, end + DAY) if self.account else []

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
