import asyncio
import shutil
import socket
import tomllib
from collections.abc import AsyncIterator
from dataclasses import dataclass

import aiohttp

from xiaoman.downloads import DownloadError, ModelKind, cached
from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress
from xiaoman.home.daily_copy import obstacle_to_copy
from xiaoman.home.database import database_of
from xiaoman.home.swap import finish_restore
from xiaoman.i18n import Language, say
from xiaoman.i18n.translation import translated
from xiaoman.llm.budget import billed, midnight
from xiaoman.llm.causes import advice_on, cause_of
from xiaoman.llm.roles import open_model
from xiaoman.llm.trial import try_model
from xiaoman.messaging.access import Access
from xiaoman.messaging.catalogue import switched_on
from xiaoman.messaging.storage_alerts import words_for_damage
from xiaoman.server.checkup import extensions
from xiaoman.settings import ModelChoice, Settings, load_settings, overrides
from xiaoman.settings.credentials import ENTER_AGAIN
from xiaoman.settings.dotted import leaves, value_at
from xiaoman.settings.saved import SavedSettings
from xiaoman.workspace.sandbox import sandbox
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Json
from xiaoman_harness.models.model import ModelError
from xiaoman_memory import copies, usage
from xiaoman_memory.errors import DamagedError, StorageError, time_of_daily_copy

LEAST_FREE_MB = 200
SHORTEST_TURN = 500  # tokens


@dataclass(frozen=True)
class Finding:
    """What one check found and, if that is wrong, how to fix it."""

    subject: str
    found: str
    remedy: str = ""
    """Empty when nothing is wrong."""
    checked: bool = True
    """False if it could not be tried, so it may still be wrong."""


@dataclass(frozen=True)
class Checkup:
    """Checks the settings, storage, models, channels, sandbox and extensions."""

    language: Language

    async def findings(self) -> AsyncIterator[Finding]:
        try:
            settings = await asyncio.to_thread(load_settings)
            yield Finding(self._say("settings"), self._say("valid", zone=settings.timezone))
            for name in await asyncio.to_thread(_left_out_by_backup, settings.home):
                found = self._say("left_out", name=name)
                yield Finding(self._say("settings"), found, self._say("enter_again"))
            yield await asyncio.to_thread(self._storage, settings.home)
            yield await asyncio.to_thread(self._daily_copy, settings.home)
            for choice in _distinct_models(settings):
                yield await self._model(choice)
            if await _budget_is_spent(settings):
                found = self._say("budget_spent", cap=settings.budget.daily_tokens)
                yield Finding(self._say("budget"), found, self._say("raise_budget"))
            live = await self._live_channels(settings.home)
            yield self._service(settings, is_running=live is not None)
            async for finding in self._channels(settings, live):
                yield finding
            yield await self._sandbox()
            async for fields in extensions.examine(settings, self.language):
                yield Finding(*fields)
        except UserError as error:
            yield Finding(self._say("settings"), self._say("unusable"), str(error))
        except DamagedError as error:
            remedy = words_for_damage(self.language, error)
            yield Finding(self._say("database"), self._say("unusable"), remedy)
        except StorageError as error:
            yield Finding(self._say("database"), self._say("unusable"), str(error))
        except OSError as error:
            yield Finding(self._say("home"), str(error), self._say("move_home"))

    def _storage(self, home: Home) -> Finding:
        home.create()
        finish_restore(home)
        if home.database.exists() or home.daily_copy.exists():
            copies.verify(home.database)
        free = shutil.disk_usage(home.path).free // 10**6
        remedy = self._say("free_space") if free < LEAST_FREE_MB else ""
        return Finding(self._say("home"), self._say("sound", path=home.path, free=free), remedy)

    def _daily_copy(self, home: Home) -> Finding:
        subject = self._say("daily_copy")
        if obstacle := obstacle_to_copy(home):
            return Finding(subject, self._say("copy_not_made"), obstacle)
        if not (made := time_of_daily_copy(home.database)):
            return Finding(subject, self._say("no_copy_yet"))
        try:
            with home.copies_locked():
                copies.verify_copy(home.daily_copy)
        except DamagedError as error:
            return Finding(subject, error.cause, self._say("delete_copy", path=home.daily_copy))
        return Finding(subject, self._say("copy_made", made=made))

    async def _model(self, choice: ModelChoice) -> Finding:
        subject = self._say("model", name=choice.name or "").strip()
        change = self._say("change_model")
        found = self._say("answers")
        try:
            if choice.is_embedded:
                if not (local := await asyncio.to_thread(cached, ModelKind.CHAT, choice.name)):
                    return Finding(subject, self._say("not_fetched"), checked=False)
                found = self._say("embedded", name=local.name)
            model = open_model(choice, Clock(), lambda _: None)
            trial = await try_model(model, turn_only=choice.is_embedded)  # each call is slow
        except DownloadError as error:
            return Finding(subject, error.phrase.text(self.language), change)
        except ModelError as error:
            remedy = f"{advice_on(error, self.language)} {change}".strip()
            return Finding(subject, cause_of(error, self.language), remedy)
        limits = " ".join(trial.in_words(self.language))
        return Finding(subject, self._say("but", found=found, limits=limits) if limits else found)

    async def _sandbox(self) -> Finding:
        """It is optional, so its absence needs no remedy."""
        subject, found = self._say("sandbox"), await sandbox.probe()
        if isinstance(found, sandbox.Sandbox):
            return Finding(subject, self._say("in_sandbox", name=found.name))
        details = (translated(self.language, text) for text in (found.why, found.remedy))
        return Finding(subject, " ".join([self._say("no_sandbox"), *details]).strip())

    async def _live_channels(self, home: Home) -> Json | None:
        """None if the service is not running."""
        if not home.is_in_use():
            return None
        address = ServiceAddress.read(home)
        try:
            async with aiohttp.ClientSession(raise_for_status=True) as http, asyncio.timeout(10):
                if address:
                    response = await http.get(
                        f"{address.url}/api/channels", headers=address.headers
                    )
                    return dict(await response.json())
        except (aiohttp.ClientError, TimeoutError):
            pass
        raise UserError(self._say("silent", path=home.path))

    def _service(self, settings: Settings, is_running: bool) -> Finding:
        subject, address = self._say("service"), f"{settings.host}:{settings.port}"
        if is_running:
            return Finding(subject, self._say("running"))
        family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            socket.create_server((settings.host, settings.port), family=family).close()
        except OSError:
            found = self._say("port_taken", address=address)
            return Finding(subject, found, self._say("free_port"))
        return Finding(subject, self._say("port_free", address=address))

    async def _channels(self, settings: Settings, live: Json | None) -> AsyncIterator[Finding]:
        listed = {each.name: each for each in switched_on(settings)}
        async with database_of(settings.home) as database:
            access = Access(database, settings)
            await access.load()
        for name in access.channels:
            if name not in listed and access.owner_on(name):
                yield Finding(name, self._say("off"))
        for name, each in listed.items():
            if not access.owner_on(name):
                yield Finding(each.title, self._say("unpaired"), self._say("pair"))
            if live is None:
                yield Finding(each.title, self._say("not_asked"), checked=False)
            elif name not in live:
                yield Finding(each.title, self._say("not_taken_up"), self._say("restart"))
            else:
                health, reason = live[name]["health"], live[name]["reason"]
                found = f"{say(self.language, f'channels.{health}')} {reason}".strip()
                remedy = "" if health == "up" else self._say("follow_guide", name=name)
                yield Finding(each.title, found, remedy)

    def _say(self, phrase: str, /, **values: object) -> str:
        return say(self.language, f"checkup.{phrase}", **values)


async def _budget_is_spent(settings: Settings) -> bool:
    async with database_of(settings.home) as database:
        spent = await database.read(usage.by_session, midnight(Clock(), settings.timezone))
    return settings.budget.daily_tokens - sum(map(billed, spent.values())) < SHORTEST_TURN


def _left_out_by_backup(home: Home) -> list[str]:
    saved = leaves(tomllib.loads(SavedSettings.read(home).text))
    names = [".".join(name) for name, value in saved if ENTER_AGAIN in str(value)]
    return [name for name in names if value_at(overrides(), name) is None]


def _distinct_models(settings: Settings) -> list[ModelChoice]:
    choices = [c for m in (settings.model, *settings.roles.values()) for c in (m, *m.fallbacks)]
    return list({(each.base_url, each.name, each.api_key): each for each in choices}.values())
