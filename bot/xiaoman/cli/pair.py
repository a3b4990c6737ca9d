"""`xiaoman pair` and `xiaoman unpair`"""

import asyncio
import math
import time

from xiaoman.cli.shared import print_json
from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress
from xiaoman.home.database import database_of
from xiaoman.messaging import pairing
from xiaoman.settings import load_settings
from xiaoman_memory.sessions import OWNER


async def print_code(home: Home, renew: bool, as_json: bool) -> None:
    async with database_of(home) as database:
        code, seconds = await database.write(pairing.current_code, time.time(), renew)
    minutes = math.ceil(seconds / 60)
    if as_json:
        print_json({"code": code, "minutes": minutes})
    else:
        print(code)
        print(f"Send her this code in a private chat within {minutes} min.")
        print("The account that sends it becomes you, so show it to no one.")


async def unpair_or_list(home: Home, channel: str, id: str, as_json: bool) -> None:
    from xiaoman.messaging.access import Access

    if channel and not id:
        raise UserError("Name the channel and the id, as in `xiaoman unpair qq 12345`.")
    address = ServiceAddress.read(home) if id and home.is_in_use() else None
    if address:
        await _unpair_in_service(address, channel, id)
    async with database_of(home) as database:
        access = Access(database, await asyncio.to_thread(load_settings))
        await access.load()
        if id and not address:
            await access.unpair(channel, id, "en")
    owners = [(name, each) for name in access.channels for each in access.listed(name, OWNER)]
    if as_json:
        print_json({"owners": [{"channel": name, "id": each} for name, each in owners]})
        return
    if id:
        print(f"{channel} {id} is no longer you.")
    print("Your accounts:", ", ".join(map(" ".join, owners)) or "none")


async def _unpair_in_service(address: ServiceAddress, channel: str, id: str) -> None:
    """A running service must do it, since it keeps the owner's accounts in memory."""
    import aiohttp

    try:
        async with aiohttp.ClientSession(address.url, headers=address.headers) as http:
            answer = await http.post(
                "/api/page/settings/unpair", json={"channel": channel, "id": id}
            )
            if not answer.ok:
                raise UserError((await answer.json())["error"]["message"])
    except (aiohttp.ClientError, TimeoutError):
        raise UserError("She does not answer. Stop her, and run this again.") from None
