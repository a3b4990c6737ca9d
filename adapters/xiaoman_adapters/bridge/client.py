"""Carries an adapter's requests and a platform's WebSocket, in place of a NoneBot2 driver."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from nonebot.drivers import Request, Response
from nonebot.exception import AdapterException

from xiaoman_adapters.channel import ChannelError, NeedsOwner, OutcomeUnknown, TryLater
from xiaoman_adapters.transport import (
    CALL_SECONDS,
    FILE_SECONDS,
    HttpResponse,
    HttpTransport,
    safe_to_retry,
    timeouts,
    to_json,
)

Json = dict[str, Any]

PROXY_ERRORS = (ProxyConnectionError, ProxyError, ProxyTimeoutError, asyncio.IncompleteReadError)
KEEP_SESSION = 4000  # closing with 1000 or 1001 would end the session, which we want to resume
MAX_FRAME_BYTES = 64 * 2**20


class SocketClosed(TryLater):
    """The WebSocket has ended, perhaps with a code that says why."""

    def __init__(self, platform: str, code: int | None) -> None:
        super().__init__(f"the connection to {platform} broke ({code or 'no code'})")
        self.code = code


class JsonSocket:
    """A WebSocket that carries JSON objects."""

    def __init__(self, platform: str, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._platform, self._socket = platform, socket

    async def send(self, frame: Json) -> None:
        with suppress(ConnectionError):  # `receive` reports the loss, with its code
            await self._socket.send_str(to_json(frame))

    async def receive(self, seconds: float = CALL_SECONDS) -> Json:
        try:
            message = await self._socket.receive(seconds)
        except TimeoutError:
            raise TryLater(f"{self._platform} did not answer in time") from None
        except ConnectionError:  # from answering a ping that came just before the end
            raise SocketClosed(self._platform, None) from None
        if message.type is not aiohttp.WSMsgType.TEXT:
            is_close = message.type is aiohttp.WSMsgType.CLOSE
            raise SocketClosed(self._platform, message.data if is_close else None)
        frame: Json = message.json()
        return frame

    @contextmanager
    def heartbeat(self, seconds: float, frame: Callable[[], Json]) -> Iterator[None]:
        async def beat() -> None:
            while True:
                await asyncio.sleep(seconds)
                await self.send(frame())

        task = asyncio.create_task(beat())
        try:
            yield
        finally:
            task.cancel()


class PlatformClient(HttpTransport):
    """The connections to one platform, through a proxy if there is one."""

    def __init__(self, platform: str, proxy: str | None = None) -> None:
        super().__init__(platform, keep_alive=True)
        self._proxy = proxy

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._proxy and self._session is None:
            try:
                connector = ProxyConnector.from_url(self._proxy)
            except ValueError:
                raise NeedsOwner("write the proxy as `http://host:port` or `socks5://…`") from None
            self._session = aiohttp.ClientSession(
                connector=connector, timeout=timeouts(CALL_SECONDS), json_serialize=to_json
            )
        return super().session

    async def request(self, method: str, url: str, **options: Any) -> HttpResponse:
        try:
            return await super().request(method, url, **options)
        except PROXY_ERRORS as error:
            raise self._unreachable(error) from None

    async def carry(self, request: Request, check: Callable[[HttpResponse], None]) -> Response:
        """Make an adapter's request. `check` raises the error that a refusal stands for."""
        is_upload = bool(request.files or request.content)
        response = await self.request(
            request.method,
            str(request.url),
            seconds=FILE_SECONDS if is_upload else CALL_SECONDS,
            headers=request.headers,
            json=request.json,
            data=_form(request) if request.files else request.content,
        )
        check(response)
        return Response(response.status, headers=dict(response.headers), content=response.body)

    @contextmanager
    def adapter_call(self) -> Iterator[None]:
        """Unwraps our errors from an adapter's, whose own text may quote a secret."""
        try:
            yield
        except (AdapterException, ValueError) as error:
            if isinstance(error.__cause__, ChannelError):
                raise error.__cause__ from None
            cause = type(error).__name__
            raise OutcomeUnknown(f"{self._platform} gave an unreadable answer ({cause})") from None

    async def download(self, url: str, max_bytes: int, **options: Any) -> bytes:
        with safe_to_retry():
            response = await self.request(
                "GET", url, seconds=FILE_SECONDS, max_bytes=max_bytes, **options
            )
        if response.status != 200:
            raise TryLater(f"{self._platform} did not give the file (HTTP {response.status})")
        return response.body

    @asynccontextmanager
    async def socket(self, url: str) -> AsyncIterator[JsonSocket]:
        try:
            socket = await self.session.ws_connect(
                url, max_msg_size=MAX_FRAME_BYTES, timeout=aiohttp.ClientWSTimeout(ws_close=1)
            )
        except (aiohttp.ClientError, OSError, *PROXY_ERRORS) as error:
            raise self._unreachable(error) from None
        try:
            yield JsonSocket(self._platform, socket)
        finally:
            await socket.close(code=KEEP_SESSION)

    def _unreachable(self, error: Exception) -> TryLater:
        return TryLater(f"{self._platform} cannot be reached ({type(error).__name__})")


def _form(request: Request) -> aiohttp.FormData:
    form = aiohttp.FormData(quote_fields=False)
    for field, (name, content, content_type) in request.files or ():
        # Bytes would be given a file name, and so pass for an upload.
        value = content.decode() if name is None and isinstance(content, bytes) else content
        form.add_field(field, value, filename=name, content_type=content_type)
    return form
