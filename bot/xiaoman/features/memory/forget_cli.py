"""`xiaoman memory forget`. A running service does it, so that its turns and windows follow."""

import asyncio
import contextlib

import aiohttp
from aiohttp import web
from pydantic import BaseModel, ValidationError

from xiaoman.errors import UserError
from xiaoman.home import Home, HomeInUse
from xiaoman.home.address import ServiceAddress
from xiaoman.home.daily_copy import renew_if_stale
from xiaoman.i18n import Language
from xiaoman.messaging.events import Events
from xiaoman.process.background import Background
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman_harness.clock import Clock
from xiaoman_memory.database import Database
from xiaoman_memory.errors import StorageError

ROUTE = "/api/forget"
TRIES, SECONDS_BETWEEN_TRIES = 300, 0.1  # a service may be starting, or stopping


class ForgetRequest(BaseModel):
    """What the command line asks to forget."""

    what: str
    audience: str
    language: Language
    yes: bool


async def forget(home: Home, database: Database, wanted: ForgetRequest) -> str:
    for _ in range(TRIES):
        with contextlib.suppress(HomeInUse), home.claimed():
            return await _without_a_service(home, database, wanted)
        with contextlib.suppress(aiohttp.ClientConnectorError):
            if address := ServiceAddress.read(home):
                return await _ask_service(address, wanted)
        await asyncio.sleep(SECONDS_BETWEEN_TRIES)
    raise UserError(f"Another Xiaoman holds {home.path} but does not answer. Stop it.")


async def handle(forgetter: Forgetter, request: web.Request) -> web.Response:
    try:
        wanted = ForgetRequest.model_validate_json(await request.read())
        return web.json_response({"result": await _forget(forgetter, wanted)})
    except (UserError, StorageError, ValidationError) as error:
        return web.json_response({"error": {"message": str(error)}}, status=400)


async def _ask_service(address: ServiceAddress, wanted: ForgetRequest) -> str:
    async with aiohttp.ClientSession(address.url, headers=address.headers) as http:
        try:
            async with http.post(ROUTE, json=wanted.model_dump()) as response:
                body = await response.json()
        except (aiohttp.ServerDisconnectedError, aiohttp.ContentTypeError, TimeoutError):
            raise UserError("The service did not finish. Run this again.") from None
    if "result" not in body:
        raise UserError(body["error"]["message"])
    return str(body["result"])


async def _without_a_service(home: Home, database: Database, wanted: ForgetRequest) -> str:
    background = Background(Clock())
    forgetter = Forgetter(home, database, Events(), background, lambda _: asyncio.Lock())
    try:
        await forgetter.resume()
        receipt = await _forget(forgetter, wanted)
        await asyncio.to_thread(renew_if_stale, home)
        return receipt
    finally:
        await background.close()


async def _forget(forgetter: Forgetter, wanted: ForgetRequest) -> str:
    from xiaoman.features.memory import forgetting

    shown = await forgetting.preview(forgetter.home, wanted.what, wanted.audience, wanted.language)
    try:
        await forgetting.check_consent(forgetter.database, shown, wanted.yes)
    except forgetting.NeedsConfirmation as error:
        how = "Run this again" if wanted.yes else "Add --yes"
        raise UserError(f"{error} {how} to go ahead.") from None
    return await forgetter.erase(shown.erasure(), wanted.language)
