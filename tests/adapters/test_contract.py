"""What the service may expect of any channel, checked against each platform's fake."""

import asyncio
import io
import time
from dataclasses import replace
from functools import partial

import pytest
from PIL import Image

from support.discord import FakeDiscord
from support.feishu import FakeFeishu
from support.peer import Listening, Media, MemoryStore
from support.qq import QQ, Lagrange
from support.qqbot import FakeQQBot
from support.satori import FakeSatori
from support.telegram import FakeTelegram
from support.waiting import eventually
from support.wechat import FakeWeChat
from xiaoman_adapters.audio import decode, encode
from xiaoman_adapters.channel import (
    ChannelError,
    MediaKind,
    OutcomeUnknown,
    Outgoing,
    TryLater,
    Undeliverable,
    WindowShut,
)

PEERS = {
    "napcat": QQ,
    "napcat-forward-strings": partial(QQ, forward=True, strings=True),
    "lagrange": Lagrange,
    "telegram": FakeTelegram,
    "feishu": FakeFeishu,
    "wechat": FakeWeChat,
    "discord": FakeDiscord,
    "qqbot": FakeQQBot,
    "satori": FakeSatori,
}

where_there_are_groups = pytest.mark.parametrize(
    "peer", [name for name, make in PEERS.items() if make().group], indirect=True
)


@pytest.fixture(params=PEERS)
async def peer(request):
    async with PEERS[request.param]() as opened:
        yield opened


@pytest.fixture
async def bot(peer):
    async with Listening(peer) as listening:
        yield listening


@pytest.fixture
async def chat(peer, bot):
    """The owner's chat, once the owner has written."""
    await peer.say("hello")
    return (await bot.heard())[0].chat


@pytest.fixture
def group(peer):
    return peer.group


def picture():
    data = io.BytesIO()
    Image.new("RGB", (8, 8), "green").save(data, "PNG")
    return data.getvalue()


def texts(messages):
    return [message.text for message in messages]


async def reply(bot, chat, markdown):
    return [
        await bot.channel.send(Outgoing(f"{time.time_ns()}", chat, part))
        for part in bot.channel.render(markdown)
    ]


async def test_the_owner_writes_and_is_answered(peer, bot):
    said = await peer.say("在吗 🍵 [a, b] & <c>")
    [message] = await bot.heard()
    assert (message.sender, message.text) == (peer.owner, "在吗 🍵 [a, b] & <c>")
    assert (message.group, message.addressed, message.from_bot) == (None, True, False)
    assert message.message_id == said.message_id
    assert message.sent_at == pytest.approx(time.time(), abs=120)

    [receipt] = await reply(bot, message.chat, "在。")
    [seen] = peer.sent
    assert (seen.chat, seen.text, seen.message_id) == (peer.owner, "在。", receipt.message_id)


async def test_she_can_write_first_to_someone_known_by_id(peer, bot, chat):
    address = bot.channel.private_chat(peer.owner)
    await bot.channel.send(Outgoing("reminder", address, "Time for tea", unasked=True))
    assert peer.texts(peer.owner) == ["Time for tea"]


# Only Satori reads the store between the platform's greeting and `connected`.
@pytest.mark.parametrize("peer", ["satori"], indirect=True)
async def test_she_is_connected_once_the_platform_says_so(peer):
    class SlowStore(MemoryStore):
        async def get(self, name):
            for _ in range(5000):  # turns of the loop
                await asyncio.sleep(0)
            return await super().get(name)

    bot = Listening(peer, SlowStore())
    bot.start()
    await peer.connect()
    was_connected = bot.is_connected
    await bot.stop()
    assert was_connected


async def test_messages_keep_their_order_while_the_disk_is_slow(peer, bot):
    bot.may_store.clear()
    writing = asyncio.create_task(say_all(peer, map(str, range(20))))
    await eventually(lambda: bot.offered)
    bot.may_store.set()
    await writing
    assert texts(await bot.heard(20)) == [str(number) for number in range(20)]


async def say_all(peer, lines):
    for line in lines:
        await peer.say(line)


async def test_a_message_delivered_again_keeps_its_key_also_after_a_restart(peer):
    async with Listening(peer) as before:
        said = await peer.say("once")
        [first] = await before.heard()
    async with Listening(peer, before.store) as after:
        await peer.redeliver(said)
        await peer.say("last")
        await eventually(lambda: "last" in texts(after.messages))
    assert {message.key for message in after.deliveries if message.text == "once"} == {first.key}


async def test_the_same_words_said_again_later_are_a_new_message(peer, bot, chat):
    await peer.say("are you there?")
    await peer.say("hello")
    assert texts(await bot.heard(3)) == ["hello", "are you there?", "hello"]


async def test_a_message_that_was_not_stored_before_a_crash_comes_again(peer):
    async with Listening(peer) as before:
        await peer.say("hello")
        await before.heard()
        before.may_store.clear()
        writing = asyncio.create_task(peer.say("do not lose me"))
        await eventually(lambda: "do not lose me" in texts(before.offered))
    async with Listening(peer, before.store) as after:
        await eventually(lambda: "do not lose me" in texts(after.messages))
        await writing


async def test_nothing_said_around_a_dropped_connection_is_lost(peer, bot, chat):
    await peer.drop()
    await peer.say("meanwhile")
    await bot.reconnect()
    await peer.say("after")
    assert texts(await bot.heard(3)) == ["hello", "meanwhile", "after"]
    await reply(bot, chat, "back")
    assert peer.texts() == ["back"]


async def test_a_dropped_connection_does_not_cut_the_storing_of_a_message_short(peer, bot, chat):
    """It would be stored all the same, and then pass for a repeat that needs no answer."""
    bot.may_store.clear()
    writing = asyncio.create_task(peer.say("just then"))
    await eventually(lambda: "just then" in texts(bot.offered))
    await peer.drop()
    for _ in range(100):  # turns of the loop, in which the channel meets the loss
        await asyncio.sleep(0)
    bot.may_store.set()
    await bot.reconnect()
    await writing
    await peer.say("after")
    await bot.heard(3)
    assert texts(bot.offered) == texts(bot.deliveries)


async def test_a_rate_limited_send_is_not_shown_and_can_be_tried_again(peer, bot, chat):
    peer.rate_limit(1)
    message = Outgoing("key", chat, "patience")
    with pytest.raises((TryLater, WindowShut)) as refusal:
        await bot.channel.send(message)
    assert peer.sent == []
    if refusal.type is WindowShut:
        await peer.say("still there?")
        await bot.heard(2)
    await bot.channel.send(message)
    assert peer.texts() == ["patience"]


async def test_a_send_that_was_cut_off_arrives_at_the_next_try(peer, bot, chat):
    peer.lose_send()
    message = Outgoing("key", chat, "not lost")
    with pytest.raises(OutcomeUnknown):
        await bot.channel.send(message)
    await peer.drop()
    await bot.reconnect()
    await bot.channel.send(replace(message, maybe_sent_at=time.time() - 15))
    assert peer.texts() == ["not lost"]


async def test_a_send_whose_answer_was_lost_is_doubled_only_where_nothing_can_tell(peer, bot, chat):
    peer.lose_answer()
    message = Outgoing("key", chat, "hello")
    with pytest.raises(OutcomeUnknown):
        await bot.channel.send(message)
    receipt = await bot.channel.send(replace(message, maybe_sent_at=time.time() - 15))
    assert receipt.message_id == (peer.sent[-1].message_id if peer.names_doubles else "")
    assert peer.texts() == ["hello"] * (1 if peer.prevents_doubles else 2)


async def test_a_long_reply_with_code_arrives_whole_and_in_order(peer, bot, chat):
    prose = [f"第{number}段 is about tea 🍵 and more tea." for number in range(110)]
    code = [f"if a < {number} and b: print('&')" for number in range(170)]
    await reply(bot, chat, "\n\n".join([*prose, "```python\n" + "\n".join(code) + "\n```", "End"]))
    lines = "\n".join(peer.texts()).splitlines()
    assert [line for line in lines if line and not line.startswith("```")] == [*prose, *code, "End"]


@pytest.mark.parametrize(
    "text",
    ["[CQ:at,qq=all]", "[CQ:image,file=file:///secret.txt]", "<at id=all></at>", "<b>2*3*4</b>"],
)
async def test_her_text_stays_text(peer, bot, chat, text):
    await reply(bot, chat, f"It says {text} there")
    assert text in peer.sent[0].text.replace("`", "")


@where_there_are_groups
async def test_in_a_group_she_knows_who_spoke_and_whether_to_her(peer, bot, group):
    await peer.say("lunch?", user=peer.stranger, group=group, mention=False)
    await peer.say("what do you think?", group=group)
    aside, question = await bot.heard(2)
    assert (aside.sender, aside.group, aside.addressed) == (peer.stranger, group, False)
    assert (question.sender, question.group, question.addressed) == (peer.owner, group, True)
    assert question.text == "what do you think?"

    await reply(bot, question.chat, "Noodles.")
    assert peer.texts(group) == ["Noodles."]


@where_there_are_groups
async def test_a_reply_to_her_in_a_group_is_addressed_to_her(peer, bot, group):
    await peer.say("hi", group=group)
    await reply(bot, (await bot.heard())[0].chat, "Hi all.")
    await peer.say("hi yourself", peer.stranger, group, mention=False, quote=peer.sent[0])
    assert (await bot.heard(2))[1].addressed


async def test_a_quote_names_the_message_and_has_no_other_text(peer, bot):
    said = await peer.say("the meeting is at nine")
    await peer.say("is it?", quote=said)
    quoted, message = await bot.heard(2)
    assert message.quote.message_id == quoted.message_id
    assert message.quote.text in ("", said.text)


async def test_a_quoted_voice_note_is_not_said_again(peer, bot):
    said = await peer.say("", media=Media(MediaKind.VOICE, b"sound"))
    await peer.say("as I said", quote=said)
    message = (await bot.heard(2))[1]
    assert (message.text, message.attachments) == ("as I said", ())


@where_there_are_groups
async def test_a_bare_mention_under_a_quote_brings_the_quoted_words(peer, bot, group):
    said = await peer.say("the meeting is at nine", peer.stranger, group, mention=False)
    await peer.say("", group=group, quote=said)
    message = (await bot.heard(2))[1]
    quote = message.quote
    if not quote.text:
        quote = await bot.channel.look_up(message.chat, quote.message_id)
    assert (message.addressed, message.text, quote.text) == (True, "", said.text)


@pytest.mark.parametrize("kind", MediaKind)
async def test_an_attachment_is_fetched_on_demand_even_after_a_restart(peer, kind):
    async with Listening(peer) as before:
        await peer.say("", media=Media(kind, picture()))
        [attachment] = (await before.heard())[0].attachments
    assert attachment.kind is kind
    async with Listening(peer, before.store) as after:
        assert await after.channel.download(attachment, 10_000) == picture()


async def test_an_attachment_past_the_limit_is_refused(peer, bot):
    await peer.say("", media=Media(MediaKind.FILE, bytes(100_000), "报告.pdf"))
    [attachment] = (await bot.heard())[0].attachments
    assert attachment.name == "报告.pdf"
    with pytest.raises(ChannelError):
        await bot.channel.download(attachment, 50_000)


@pytest.mark.parametrize("name", ["leaf.png", "笔记.bin"])
async def test_she_sends_a_file(peer, bot, chat, tmp_path, name):
    data = picture() if name.endswith("png") else b"notes"
    (tmp_path / name).write_bytes(data)
    await bot.channel.send(Outgoing("key", chat, file=tmp_path / name))
    assert [(seen.chat, seen.file) for seen in peer.sent] == [(peer.owner, data)]


@pytest.mark.parametrize("peer", sorted(PEERS.keys() - {"wechat"}), indirect=True)
async def test_she_sends_a_voice_note_in_the_channels_codec(peer, bot, chat, tmp_path):
    codec = bot.channel.capabilities.voice_codec
    (file := tmp_path / f"voice.{codec}").write_bytes(
        encode(b"\0\x10\0\xf0" * 12_000, 24_000, codec)
    )
    await bot.channel.send(Outgoing("key", chat, file=file, voice_seconds=1))
    [seen] = peer.sent
    assert seen.is_voice
    assert len(decode(seen.file)) == pytest.approx(32_000, rel=0.05)


async def test_a_file_that_is_gone_is_undeliverable(bot, chat, tmp_path):
    with pytest.raises(Undeliverable):
        await bot.channel.send(Outgoing("key", chat, file=tmp_path / "gone.png"))


async def test_typing_and_drafts_leave_only_the_final_message(peer, bot, chat):
    await bot.channel.show_typing(chat)
    await bot.channel.show_draft(chat, "draft", "Green **te")
    await bot.channel.send(Outgoing("key", chat, "Green tea.", draft="draft"))
    assert peer.texts() == ["Green tea."]


@where_there_are_groups
async def test_a_group_is_named_as_its_members_know_it(peer, bot):
    assert await bot.channel.group_name(peer.group) == peer.group_name
