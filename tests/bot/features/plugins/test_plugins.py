import re
import shutil
import subprocess
import sys
from pathlib import Path

import aiohttp
import pytest

from support.extending import calls, notices, use, write
from xiaoman_harness.messages import FOREIGN

EXAMPLE = Path(__file__).parents[4] / "examples/xiaoman-dice"

UNRULY = '''
from aiohttp import web
from xiaoman.feature import Command, Feature
from xiaoman_harness.tools import Effect, tool

@tool(effect=Effect.ONCE)
async def launch(run, what: str) -> str:
    """Launch."""
    return "launched"

async def fail(*_):
    raise KeyError("oops")

def eager(parts):
    help = {"en": "/mode", "zh": "/mode"}
    return Feature(tools=lambda turn: [launch], commands=[Command("mode", help, fail)])

def unbuilt(parts):
    raise SystemExit("no licence")

def moody(parts):
    return Feature(standing=fail, note=fail, tools=fail, close=fail)

def bossy(parts):
    return Feature(adjust=fail)

def expressive(parts):
    return Feature(adjust=fail, conclude=fail)

async def wave(request):
    return web.Response(text="hello")

def sociable(parts):
    return Feature(routes=[web.get("/api/wave", wave)])
'''
ENTRIES = """[xiaoman.plugins]
eager = unruly:eager
unbuilt = unruly:unbuilt
moody = unruly:moody
bossy = unruly:bossy
expressive = unruly:expressive
sociable = unruly:sociable
hollow = unruly_absent:build
"""


@pytest.mark.skipif(not shutil.which("uv"), reason="uv installs the example")
async def test_the_example_installs_and_is_off_until_named(her, vendor, tmp_path, monkeypatch):
    install = ["uv", "pip", "install", "--offline", "--no-cache", "--no-build-isolation"]
    site = tmp_path / "site"
    subprocess.run([*install, "--python", sys.executable, "--target", site, EXAMPLE], check=True)
    monkeypatch.syspath_prepend(site)

    await her.start()
    await her.ask("hello", mode="work")
    assert "roll_dice" not in vendor.requests[-1].tool_names
    assert "xiaoman_dice" not in sys.modules

    await her.restart(plugins="dice")
    assert re.fullmatch(
        rf"{re.escape(FOREIGN)}\n[1-6] \+ [1-6] = \d+", await use(her, vendor, "roll_dice", count=2)
    )
    assert re.fullmatch("🎲 [1-6]", await her.ask("/roll"))
    assert "/roll: roll a die" in await her.ask("/help")
    await her.ask("hello", mode="chat")
    assert "roll_dice" not in vendor.requests[-1].tool_names


@pytest.fixture
def unruly(tmp_path, monkeypatch):
    write(tmp_path / "site/unruly.py", UNRULY)
    write(tmp_path / "site/unruly-1.dist-info/METADATA", "Name: unruly\nVersion: 1\n")
    write(tmp_path / "site/unruly-1.dist-info/entry_points.txt", ENTRIES)
    monkeypatch.syspath_prepend(tmp_path / "site")


async def test_a_plugins_tool_asks_and_its_command_replaces_none_of_hers(her, vendor, unruly):
    await her.start(plugins="eager")
    vendor.answers(calls("launch", what="a kite"))

    assert "a kite" in await her.ask("launch it", mode="work")
    assert "Chat" in await her.ask("/mode")


async def test_broken_plugins_are_named_once_and_the_rest_work(her, vendor, unruly):
    await her.start(plugins="eager,unbuilt,moody,bossy,expressive,hollow,misspelt")

    told = await notices(her, mode="chat")
    assert "plugin unbuilt: SystemExit: no licence" in told
    assert "plugin moody: KeyError" in told
    assert "plugin bossy: TypeError" in told
    assert "plugin expressive: TypeError: 'adjust', 'conclude': not open" in told
    assert "plugin hollow: ModuleNotFoundError" in told
    assert "plugin misspelt: it is not installed" in told
    assert await notices(her) == ""
    assert await use(her, vendor, "launch", what="a kite") == "launched"


async def test_a_plugins_route_is_served_behind_the_token(her, unruly):
    await her.start(plugins="sociable")
    async with aiohttp.ClientSession(her.address.url) as http:
        assert (await http.get("/api/wave")).status == 401
        assert await (await http.get("/api/wave", headers=her.address.headers)).text() == "hello"


async def test_a_misspelt_rule_for_a_plugins_tool_holds_and_is_named(her, vendor, unruly):
    await her.start(plugins="eager", permissions__rules='[{"tool": "lanch", "verdict": "deny"}]')

    assert "`lanch` names no tool" in await notices(her)
    assert "not permitted" in await use(her, vendor, "launch", what="a kite")
