"""Her check-up: each check says what it found and, if that is wrong, how to mend it."""

import asyncio
import shutil
import socket
from collections.abc import AsyncIterator
from dataclasses import dataclass

import aiohttp

from xiaoman.channels.access import Access
from xiaoman.channels.catalogue import switched_on
from xiaoman.connecting import try_model
from xiaoman.door import Door
from xiaoman.errors import UserError
from xiaoman.extending import checkup
from xiaoman.home import Home
from xiaoman.phrases import say
from xiaoman.roles import open_model
from xiaoman.settings import ChannelSettings, ModelChoice, Settings, load_settings
from xiaoman.shell import sandbox
from xiaoman.storage import database_of
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_harness.models.downloads import DownloadError, Job, cached
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_memory import database
from xiaoman_memory.errors import StorageError

LEAST_FREE_MB = 200
REMEDIES = {
    Fault.AUTH: "Run `xiaoman setup` and enter the key again.",
    Fault.QUOTA: "Top up the account, or choose another model with `xiaoman setup`.",
    Fault.TRANSIENT: "Check the base URL, the network and any proxy, or wait for the vendor.",
}


@dataclass(frozen=True)
class Finding:
    subject: str
    found: str
    remedy: str = ""
    """Empty when nothing is wrong."""


async def examine() -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
        yield Finding("settings", f"valid; the time zone is {settings.timezone}")
        yield await asyncio.to_thread(_storage, settings.home)
        choices = [c for m in (settings.model, *settings.roles.values()) for c in (m, *m.fallbacks)]
        for choice in {(each.base_url, each.name): each for each in choices}.values():
            yield await _model(choice)
        live = await _live_channels(settings.home)
        yield _port(settings) if live is None else Finding("service", "running")
        async for finding in _channels(settings, live):
            yield finding
        yield Finding("sandbox", " ".join(await sandbox.diagnose()).strip())  # she works without
        async for fields in checkup.examine(settings):
            yield Finding(*fields)
    except UserError as error:
        yield Finding("settings", "cannot be used", str(error))
    except StorageError as error:
        yield Finding("database", "cannot be used", str(error))
    except OSError as error:
        yield Finding("home", str(error), "Set XIAOMAN_HOME to a folder that you can write to.")


def _storage(home: Home) -> Finding:
    home.create()
    database.verify(home.database)
    free = shutil.disk_usage(home.path).free // 10**6
    remedy = "Free some disk space." if free < LEAST_FREE_MB else ""
    return Finding("home", f"{home.path}; the database is sound; {free:,} MB free", remedy)


async def _model(choice: ModelChoice) -> Finding:
    if choice.is_embedded:
        try:
            local = await asyncio.to_thread(cached, Job.CHAT, choice.name)
        except DownloadError as error:
            return Finding("model", str(error), "Mend XIAOMAN_MODEL__NAME, or run `xiaoman setup`.")
        return Finding("model", f"embedded; {local.name if local else 'fetched at the first chat'}")
    try:
        await try_model(open_model(choice, Clock(), lambda _: None))
    except ModelError as error:
        remedy = REMEDIES.get(error.fault, "Run `xiaoman setup` to choose from the real models.")
        return Finding(f"model {choice.name}", str(error), remedy)
    return Finding(f"model {choice.name}", "answers")


async def _live_channels(home: Home) -> Json | None:
    """None if the service is not running."""
    if not home.is_in_use():
        return None
    door = Door.read(home)
    try:
        async with aiohttp.ClientSession(raise_for_status=True) as http, asyncio.timeout(10):
            if door:
                return dict(
                    await (await http.get(f"{door.url}/api/channels", headers=door.headers)).json()
                )
    except (aiohttp.ClientError, TimeoutError):
        pass
    raise UserError(f"A Xiaoman holds {home.path} but does not answer. Restart it.")


def _port(settings: Settings) -> Finding:
    address = f"{settings.host}:{settings.port}"
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError:
        remedy = "Stop the program that uses the port, or set XIAOMAN_PORT to another."
        return Finding("service", f"not running, and it cannot listen on {address}", remedy)
    return Finding("service", f"not running; {address} is free")


async def _channels(settings: Settings, live: Json | None) -> AsyncIterator[Finding]:
    listed = {each.name: each for each in switched_on(settings)}
    async with database_of(settings.home) as store:
        access = Access(store, {name: each.settings for name, each in listed.items()})
        await access.load()
    for name, section in settings:
        if isinstance(section, ChannelSettings) and section.owner and name not in listed:
            yield Finding(name, "has an owner, but is off", f"Set its token: see docs/{name}.md.")
    for name, each in listed.items():
        if not access.owner_on(name):
            remedy = "Run `xiaoman pair`, and send her the code from your account."
            yield Finding(each.title, "no account is linked to you", remedy)
        if live is None:
            yield Finding(each.title, "on")
        elif name not in live:
            yield Finding(each.title, "on, but not in the running service", "Restart her.")
        else:
            health, reason = live[name]["health"], live[name]["reason"]
            remedy = "" if health == "up" else f"Follow the guide in docs/{name}.md."
            yield Finding(each.title, f"{say('en', f'channels.{health}')} {reason}".strip(), remedy)
