import asyncio
import contextlib
import re
import shutil
import socket
from dataclasses import replace

import psutil
import pytest

from support.site import call
from support.vendor import Says
from support.waiting import eventually
from xiaoman.features.browser import tools
from xiaoman.features.browser.browser import Browser
from xiaoman.home import Home
from xiaoman.settings.sections.browser import BrowserSettings
from xiaoman.settings.sections.permissions import PermissionSettings
from xiaoman.workspace.files.editor import Editor
from xiaoman.workspace.files.workspace import Workspace
from xiaoman_harness.policy import Risk
from xiaoman_harness.tools import ToolFailure

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

SHOP = """<title>茶店</title><form action="/order" method="post">
<label>姓名 <input name="who"></label>
<label>Size <select name="size"><option>Small<option>Large</select></label></form>
<button onclick="confirm('Sure?') && (this.textContent = 'Emptied')">Empty cart</button>
<input type="password" value="hunter2">
<input type="password" placeholder="PIN" title="Card" value="hunter3">
<a href="/help" target="_blank">Help</a>"""


@pytest.fixture
async def context(site, names, clock, database, tmp_path):
    browser = Browser(BrowserSettings(), tmp_path / "profile", names.guard(site.place), clock)
    workspace = Workspace(tmp_path / "workspace", Home(tmp_path / "home"))
    yield tools.BrowserTools(
        browser, Editor(workspace, database, clock, "task"), PermissionSettings(), "en"
    )
    await browser.close()


def ref(state, name):
    return re.search(rf'"{name}".*?\[ref=(\w+)\]', state)[1]


def children():
    return psutil.Process().children(recursive=True)


def all_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


async def test_she_fills_in_a_form_and_sees_what_each_step_did(
    context, site, names, clock, tmp_path, monkeypatch
):
    monkeypatch.setenv("XIAOMAN_MODEL__API_KEY", "sk-secret")
    site.pages |= {"/": SHOP, "/help": "<h1>Ask us</h1>"}
    site.file("/order", b"<h1>Thanks</h1>", "text/html", Set_Cookie="who=lin; Max-Age=3600")
    before = children()
    state = await call(tools.browser_open, context, url=site.url)
    assert state.startswith(f"茶店\n{site.url}/\n")
    assert "hunter" not in state
    assert state.count("(hidden)") == 2
    started = [child for child in children() if child not in before]
    for child in started:
        with contextlib.suppress(psutil.NoSuchProcess):  # some of Chromium's end at once
            assert "sk-secret" not in str(child.environ())

    button = ref(state, "Empty cart")
    intent = await tools.browser_click.intent(context, ref=button)
    assert intent.risk is Risk.OUTWARD
    assert intent.shown == f'On {site.url}/\nclick:\n- button "Empty cart"'
    state = await call(tools.browser_click, context, ref=button)
    assert "A dialog was accepted: Sure?" in state
    assert 'button "Emptied"' in state
    with pytest.raises(ToolFailure, match="no element"):  # it is no longer what was approved
        await call(tools.browser_click, context, ref=button)

    await call(tools.browser_type, context, ref=ref(state, "Size"), text="Large")
    state = await call(tools.browser_type, context, ref=ref(state, "姓名"), text="林", submit=True)
    assert 'heading "Thanks"' in state
    assert [v.body for v in site.visits if v.path == "/order"] == [b"who=%E6%9E%97&size=Large"]

    await call(tools.browser_screenshot, context, path="shots/order.png")
    assert (tmp_path / "workspace/shots/order.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(ToolFailure):
        await call(tools.browser_screenshot, context, path="../out.png")

    clock.advance(15 * 60)
    await eventually(lambda: all_ended(started))
    with pytest.raises(ToolFailure, match="no page is open"):
        await call(tools.browser_read, context)
    state = await call(tools.browser_open, context, url=site.url)
    assert 'heading "Ask us"' in await call(tools.browser_click, context, ref=ref(state, "Help"))
    assert [v.headers.get("Cookie") for v in site.visits if v.path == "/help"] == ["who=lin"]
    assert names.asked == []  # Chromium has called nobody of its own accord

    rules = [{"tool": "web", "match": f"{site.place}/help", "verdict": "deny"}]
    context = replace(context, permissions=PermissionSettings(rules=rules))
    with pytest.raises(ToolFailure, match="the owner's rules close"):
        await call(tools.browser_read, context)
    with pytest.raises(ToolFailure, match="the owner's rules close"):  # OCR would read it
        await call(tools.browser_screenshot, context, path="help.png")


async def test_a_click_on_a_slow_page_shows_what_it_led_to(context, site):
    site.pages["/next"] = "<h1>Arrived</h1>"
    site.pages["/"] = """<button onclick="setTimeout(go, 20)">Go</button><script>
    function go() {
      for (const end = Date.now() + 600; Date.now() < end; );
      fetch('/next').then(() => location = '/next');
    }</script>"""
    state = await call(tools.browser_open, context, url=site.url)
    assert 'heading "Arrived"' in await call(tools.browser_click, context, ref=ref(state, "Go"))


async def test_nothing_on_a_page_gets_past_the_guard(context, site, private, names, tmp_path):
    names.answers["in.example"] = ["127.0.0.1"]
    (secret := tmp_path / "secret.txt").write_text("my diary")
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind(("127.0.0.1", 0))
    udp.setblocking(False)
    site.redirect("/bounce", private.url)
    site.file("/worker.js", f"fetch('{private.url}')".encode(), "text/javascript")
    site.pages["/"] = f"""<img src="{private.url}"><img src="/bounce">
    <iframe src="http://localhost:{private.port}"></iframe>
    <script src="http://in.example:{private.port}/"></script><a href="{secret.as_uri()}">Diary</a>
    <script>
    navigator.serviceWorker.register('/worker.js'); new Worker('/worker.js');
    navigator.sendBeacon('{private.url}');
    const peer = new RTCPeerConnection(
        {{iceServers: [{{urls: 'stun:127.0.0.1:{udp.getsockname()[1]}'}}]}});
    peer.createDataChannel(''); peer.setLocalDescription();
    new WebSocket('ws://{private.place}').onclose = () => document.title = 'tried';
    </script>"""

    with udp:
        state = await call(tools.browser_open, context, url=site.url)
        assert f"Not loaded: {private.place} is not a public address" in state
        async with asyncio.timeout(20):
            while not state.startswith("tried"):
                state = await call(tools.browser_read, context)
        assert "my diary" not in await call(tools.browser_click, context, ref=ref(state, "Diary"))
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    with pytest.raises(ToolFailure, match="only a whole http"):
        await call(tools.browser_open, context, url=secret.as_uri())
    with pytest.raises(ToolFailure, match="not a public address"):
        await call(tools.browser_open, context, url=f"{site.url}/bounce")
    assert not private.visits


async def test_a_click_waits_for_the_owner_and_the_browser_ends_with_her(her, vendor, site):
    site.pages["/"] = """<button onclick="fetch('/buy')">Buy</button>"""
    before = children()
    await her.start(web__allow=site.place)
    vendor.answers(Says(calls=[("browser_open", {"url": site.url})]))
    vendor.script = lambda heard: Says(calls=[("browser_click", {"ref": ref(heard.text, "Buy")})])

    question = await her.ask("Buy the tea", mode="work")
    assert site.url in question
    assert 'button "Buy"' in question
    assert "/buy" not in [visit.path for visit in site.visits]

    vendor.answers("Bought.")
    assert await her.ask("/approve") == "Bought."
    assert [visit.path for visit in site.visits].count("/buy") == 1
    started = [child for child in children() if child not in before]
    await her.stop()
    assert started
    await eventually(lambda: all_ended(started))
