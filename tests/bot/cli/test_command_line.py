import asyncio
import json
import os
import zipfile
from pathlib import Path

import httpx
import pytest

from support.extending import calls
from support.local_models import FIRST_USE_SECONDS, SMALLEST_CHAT
from support.service import XIAOMAN, free_port, xiaoman
from support.vendor import Fails, Hangs
from xiaoman.home.address import ServiceAddress
from xiaoman.settings import find_home


async def test_ask_works_with_and_without_a_running_service(her, vendor):
    vendor.answers("你好！", "Ada.")
    assert await xiaoman("ask", "my name is Ada") == (0, "你好！\n", "")

    await her.start()
    code, out, _ = await xiaoman("ask", "-", "--json", stdin="what is my name?")

    assert (code, json.loads(out)) == (0, {"reply": "Ada.", "state": "success"})
    assert "my name is Ada" in vendor.requests[-1].text


async def test_several_asks_at_once_are_all_answered(vendor):
    results = await asyncio.gather(*(xiaoman("ask", f"question {number}") for number in range(3)))
    assert results == [(0, "ok\n", "")] * 3


async def test_a_failed_ask_exits_non_zero_with_one_plain_message(vendor):
    vendor.answers(Fails(401))
    code, out, error = await xiaoman("ask", "hello there", "--json")
    assert (code, json.loads(out)["state"], error.count("\n")) == (1, "error", 1)
    assert "xiaoman setup" in error


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
async def test_other_clients_are_served_while_xiaoman_code_waits_for_an_answer(vendor, tmp_path):
    import pexpect

    def use_it():
        code = pexpect.spawn(
            XIAOMAN, ["code", "Explain a file", "--workspace", str(project)], encoding="utf-8"
        )
        with code:
            code.expect(r"Your.{1,5}answer")
            address = ServiceAddress.read(find_home())
            asked = httpx.get(f"{address.url}/api/restart", headers=address.headers, timeout=20)
            assert asked.is_success
            code.send("the second\r")
            code.expect("It is a list")
            code.expect(pexpect.EOF)

    (project := tmp_path / "project").mkdir()
    vendor.answers(calls("ask_user", question="Which one?"), "It is a list.")
    await asyncio.to_thread(use_it)
    assert "the second" in vendor.requests[-1].last_user_text


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
async def test_in_a_terminal_ctrl_c_stops_the_turn_and_history_comes_back(vendor):
    import pexpect

    def use_it():
        chat = pexpect.spawn(XIAOMAN, encoding="utf-8", env=os.environ | {"TERM": "xterm"})
        chat.expect("Ctrl-D")
        chat.expect("> ?")
        chat.send("write a novel\r")
        chat.expect("Chapter one")
        chat.sendintr()
        chat.expect("Stopped")
        chat.expect("> ?")
        chat.send("\x1b[A\r")
        chat.expect(r"\x1b\[1mbold\x1b\[0m List<int>\[2J")
        chat.expect("> ?")
        chat.sendeof()
        chat.expect(pexpect.EOF)
        return chat.wait()

    vendor.answers(Hangs(after="Chapter one"), "**bold** List<int>\x1b[2J")
    assert await asyncio.to_thread(use_it) == 0
    assert vendor.requests[-1].last_user_text.endswith("write a novel")


@pytest.mark.timeout(FIRST_USE_SECONDS)
async def test_with_no_key_the_embedded_model_answers_and_recalls(monkeypatch):
    monkeypatch.setenv("XIAOMAN_MODEL__NAME", SMALLEST_CHAT)
    monkeypatch.setenv("XIAOMAN_MEMORY__EMBEDDER", "none")
    monkeypatch.setenv("XIAOMAN_PORT", str(free_port()))
    monkeypatch.setenv("XIAOMAN_LANGUAGE", "en")

    code, out, _ = await xiaoman(stdin="My name is Priya.\nWhat is my name?\n")

    assert code == 0
    assert "Priya" in out.split("Xiaoman\n")[-1]


@pytest.fixture
def no_model(vendor, monkeypatch):
    for name in ("BASE_URL", "API_KEY", "NAME"):
        monkeypatch.delenv(f"XIAOMAN_MODEL__{name}")


async def test_setup_lists_real_models_tries_one_and_saves_it(her, vendor, no_model):
    vendor.models = ["alpha", "beta-large", "beta-small"]

    code, out, _ = await xiaoman("setup", stdin=f"another\n{vendor.url}\n{vendor.key}\nbeta\n2\n")

    assert code == 0
    assert "alpha" in out
    assert vendor.key not in out + her.home.config.read_text()
    assert (await xiaoman("ask", "hi"))[1] == "ok\n"
    assert {request.body["model"] for request in vendor.requests} == {"beta-small"}
    assert "It cannot see pictures." in out


async def test_setup_saves_nothing_that_does_not_work(her, vendor, no_model):
    code, _, error = await xiaoman("setup", stdin=f"another\n{vendor.url}\nsk-mistyped-key\n")
    assert (code, her.home.config.exists()) == (1, False)
    assert "Incorrect API key" in error
    assert "sk-mistyped-key" not in error


KEYRING = """
import json, pathlib, keyring.backend
FILE = pathlib.Path(__file__).with_name("ring.json")
class Ring(keyring.backend.KeyringBackend):
    priority = 1
    def set_password(self, service, name, secret): FILE.write_text(json.dumps({name: secret}))
    def get_password(self, service, name): return json.loads(FILE.read_text()).get(name)
"""


async def test_the_key_goes_to_a_keyring_if_there_is_one(
    her, vendor, no_model, tmp_path, monkeypatch
):
    (tmp_path / "ring.py").write_text(KEYRING)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "ring.Ring")

    await xiaoman("setup", stdin=f"another\n{vendor.url}\n{vendor.key}\n1\n")

    assert (await xiaoman("ask", "hi"))[1] == "ok\n"
    files = filter(Path.is_file, her.home.path.rglob("*"))
    assert not any(vendor.key.encode() in file.read_bytes() for file in files)


async def test_doctor_says_what_is_wrong_and_how_to_mend_it(her):
    assert (await xiaoman("doctor"))[0] == 0

    her.set(model__api_key="sk-expired-key", qq__token="t")
    code, out, _ = await xiaoman("doctor", "--json")

    remedies = {check["subject"]: check["remedy"] for check in json.loads(out)["checks"]}
    assert code == 1
    assert "xiaoman setup" in remedies["model fake"]
    assert "sk-expired-key" not in out
    assert "xiaoman pair" in out


async def test_a_backup_made_while_she_runs_brings_everything_back(her, vendor, tmp_path):
    await her.start()
    await her.ask("my name is Ada")
    her.home.media.mkdir()
    (her.home.media / "photo").write_bytes(b"pixels")
    (workspace := her.home.path / "my-project").mkdir()
    her.home.config.write_text(
        '[[model.fallbacks]]\nbase_url = "http://a"\nname = "a"\napi_key = "sk-typed"\n'
    )
    assert (await xiaoman("backup", "all.zip"))[0] == 0
    her.home.config.unlink()
    settings = zipfile.ZipFile("all.zip").read("config.toml")
    assert (b"http://a" in settings, b"sk-typed" in settings) == (True, False)
    assert "token" not in zipfile.ZipFile("all.zip").namelist()
    for refused in (await xiaoman("restore", "all.zip"), await xiaoman("reset", stdin="reset\n")):
        assert "already running" in refused[2]
    await her.stop()

    assert (await xiaoman("reset", stdin="y\n"))[0] == 1
    assert her.home.database.exists()
    assert (await xiaoman("reset", stdin="reset\n"))[0] == 0
    assert (her.home.database.exists(), workspace.exists()) == (False, True)
    assert (await xiaoman("restore", "all.zip"))[0] == 0

    await xiaoman("ask", "who am I?")
    assert "my name is Ada" in vendor.requests[-1].text
    assert (her.home.media / "photo").read_bytes() == b"pixels"


@pytest.mark.parametrize("members", [None, {"notes.txt": "x"}, {"xiaoman.db": "junk" * 999}])
async def test_a_bad_backup_changes_nothing(her, tmp_path, members):
    await her.start()
    await her.stop()
    before = her.home.database.read_bytes()
    (tmp_path / "bad.zip").write_bytes(b"not a zip")
    if members:
        with zipfile.ZipFile("bad.zip", "w") as archive:
            archive.writestr(*next(iter(members.items())))

    code, _, error = await xiaoman("restore", "bad.zip")

    assert (code, her.home.database.read_bytes()) == (1, before)
    assert "Nothing was changed" in error
