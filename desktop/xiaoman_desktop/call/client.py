"""Runs a voice call: connects to the service, and passes the audio both ways."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from typing import Any

import aiohttp

from xiaoman_desktop.call.devices import default_devices
from xiaoman_desktop.call.duplex import Duplex
from xiaoman_desktop.extras import install_command
from xiaoman_desktop.i18n import DesktopError

BLOCKS_PER_REPORT = 4
SECONDS_WITHOUT_MICROPHONE = 5
PING_SECONDS = 20

Frame = dict[str, Any]
Socket = aiohttp.ClientWebSocketResponse


async def run_call(
    url: str,
    token: str,
    on_level: Callable[[float], object] = lambda _: None,
    on_state: Callable[[str], object] = lambda _: None,
    on_frame: Callable[[Frame], object] = lambda _: None,
    devices: Callable[[Duplex], AbstractContextManager[object]] = default_devices,
    via: str = "terminal",
) -> None:
    """Cancel it to hang up; any other end is a `DesktopError`. Callbacks run on this event loop."""
    heard: asyncio.Queue[bytes] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    try:
        duplex = await asyncio.to_thread(
            Duplex, lambda block: loop.call_soon_threadsafe(heard.put_nowait, block)
        )
    except ImportError:
        raise DesktopError("no_voice", command=install_command("voice")) from None

    async with AsyncExitStack() as stack:
        stack.callback(on_level, 0)
        stack.enter_context(devices(duplex))
        http = await stack.enter_async_context(aiohttp.ClientSession())
        socket = await stack.enter_async_context(await _connect(http, url, token, via))
        tasks = [
            asyncio.create_task(_send(socket, duplex, heard, on_level)),
            asyncio.create_task(_receive(socket, duplex, on_state, on_frame)),
        ]
        stack.callback(lambda: [task.cancel() for task in tasks])
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        ended.pop().result()
    raise DesktopError("cut_off")


async def _connect(http: aiohttp.ClientSession, url: str, token: str, via: str) -> Socket:
    headers = {"Authorization": f"Bearer {token}"}
    try:
        return await http.ws_connect(
            f"{url}/api/call", params={"via": via}, headers=headers, heartbeat=PING_SECONDS
        )
    except aiohttp.WSServerHandshakeError as error:
        raise DesktopError("call_refused", status=error.status) from None
    except (aiohttp.ClientError, TimeoutError):
        raise DesktopError("no_answer", url=url) from None


async def _send(
    socket: Socket, duplex: Duplex, heard: asyncio.Queue[bytes], on_level: Callable[[float], object]
) -> None:
    played, level = 0, 0.0
    while True:
        for _ in range(BLOCKS_PER_REPORT):
            try:
                async with asyncio.timeout(SECONDS_WITHOUT_MICROPHONE):
                    block = await heard.get()
            except TimeoutError:
                raise DesktopError("microphone_stopped") from None
            with suppress(ConnectionError):  # the other task tells why
                await socket.send_bytes(block)
        if level != duplex.level:
            on_level(level := duplex.level)
        if played != duplex.played:
            with suppress(ConnectionError):
                await socket.send_json({"type": "played", "samples": (played := duplex.played)})


async def _receive(
    socket: Socket,
    duplex: Duplex,
    on_state: Callable[[str], object],
    on_frame: Callable[[Frame], object],
) -> None:
    async for message in socket:
        if message.type is aiohttp.WSMsgType.BINARY:
            duplex.add(message.data)
        elif message.type is aiohttp.WSMsgType.TEXT:
            match frame := message.json():
                case {"type": "pause" | "resume" as kind}:
                    duplex.is_paused = kind == "pause"
                case {"type": "drop"}:
                    duplex.drop()
                case {"type": "state", "state": state}:
                    on_state(state)
                case {"type": "error", "text": text}:
                    raise DesktopError("call_ended", cause=text)
            on_frame(frame)
