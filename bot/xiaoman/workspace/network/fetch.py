"""One HTTP request through the address guard, within limits of size, time and redirects.

No failure quotes a URL, a header or a body: some of those are secrets.
"""

import asyncio
import json
import ssl
from collections.abc import Mapping
from typing import Any, NamedTuple

import aiohttp
from yarl import URL

from xiaoman.workspace.network.address_guard import AddressGuard
from xiaoman.workspace.network.proxy import GuardedProxy
from xiaoman_harness.tools import ToolFailure

MEGABYTES = 10
SECONDS = 25
REDIRECTS = 8
HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; Xiaoman)",
    "Accept-Encoding": "gzip, deflate",
}


class BadStatus(ToolFailure):
    """The server answered with an HTTP status of 300 or more."""

    def __init__(self, host: str | None, status: int) -> None:
        super().__init__(f"{host} answered with HTTP status {status}")
        self.status = status


class Fetched(NamedTuple):
    """A successful HTTP response."""

    url: URL
    """After any redirects."""
    content_type: str
    body: bytes

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ToolFailure(f"{self.url.host} did not answer with JSON") from None


async def fetch(
    guard: AddressGuard,
    url: URL,
    *,
    form: Mapping[str, str] | None = None,
    payload: Mapping[str, object] | None = None,
    key: str = "",
    megabytes: int = MEGABYTES,
    seconds: float = SECONDS,
) -> Fetched:
    """A GET, or the POST of a `form` or JSON `payload`. With a `key`, no redirect is followed."""
    from aiohttp_socks import ProxyConnector, ProxyError

    async with GuardedProxy(guard) as proxy:
        try:
            async with (
                asyncio.timeout(seconds),
                aiohttp.ClientSession(
                    connector=ProxyConnector.from_url(proxy.url, rdns=True),
                    headers=HEADERS | ({"Authorization": f"Bearer {key}"} if key else {}),
                    max_field_size=2**16,
                ) as session,
                session.request(
                    "POST" if form or payload else "GET",
                    url,
                    data=form,
                    json=payload,
                    allow_redirects=not key,
                    max_redirects=REDIRECTS + 1,
                ) as response,
            ):
                if response.status >= 300:
                    raise BadStatus(response.url.host, response.status)
                body = await _body(response, megabytes)
                return Fetched(response.url, response.headers.get("Content-Type", ""), body)
        except TimeoutError:
            raise ToolFailure(f"{url.host} did not finish answering in {seconds:g} s") from None
        except (aiohttp.ClientError, ProxyError, OSError, ValueError) as error:
            cause = str(proxy.failures[-1]) if proxy.failures else f"{url.host} {_describe(error)}"
            raise ToolFailure(cause) from None


async def _body(response: aiohttp.ClientResponse, megabytes: int) -> bytes:
    """The size is counted after decompression, so a small download cannot grow past the limit."""
    body = bytearray()
    async for piece in response.content.iter_chunked(2**16):
        body += piece
        if len(body) > megabytes * 2**20:
            raise ToolFailure(f"the answer of {response.url.host} is over {megabytes} MB")
    return bytes(body)


def _describe(error: Exception) -> str:
    match error:
        case aiohttp.TooManyRedirects():
            return f"redirects more than {REDIRECTS} times"
        case aiohttp.RedirectClientError():
            return "redirects to something that is not an http:// or https:// address"
        case aiohttp.InvalidURL():
            return "is not a well-formed address"
        case _ if isinstance(error.__cause__, ssl.SSLCertVerificationError):
            return "has no valid certificate"
    return f"gave no usable answer ({type(error).__name__})"
