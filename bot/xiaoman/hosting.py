"""Running the service in this process, behind its HTTP server."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Sequence

from aiohttp import web

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.feature import Builder
from xiaoman.features import FEATURES
from xiaoman.home import Door, write_private
from xiaoman.settings import Settings
from xiaoman.web.routes import application
from xiaoman_harness.clock import Clock
from xiaoman_memory.database import Database

SECONDS_TO_SHUT_DOWN = 0.2  # open requests are streams, whose turns are safe in the database


@contextlib.asynccontextmanager
async def hosted(
    settings: Settings, clock: Clock, builders: Sequence[Builder] = FEATURES, brief: bool = False
) -> AsyncIterator[tuple[Service, Door]]:
    """A `brief` service is for one local client: a free port, no platforms, no jobs."""
    home = settings.home
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(home.claimed())
        home.door.unlink(missing_ok=True)
        database = await Database.open(home.database)
        stack.push_async_callback(database.close)
        service = Service(settings, clock, database, builders)
        token = await asyncio.to_thread(_token, settings)

        runner = web.AppRunner(
            application(service, token),
            access_log=None,
            handler_cancellation=True,
            shutdown_timeout=SECONDS_TO_SHUT_DOWN,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        stack.push_async_callback(service.close)
        await service.access.load()
        host, port = ("127.0.0.1", 0) if brief else (settings.host, settings.port)
        door = Door(await _listen(runner, host, port), token)
        await service.start(brief)
        await asyncio.to_thread(door.write, home)
        stack.callback(home.door.unlink, missing_ok=True)
        yield service, door


async def _listen(runner: web.AppRunner, host: str, port: int) -> str:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}:{port} ({error.strerror}). "
            "Stop the program that uses the port, or set XIAOMAN_PORT to another."
        ) from None
    address, port = runner.addresses[0][:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _token(settings: Settings) -> str:
    if settings.token and settings.token.get_secret_value():
        return settings.token.get_secret_value()
    path = settings.home.token
    if not path.exists() or not path.read_text(encoding="utf-8").strip():
        write_private(path, secrets.token_urlsafe(32))
    return path.read_text(encoding="utf-8").strip()
