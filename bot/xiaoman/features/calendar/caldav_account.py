"""The CalDAV client. It is an extra, and is imported at the first request."""

import asyncio
import contextlib
import hashlib
import logging
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from xiaoman.component import component
from xiaoman.i18n.markup import one_line
from xiaoman.settings.sections.mail import CalDavSettings
from xiaoman.workspace.network.causes import connection_failure
from xiaoman_desktop.extras import install_command
from xiaoman_harness.tools import ToolFailure, ToolUncertain

T = TypeVar("T")

SECONDS = 20
LONGEST_NAME = 60


@dataclass(frozen=True)
class EventFile:
    """One event or series, as the server stores it."""

    url: str
    etag: str | None
    data: bytes
    is_own: bool
    """It is in the owner's own calendar, and not in a shared or subscribed one."""

    @property
    def source(self) -> str:
        return hashlib.sha256(self.url.encode()).hexdigest()[:6]


class Found(NamedTuple):
    """The events of the calendars that could be read."""

    files: list[EventFile]
    failures: str = ""
    """The names of the other calendars, each with the cause. A stranger may choose a name."""
    all_failed: bool = False


@component
class CalDavAccount:
    """The owner's calendars on a CalDAV server. Each method raises `ToolFailure`."""

    settings: CalDavSettings

    async def own_calendar(self) -> str:
        """The name of the calendar that new events go to."""
        return self._own(await asyncio.to_thread(self._with_client, _calendars))[0]

    async def files(self, start: datetime, end: datetime) -> Found:
        def search(client: Any) -> Found:
            from caldav.elements.dav import GetEtag

            calendars = _calendars(client)
            own = [calendar for _, calendar in self._candidates(calendars)]
            files: list[EventFile] = []
            causes = []
            for name, calendar in calendars:
                try:
                    files += [
                        EventFile(
                            str(found.url),
                            found.props.get(GetEtag.tag),
                            found.data.encode(),
                            is_own=len(own) == 1 and calendar is own[0],
                        )
                        for found in calendar.search(
                            event=True, start=start, end=end, props=[GetEtag()], post_filter=False
                        )
                    ]
                except _request_errors() as error:
                    causes.append(f'"{one_line(name, LONGEST_NAME)}" ({self._cause(error)})')
            return Found(files, ", ".join(causes), all_failed=len(causes) == len(calendars))

        return await asyncio.to_thread(self._with_client, search)

    async def write(self, file: EventFile | None, text: str) -> None:
        """Without a file it adds one, and without text it deletes it. No newer version is lost."""

        def change(client: Any) -> None:
            headers = {"Content-Type": "text/calendar; charset=utf-8"}
            if file is None:
                folder = str(self._own(_calendars(client))[1].url).rstrip("/")
                url, headers["If-None-Match"] = f"{folder}/{uuid.uuid4()}.ics", "*"
            else:
                url = file.url
                headers |= {"If-Match": file.etag} if file.etag else {}
                _calendars(client)  # logs in, so that only the change itself can be in doubt
            try:
                status = client.request(url, "PUT" if text else "DELETE", text, headers).status
            except OSError:
                raise ToolUncertain(f"{self._host} did not confirm the change") from None
            if status == 412:
                raise ToolFailure("the event has changed meanwhile; read it again")
            if status in (500, 502, 504):
                raise ToolUncertain(f"{self._host} did not confirm the change")
            if status >= 300:
                raise ToolFailure(f"{self._host} refused the request: HTTP {status}")

        await asyncio.to_thread(self._with_client, change)

    @property
    def _host(self) -> str:
        return urlsplit(self.settings.url or "").hostname or ""

    def _cause(self, error: Exception) -> str:
        if isinstance(error, OSError):
            return connection_failure(self._host, error)
        status = getattr(error, "status", None)
        return f"HTTP {status}" if status else "the server's answer is not valid"

    def _candidates(self, calendars: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
        wanted = (self.settings.calendar or "").casefold()
        return [each for each in calendars if wanted in ("", each[0].strip().casefold())]

    def _own(self, calendars: list[tuple[str, Any]]) -> tuple[str, Any]:
        if not calendars:
            raise ToolFailure(f"the account on {self._host} has no calendar yet")
        if len(found := self._candidates(calendars)) != 1:
            names = ", ".join(name for name, _ in calendars)
            raise ToolFailure(f"name your own calendar in Settings, one of: {names}")
        return found[0]

    def _with_client(self, work: Callable[[Any], T]) -> T:
        settings, host = self.settings, self._host
        if not find_spec("caldav"):
            raise ToolFailure(f"the mail extra is not installed; run {install_command('mail')}")
        if not (settings.url and settings.username and settings.password):
            raise ToolFailure("a calendar needs a server, a user name and a password")
        logging.getLogger("caldav").setLevel(logging.CRITICAL + 1)  # its warnings quote events
        from caldav.davclient import DAVClient
        from caldav.lib.error import AuthorizationError

        try:
            with DAVClient(
                settings.url,
                username=settings.username,
                password=settings.password.get_secret_value(),
                timeout=SECONDS,
                enable_rfc6764=False,  # no DNS record may send the password elsewhere
                require_tls=False,  # the settings have checked that
            ) as client:
                return work(client)
        except AuthorizationError as error:
            if error.status == 403:
                raise ToolFailure(f"{host} does not allow this account to do that") from None
            raise ToolFailure(
                f"{host} refused the login. Use an app password or authorisation code, and "
                "switch CalDAV on in the account's settings"
            ) from None
        except OSError as error:
            raise ToolFailure(connection_failure(host, error)) from None
        except _request_errors():
            raise ToolFailure(
                f"{host} does not answer as a CalDAV server at that address"
            ) from None


def _calendars(client: Any) -> list[tuple[str, Any]]:
    """Those that may hold events, each with its name.

    One that fails stays in the list, or a shared calendar could be taken for the owner's only one.
    """
    found = []
    for calendar in client.principal().calendars():
        name, holds_events = str(calendar.id), True
        with contextlib.suppress(*_request_errors()):
            name = calendar.get_display_name() or name
            holds_events = "VEVENT" in calendar.get_supported_components()
        if holds_events:
            found.append((name, calendar))
    return found


def _request_errors() -> tuple[type[Exception], ...]:
    """What the library raises when a request fails, or its answer is not CalDAV."""
    from caldav.lib.error import DAVError
    from lxml.etree import XMLSyntaxError

    return OSError, DAVError, XMLSyntaxError, ValueError, TypeError, AttributeError
