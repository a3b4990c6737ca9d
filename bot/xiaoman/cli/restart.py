"""Restarts a running service, so that it uses the settings that a command has saved."""

import asyncio
from collections.abc import Iterable

import aiohttp
import typer

from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress
from xiaoman.settings import overrides
from xiaoman.settings.changing import fixed_by

SECONDS_TO_RESTART = 30


def apply_saved(home: Home, names: Iterable[str]) -> None:
    """Restart the service with the settings that were just saved, or say what overrides them."""
    fixed = overrides()
    if variable := next(filter(None, (fixed_by(name, fixed) for name in names)), None):
        typer.echo(f"{variable} in the environment or in .env overrides this. Remove it there.")
    elif asyncio.run(restart_if_running(home)):
        typer.echo("She has restarted with it.")


async def restart_if_running(home: Home) -> bool:
    """Waits until the service has restarted. False if none runs."""
    if not (home.is_in_use() and (address := ServiceAddress.read(home))):
        return False
    try:
        async with aiohttp.ClientSession() as http, asyncio.timeout(SECONDS_TO_RESTART):
            answer = await http.post(f"{address.url}/api/restart", headers=address.headers)
            body = await answer.json()
            failure = await _outcome(http, home, body["restarts"]) if answer.ok else ""
    except (aiohttp.ClientError, TimeoutError):
        raise UserError("That is saved, but she does not answer. Restart her.") from None
    if failure or not answer.ok:
        cause = failure or body["error"]["message"]
        raise UserError(f"That is saved, but she runs on with the last settings. {cause}")
    return True


async def _outcome(http: aiohttp.ClientSession, home: Home, restarts: int) -> str:
    while True:
        await asyncio.sleep(0.1)
        if address := ServiceAddress.read(home):  # the address may be one of the changes
            try:
                answer = await http.get(f"{address.url}/api/restart", headers=address.headers)
                if answer.ok and (now := await answer.json())["restarts"] > restarts:
                    return str(now["failure"])
            except aiohttp.ClientError:
                continue
