"""The service, run in the test's own process or as a real `xiaoman serve`."""

import asyncio
import contextlib
import os
import socket
import sys
from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path

import aiohttp

from support.clock import FakeClock
from support.waiting import eventually
from xiaoman import app
from xiaoman.cli.client import ChatClient
from xiaoman.feature import Feature
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress
from xiaoman.server.host import hosted
from xiaoman.session import turns
from xiaoman.session.presence import Presence
from xiaoman.settings import load_settings
from xiaoman_harness.clock import Clock

XIAOMAN = str(Path(sys.executable).with_name("xiaoman"))
OPTIONAL = {name: getattr(app, name).build for name in ("memory", "reminders", "checkins")}


_reserved = deque()


def free_port():
    """On Linux it stays bound, so that no client is given it before its server listens."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    _reserved.append(holder)
    while len(_reserved) > (8 if sys.platform == "linux" else 0):
        _reserved.popleft().close()
    return port


async def xiaoman(*arguments, stdin=""):
    """Run the real command to its end: (exit code, stdout, stderr)."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        XIAOMAN, *map(str, arguments), stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        out, err = await process.communicate(stdin.encode())
    finally:
        if process.returncode is None:
            process.kill()
    return process.returncode, out.decode(), err.decode()


class Her:
    """What both ways of running her share. Settings go through the environment, as a user's do."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.home = Home(Path(os.environ["XIAOMAN_HOME"]))
        self.peers = []

    def set(self, **settings):
        """`set(guests__daily_tokens=5)` sets XIAOMAN_GUESTS__DAILY_TOKENS; None unsets."""
        for name, value in settings.items():
            if value is None:
                self._monkeypatch.delenv(f"XIAOMAN_{name.upper()}", raising=False)
            else:
                self._monkeypatch.setenv(f"XIAOMAN_{name.upper()}", str(value))

    async def start(self, *peers, **settings):
        """The peers' channels are turned on and connected, at this start and each later one."""
        self.peers += peers
        for name, value in (item for peer in peers for item in peer.env.items()):
            self._monkeypatch.setenv(name, value)
        self.set(**settings)
        self.address = await self._launch()
        for peer in self.peers:
            await peer.connect(self.address.url)

    async def restart(self, **settings):
        await self.stop()
        await self.start(**settings)

    @contextlib.asynccontextmanager
    async def terminal(self, screen=True):
        """A terminal's line. With a `screen`, it is returned once the service is ready."""
        url = f"{self.address.url}/api/chat{'?screen' if screen else ''}"
        async with (
            aiohttp.ClientSession(headers=self.address.headers) as http,
            http.ws_connect(url) as socket,
        ):
            line = ChatClient(socket)
            if screen:
                line.hello = await line.frame()
            yield line

    async def answer(self, text, mode=None, **terms):
        """The last frame of one turn from the terminal."""
        async with self.terminal(screen=False) as line:
            await line.say(text, mode=mode, **terms)
            return await next_frame(line, "answer")

    async def ask(self, text, mode=None, **terms):
        return (await self.answer(text, mode, **terms))["reply"]


async def next_frame(line, kind):
    while (frame := await line.frame())["type"] != kind:
        pass
    return frame


def _without_hooks(build, *arguments):
    return replace(build(*arguments), **vars(Feature()))


class InProcess(Her):
    """Set `clock` and extra `features` before `start`. Stopping cuts turns short, like a crash."""

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch)
        self.clock, self.features = Clock(), []
        self._stack = contextlib.AsyncExitStack()

    def use_only(self, *names):
        """From the next start, only these of `OPTIONAL`, which have timers and model calls, run."""
        for name, build in OPTIONAL.items():
            self.build_with(name, build if name in names else partial(_without_hooks, build))

    def build_with(self, name, build):
        self._monkeypatch.setattr(getattr(app, name), "build", build)

    def never_types(self):
        """No typing and no drafts, whose timers would spin a clock that skips short sleeps."""
        self._monkeypatch.setattr(turns, "Presence", lambda _: Presence(FakeClock()))

    async def _launch(self):
        hosting = hosted(load_settings(), self.clock, self.features)
        self.host = await self._stack.enter_async_context(hosting)
        return self.host.address

    @property
    def service(self):
        return self.host.service

    async def stop(self):
        await self._stack.aclose()

    async def settled(self):
        """Wait until no turn runs and nothing that can be sent is unsent."""

        async def is_idle():
            for _ in range(3):  # work that is being handed on passes through the database
                await self.service.database.read(lambda db: None)
                if not (self.service.queue.idle and self.service.announcer.idle):
                    return False
            return True

        await eventually(is_idle)


class Process(Her):
    _process = None
    stderr = None
    """A file for it, in place of ours."""

    async def _launch(self):
        self.home.address_file.unlink(missing_ok=True)
        self._process = await asyncio.create_subprocess_exec(XIAOMAN, "serve", stderr=self.stderr)
        await eventually(
            lambda: self._process.returncode is not None or ServiceAddress.read(self.home), 60
        )
        assert self._process.returncode is None, "xiaoman serve exited"
        return ServiceAddress.read(self.home)

    @property
    def pid(self):
        return self._process.pid

    async def stop(self):
        if self._process and self._process.returncode is None:
            self._process.terminate()
            return await self._process.wait()
        return None

    async def ended(self):
        return await self._process.wait()

    async def kill(self):
        self._process.kill()
        await self._process.wait()
