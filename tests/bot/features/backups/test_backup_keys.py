"""A backup holds no key, and a restore brings the settings without changing what they mean."""

import contextlib
import json
import string
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from support.coding import write
from support.damage import unzipped
from support.service import xiaoman
from support.vendor import Says
from xiaoman.features.backups import archive
from xiaoman.features.backups.archive import back_up
from xiaoman.features.backups.redaction import Redaction
from xiaoman.features.backups.restore import restore
from xiaoman.home import Home
from xiaoman.home.contents import erase
from xiaoman.settings import Settings, load_settings
from xiaoman.settings.credentials import credentials_in, without_credentials
from xiaoman.settings.saved import save_settings
from xiaoman_harness.models.profiles import vendors
from xiaoman_memory import copies, lines, values
from xiaoman_memory.database import connect

KEY = "q7Zx91LmPa44TtVb0c"
AZURE = "https://me.openai.azure.com/openai/deployments/gpt-4o-mini?api-version=2024-10-21"
MODEL = '[model]\nname = "m"\nbase_url = "https://a.example/v1"\n'
PLACES = {
    "model.api_key": f'{MODEL}api_key = "{KEY}"',
    "model.base_url": f'[model]\nname = "m"\nbase_url = "https://a.example/{KEY}/v1"',
    "roles.work.base_url": f'[roles.work]\nname = "m"\nbase_url = "{AZURE}&x={KEY}"',
    "model.fallbacks.0.base_url": (
        f'{MODEL}[[model.fallbacks]]\nname = "f"\nbase_url = "https://me:{KEY}@b.example/v1"'
    ),
    "model.quirks.extra_body.user": f'{MODEL}quirks.extra_body.user = "{KEY}"',
    "model.quirks.extra_body.headers.X-Auth": (
        f'{MODEL}quirks.extra_body.headers.X-Auth = "Bearer {KEY}"'
    ),
    "model.quirks.extra_body.to.0.url": (
        f'{MODEL}quirks.extra_body.to = [{{url = "https://c.example/?key={KEY}"}}]'
    ),
    "telegram.api_url": f'[telegram]\napi_url = "https://t.example/bot123:{KEY}"',
    "telegram.proxy": f'[telegram]\nproxy = "socks5://me:{KEY}@proxy.example:1080"',
    "feishu.app_secret": f'[feishu]\napp_id = "cli_a1"\napp_secret = "{KEY}"',
    "web.tavily_key": f'[web]\nengine = "tavily"\ntavily_key = "{KEY}"',
    "daily.calendar_url": f'[daily]\ncalendar_url = "https://c.example/{KEY}/basic.ics"',
    "mail.imap_password": f'[mail]\nimap_url = "imaps://imap.qq.com"\nimap_password = "{KEY}"',
    "mail.smtp_password": f'[mail]\nsmtp_url = "smtps://smtp.163.com"\nsmtp_password = "{KEY}"',
    "caldav.password": f'[caldav]\nurl = "https://dav.qq.com/calendar/"\npassword = "{KEY}"',
    "daily.music_player": f'[daily]\nmusic_player = "play --password {KEY}"',
    "channels.irc.options.login": f'[channels.irc]\noptions.login = "{KEY}"',
    "permissions.rules.0.match": (
        f'[[permissions.rules]]\ntool = "shell"\nmatch = "curl *token={KEY}*"\nverdict = "deny"'
    ),
}
ORDINARY = f"""
[model]
name = "Qwen/Qwen3-235B-A22B-Instruct-2507"
base_url = "{AZURE}"
context_tokens = 64000
quirks.max_tokens = 900
quirks.errors."invalid api key" = "auth"
quirks.extra_body = {{thinking = {{type = "enabled", budget_tokens = 512}}, order = ["DeepInfra"]}}
[roles.work]
name = "m"
base_url = "https://openrouter.ai/api/v1"
quirks.extra_body.hint = "Answer straightforwardly, in 20 words"
[permissions]
read_only = true
rules = [{{tool = "files", match = "secrets/*", verdict = "deny"}}]
[qq]
owner = "20001"
allow = ["40001"]
[feishu]
owner = "ou_7d8a6e6df7621556ce0d21922b676706"
[web]
proxy = "http://127.0.0.1:7890"
[proactive]
quiet_from = 23:00:00
"""


def home_with(folder, config):
    (home := Home(folder)).create()
    connect(home.database).close()
    home.config.write_text(config)
    return home


@pytest.fixture
def here(tmp_path):
    return home_with(tmp_path / "home", "")


@pytest.fixture
def backup_of(tmp_path):
    def make(config):
        back_up(home_with(tmp_path / "elsewhere", config), tmp_path / "all.zip")
        return tmp_path / "all.zip"

    return make


@pytest.mark.parametrize("name", PLACES)
def test_a_key_stays_out_and_is_asked_for(here, backup_of, name):
    file = backup_of(f'# token = "{KEY}"\n{PLACES[name]}')

    assert not any(KEY.encode() in data for data in unzipped(file).values())
    assert restore(here, file).enter_again == [name]
    load_settings()


@pytest.mark.parametrize("name", PLACES)
def test_on_the_same_machine_a_typed_key_stays(here, tmp_path, name):
    here.config.write_text(text := f"# my notes\n{PLACES[name]}")
    back_up(here, tmp_path / "all.zip")

    assert restore(here, tmp_path / "all.zip").enter_again == []
    assert here.config.read_text() == text


def test_after_a_first_run_every_setting_comes_back_as_it_was(here, backup_of):
    here.config.write_text(first_run := f'language = "zh"\n{MODEL}vendor = "deepseek"')

    restored = restore(here, backup_of(ORDINARY))

    assert tomllib.loads(here.config.read_text()) == tomllib.loads(ORDINARY) | {"language": "zh"}
    assert (restored.enter_again, (restored.aside / "config.toml").read_text()) == ([], first_run)


def test_a_deny_rule_with_a_key_still_binds(here, backup_of):
    restore(here, backup_of(PLACES["permissions.rules.0.match"]))

    assert load_settings().permissions.rules[0].match == "curl *token=**"


@pytest.mark.parametrize("given_in", ["page", "file", "environment"])
def test_this_machines_key_never_goes_to_the_backups_vendor(here, backup_of, monkeypatch, given_in):
    file = backup_of(MODEL.replace("a.example", "b.example") + 'api_key = "sk-of-b"')
    here.config.write_text(MODEL + f'api_key = "{KEY}"' * (given_in == "file"))
    if given_in == "page":
        save_settings(here, {"model.api_key": SecretStr(KEY)})
    elif given_in == "environment":
        monkeypatch.setenv("XIAOMAN_MODEL__API_KEY", KEY)

    restored, model = restore(here, file), load_settings().model

    if given_in == "environment":
        assert model.base_url == "https://a.example/v1"
        assert "[model] was not restored" in restored.notes[0]
    else:
        assert (model.base_url, model.api_key) == ("https://b.example/v1", None)
        assert restored.enter_again == ["model.api_key"]


async def test_an_address_that_lost_its_key_is_never_called(here, backup_of, vendor, monkeypatch):
    for name in ("BASE_URL", "API_KEY", "NAME"):
        monkeypatch.delenv(f"XIAOMAN_MODEL__{name}")
    file = backup_of(f'[model]\nname = "fake"\nbase_url = "{vendor.url}?key={KEY}"')

    assert "model.base_url" in (await xiaoman("restore", file))[1]

    assert "placeholder" in (await xiaoman("ask", "hello"))[2]
    assert "model.base_url lacks a key" in (await xiaoman("doctor"))[1]
    assert not vendor.requests


async def test_a_known_key_is_masked_in_chats_files_and_indexes(her, vendor, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "CHUNK_BYTES", 1000)
    await her.start()
    saved, of_mcp = f"tvly-{KEY}", "Zk29xWq8Lr77Nn1e"
    save_settings(her.home, {"web.tavily_key": SecretStr(saved)})
    server = {"command": "x", "env": {"NOTES_TOKEN": of_mcp}, "disabled": True}
    (her.home.path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": server}}))
    keys = [vendor.key, saved, of_mcp, her.address.token]
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace/keys.txt").write_text(saved)
    vendor.answers(Says(calls=[("read_file", {"path": "keys.txt"})]), write("keys.txt", "gone"))
    await her.ask(f"please keep {' and '.join(keys)} safe", "work", yes=True)
    assert await her.service.database.write(lines.index, "owner")
    for name in ("tool-output/1/a.txt", "skills/a/go.sh", "snapshots/1/blob"):
        (her.home.path / name).parent.mkdir(parents=True)
        (her.home.path / name).write_text("." * 990 + saved)
    await her.stop()

    manifest = back_up(her.home, file := tmp_path / "all.zip")

    everything = b"".join(unzipped(file).values()).lower()
    assert [key for key in [*keys, KEY] if key.lower().encode() in everything] == []
    assert "skills/a/go.sh" in manifest.masked_files
    assert "snapshots/1/blob" not in unzipped(file)
    erase(her.home)
    restore(her.home, file)
    copies.verify(her.home.database)
    assert "please keep ***" in (await xiaoman("memory", "search", "please keep safe"))[1]


def test_a_key_is_masked_also_where_the_end_of_a_page_cuts_it(tmp_path):
    key, path, cut = b"Zq7Rk2Vx9Lm4Tb8W", tmp_path / "xiaoman.db", 0
    for after in range(4078, 4092, 4):  # the last page of a long value holds 4,092 bytes of it
        with contextlib.closing(connect(path)) as db:
            values.put(db, "notes", "long", f"{'-' * 800}{key.decode()}{'-' * after}")
        cut += key not in path.read_bytes()

        with copies.export(path, {key: b"*" * len(key)}) as file:
            file.seek(0)
            exported = file.read()

        assert key[:8] not in exported
        assert key[8:] not in exported
    assert cut


def test_a_restore_lists_the_variables_and_saved_keys_that_are_missing(here, tmp_path, monkeypatch):
    old = home_with(tmp_path / "elsewhere", MODEL)
    save_settings(old, {"model.api_key": SecretStr(KEY)})
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("XIAOMAN_QQ__OWNER", "20001")
        back_up(old, tmp_path / "all.zip")

    restored = restore(here, tmp_path / "all.zip")

    assert restored.enter_again == ["model.api_key"]
    assert restored.notes == ["Set again in the environment or .env: XIAOMAN_QQ__OWNER."]


def test_exactly_the_secret_settings_are_left_out_by_name():
    def fields(model):
        for name, field in model.model_fields.items():
            if hasattr(field.annotation, "model_fields"):
                yield from fields(field.annotation)
            elif name != "proxy":  # an address, of which only the login is secret
                yield name, "SecretStr" in str(field.annotation)

    for name, is_secret in fields(Settings):
        assert (name not in Redaction().of({name: "words"})) == is_secret, name


def test_no_known_vendors_address_is_taken_for_a_key():
    assert [each.base_url for each in vendors() if credentials_in(each.base_url)] == []


@given(
    st.text(string.ascii_letters + string.digits, min_size=21),
    st.sampled_from(["https://a/{}/v1", "https://a/v1?x={}", "ws://u:{}@a", "http://a?b=1&{}"]),
)
def test_a_long_key_leaves_any_part_of_an_address(key, form):
    assert key not in without_credentials(form.format(key), "…")


@given(st.text())
def test_text_with_no_credential_stays_as_it_is(text):
    assert (without_credentials(text, "…") == text) or credentials_in(text)
