import asyncio
import socket
import urllib.request
from collections.abc import Awaitable, Callable
from dataclasses import field, replace
from ipaddress import IPv6Network
from typing import Self

from yarl import URL

from xiaoman.component import component
from xiaoman.settings.hosts import AllowedHost, ip_literal
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.settings.sections.web import WebSettings
from xiaoman.workspace.network.addresses import AddressRefused, NetworkRoute, choose_route
from xiaoman.workspace.permissions.decision import denies_address
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.proxies import proxy_url
from xiaoman_harness.tools import ToolFailure

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

CONNECT_SECONDS = 8
LONGEST_URL = 8000


class Unreachable(Exception):
    """The address is allowed, but the connection failed."""


async def system_lookup(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return []
    return [str(info[4][0]) for info in found]


def own_networks() -> list[IPv6Network]:
    import psutil

    addresses = (each for interface in psutil.net_if_addrs().values() for each in interface)
    return [
        IPv6Network((each.address.partition("%")[0], 64), strict=False)
        for each in addresses
        if each.family == socket.AF_INET6
    ]


def parse_web_url(text: str) -> URL:
    """Refuses all but a whole http:// or https:// URL."""
    try:
        url = URL(text.strip())
        is_web = url.scheme in ("http", "https") and url.host and url.port
    except ValueError:
        is_web = False
    if not is_web or len(text) > LONGEST_URL:
        raise ToolFailure("only a whole http:// or https:// address can be opened")
    return url


async def url_intent(_: object, url: str) -> Intent:
    """The intent of a tool that opens a URL."""
    parse_web_url(url)
    return Intent(Risk.FETCH, url, url)


@component
class AddressGuard:
    """Keeps tools from private addresses. It looks a host up once, and connects to the result."""

    allowed: tuple[AllowedHost, ...] = ()
    proxy: str | None = field(default=None, repr=False)
    lookup: Callable[[str], Awaitable[list[str]]] = system_lookup
    permissions: PermissionSettings = field(default_factory=PermissionSettings)

    @classmethod
    def of(cls, settings: WebSettings, permissions: PermissionSettings | None = None) -> Self:
        """With `permissions`, it also refuses each host that the owner's rules deny."""
        proxy = settings.proxy.get_secret_value().strip() if settings.proxy else None
        allowed = tuple(map(AllowedHost.parse, settings.allow))
        return cls(allowed, proxy, permissions=permissions or PermissionSettings())

    def trusting(self, endpoint: URL) -> Self:
        """Also allows a service that the owner has configured. Its redirects are still checked."""
        rule = AllowedHost.at(endpoint.raw_host or "", endpoint.port)
        return replace(self, allowed=(*self.allowed, rule))

    async def connect(self, host: str, port: int) -> Streams:
        """Raises `AddressRefused` or `Unreachable`."""
        if any(denies_address(self.permissions, f"https://{host}{at}/") for at in ("", f":{port}")):
            raise AddressRefused(f"the owner's rules close {host}; do not work around it")
        spelled = [host] if ip_literal(host) else await self.lookup(host)
        found = [address for address in map(ip_literal, dict.fromkeys(spelled)) if address]
        found.sort(key=lambda address: address.version)  # many networks have IPv6 only in name
        proxy = await asyncio.to_thread(self._proxy_for, host)
        own = await asyncio.to_thread(own_networks) if any(a.version == 6 for a in found) else []
        route = choose_route(host, port, found, self.allowed, bool(proxy), own)
        if not route.hosts:
            raise Unreachable(f"the name {host} was not found")
        if proxy and route.proxied:
            return await _through(proxy, route.hosts[0], port)
        try:
            return await _directly(route, port)
        except OSError as error:
            cause = "did not answer" if isinstance(error, TimeoutError) else "cannot be reached"
            raise Unreachable(f"{host}:{port} {cause}") from None

    def _proxy_for(self, host: str) -> str | None:
        proxy = self.proxy
        if proxy is None and not urllib.request.proxy_bypass(host):
            system = urllib.request.getproxies()
            proxy = system.get("https") or system.get("all") or system.get("http")
        return proxy_url(proxy) if proxy and proxy != "none" else None


async def _directly(route: NetworkRoute, port: int) -> Streams:
    *others, last = route.hosts[:3]
    for host in others:
        try:
            return await asyncio.wait_for(asyncio.open_connection(host, port), CONNECT_SECONDS / 2)
        except OSError:
            continue
    return await asyncio.wait_for(asyncio.open_connection(last, port), CONNECT_SECONDS)


async def _through(proxy: str, host: str, port: int) -> Streams:
    from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
    from python_socks.async_.asyncio import Proxy

    try:
        client = Proxy.from_url(proxy, rdns=True)
        tunnel = await client.connect(host, port, timeout=CONNECT_SECONDS)
    except ValueError:  # its text would quote the address, password and all
        raise Unreachable(
            "the proxy's address is not usable; XIAOMAN_WEB__PROXY takes http://host:port or "
            "socks5://host:port"
        ) from None
    except ProxyConnectionError:
        raise Unreachable("the proxy cannot be reached; is it running?") from None
    except (ProxyError, ProxyTimeoutError, OSError):
        raise Unreachable(f"the proxy did not connect to {host}:{port}") from None
    return await asyncio.open_connection(sock=tunnel)
