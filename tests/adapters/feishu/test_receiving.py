import asyncio
import json
import os
import sys

import pytest

from support.peer import Listening, Media
from support.waiting import eventually
from xiaoman_adapters.channel import MediaKind, NeedsOwner, Outgoing, Quote, TryLater, Undeliverable

OFFICIAL_CLIENT = """
import os
import lark_oapi as lark

def show(data):
    print("event", data.event.sender.sender_id.open_id, data.event.message.content, flush=True)

handler = lark.EventDispatcherHandler.builder("", "").register_p2_im_message_receive_v1(show)
names = "APP_ID", "APP_SECRET", "API_URL"
app_id, secret, url = (os.environ[f"XIAOMAN_FEISHU__{name}"] for name in names)
lark.ws.Client(app_id, secret, lark.LogLevel.ERROR, handler.build(), domain=url).start()
"""


async def test_the_official_client_reads_the_fake_and_answers_it_as_we_do(feishu):
    feishu.link.part_bytes = 100
    said = await feishu.say("hello")
    environment = os.environ | feishu.env | {"NO_PROXY": "127.0.0.1"}
    official = await asyncio.create_subprocess_exec(
        sys.executable, "-c", OFFICIAL_CLIENT, env=environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        shown = await official.stdout.readline()
        await eventually(lambda: feishu.link.pings and feishu.link.acks)
    finally:
        official.kill()
        await official.wait()
    await eventually(lambda: feishu.link.socket is None)
    async with Listening(feishu):
        await feishu.redeliver(said)
        await eventually(lambda: len(feishu.link.pings) == len(feishu.link.acks) == 2)

    def shape(ack):
        varying = ("message_id", "biz_rt")
        headers = [(h.key, None if h.key in varying else h.value) for h in ack.headers]
        return ack.SeqID, ack.LogID, ack.service, ack.method, headers, json.loads(ack.payload)

    assert shown.decode().strip() == 'event ou_owner {"text": "hello"}'
    assert feishu.link.pings[0] == feishu.link.pings[1]
    assert shape(feishu.link.acks[0]) == shape(feishu.link.acks[1])


async def test_a_message_in_many_frames_is_acknowledged_once_and_only_when_stored(feishu, bot):
    feishu.link.part_bytes = 50
    bot.may_store.clear()
    await feishu.say("很长的话" * 40)
    await eventually(lambda: bot.offered and feishu.link.pings)
    assert not feishu.link.acks

    bot.may_store.set()
    await eventually(lambda: not feishu.link.unacknowledged)
    assert [message.text for message in bot.deliveries] == ["很长的话" * 40]
    assert len(feishu.link.acks) == 1


async def test_a_message_that_was_not_acknowledged_comes_again_under_the_same_key(feishu, bot):
    bot.may_store.clear()
    said = await feishu.say("are you there?")
    await eventually(lambda: bot.offered)
    await feishu.drop()
    bot.may_store.set()
    await eventually(lambda: len(bot.deliveries) == 2)
    await feishu.redeliver(said)
    await eventually(lambda: len(bot.deliveries) == 3)

    assert {message.key for message in bot.offered} == {said.message_id}


async def test_look_ups_that_hang_neither_add_up_nor_change_the_order(feishu, bot):
    feishu.answers_look_ups.clear()
    for number in range(5):
        await feishu.say(f"{number}", group=feishu.group)
    await feishu.say("private")
    await eventually(lambda: feishu.link.acks)
    assert sum("/messages/" in call for call in feishu.calls) == 5

    await eventually(lambda: len(feishu.link.acks) == 6)
    assert [message.text for message in bot.deliveries] == [*"01234", "private"]


async def test_a_link_that_stops_answering_pings_is_given_up(feishu):
    feishu.link.ping_seconds, feishu.link.answers_pings = 0.05, False
    async with Listening(feishu) as bot:
        assert "pings" in str((await eventually(lambda: bot.errors))[0])


async def test_pings_just_before_the_connection_drops_are_an_ordinary_loss(feishu):
    async with Listening(feishu) as bot:
        for _ in range(5):  # the first pongs still go out, and only they reveal the loss
            await feishu.link.socket.ping()
        feishu.link.drop()
        await feishu.say("still there?")

        assert [message.text for message in await bot.heard()] == ["still there?"]
        assert [type(error) for error in bot.errors] == [TryLater]


async def test_a_new_ping_interval_is_followed_at_once(feishu):
    feishu.link.later_settings = {"PingInterval": 50}
    async with Listening(feishu) as bot:
        await eventually(lambda: len(feishu.link.pings) == 2)

    assert not bot.errors


@pytest.mark.parametrize(
    ("headers", "kind", "cause"),
    [
        ({"handshake-status": "403", "handshake-msg": "forbidden"}, NeedsOwner, "forbidden"),
        ({"handshake-status": "514", "handshake-autherrcode": "1000040350"}, TryLater, "too many"),
        ({"handshake-status": "514", "handshake-msg": "auth failed"}, TryLater, "auth failed"),
    ],
)
async def test_a_refused_connection_says_whether_to_try_again(feishu, headers, kind, cause):
    feishu.link.refusal = headers
    channel = feishu.channel({})
    with pytest.raises(kind, match=cause):
        await channel.listen(None)
    await channel.close()


async def test_a_wrong_secret_needs_the_owner_and_is_not_quoted(feishu):
    channel, secret = feishu.channel({}), feishu.secret
    feishu.secret = "reset in the console"
    with pytest.raises(NeedsOwner, match="app id and secret") as failure:
        await channel.listen(None)
    await channel.close()

    assert secret not in str(failure.value)


async def test_in_a_group_she_knows_who_speaks_and_whether_to_her(feishu, bot):
    group = feishu.group
    await feishu.say("hello", user=feishu.stranger, group=group)
    await feishu.push("text", {"text": "@_all lunch!"}, group=group)
    await feishu.push("text", {"text": "ask @_user_1 then"}, None, group, [feishu.stranger])

    assert [(m.sender_name, m.text, m.addressed, m.group) for m in await bot.heard(3)] == [
        ("Wei", "hello", True, group),
        ("Lin", "@all lunch!", False, group),
        ("Lin", "ask @Wei then", False, group),
    ]


async def test_a_reply_to_her_addresses_her_and_one_to_another_does_not(feishu, bot):
    await bot.channel.send(Outgoing("key", feishu.group, "Noodles?"))
    other = await feishu.say("Rice?", user=feishu.stranger, group=feishu.group, mention=False)
    for quoted in (feishu.sent[0], other):
        await feishu.say("yes", group=feishu.group, mention=False, quote=quoted)
    _, to_her, to_other = await bot.heard(3)

    assert (to_her.addressed, to_her.quote.text) == (True, "Noodles?")
    assert not to_other.addressed
    assert to_other.quote == Quote(other.message_id, "Wei", "Rice?", is_outside=True)


async def test_a_quoted_message_is_fetched_unless_it_was_recalled(feishu, bot):
    earlier = await feishu.say("the code is 1234")
    await feishu.say("", quote=earlier)
    message = (await bot.heard(2))[1]
    found = await bot.channel.look_up(message.chat, message.quote.message_id)
    await feishu.recall(earlier)

    assert found == Quote(earlier.message_id, "Lin", "the code is 1234")
    assert await bot.channel.look_up(message.chat, earlier.message_id) is None
    assert await bot.channel.look_up(message.chat, "om_unknown") is None


async def test_rich_text_is_read_with_its_links_code_and_pictures(feishu, bot):
    rows = [
        [
            {"tag": "at", "user_id": "@_user_1", "user_name": "Xiaoman"},
            {"tag": "text", "text": "a"},
        ],
        [{"tag": "at", "user_id": "@_user_2"}, {"tag": "emotion", "emoji_type": "SMILE"}],
        [{"tag": "a", "text": "docs", "href": "https://example.com"}],
        [{"tag": "code_block", "language": "PYTHON", "text": "print(1)\n"}],
        [{"tag": "img", "image_key": "img_1"}],
    ]
    post = {"title": "Plan", "content": rows}
    await feishu.push("post", post, None, feishu.group, [feishu.bot, feishu.stranger])
    (message,) = await bot.heard()

    assert message.text == (
        "Plan\na\n@Wei[SMILE]\ndocs (https://example.com)\n```python\nprint(1)\n```"
    )
    assert [attachment.kind for attachment in message.attachments] == [MediaKind.IMAGE]


async def test_a_new_app_connects_before_it_is_published_as_its_console_demands(feishu):
    feishu.is_published = False
    async with Listening(feishu) as bot:
        feishu.save_events_and_publish()
        await feishu.say("hello", group=feishu.group)
        [message] = await bot.heard()
    assert (message.text, message.addressed, bot.errors) == ("hello", True, [])


AT_NINE = {"start_time": "1798880400000", "end_time": "1798884000000"}
NINE = "start 2027-01-02 09:00 UTC, end 2027-01-02 10:00 UTC"
LINK = {"tag": "button", "text": {"content": "Open"}, "url": "https://x.cn"}
TYPES = [  # the type and content; the sender's own words; those of others
    ("sticker", {"file_key": "v2_1"}, "[unread: sticker]", ""),
    ("folder", {"file_key": "f", "file_name": "Q3"}, "[unread: folder Q3]", ""),
    ("hongbao", {"text": "[红包]"}, "[unread: red packet]", ""),
    ("share_chat", {"chat_id": "oc_1"}, "[unread: group card]", ""),
    ("share_user", {"user_id": "ou_1"}, "[unread: contact card]", ""),
    ("merge_forward", "Merged and Forwarded Message", "[unread: forwarded messages]", ""),
    ("hologram", {"x": 1}, "[unread: hologram]", ""),
    ("post", {"content": [[7]]}, "[unread: post]", ""),
    ("post", {"content": [{"tag": "text", "text": "one row"}]}, "one row", ""),
    ("post", {"en_us": {"content": [[{"tag": "md", "text": "*a*"}]]}}, "*a*", ""),
    ("post", {"content": [[{"tag": "text", "text": "a"}, {"tag": "new"}]]}, "a[unread: new]", ""),
    (
        "location",
        {"name": "West Lake", "latitude": "30.2", "longitude": "120.1"},
        "[location]",
        "[location: West Lake, 30.2, 120.1]",
    ),
    *(
        (kind, {"summary": "Review"} | AT_NINE, "[event]", f"[event: Review, {NINE}]")
        for kind in ("calendar", "general_calendar", "share_calendar_event")
    ),
    ("video_chat", {"topic": "Standup"} | AT_NINE, "[meeting]", f"[meeting: Standup, {NINE}]"),
    ("vote", {"topic": "Lunch?", "options": ["a", "b"]}, "[poll]", "[poll: Lunch?, a / b]"),
    (
        "todo",
        {"summary": {"content": [[{"tag": "text", "text": "Pay"}]]}, "due_time": "1798880400000"},
        "[task]",
        "[task: Pay, due 2027-01-02 09:00 UTC]",
    ),
    (
        "interactive",
        {"header": {"title": {"content": "Alert"}}, "elements": [{"tag": "img"}, LINK]},
        "[card]",
        "[card: Alert\n[unread: image]\nOpen\nhttps://x.cn]",
    ),
]


async def test_each_type_of_message_has_its_meaning_or_is_named_as_unread(feishu, bot):
    for kind, content, *_ in TYPES:
        await feishu.push(kind, content)
    heard = await bot.heard(len(TYPES))
    assert [(message.text, message.outside) for message in heard] == [each[2:] for each in TYPES]


async def test_a_post_brings_its_files_and_names_its_folders(feishu, bot):
    said = await feishu.say("", media=Media(MediaKind.FILE, b"a,b", "sales.csv"))
    file = json.loads(said.wire["message"]["content"])
    files = [file | {"is_folder": False}, {"file_key": "f", "file_name": "Q3", "is_folder": True}]
    await feishu.push("post", {"content": [[{"tag": "text", "text": "sum"}]], "files": files})
    post = (await bot.heard(2))[1]
    [attachment] = post.attachments
    assert (post.text, attachment.name) == ("sum[unread: folder Q3]", "sales.csv")
    assert await bot.channel.download(attachment, 100) == b"a,b"


async def test_forwarded_talk_is_apart_from_the_senders_words(feishu):
    inner = await feishu.say("see you at six", user=feishu.stranger)
    bundle = await feishu.push("merge_forward", "Merged and Forwarded Message")
    feishu.messages[inner.message_id]["upper_message_id"] = bundle.message_id

    async with Listening(feishu) as bot:
        forward = (await bot.heard(2))[1]
    assert forward.text == "[forward]"
    assert forward.outside == "[forwarded messages]\nWei: see you at six"


async def test_a_quoted_file_comes_with_the_question(feishu, bot):
    file = Media(MediaKind.FILE, b"a,b", "sales.csv")
    said = await feishu.say("", group=feishu.group, mention=False, media=file)
    await feishu.say("sum it", group=feishu.group, quote=said)
    question = (await bot.heard(2))[1]
    assert question.quote.text == "[file sales.csv]"
    assert await bot.channel.download(question.attachments[0], 100) == b"a,b"


@pytest.mark.parametrize("kind", MediaKind)
async def test_media_is_fetched_only_on_request_and_within_the_limit(feishu, bot, kind):
    data = b'{"code": 99991663, "note": "a file may look like an error"}'
    await feishu.say("", media=Media(kind, data))
    (attachment,) = (await bot.heard())[0].attachments
    assert not any("resources" in call for call in feishu.calls)

    assert (attachment.kind, await bot.channel.download(attachment, len(data))) == (kind, data)
    with pytest.raises(Undeliverable, match="larger"):
        await bot.channel.download(attachment, len(data) - 1)


async def test_a_recall_names_its_sender_and_chat_also_after_a_restart(feishu):
    async with Listening(feishu) as first:
        private = await feishu.say("oops")
        await feishu.recall(await feishu.say("oh no", group=feishu.group))
        in_group = (await first.heard(3))[2]
        await eventually(lambda: not feishu.link.unacknowledged)
    async with Listening(feishu, first.store) as second:
        await feishu.recall(private)
        (later,) = await second.heard()

    assert (in_group.sender, in_group.group) == (feishu.owner, feishu.group)
    assert (later.recalls, later.chat, later.group) == (private.message_id, feishu.owner, None)


async def test_what_is_no_message_to_her_is_acknowledged_and_passed_over(feishu, bot):
    await feishu.say("an echo", user=feishu.bot)
    await feishu.emit("im.message.message_read_v1", {"message_id_list": ["om_1"]})
    await feishu.emit("im.message.receive_v1", {"message": "of a shape to come"})
    await feishu.push("text", {"text": "beep"}, feishu.stranger, sender_type="bot")
    await eventually(lambda: not feishu.link.unacknowledged)

    assert [(message.text, message.from_bot) for message in bot.deliveries] == [("beep", True)]
    assert not bot.errors
