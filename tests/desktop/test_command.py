import asyncio
import re
import signal

import aiohttp
import psutil
import pytest
from PySide6.QtGui import QImage

from support.data import shared
from support.pixels import pixels
from support.screen import xdotool, xvfb
from support.service import XIAOMAN, xiaoman
from support.waiting import eventually
from xiaoman.cli.crash_restart import restart_if_crashed
from xiaoman.cli.stop import stop_service
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress
from xiaoman_desktop.state import PetState

HER_WINDOW = ("search", "--onlyvisible", "--name", "Xiaoman")


async def test_a_snapshot_of_her_own_figure_needs_no_display(monkeypatch, tmp_path):
    monkeypatch.delenv("DISPLAY", raising=False)
    (folder := tmp_path / "home" / "pet").mkdir(parents=True)
    PetState(model="one whose folder was deleted").write(folder)
    assert (await xiaoman("pet", "--snapshot", "her.png"))[:2] == (0, "")
    alpha = pixels(QImage(tmp_path / "her.png"))[:, :, 3]
    assert (alpha[0, 0], alpha[400, 300]) == (0, 255)


async def test_a_snapshot_of_a_model_prints_and_keeps_nothing(qt, tmp_path):
    pytest.importorskip("live2d")
    model = shared("data/live2d/Haru/Haru.model3.json")
    assert (await xiaoman("pet", "--model", model, "--snapshot", "haru.png"))[:2] == (0, "")
    assert 0.05 < (pixels(QImage(tmp_path / "haru.png"))[:, :, 3] == 255).mean() < 0.3
    assert not list((tmp_path / "home").rglob("*.moc3"))


async def test_the_service_returns_after_a_hangup_and_outlives_her_crash(
    vendor, monkeypatch, tmp_path
):
    async def place():
        found = await xdotool(*HER_WINDOW, "getwindowgeometry", "--shell")
        return [int(number) for number in re.findall(r"(?:X|Y|WIDTH|HEIGHT)=(-?\d+)", found)]

    (folder := tmp_path / "home" / "pet").mkdir(parents=True)
    PetState(corner=(3000, 100), height=270).write(folder)
    with xvfb("1600x1000") as display:
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.setenv("QT_SCALE_FACTOR", "2")
        pet = await asyncio.create_subprocess_exec(XIAOMAN, "pet")
        started = [psutil.Process(pet.pid)]
        try:
            assert await eventually(place, 90) == [1200, 200, 400, 540]
            started += started[0].children()
            first = ServiceAddress.read(home := Home(folder.parent)).pid
            for each in started:
                each.send_signal(signal.SIGHUP)  # as when their terminal is closed
            await eventually(lambda: (now := ServiceAddress.read(home)) and now.pid != first, 90)
            started += started[0].children()
            pet.kill()
            await pet.wait()

            address = ServiceAddress.read(home)
            async with (
                aiohttp.ClientSession() as http,
                http.get(f"{address.url}/healthz") as answer,
            ):
                assert answer.status == 200

            await asyncio.to_thread(stop_service, home)
            await asyncio.to_thread(restart_if_crashed, home)
            assert not home.is_in_use()
        finally:
            running = [each for each in started if each.is_running()]
            for each in [*running, *(child for one in running for child in one.children())]:
                each.kill()


async def test_a_service_that_cannot_start_says_why(qt, her):
    await her.start()
    her.set(home=her.home.path.with_name("another"))
    code, _, complaint = await xiaoman("pet")
    assert code == 1
    assert "The service did not start. Cannot listen on" in complaint
