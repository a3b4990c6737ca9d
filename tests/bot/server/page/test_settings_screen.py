import json
import socket
import sys
import zipfile

import pytest
from playwright.async_api import expect

from support import mcp_server
from support.extending import write
from support.feishu import FakeFeishu
from support.page import call, restarting, shoot
from support.service import next_frame, xiaoman
from support.vendor import FakeVendor, Hangs
from support.waiting import eventually
from xiaoman.cli.client import connected
from xiaoman.messaging.catalogue import BUILT_IN
from xiaoman.settings import load_settings
from xiaoman.settings.changing import propose
from xiaoman.settings.saved import save_settings


@pytest.fixture
def no_local_models(tmp_path, monkeypatch):
    """Or the check-up would load and try a real embedded model that this machine has cached."""
    for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "cache"))


async def test_every_setting_can_be_changed_on_the_page(her, saved_model, visit, no_local_models):
    await her.start(guests__daily_tokens=7)
    page = await visit("settings/more")
    dialog = page.get_by_role("dialog")

    async def save():
        await page.get_by_role("button", name="Save").click()

    await page.get_by_role("button", name="Check-ins").wait_for()
    await shoot(page, "settings-more")
    labels = {}
    for section in await page.locator(".sections button").all():
        await section.click()
        await dialog.wait_for()
        labels |= await dialog.locator(".setting").evaluate_all(
            "all => Object.fromEntries(all.map((x) => [x.dataset.setting, x.textContent]))"
        )
        await page.keyboard.press("Escape")
        await dialog.wait_for(state="detached")
    elsewhere = tuple(f"{x}." for x in ("model", "permissions", "mail", "caldav", *BUILT_IN))
    names = [field["name"] for field in (await call(her, "settings/fields"))[1]]
    assert set(labels) == {name for name in names if not name.startswith(elsewhere)}
    assert [name for name, label in labels.items() if label.startswith(name)] == []

    await page.get_by_role("button", name="Guests").click()
    await expect(page.get_by_label("Tokens a day")).to_be_disabled()
    await expect(dialog).to_contain_text("XIAOMAN_GUESTS__DAILY_TOKENS")
    await shoot(page, "settings-fixed")
    await page.keyboard.press("Escape")

    await page.get_by_role("button", name="Search engine and proxy").click()
    await page.get_by_label("Search engine").select_option("tavily")
    await save()
    await expect(page.get_by_role("alert")).to_contain_text("needs tavily_key")
    await shoot(page, "settings-web")
    await page.get_by_label("Tavily's key").fill("tvly-secret")
    await save()
    await dialog.wait_for(state="detached")
    assert her.service.settings.web.tavily_key.get_secret_value() == "tvly-secret"

    await page.get_by_role("link", name="Permissions").click()
    await page.get_by_role("switch", name="Browser").uncheck()
    await page.get_by_role("button", name="Add a rule").click()
    await page.keyboard.type("run_command")
    await page.get_by_label("Pattern").fill("git status*")
    await page.get_by_label("Verdict").select_option("allow")
    await shoot(page, "settings-permissions")
    async with page.expect_response("**/settings/fields?*"):
        await save()
    permissions = load_settings().permissions.model_dump(mode="json")
    assert permissions["off"] == ["browser"]
    assert permissions["rules"] == [
        {"tool": "run_command", "match": "git status*", "verdict": "allow"}
    ]

    await page.get_by_role("link", name="Model").click()
    await page.get_by_role("button", name="Add a fallback").click()
    await page.get_by_role("radio", name="Embedded").check()
    await shoot(page, "settings-fallback")
    await page.get_by_role("button", name="Use the embedded model").click()
    await page.get_by_role("button", name="Fallback 1").wait_for()
    await shoot(page, "settings-model")
    assert [each.is_embedded for each in load_settings().model.fallbacks] == [True]

    await page.get_by_role("link", name="Upkeep").click()
    await page.get_by_role("button", name="Check now").click()
    await expect(page.locator(".item", has_text="model fake")).to_contain_text("answers")
    await shoot(page, "settings-upkeep")
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download").click()
    await (await download.value).save_as("backup.zip")
    assert {"xiaoman.db", "config.toml"} <= set(zipfile.ZipFile("backup.zip").namelist())


async def test_mcp_servers_are_pasted_tried_and_removed(her, vendor, visit):
    by_hand = {"mcpServers": {"old": {"command": "x", "disabled": True}}, "theme": "dark"}
    file = write(her.home.path / "mcp.json", json.dumps(by_hand))
    board = {"command": sys.executable, "args": [mcp_server.__file__], "env": {"A": "hush-hush"}}
    await her.start()
    page = await visit("settings/mcp")
    row = page.locator(".item", has_text="<b>board")

    await page.get_by_role("button", name="Add servers").click()
    for servers, cause in [({"old": board}, "named old"), ({"a": board, "b": {}}, "b has a")]:
        await page.get_by_role("textbox").fill(json.dumps({"mcpServers": servers}))
        await page.get_by_role("button", name="Add and try").click()
        await expect(page.get_by_role("alert")).to_contain_text(cause)
    await shoot(page, "settings-mcp-paste")
    pasted = json.dumps({"mcpServers": {"<b>board": board}})
    await page.get_by_role("textbox").fill(f"```json\n{pasted}\n```")
    await page.get_by_role("button", name="Add and try").click()

    await expect(row).to_contain_text("Answers, with 6 tools")
    await expect(row).to_contain_text("post peek hang")
    await shoot(page, "settings-mcp")
    assert "hush-hush" not in str(await call(her, "settings/mcp_servers"))
    await her.ask("hello", mode="work")
    assert "Post a note to the board." in str(vendor.requests[-1].body)

    await row.get_by_role("button", name="Remove").click()
    await page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    await row.wait_for(state="detached")
    assert json.loads(file.read_text()) == by_hand


async def test_feishu_is_connected_after_a_wrong_secret(her, visit):
    async with FakeFeishu() as feishu:
        save_settings(her.home, {"feishu.api_url": feishu.url})
        await her.start()
        page = await visit("settings/channel", language="zh")
        dialog = page.get_by_role("dialog")

        await page.get_by_role("button", name="飞书").click()
        await page.get_by_label("App ID").fill(feishu.app_id)
        await page.get_by_label("App Secret").fill("mistyped")
        await page.keyboard.press("Enter")
        await expect(dialog.get_by_role("alert")).to_contain_text("请检查 App ID")
        await expect(page.get_by_label("App Secret")).to_be_focused()
        assert (load_settings().feishu.app_id, her.host.restarts) == (None, 0)
        await shoot(page, "settings-feishu")
        await page.get_by_label("App Secret").fill(feishu.secret)
        await page.keyboard.press("Enter")
        await expect(dialog.get_by_role("button", name="保存")).to_be_focused()
        await feishu.say(await page.locator(".pairing code").text_content())

        await expect(dialog).to_contain_text(feishu.owner)
        await her.stop()


def test_a_change_keeps_what_was_saved_while_she_restarted(her, vendor):
    write(her.home.config, "# my notes\n")
    proposal = propose(load_settings(), {"budget.daily_tokens": 5000})
    save_settings(her.home, {"guests.daily_tokens": 7})

    proposal.save()

    settings = load_settings()
    assert (settings.budget.daily_tokens, settings.guests.daily_tokens) == (5000, 7)
    assert "# my notes" in her.home.config.read_text()


async def test_a_change_that_she_cannot_start_with_is_not_saved(her, saved_model):
    save_settings(her.home, {"port": 0})
    await her.start(port=None)
    before = her.home.config.read_bytes()

    with socket.create_server(("127.0.0.1", 0)) as taken:
        for values, cause in [
            ({"port": taken.getsockname()[1]}, "Cannot listen"),
            ({"budget.daily_tokens": -1}, "budget.daily_tokens"),
            ({"learn.vault": "notes"}, "not a whole path"),
            ({"timezone": "Asia/Tokyo"}, "XIAOMAN_TIMEZONE"),
            ({"home_path": "/"}, "no setting"),
        ]:
            assert cause in await restarting(her, "change", values=values)

    assert her.home.config.read_bytes() == before
    assert await her.ask("still there?") == "ok"


async def test_a_saved_key_is_never_shown_nor_sent_elsewhere(her, vendor, saved_model):
    await her.start()
    shown = [await call(her, f"settings/{name}") for name in ("fields", "models")]
    assert vendor.key not in json.dumps(shown)

    async with FakeVendor(key=vendor.key) as other:
        place = {"slot": "roles.work", "vendor": None, "key": "", "name": "fake"}
        assert "refused" in await restarting(her, "connect_model", base_url=other.url, **place)
        moved = {"model.base_url": other.url}
        assert "another address" in await restarting(her, "change", values=moved)

    assert await restarting(her, "connect_model", base_url=vendor.url, **place) == ""
    assert her.service.settings.roles["work"].api_key.get_secret_value() == vendor.key
    assert await restarting(her, "change", values={"roles.work": None}) == ""
    assert list(json.loads(her.home.secrets.read_text())) == ["model.api_key"]


async def test_setup_reaches_her_while_a_terminal_waits_for_an_answer(her, vendor, saved_model):
    vendor.models = ["newer"]
    await her.start()
    async with connected(load_settings(), screen=True) as line:
        vendor.answers(Hangs())
        await line.say("are you there?")
        await eventually(lambda: vendor.requests)

        _, out, _ = await xiaoman("setup", stdin=f"another\n{vendor.url}\n{vendor.key}\n1\n")

        assert "restarted" in out
        assert (await next_frame(line, "message"))["text"] == "ok"
        assert vendor.requests[-1].body["model"] == "newer"


@pytest.mark.parametrize("way", ["page", "setup"])
async def test_a_new_key_keeps_the_models_other_settings(her, vendor, saved_model, way):
    tuning = {"context_tokens": 64_000, "protocol": "openai", "quirks": {"images": False}}
    save_settings(her.home, {f"model.{name}": value for name, value in tuning.items()})
    vendor.key, vendor.models = "sk-second", ["fake", "other"]
    await her.start()

    async def connect(name):
        if way == "setup":
            await xiaoman("setup", stdin=f"another\n{vendor.url}/\n{vendor.key}\n{name}\n")
        else:
            place = {"slot": "model", "base_url": vendor.url, "vendor": None, "key": vendor.key}
            assert await restarting(her, "connect_model", name=name, **place) == ""
        return load_settings().model

    same = await connect("fake")
    assert same.api_key.get_secret_value() == "sk-second"
    assert same.model_dump(include=set(tuning)) == tuning

    other = await connect("other")
    assert (other.name, other.context_tokens, other.quirks) == ("other", None, {})
