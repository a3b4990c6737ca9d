"""The file of `xiaoman backup`, as a download."""

import asyncio

from aiohttp import web

from xiaoman import backups
from xiaoman.app import Service
from xiaoman.errors import UserError

CHUNK_BYTES = 2**20


async def download(service: Service, request: web.Request) -> web.StreamResponse:
    home = service.parts.settings.home
    with home.scratch() as scratch:
        path = scratch / "backup.zip"
        try:
            await asyncio.to_thread(backups.back_up, home, path)
        except OSError as error:
            raise UserError(f"The backup could not be made: {error.strerror}.") from None
        response = web.StreamResponse(headers={"Content-Type": "application/zip"})
        response.content_length = (await asyncio.to_thread(path.stat)).st_size
        await response.prepare(request)
        with await asyncio.to_thread(path.open, "rb") as file:
            while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
                await response.write(chunk)
    return response
