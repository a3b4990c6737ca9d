"""Any setting, shown and changed by its dotted name."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from aiohttp import web
from pydantic import SecretStr

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.hosting import HOST
from xiaoman.phrases import Language, say
from xiaoman.settings import load_settings, overrides
from xiaoman.settings.saved import Changes
from xiaoman.web.page.settings.schema import HIDDEN, Field, fields_of
from xiaoman_harness.messages import Json

Typed = bool | int | float | str | list[str] | list[dict[str, str]] | dict[str, str] | None
MADE_WHEN_NEEDED = ("workspace", "senses.diagnostics_file")


async def fields(service: Service) -> list[Field]:
    def read() -> list[Field]:
        try:
            settings = load_settings()  # a command such as /vault may have saved one since
        except UserError:
            settings = service.parts.settings  # the next change names the mistake
        return fields_of(settings, overrides())

    return await asyncio.to_thread(read)


async def change(
    service: Service, request: web.Request, language: Language, values: dict[str, Typed]
) -> Json:
    """None, or no text, puts a setting or a whole section back to its default."""
    kinds = {field.name: field.kind for field in await fields(service)}

    def read(name: str, typed: Typed) -> Any:
        if typed is None and any(each.startswith(f"{name}.") for each in kinds):
            return None
        if name not in kinds:
            raise UserError(say(language, "settings.unknown", name=name[:80]))
        return _value(name, kinds[name], typed, language)

    changes = await asyncio.to_thread(lambda: {n: read(n, typed) for n, typed in values.items()})
    return await apply(request, changes)


async def apply(request: web.Request, changes: Changes) -> Json:
    """The page then waits until GET /api/restart counts more restarts than this."""
    return {"restarts": await request.app[HOST].change(changes)}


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
