"""A real desktop session of the test's own: X, a window manager, D-Bus and AT-SPI."""

import asyncio
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.environment import pet_environment
from support.screen import xvfb
from support.waiting import eventually
from xiaoman.messaging.sensor_readings import ReadingsChanged
from xiaoman_desktop.senses import Choices
from xiaoman_desktop.senses.connection import stay_connected
from xiaoman_desktop.senses.polling import Clock

GUEST_BOOK = Path(__file__).with_name("guest_book.py")
ELSEWHERE = ("WAYLAND_DISPLAY", "AT_SPI_BUS_ADDRESS", "XAUTHORITY")


@contextlib.contextmanager
def desktop_session(folder):
    """Its variables. The screen is larger than a screenshot, so that points must be scaled."""
    for program in ("dbus-daemon", "openbox", "xclip", "xdotool"):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
    with xvfb("2560x1440") as display, contextlib.ExitStack() as stack:
        own = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "GSETTINGS_BACKEND": "memory"}
        own |= {"XDG_RUNTIME_DIR": str(folder), "XDG_CACHE_HOME": str(folder)}

        def first_line_of(*command):
            env = {name: value for name, value in os.environ.items() if name not in ELSEWHERE}
            quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
            child = subprocess.Popen(command, env=env | own, start_new_session=True, **quiet)
            stack.enter_context(child)
            stack.callback(os.killpg, child.pid, signal.SIGKILL)  # with the services it started
            return child.stdout.readline().strip()

        bus = first_line_of("dbus-daemon", "--session", "--nofork", "--print-address")
        own["DBUS_SESSION_BUS_ADDRESS"] = bus
        first_line_of("openbox", "--sm-disable", "--startup", "echo ready")
        yield own


@dataclass
class GuestBook:
    """The program of guest_book.py, with an entry in the desktop's menu."""

    folder: Path

    def __post_init__(self):
        self._book, self._process = self.folder / "book.csv", None
        self._command = [sys.executable, str(GUEST_BOOK), str(self._book)]
        words = " ".join(f'"{word}"' for word in self._command)
        entry = f"[Desktop Entry]\nName=Guest Book\nName[zh_CN]=留言簿\nExec={words} %U\n"
        (self.folder / "applications").mkdir(parents=True)
        (self.folder / "applications/guestbook.desktop").write_text(entry, encoding="utf-8")

    async def start(self, *arguments):
        from xiaoman_desktop.senses.system import x11

        self._process = subprocess.Popen([*self._command, *arguments])
        await eventually(lambda: x11.front().title == "Guest book")

    @property
    def started_with(self):
        """Its process id, and the names of its variables."""
        return self._book.with_suffix(".started").read_text(encoding="utf-8").split()

    @property
    def signatures(self):
        return self._book.read_text(encoding="utf-8").splitlines() if self._book.exists() else []

    async def end(self):
        from xiaoman_desktop.senses.system import x11

        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int(self.started_with[0]), signal.SIGKILL)
        if self._process:
            self._process.wait()
        await eventually(lambda: not x11.front().title)


@contextlib.asynccontextmanager
async def attached(her, clock=None, **choices):
    """The desktop's side of the senses, once the service has heard from all that is on."""
    choices, heard = Choices(**choices, environment=pet_environment), []
    line = stay_connected(her.address.url, her.address.token, choices, clock or Clock())

    def listen(event):
        if isinstance(event, ReadingsChanged):
            heard.append(event.readings)

    with (service := her.service).events.listening(listen):
        task = asyncio.create_task(line)
        try:
            await eventually(lambda: heard and set(heard[-1]) == set(choices.sensors))
            yield heard
        finally:
            count = len(heard)
            task.cancel()
            await asyncio.wait([task])
        if her.service is service:  # or its leaving could pass for the next one's arrival
            await eventually(lambda: heard[count:] and not heard[-1])
