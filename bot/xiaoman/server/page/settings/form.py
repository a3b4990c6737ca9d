"""Any setting, shown and changed by its dotted name."""

import asyncio
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from aiohttp import web
from pydantic import SecretStr

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.i18n import Language, say
from xiaoman.messaging.catalogue import channel_settings, section_of, switched_on
from xiaoman.messaging.trial import try_channel
from xiaoman.server.host import HOST
from xiaoman.server.page.settings.rules import check_new_rules
from xiaoman.server.page.settings.schema import HIDDEN, SettingField, fields_of
from xiaoman.server.page.settings.versions import Versions, shown_values
from xiaoman.settings import ChannelSettings, Settings, load_settings, overrides
from xiaoman.settings.changing import Check, propose
from xiaoman.settings.dotted import value_at
from xiaoman.settings.saved import Changes
from xiaoman_adapters.channel import ChannelError, NeedsOwner
from xiaoman_harness.messages import Json
from xiaoman_memory.values import remove as remove_value

Typed = bool | int | float | str | list[str] | list[dict[str, str | float]] | dict[str, str] | None
RULES = "permissions.rules"
QQ_TOKEN_SALT = ("page", "QQ token")
MADE_WHEN_NEEDED = ("workspace", "senses.diagnostics_file")
CREDENTIALS = {
    *("telegram.token", "discord.token", "satori.token"),
    *("feishu.app_id", "feishu.app_secret", "qqbot.app_id", "qqbot.app_secret"),
}
SECONDS_FOR_A_TRIAL = 20


async def saved_settings(service: Service) -> Settings:
    """As the files are now: an editor or a command such as /vault may have changed them."""
    try:
        return await asyncio.to_thread(load_settings)
    except UserError:
        return service.settings  # the next change names the mistake


async def fields(service: Service, request: web.Request) -> list[SettingField]:
    settings, versions = await saved_settings(service), Versions.of(request)
    values, allow_lists = shown_values(settings, service.access), _allow_lists(settings)
    return [
        replace(
            field,
            value=value_at(values, field.name) if field.name in allow_lists else field.value,
            version=versions.of_setting(values, field.name),
        )
        for field in await asyncio.to_thread(lambda: fields_of(settings, overrides()))
    ]


async def change(
    service: Service,
    request: web.Request,
    language: Language,
    values: dict[str, Typed],
    seen: dict[str, str] | None = None,
) -> Json:
    """None, or no text, puts a setting or a whole section back to its default."""
    settings = await saved_settings(service)
    kinds = {field.name: field.kind for field in await fields(service, request)}
    check_seen = unchanged(service, request, seen or {}, language)
    check_seen(settings)  # first, since a setting that has gone is stale and not unknown

    def read(name: str, typed: Typed) -> Any:
        if typed is None and any(each.startswith(f"{name}.") for each in kinds):
            return None
        if name not in kinds:
            raise UserError(say(language, "settings.unknown", name=name[:80]))
        return _value(name, kinds[name], typed, language)

    changes = await asyncio.to_thread(lambda: {n: read(n, typed) for n, typed in values.items()})
    if RULES in changes:
        saved = settings.permissions.rules
        await check_new_rules(service.settings, service.database, saved, changes[RULES], language)
    await _try_credentials(service.settings, changes, language)
    answer = await apply(request, changes, check_seen)
    if changes.get("qq.token", "") is None:  # so that the old token is never offered again
        await service.database.write(remove_value, *QQ_TOKEN_SALT)
    for name, channel in _allow_lists(settings).items():
        if name in changes:
            ids = ChannelSettings(allow=changes[name] or []).allow
            await service.access.allow_only(channel, ids)
    return answer


async def apply(request: web.Request, changes: Changes, check: Check = lambda _: None) -> Json:
    """The page then waits until GET /api/restart counts more restarts than this."""
    return {"restarts": await request.app[HOST].change(changes, check)}


def unchanged(
    service: Service, request: web.Request, seen: Mapping[str, str], language: Language
) -> Check:
    """`seen` has the version that the page showed, by each setting's name."""
    versions = Versions.of(request)
    return lambda saved: versions.check_settings(
        shown_values(saved, service.access), seen, language
    )


async def _try_credentials(in_force: Settings, changes: Changes, language: Language) -> None:
    """Only a refusal stops the save. A platform that is out of reach may be back later."""
    if not (changed := {name.partition(".")[0] for name in CREDENTIALS.intersection(changes)}):
        return
    proposed = (await asyncio.to_thread(propose, in_force, changes)).settings
    for entry in (each for each in switched_on(proposed) if each.name in changed):
        try:
            await asyncio.wait_for(try_channel(entry), SECONDS_FOR_A_TRIAL)
        except NeedsOwner as error:
            raise UserError(say(language, "settings.channel_refused", cause=error)) from None
        except (ChannelError, TimeoutError):
            continue


def _allow_lists(settings: Settings) -> dict[str, str]:
    return {f"{section_of(channel)}.allow": channel for channel in channel_settings(settings)}


def _value(name: str, kind: str, typed: Typed, language: Language) -> Any:
    if typed is None or (isinstance(typed, str) and not typed.strip()):
        return None
    match kind, typed:
        case "secret", _:
            return SecretStr(str(typed).strip())
        case "path", str():
            return _path(name, typed, language)
        case "paths", list():
            return [_path(name, str(each), language) for each in typed]
        case "text", str() if "://" in typed and HIDDEN in typed:
            raise UserError(say(language, "settings.part_hidden", name=name))
        case "json", str():
            try:
                return json.loads(typed)
            except (ValueError, RecursionError):
                raise UserError(say(language, "settings.not_json", name=name)) from None
    return typed


def _path(name: str, typed: str, language: Language) -> str:
    """A relative path would mean another place at each start."""
    text = os.path.expanduser(typed.strip().strip("\"'“”"))  # noqa: PTH111 (pathlib may raise)
    if not Path(text).is_absolute():
        raise UserError(say(language, "settings.relative", path=text[:200]))
    if name not in MADE_WHEN_NEEDED and not os.path.exists(text):  # noqa: PTH110 (the same)
        raise UserError(say(language, "settings.no_path", path=text[:200]))
    return text
