"""The WebSocket to the service: readings go up, requests come down. See docs/senses.md."""

import asyncio
import contextlib
import platform

import aiohttp

from xiaoman_desktop.senses.choices import Choices
from xiaoman_desktop.senses.requests import Requests
from xiaoman_desktop.senses.watching import Clock, watch

SECONDS_TO_RECONNECT = 10
HEARTBEAT_SECONDS = 120


async def stay_attached(url: str, token: str, choices: Choices, clock: Clock) -> None:
    while True:
        with contextlib.suppress(aiohttp.ClientError, OSError):  # the pet shows that she is offline
            async with (
                aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}) as http,
                http.ws_connect(f"{url}/api/senses", heartbeat=HEARTBEAT_SECONDS) as socket,
            ):
                await _serve(socket, choices, clock)
        await clock.sleep(SECONDS_TO_RECONNECT)


async def _serve(socket: aiohttp.ClientWebSocketResponse, choices: Choices, clock: Clock) -> None:
    hello = {"name": platform.node(), "screen": choices.screen, "hands": choices.hands}
    await socket.send_json({"type": "hello", **hello})
    watchers = [
        asyncio.create_task(watch(name, choices, socket.send_json, clock))
        for name in choices.sensors
    ]
    try:
        with contextlib.closing(Requests(choices)) as requests:
            async for message in socket:
                if message.type is aiohttp.WSMsgType.TEXT:
                    await socket.send_json(await requests.answer(message.json()))
    finally:
        for watcher in watchers:
            watcher.cancel()
        await asyncio.gather(*watchers, return_exceptions=True)
