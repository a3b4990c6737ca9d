"""The service on every platform, through the platform's own wire format."""

import asyncio
import contextlib
import io
import re
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest
from PIL import Image

from support.clock import FakeClock
from support.feishu import FakeFeishu
from support.page import call, restarting
from support.peer import Media
from support.qq import QQ
from support.service import xiaoman
from support.telegram import FakeTelegram, Refusal
from support.vendor import Hangs, Says
from support.waiting import eventually
from support.wechat import FakeWeChat
from xiaoman.messaging.alerts import SECONDS_UNTIL_DEAD
from xiaoman.messaging.announcer import Announcement
from xiaoman.messaging.connection import Health
from xiaoman.messaging.terminal import local_message
from xiaoman_adapters.channel import MediaKind
from xiaoman_memory.inbox import StoredAttachment

PLATFORMS = [QQ, FakeTelegram, FakeFeishu, FakeWeChat]


@pytest.fixture(params=PLATFORMS, ids=lambda platform: platform.name)
async def peer(request):
    async with request.param() as peer:
        yield peer


@pytest.fixture
async def telegram():
    async with FakeTelegram() as peer:
        yield peer


async def test_one_conversation_runs_over_all_four_channels_and_the_terminal(process, vendor):
    vendor.script = lambda request: " ".join(dict.fromkeys(re.findall(r"via-\w+", request.text)))
    async with contextlib.AsyncExitStack() as stack:
        peers = [await stack.enter_async_context(platform()) for platform in PLATFORMS]
        await process.start(*peers)
        said = []
        for peer in peers:
            said.append(f"via-{peer.name}")
            await peer.say(said[-1])
            assert await peer.replies() == [" ".join(said)]

        _, reply, _ = await xiaoman("ask", "via-terminal")

        assert reply.split() == [*said, "via-terminal"]
        assert [len(peer.sent) for peer in peers] == [1] * 4


async def test_kill_9_and_redelivery_lose_and_double_nothing(process, vendor, peer):
    await process.start(peer)
    vendor.answers(Hangs(), "Here!", "Still here.")
    said = await peer.say("are you there?")
    await vendor.was_called()
    await peer.redeliver(said)

    await process.kill()
    await process.start()
    assert await peer.replies() == ["Here!"]
    await peer.redeliver(said)
    await peer.say("are you there?")

    assert await peer.replies(2) == ["Here!", "Still here."]
    assert len(vendor.requests) == 3


async def test_a_dropped_connection_loses_nothing_either_way(her, vendor, peer):
    await her.start(peer)

    async def drop_meanwhile(_):
        vendor.script = lambda _: "second"
        await peer.drop()
        await peer.say("sent while you were away")
        return "first"

    vendor.script = drop_meanwhile
    await peer.say("hello")
    await vendor.was_called()
    await eventually(lambda: not her.service.queue.is_busy("owner"))
    await peer.connect(her.address.url)

    assert await peer.replies(2) == ["first", "second"]


async def test_a_long_reply_resumes_at_the_part_that_hit_a_rate_limit(her, vendor, peer):
    await her.start(peer)
    lines = [f"print({number:04})  # {'x' * 30}" for number in range(130)]
    prose = "A sentence of prose. " * 150
    vendor.answers(f"{prose}\n\n```python\n" + "\n".join(lines) + "\n```\n\nThe end.")
    await peer.say("write a lot")
    await peer.replies()
    peer.rate_limit(1)

    await eventually(lambda: "The end." in peer.texts()[-1], timeout=60)

    whole = "\n".join(peer.texts())
    assert re.findall(r"print\((\d+)\)", whole) == [f"{number:04}" for number in range(130)]
    assert whole.count("A sentence of prose.") == 150


async def test_a_long_reply_that_wechat_holds_back_says_how_to_get_the_rest(her, vendor):
    her.clock = FakeClock(skip_under=2)
    her.use_only()
    parts = [f"第{number}章。" + "很长的故事。" * 200 for number in range(10)]
    async with FakeWeChat() as wechat:
        await her.start(wechat)
        vendor.answers("\n\n".join(parts))
        await wechat.say("讲个长故事")
        *first, eighth = await wechat.replies(8)
        assert first == parts[:7]
        assert eighth.startswith(parts[7])
        assert "随便回我一句" in eighth
        await her.settled()

        await wechat.say("然后呢")
        assert (await wechat.replies(11))[8:] == [*parts[8:], "ok"]
        await her.stop()


async def test_reminders_pass_a_reply_that_wechat_holds_back(her, vendor):
    her.clock = FakeClock(skip_under=2)
    her.use_only()
    parts = [f"第{number}章。" + "很长的故事。" * 200 for number in range(10)]
    async with FakeWeChat() as wechat:
        await her.start(wechat)
        vendor.answers("\n\n".join(parts))
        await wechat.say("讲个长故事")
        await wechat.replies(8)
        await her.settled()

        for text in ("吃药", "开会", "交房租"):
            await her.service.announcer.announce(Announcement(text))
            await her.settled()
        assert [text[:2] for text in wechat.texts()[8:]] == ["吃药", "开会"]

        await wechat.say("然后呢")
        rest = (await wechat.replies(14))[10:]
        assert rest[:2] == parts[8:]
        assert set(rest[2:]) == {"交房租", "ok"}
        await her.stop()


async def remind_an_owner_who_has_blocked_her(her, telegram):
    """It returns while Telegram's refusal is on its way."""
    her.use_only()
    await her.start(telegram)
    telegram.refusals.append(Refusal(403, "Forbidden: bot was blocked by the user"))
    telegram.may_refuse.clear()
    await her.service.announcer.announce(Announcement("Time for your pills"))
    await eventually(lambda: not telegram.refusals)


async def test_a_chat_opens_again_if_its_user_writes_while_a_refusal_is_stored(her, telegram):
    await remind_an_owner_who_has_blocked_her(her, telegram)
    database, stalled, goes_on = her.service.database, threading.Event(), threading.Event()
    slow_disk = asyncio.create_task(database.write(lambda _: (stalled.set(), goes_on.wait())))
    try:
        await eventually(stalled.is_set)
        telegram.may_refuse.set()
        await eventually(database._operations.qsize)  # the refusal waits to be stored
        await telegram.say("I am back")
        await eventually(lambda: her.service.queue.is_busy("owner"))
    finally:
        goes_on.set()
    await slow_disk

    assert await telegram.replies(2) == ["Time for your pills", "ok"]


async def test_so_it_does_if_they_write_while_the_refusal_is_on_its_way(her, vendor, telegram):
    await remind_an_owner_who_has_blocked_her(her, telegram)
    await telegram.say("I am back")
    await vendor.was_called()
    telegram.may_refuse.set()

    assert await telegram.replies(2) == ["Time for your pills", "ok"]


async def test_a_message_whose_send_was_cut_off_still_arrives(her, telegram):
    her.clock = FakeClock(datetime.now(UTC), skip_under=1)
    await her.start(telegram)
    telegram.rate_limit(4)  # these must not use up the tries that a doubt gets
    telegram.refusals.append(Refusal(504, "Gateway Timeout"))
    await her.service.announcer.announce(Announcement("Here!"))

    assert await telegram.replies() == ["Here!"]


async def test_a_message_that_is_never_confirmed_is_reported(her, telegram):
    her.clock = FakeClock(datetime.now(UTC), skip_under=60)
    await her.start(telegram)
    telegram.refusals += [Refusal(504, "Gateway Timeout")] * 4
    await her.service.announcer.announce(Announcement("Here!"))

    [notice] = await telegram.replies()
    assert "could not be delivered" in notice


async def test_a_reply_is_kept_while_the_token_is_refused(her, vendor, telegram):
    await her.start(telegram)
    vendor.answers("Still here.")
    telegram.refusals.append(Refusal(401, "Unauthorized"))
    await telegram.say("hello")

    assert await telegram.replies() == ["Still here."]
    assert not telegram.refusals


async def test_the_page_saves_only_a_telegram_token_that_works(her, telegram):
    await her.start(telegram__api_url=telegram.url, telegram__owner=telegram.owner)
    await telegram.say("hello")
    for language, token in (("en", telegram.token[:-1]), ("zh", "mistyped")):
        wrong = {"telegram.token": token}
        refusal = await restarting(her, "change", language=language, values=wrong)
        assert refusal.startswith("Nothing was saved" if language == "en" else "没有保存")
    assert her.host.restarts == 0

    assert not await restarting(her, "change", values={"telegram.token": telegram.token})
    assert await telegram.replies() == ["ok"]  # the trial has left the message for her


async def test_a_send_whose_answer_was_lost_holds_nothing_up(her, vendor, peer):
    await her.start(peer)
    vendor.answers("once", "next")
    peer.lose_answer()
    await peer.say("hello")
    await peer.replies()
    await her.restart()
    await peer.say("again")

    await eventually(lambda: "next" in peer.texts(), timeout=60)
    assert peer.texts() == ["once"] * (1 if peer.prevents_doubles else 2) + ["next"]


async def test_a_picture_reaches_the_model_and_a_file_is_stored_safely(her, vendor, peer):
    await her.start(peer)
    Image.new("RGB", (8, 8), "red").save(png := io.BytesIO(), "PNG")
    await peer.say("", media=Media(MediaKind.IMAGE, png.getvalue(), "a.jpg"))
    await peer.replies()
    assert "data:image/png" in vendor.requests[-1].text

    await peer.say("", media=Media(MediaKind.FILE, b"notes", "../../evil name.txt"))
    await peer.replies(2)

    [stored] = her.home.path.parent.rglob("*evil*")
    assert (stored.parent.parent, stored.read_bytes()) == (her.home.media, b"notes")
    assert "evil_name.txt" in vendor.requests[-1].last_user_text


async def test_she_is_told_of_attachments_past_the_limit(her, vendor):
    await her.start()
    files = [StoredAttachment("file", str(number)) for number in range(12)]

    await her.service.intake.accept_local(
        local_message("api", "1", "see these")._replace(attachments=files)
    )
    await her.settled()

    assert "They sent 2 more" in vendor.requests[-1].last_user_text


async def test_a_quoted_message_is_part_of_the_turn(her, vendor, peer):
    await her.start(peer)
    vendor.answers("Try the blue one.")
    await peer.say("which one?")
    await peer.replies()
    await her.ask("/new")

    await peer.say("why that?", quote=peer.sent[0])

    await peer.replies(2)
    [request] = [each for each in vendor.requests if "why that?" in each.text]
    assert "who wrote: Try the blue one." in request.last_user_text


async def test_a_code_links_one_account_to_the_owner(her, vendor, peer):
    await her.start(peer)
    await her.ask("my name is Ada")
    code = (await xiaoman("pair"))[1].split()[0]

    await peer.say(code, peer.stranger)
    assert "Linked" in (await peer.replies())[0]
    await her.restart()
    await peer.say("who am I?", peer.stranger)

    await peer.replies(2, peer.stranger)
    assert "my name is Ada" in vendor.requests[-1].text
    assert code not in vendor.requests[-1].text


async def test_the_terminal_gives_the_code_that_the_page_shows(her, qq):
    await her.start(qq)
    shown = (await call(her, "settings/pair"))[1]["code"]
    assert (await xiaoman("pair"))[1].split()[0] == shown

    await qq.say(shown, qq.stranger)
    assert "Linked" in (await qq.replies())[0]
    second = (await xiaoman("pair"))[1].split()[0]
    renewed = (await xiaoman("pair", "--new"))[1].split()[0]
    assert len({shown, second, renewed}) == 3


async def test_a_chatty_reply_is_a_few_bubbles_and_only_the_later_ones_wait(her, vendor, qq, clock):
    her.clock = clock
    await her.start(qq)
    vendor.answers("Oh no.\n\nWhat happened? [CQ:at,qq=all]")
    await qq.say("bad day")

    assert await qq.replies() == ["Oh no."]
    await eventually(lambda: clock.advance(0.1) or len(qq.sent) == 2)
    assert qq.texts()[1] == "What happened? [CQ:at,qq=all]"


async def test_a_question_has_buttons_and_a_press_answers_it(her, vendor, telegram):
    await her.start(telegram)
    question = {"question": "Which?", "options": ["Oslo", "Bergen", "/allow telegram 1"]}
    vendor.answers(Says(calls=[("ask_user", question)]))
    await telegram.say("book a trip")
    await telegram.replies()
    assert telegram.sent[0].buttons == ("Oslo", "Bergen")

    telegram.press(telegram.sent[0], "Bergen")

    await vendor.was_called(2)
    assert vendor.requests[-1].last_user_text.endswith("Bergen")


async def test_a_streamed_reply_is_shown_as_it_grows_and_ended_by_stop(her, vendor):
    async with FakeFeishu() as feishu:
        await her.start(feishu)
        vendor.answers(Hangs(after="Chapter one"))
        await feishu.say("write a novel")
        await eventually(lambda: feishu.drafts)

        await her.ask("/stop")

        assert await feishu.replies() == ["Chapter one"]


async def test_the_owner_hears_once_of_a_dead_channel_on_another(her, qq):
    async with FakeWeChat() as wechat:
        await her.start(qq, wechat)
        wechat.expire_login()
        await wechat.drop()

        [alert] = await qq.replies()
        await qq.say("/status")

        assert "xiaoman login wechat" in alert
        assert "WeChat: stopped, needs you" in (await qq.replies(2))[1]
        assert "FIX WeChat" in (await xiaoman("doctor"))[1]


async def test_unasked_words_go_to_the_last_used_channel_or_else_the_next(her, qq, telegram):
    await her.start(qq, telegram)
    for peer in (telegram, qq):
        await peer.say("/mode")
        await peer.replies()

    await her.service.announcer.announce(Announcement("first"))
    assert (await qq.replies(2))[1] == "first"
    await qq.drop()
    await eventually(lambda: her.service.connections["qq"].health is Health.DOWN)
    await her.service.announcer.announce(Announcement("second"))

    assert (await telegram.replies(2))[1] == "second"
    await qq.connect(her.address.url)
    await her.settled()
    assert (len(qq.sent), len(telegram.sent)) == (2, 2)


async def test_a_reply_stored_while_its_channel_was_off_is_rendered_later(her, vendor, telegram):
    await her.start(telegram)
    vendor.answers(Hangs(), "One<two. " * 700)
    await telegram.say("write a lot")
    await vendor.was_called()
    her.peers.clear()
    await her.restart(telegram__token=None)
    await vendor.was_called(2)
    await her.settled()
    await her.stop()

    await her.start(telegram)

    await telegram.replies()
    await her.settled()
    assert "".join(telegram.texts()).count("One<two.") == 700


async def test_a_channel_that_never_connects_is_reported(her, qq, telegram, clock):
    her.clock = clock
    await her.start(telegram, qq__token=qq.token)
    await eventually(her.service.connections["telegram"].up.is_set)
    clock.advance(SECONDS_UNTIL_DEAD)
    assert "QQ is not connected" in (await telegram.replies())[0]


def test_a_channel_that_is_off_costs_no_import(vendor):
    script = """
import asyncio, sys
from xiaoman.cli import commands
from xiaoman.server.host import hosted
from xiaoman.settings import load_settings
from xiaoman_harness.clock import Clock
async def start():
    async with hosted(load_settings(), Clock()):
        await asyncio.sleep(0.2)
asyncio.run(start())
print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, check=True, text=True
    )
    adapters = [f"xiaoman_adapters.{name}" for name in ("onebot", "telegram", "feishu", "wechat")]
    libraries = ["aiogram", "lark_oapi", "Crypto", "av", "numpy", "PIL"]
    assert "xiaoman.app" in done.stdout.split()
    assert not {*adapters, *libraries} & set(done.stdout.split())


PLUGIN = """
import asyncio
from pathlib import Path
from xiaoman_adapters.channel import Channel, Incoming, Receipt

class Pigeon(Channel):
    def __init__(self, store, *, loft):
        self.loft = Path(loft)

    async def listen(self, listener):
        listener.connected()
        await listener.accept(Incoming(key="1", chat="ada", sender="ada", text="coo"))
        await asyncio.Future()

    def render(self, markdown):
        return [markdown]

    async def send(self, message):
        self.loft.write_text(message.text)
        return Receipt()
"""


async def test_a_third_party_channel_is_a_package_with_an_entry_point(her, tmp_path, monkeypatch):
    (tmp_path / "pigeon.py").write_text(PLUGIN)
    (metadata := tmp_path / "pigeon-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: pigeon\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[xiaoman.channels]\npigeon = pigeon:Pigeon\n")
    monkeypatch.syspath_prepend(tmp_path)
    loft = tmp_path / "loft"

    await her.start(channels__pigeon__owner="ada", channels__pigeon__options__loft=loft)

    assert await eventually(lambda: loft.exists() and loft.read_text()) == "ok"
