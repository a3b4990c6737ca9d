"""Feishu's "long connection": protobuf frames over a WebSocket.

lark-oapi's own client takes over the event loop, acknowledges from a synchronous handler and
never notices a dead connection, so only its `Frame` is used.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

import aiohttp
import lark_oapi.ws.const as const  # `from` would run the package's `__init__`
from lark_oapi.ws.pb.google.protobuf.message import DecodeError
from lark_oapi.ws.pb.pbbp2_pb2 import Frame

from xiaoman_adapters.channel import ChannelError, NeedsOwner, TryLater
from xiaoman_adapters.feishu.api import FeishuApi

CONTROL = 0
DEFAULT_PING_SECONDS = 120
MAX_UNFINISHED_EVENTS = 32
CONSOLE_SECONDS = 60  # the fix is often made in Feishu's console, with no restart here


@dataclass(frozen=True)
class SocketEvent:
    """One whole event, with what its acknowledgement needs."""

    payload: bytes
    last_frame: Frame
    arrived_at: float


class EventSocket:
    """An open WebSocket: it receives events, acknowledges them and sends pings."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, endpoint: dict[str, Any]) -> None:
        self._socket = socket
        self._service = int(parse_qs(urlsplit(endpoint["URL"]).query)[const.SERVICE_ID][0])
        self._ping_seconds: float = DEFAULT_PING_SECONDS
        self._interval_changed = asyncio.Event()
        self._configure(endpoint.get("ClientConfig") or {})
        self._unfinished: dict[str, dict[int, bytes]] = {}

    async def keep_pinging(self) -> None:
        ping = Frame(SeqID=0, LogID=0, service=self._service, method=CONTROL)
        ping.headers.add(key=const.HEADER_TYPE, value="ping")
        while True:
            self._interval_changed.clear()
            await self._write(ping)
            with suppress(TimeoutError):
                async with asyncio.timeout(self._ping_seconds):
                    await self._interval_changed.wait()

    async def receive(self) -> SocketEvent:
        """The next whole event."""
        while True:
            frame = await self._read()
            headers = {header.key: header.value for header in frame.headers}
            kind = headers.get(const.HEADER_TYPE)
            if kind == "pong" and frame.payload:
                self._configure(json.loads(frame.payload))
            elif kind == "event" and (payload := self._join(headers, frame.payload)):
                return SocketEvent(payload, frame, time.monotonic())

    async def acknowledge(self, event: SocketEvent) -> None:
        frame = event.last_frame
        taken_ms = round(1000 * (time.monotonic() - event.arrived_at))
        frame.headers.add(key=const.HEADER_BIZ_RT, value=str(taken_ms))
        frame.payload = json.dumps({"code": HTTPStatus.OK}).encode()
        await self._write(frame)

    def _configure(self, settings: dict[str, Any]) -> None:
        if (seconds := settings.get("PingInterval")) and seconds != self._ping_seconds:
            self._ping_seconds = seconds
            self._interval_changed.set()  # or a shorter interval would look like a timeout

    def _join(self, headers: dict[str, str], part: bytes) -> bytes | None:
        event = headers.get(const.HEADER_MESSAGE_ID, "")
        parts = self._unfinished.setdefault(event, {})
        parts[int(headers.get(const.HEADER_SEQ, 0))] = part
        if len(parts) >= int(headers.get(const.HEADER_SUM, 1)):
            del self._unfinished[event]
            return b"".join(parts[number] for number in sorted(parts))
        if len(self._unfinished) > MAX_UNFINISHED_EVENTS:
            del self._unfinished[next(iter(self._unfinished))]  # unacknowledged: it comes again
        return None

    async def _read(self) -> Frame:
        try:
            message = await self._socket.receive(timeout=2 * self._ping_seconds)
        except TimeoutError:
            raise TryLater("Feishu has stopped answering pings") from None
        except ConnectionError:  # from answering a ping that came just before the end
            raise TryLater("Feishu closed the connection") from None
        if message.type != aiohttp.WSMsgType.BINARY:
            raise TryLater("Feishu closed the connection")
        try:
            return Frame.FromString(message.data)
        except DecodeError:
            raise TryLater("Feishu sent a frame that cannot be read") from None

    async def _write(self, frame: Frame) -> None:
        with suppress(ConnectionError):  # the reader fails too, and reports it
            await self._socket.send_bytes(frame.SerializeToString())


@asynccontextmanager
async def connect(api: FeishuApi) -> AsyncIterator[EventSocket]:
    endpoint = await _endpoint(api)
    try:
        socket = await api.transport.session.ws_connect(endpoint["URL"])
    except aiohttp.WSServerHandshakeError as error:
        raise _refusal(error) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise TryLater(f"Feishu's socket cannot be reached ({type(error).__name__})") from None
    async with socket:
        yield EventSocket(socket, endpoint)


async def _endpoint(api: FeishuApi) -> dict[str, Any]:
    """Each address is good for one connection."""
    response = await api.socket_endpoint()
    body = response.json() or {}
    code = body.get("code")
    if response.status != HTTPStatus.OK or code in (None, const.SYSTEM_BUSY, const.INTERNAL_ERROR):
        raise TryLater(f"Feishu is busy (HTTP {response.status}, code {code})")
    if code != const.OK:
        refusal = f"Feishu refused the long connection ({code}: {body.get('msg')})"
        raise NeedsOwner(f"{refusal}: check the app id and secret", CONSOLE_SECONDS)
    return dict(body["data"])


def _refusal(error: aiohttp.WSServerHandshakeError) -> ChannelError:
    headers: Any = error.headers or {}
    if headers.get(const.HEADER_HANDSHAKE_AUTH_ERRCODE) == str(const.EXCEED_CONN_LIMIT):
        return TryLater("the Feishu app has too many connections: stop its other programs")
    final = headers.get(const.HEADER_HANDSHAKE_STATUS) == str(const.FORBIDDEN)
    cause = headers.get(const.HEADER_HANDSHAKE_MSG) or f"HTTP {error.status}"
    refusal = f"Feishu refused the long connection ({cause})"
    return NeedsOwner(refusal, CONSOLE_SECONDS) if final else TryLater(refusal)
