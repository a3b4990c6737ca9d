import asyncio

import pytest
from typer.testing import CliRunner

from support.wechat import FakeWeChat
from xiaoman.cli.login import login
from xiaoman.errors import UserError
from xiaoman.settings import find_home, load_settings
from xiaoman.settings.saved import save_settings


@pytest.fixture
async def wechat(monkeypatch):
    async with FakeWeChat() as peer:
        monkeypatch.setenv("XIAOMAN_WECHAT__API_URL", peer.url)
        yield peer


async def log_in(typed=None):
    return await asyncio.to_thread(CliRunner().invoke, login, [], typed)


async def test_whoever_scans_the_code_becomes_the_owner(wechat, monkeypatch):
    monkeypatch.delenv("XIAOMAN_WECHAT__API_URL")
    save_settings(find_home(), {"wechat.api_url": f"{wechat.url}/"})
    result = await log_in()
    settings = load_settings()

    assert result.exit_code == 0
    assert "█" in result.output
    assert settings.wechat.token.get_secret_value() == wechat.token
    assert (settings.wechat.owner, settings.wechat.api_url) == (wechat.owner, wechat.url)
    assert wechat.token not in result.output + settings.home.config.read_text(encoding="utf-8")


async def test_an_expired_code_a_redirect_and_mistyped_digits_all_lead_on(wechat):
    wechat.login_steps = ["expired", "scaned_but_redirect", "need_verifycode", "confirmed"]
    result = await log_in(f"0000\n{wechat.digits}\n")

    assert result.output.count("Scan this") == 2
    assert result.output.count("did not match") == 1
    assert wechat.bodies("get_qrcode_status")[-1]["host"].startswith("localhost")
    assert load_settings().wechat.owner == wechat.owner


async def test_after_three_codes_it_gives_up_and_saves_nothing(wechat):
    wechat.login_steps = ["expired", "verify_code_blocked", "expired"]
    result = await log_in()

    assert isinstance(result.exception, UserError)
    assert "3 QR codes" in str(result.exception)
    assert load_settings().wechat.token is None


async def test_an_old_token_in_the_environment_is_pointed_out(wechat, monkeypatch):
    monkeypatch.setenv("XIAOMAN_WECHAT__TOKEN", "expired")
    result = await log_in()

    assert "XIAOMAN_WECHAT__TOKEN hides" in str(result.exception)
