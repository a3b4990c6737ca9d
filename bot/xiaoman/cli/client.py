"""Connects a local client to the service, which is started in this process unless one runs."""

import asyncio
import contextlib
import itertools
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import aiohttp

from xiaoman.cli.signals import on_signal
from xiaoman.errors import UserError
from xiaoman.home import Home, HomeInUse
from xiaoman.home.address import ServiceAddress
from xiaoman.home.logs import logging_to
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json, well_formed

SECONDS_TO_START = 30
GONE = "The service stopped. What it had stored will be answered when it runs again."

Socket = aiohttp.ClientWebSocketResponse


class ChatClient:
    """The terminal's WebSocket. With `reconnect`, it outlasts a restart and gets a new `hello`."""

    def __init__(
        self, socket: Socket, reconnect: Callable[[], Awaitable[Socket | None]] | None = None
    ) -> None:
        self._socket, self._reconnect = socket, reconnect
        self._ids = itertools.count(1)
        self._stops: list[asyncio.Task[int]] = []
        self.reconnects = 0

    async def say(self, text: str, **options: str | bool | None) -> int:
        number = next(self._ids)
        if self._socket.closed:
            await self._reopen()
        try:
            await self._socket.send_json({"id": number, "text": well_formed(text), **options})
        except ConnectionError:
            raise UserError("The service has stopped, so that was not sent.") from None
        return number

    async def frame(self) -> Json:
        while (received := await self._socket.receive()).type is not aiohttp.WSMsgType.TEXT:
            if not await self._reopen():
                raise UserError(GONE)
        if (frame := dict(received.json()))["type"] == "error":
            raise UserError(frame["text"])
        return frame

    def stopping_on_ctrl_c(self) -> contextlib.AbstractContextManager[None]:
        return on_signal(
            signal.SIGINT, lambda: self._stops.append(asyncio.create_task(self.say("/stop")))
        )

    async def aclose(self) -> None:
        await self._socket.close()

    async def _reopen(self) -> bool:
        if self._reconnect and (socket := await self._reconnect()):
            self._socket, self.reconnects = socket, self.reconnects + 1
            return True
        return False


@contextlib.asynccontextmanager
async def connected(settings: Settings, screen: bool) -> AsyncIterator[ChatClient]:
    """Without a `screen`, a service started here serves local clients only."""
    with logging_to(settings.home):
        async with contextlib.AsyncExitStack() as stack:
            http = await stack.enter_async_context(aiohttp.ClientSession())
            reconnect = partial(_reconnect, http, settings.home) if screen else None
            for _ in range(SECONDS_TO_START * 10):  # another one may be starting, or stopping
                address = await _host_or_find(stack, settings, one_shot=not screen)
                if address and (socket := await _connect(http, address, screen)):
                    async with contextlib.aclosing(ChatClient(socket, reconnect)) as client:
                        yield client
                    return
                await asyncio.sleep(0.1)
            raise UserError(
                f"Another Xiaoman holds {settings.home.path} but does not answer. Stop it."
            )


async def _host_or_find(
    stack: contextlib.AsyncExitStack, settings: Settings, one_shot: bool
) -> ServiceAddress | None:
    if settings.home.is_in_use():
        return ServiceAddress.read(settings.home)
    from xiaoman.server.host import hosted  # the whole service, which a client alone never needs

    try:
        host = await stack.enter_async_context(hosted(settings, Clock(), one_shot=one_shot))
    except HomeInUse:  # another one was quicker
        return None

    async def wait_for_other_clients(failure: object, *_: object) -> None:
        if one_shot and not failure:  # a second `ask` may be using this process as its service
            await host.service.replies.nobody_waits()

    stack.push_async_exit(wait_for_other_clients)
    return host.address


async def _reconnect(http: aiohttp.ClientSession, home: Home) -> Socket | None:
    """A service that restarts keeps its lock on the home. One that has stopped does not."""
    for _ in range(SECONDS_TO_START * 10):
        await asyncio.sleep(0.1)
        if not home.is_in_use():
            break
        address = ServiceAddress.read(home)
        if address and (socket := await _connect(http, address, screen=True)):
            return socket
    return None


async def _connect(
    http: aiohttp.ClientSession, address: ServiceAddress, screen: bool
) -> Socket | None:
    url = f"{address.url}/api/chat{'?screen' if screen else ''}"
    try:
        return await http.ws_connect(url, headers=address.headers, max_msg_size=0)
    except aiohttp.ClientError:
        return None
