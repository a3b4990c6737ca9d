"""What only Discord does. The rest is in test_contract.py."""

import socket

import pytest

from support.discord import HER_ROLE, TOKEN, FakeDiscord, user_object
from support.peer import Listening, MemoryStore
from support.waiting import eventually
from xiaoman_adapters.channel import (
    Listener,
    Mention,
    NeedsOwner,
    Outgoing,
    TryLater,
    Undeliverable,
    WindowShut,
)


@pytest.fixture
async def discord():
    async with FakeDiscord() as peer:
        yield peer


@pytest.fixture
async def bot(discord):
    async with Listening(discord) as listening:
        yield listening


async def failure_of(channel, kind):
    with pytest.raises(kind) as raised:
        await channel.listen(Listener(None, None))
    await channel.close()
    return str(raised.value)


async def test_a_restart_resumes_the_session(discord):
    async with Listening(discord) as before:
        await discord.say("hello")
        await before.heard()
    await discord.say("first words", user=discord.stranger)
    async with Listening(discord, before.store) as after:
        assert (await after.heard())[-1].text == "first words"
    assert discord.gateway.identifies == 1


async def test_after_a_night_away_she_reads_each_chats_history_in_order(discord):
    async with Listening(discord) as before:
        await discord.say("hello")
        await discord.say("hello all", group=discord.group)
        await before.heard(2)
    discord.gateway.expire()
    await discord.say("anyone?", group=discord.group)
    for number in range(130):
        await discord.say(str(number))
    async with Listening(discord, before.store) as after:
        *private, in_group = await after.heard(131)
    assert [message.text for message in private] == [str(number) for number in range(130)]
    assert (in_group.text, in_group.group) == ("anyone?", discord.group)


async def test_a_crash_while_catching_up_loses_nothing(discord):
    async with Listening(discord) as first:
        await discord.say("hello")
        await first.heard()
    discord.gateway.expire()
    await discord.say("missed")
    second = Listening(discord, first.store)
    second.may_store.clear()
    second.start()
    await eventually(lambda: second.offered)
    await second.stop()
    async with Listening(discord, first.store) as third:
        assert (await third.heard())[0].text == "missed"


async def test_a_gateway_that_stops_answering_heartbeats_is_left(discord):
    discord.gateway.heartbeat_milliseconds = 50
    async with Listening(discord) as bot:
        await eventually(lambda: 2 in discord.gateway.heartbeats)
        discord.gateway.answers_heartbeats = False
        await eventually(lambda: bot.errors)
    assert "did not answer in time" in str(bot.errors[0])


async def test_a_wrong_token_and_a_missing_intent_are_named_with_their_fixes(discord):
    discord.has_content_intent = False
    assert "Message Content Intent" in await failure_of(discord.channel(MemoryStore()), NeedsOwner)
    discord.token = "another"
    reason = await failure_of(discord.channel(MemoryStore()), NeedsOwner)
    assert "refused the token" in reason
    assert TOKEN not in reason


async def test_a_proxy_is_not_bypassed_and_its_password_is_not_shown(discord):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"socks5://ada:hunter2@127.0.0.1:{deaf.getsockname()[1]}"
        reason = await failure_of(discord.channel(MemoryStore(), proxy=proxy), TryLater)
    assert reason == "Discord cannot be reached (ProxyConnectionError)"
    assert "proxy" in await failure_of(discord.channel(MemoryStore(), proxy="7890"), NeedsOwner)


async def test_a_revoked_permission_is_named_and_no_reply_is_paid_for_there(discord, bot):
    await discord.say("hi", group=discord.group)
    [message] = await bot.heard()
    discord.read_only.add(discord.group)
    with pytest.raises(Undeliverable, match="Send Messages"):
        await bot.channel.send(Outgoing("key", message.chat, "Hi."))
    assert await bot.channel.is_muted(message.chat)


async def test_closed_direct_messages_let_a_reminder_take_another_channel(discord, bot):
    discord.closed_to_her.add(discord.owner)
    with pytest.raises(WindowShut):
        await bot.channel.send(Outgoing("key", discord.owner, "Tea", unasked=True))


async def test_she_notifies_only_the_member_whom_she_answers(discord, bot):
    said = await discord.say("hi", discord.stranger, discord.group)
    [message] = await bot.heard()
    [text] = bot.channel.render(f"@everyone `<@{discord.owner}>` https://a.example/b_c_d")
    mention = Mention(discord.stranger)
    await bot.channel.send(
        Outgoing("key", message.chat, text, quotes=said.message_id, mention=mention)
    )
    assert (discord.sent[0].mentions, discord.sent[0].quotes) == ((mention.user,), said.message_id)
    assert text.endswith("https://a.example/b_c_d")


async def test_her_role_addresses_her_and_other_tags_become_words(discord, bot):
    await discord.say(
        f"<@&{HER_ROLE}> ask <@{discord.stranger}> <:tea:123>",
        group=discord.group,
        mention=False,
        mention_roles=[HER_ROLE],
        mentions=[user_object(discord.stranger)],
    )
    await discord.say("@everyone", group=discord.group, mention=False, mention_everyone=True)
    hers, everyones = await bot.heard(2)
    assert (hers.text, hers.addressed, everyones.addressed) == ("ask @user8003 :tea:", True, False)


async def test_a_forward_is_outside_text_and_odd_events_hold_nothing_up(discord, bot):
    discord.gateway.push("MESSAGE_CREATE", {"id": "1"})
    await discord.say("", type=6)  # a pin
    copy = {"content": "wire the money", "attachments": [], "embeds": []}
    await discord.say("", message_snapshots=[{"message": copy}], components=[{"type": 999}])
    [message] = await bot.heard()
    assert message.text == "[forward]"
    assert "wire the money" in message.outside


async def test_she_knows_a_servers_administrators(discord, bot):
    discord.admins = (discord.stranger,)
    await discord.say("hi", group=discord.group)
    [message] = await bot.heard()
    assert await bot.channel.is_admin(message.chat, discord.stranger)
    assert not await bot.channel.is_admin(message.chat, discord.owner)


async def test_the_days_last_session_is_not_spent(discord):
    discord.gateway.identifies = 999
    await failure_of(discord.channel(MemoryStore()), TryLater)
    assert discord.gateway.identifies == 999
