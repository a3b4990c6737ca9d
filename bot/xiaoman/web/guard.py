"""Every request must name this machine, come from no foreign page, and show the token."""

import contextlib
import hmac
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from xiaoman.settings import Settings

# Names that no outsider can point at this machine. The last two are how containers reach it.
LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")


def refusal(status: int, message: str) -> web.Response:
    """In OpenAI's shape, which its clients show as it is."""
    return web.json_response(
        {"error": {"message": message, "type": "xiaoman_error"}}, status=status
    )


def guard(settings: Settings, token: str, without_token: Collection[str]) -> Middleware:
    names = {*LOCAL_NAMES, settings.host.lower(), *(name.lower() for name in settings.hosts)}
    expected = f"Bearer {token}".encode()

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _is_ours(host, names):
            return refusal(403, "Unknown Host. To reach her by that name, add it to XIAOMAN_HOSTS.")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return refusal(403, "Requests from other web pages are refused.")
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if request.path not in without_token and not hmac.compare_digest(given, expected):
            return refusal(401, "Wrong or missing token. It is in the file `token` in her home.")
        return await handler(request)

    return check


def _is_ours(host: str, names: Collection[str]) -> bool:
    """DNS rebinding needs a name of the attacker's, so a bare address is always safe."""
    with contextlib.suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ipaddress.ip_address(name))
    return False
