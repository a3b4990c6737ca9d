"""Her MCP servers. A key may stand anywhere in an entry, so the page gets only name and host."""

import asyncio
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from xiaoman.app import Service
from xiaoman.errors import UserError
from xiaoman.extending.mistakes import cause_of
from xiaoman.mcp import editing
from xiaoman.mcp.config import entry_of, read_config
from xiaoman.mcp.server import Server
from xiaoman.phrases import Language
from xiaoman_harness.messages import Json

Pasted = Annotated[str, Field(max_length=50_000)]


async def listing(service: Service, language: Language) -> list[Json]:
    listed = await asyncio.to_thread(editing.listed, service.parts.settings.home, language)
    return [{"name": name} | _about(fields) for name, fields in listed.items()]


async def add(service: Service, language: Language, pasted: Pasted) -> list[str]:
    return await asyncio.to_thread(editing.add, service.parts.settings.home, pasted, language)


async def remove(service: Service, language: Language, name: str) -> None:
    await asyncio.to_thread(editing.remove, service.parts.settings.home, name, language)


async def try_out(service: Service, name: str) -> Json:
    entries, _ = await asyncio.to_thread(read_config, service.parts.settings.home)
    if name not in entries:
        raise UserError("There is no such server. Load the page again.")
    server = Server(name, entries[name])
    try:
        await server.reach()
    finally:
        await server.close()
    return {"tools": len(server.offers or ()), "trouble": server.trouble}


def _about(fields: Any) -> Json:
    try:
        entry = entry_of(fields)
    except ValueError as error:
        return {"mistake": cause_of(error)}
    return {"is_on": entry is not None, "host": entry and urlsplit(entry.url).hostname}
