"""Every request must name this machine, come from no foreign page, and be signed in."""

import contextlib
import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import ValidationError

from xiaoman.i18n.translation import translated
from xiaoman.server.sign_ins import SignIns
from xiaoman.settings import Settings

# Names that no outsider can point at this machine. The last two are how containers reach it.
LOCAL_NAMES = ("localhost", "host.docker.internal", "host.containers.internal")
UNKNOWN_HOST = "Unknown Host. To reach her by that name, add it to XIAOMAN_HOSTS."
WRONG_TOKEN = "Wrong or missing token. It is in the file `token` in her home."
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


async def add_security_headers(_: web.Request, response: web.StreamResponse) -> None:
    """A browser then runs nothing that is served, unless the response has its own policy."""
    for name, value in SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)


def error_response(status: int, message: str) -> web.Response:
    """In OpenAI's format, which its clients show as it is."""
    return web.json_response(
        {"error": {"message": message, "type": "xiaoman_error"}}, status=status
    )


def invalid_response(error: ValidationError, language: str = "en") -> web.Response:
    problem = error.errors()[0]  # without its input, which may be a key
    place = ".".join(map(str, problem["loc"])) or "body"
    return error_response(400, f"{place}: {translated(language, problem['msg'])}")


def bearer(request: web.Request) -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given if scheme == "Bearer" else ""


def guard(settings: Settings, sign_ins: SignIns, public: Collection[str]) -> Middleware:
    """`public` are the routes that need no token, as they were added."""
    names = {*LOCAL_NAMES, settings.host.lower(), *(name.lower() for name in settings.hosts)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _is_ours(host, names):
            return error_response(403, UNKNOWN_HOST)
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return error_response(403, "Requests from other web pages are refused.")
        if (route := request.match_info.route.resource) and route.canonical in public:
            return await handler(request)
        is_socket = request.method == "GET" and "Sec-WebSocket-Key" in request.headers
        ticket = request.query.get("ticket", "") if is_socket else ""
        given = bearer(request) or sign_ins.tickets.redeem(ticket)
        if not (given and (sign_ins.is_token(given) or await sign_ins.knows(given))):
            return error_response(401, WRONG_TOKEN)
        if not (is_socket and request.transport):
            return await handler(request)
        with sign_ins.watching(given, request.transport.close):
            return await handler(request)

    return check


def _is_ours(host: str, names: Collection[str]) -> bool:
    """DNS rebinding needs a name of the attacker's, so a bare address is always safe."""
    with contextlib.suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ipaddress.ip_address(name))
    return False
