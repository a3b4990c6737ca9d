"""The HTTP client of the channels. Each error says whether the request may have arrived."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import aiohttp

from xiaoman_adapters.channel import OutcomeUnknown, TooLarge, TryLater, Undeliverable

CONNECT_SECONDS = 10
CALL_SECONDS = 30
FILE_SECONDS = 300
MAX_RESPONSE_BYTES = 16 * 2**20


class ResponseTimeout(OutcomeUnknown):
    """The server was reached but did not respond in time, as is normal in a long poll."""


class HttpResponse(NamedTuple):
    """An HTTP response, read to its end."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> dict[str, Any] | None:
        """None if something else answered, such as a gateway with its error page."""
        try:
            value = json.loads(self.body)
        except ValueError:
            return None
        return value if isinstance(value, dict) else None


class HttpTransport:
    """An HTTP client whose errors never quote a URL, which may hold a ticket or a key."""

    def __init__(self, platform: str, *, keep_alive: bool) -> None:
        self._platform = platform
        self._keep_alive = keep_alive
        self._session: aiohttp.ClientSession | None = None

    @property
    def session(self) -> aiohttp.ClientSession:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(force_close=not self._keep_alive),
                timeout=aiohttp.ClientTimeout(total=CALL_SECONDS),
                json_serialize=to_json,
            )
        return self._session

    async def request(
        self,
        method: str,
        url: str,
        *,
        seconds: float = CALL_SECONDS,
        max_bytes: int = MAX_RESPONSE_BYTES,
        **options: Any,
    ) -> HttpResponse:
        limits = timeouts(seconds)
        try:
            async with self.session.request(method, url, timeout=limits, **options) as response:
                # The limit on files does not apply to the body of an error.
                body = await _read(response, max_bytes if response.ok else MAX_RESPONSE_BYTES)
                return HttpResponse(response.status, response.headers, body)
        except (aiohttp.InvalidURL, aiohttp.NonHttpUrlClientError):
            raise Undeliverable(f"{self._platform}'s address is not an http(s) URL") from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise TryLater(f"{self._platform} cannot be reached ({type(error).__name__})") from None
        except TimeoutError:
            raise ResponseTimeout(f"{self._platform} did not answer in time") from None
        except aiohttp.ClientError as error:
            cause = type(error).__name__
            raise OutcomeUnknown(f"the connection to {self._platform} broke ({cause})") from None

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None


def timeouts(seconds: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(total=CONNECT_SECONDS + seconds, connect=CONNECT_SECONDS)


@contextmanager
def safe_to_retry() -> Iterator[None]:
    """Turns an unknown outcome into `TryLater`, for a step that cannot post a message twice."""
    try:
        yield
    except OutcomeUnknown as error:
        raise TryLater(str(error)) from None


def to_json(value: object) -> str:
    """Without `\\u` escapes, which would double the size of Chinese text."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        body += chunk
        if max(len(body), response.content_length or 0) > max_bytes:
            raise TooLarge(max_bytes)
    return bytes(body)
