import re

import pytest

from support.service import next_frame
from support.vendor import Hangs, Says
from support.waiting import eventually
from xiaoman.messaging.announcer import Announcement
from xiaoman.messaging.events import MessageReceived


async def test_stop_passes_the_queue_and_the_next_message_is_answered(her, vendor, qq):
    await her.start(qq)
    vendor.answers(Hangs(), "Fine.")
    await qq.say("write a novel")
    await vendor.was_called()
    await qq.say("and a sequel")

    await qq.say("/stop")
    assert await qq.replies() == ["Stopped."]
    await qq.say("how are you?")

    assert await qq.replies(2) == ["Stopped.", "Fine."]
    assert "sequel" not in vendor.requests[-1].text
    assert not vendor.rejections


async def test_stop_keeps_what_was_already_shown(her, vendor):
    await her.start()
    vendor.answers(Hangs(after="Chapter one"))
    async with her.terminal() as line:
        await line.say("write a novel")
        await next_frame(line, "text")
        await her.ask("/stop")
        assert (await next_frame(line, "answer"))["status"] == "cancelled"

    await her.ask("go on")
    assert "Chapter one" in vendor.requests[-1].text


async def test_new_empties_the_prompt_also_across_a_restart(her, vendor):
    await her.start()
    await her.ask("let us discuss zeppelins")
    assert await her.ask("/new") == "Fresh page."
    await her.restart()

    await her.ask("hello")

    assert [message["role"] for message in vendor.requests[-1].messages] == ["system", "user"]


async def test_a_message_sent_just_before_new_is_answered_with_its_history(her, vendor, qq, clock):
    her.clock = clock
    her.use_only()  # memory would make a call of its own after /new
    await her.start(qq, burst_seconds=2)
    await her.ask("first topic")
    heard = []
    her.service.events.listen(heard.append)
    for text in ("more on that", "/new", "second topic"):
        await qq.say(text)
    await qq.replies()
    await eventually(lambda: sum(isinstance(each, MessageReceived) for each in heard) == 3)
    clock.advance(2)
    await vendor.was_called(3)

    before, after = vendor.requests[1:]
    assert [m["role"] for m in before.messages] == ["system", "user", "assistant", "user"]
    assert [m["role"] for m in after.messages] == ["system", "user"]
    assert after.last_user_text.endswith("second topic")


@pytest.mark.parametrize("command", ["/mode code", "/MODE Code", "／mode 编程"])
async def test_the_mode_lasts_and_changes_the_prompt(her, vendor, command):
    await her.start()
    await her.ask(command)
    await her.restart()
    await her.ask("fix my bug")
    assert "You are programming" in vendor.requests[0].text


async def test_help_explains_the_everyday_commands_and_names_the_rest(her):
    await her.start()
    names = her.service.commands.by_name

    short = await her.ask("/help")
    assert len(short.splitlines()) < 20
    assert "- `/remind " in short
    assert set(re.findall(r"`/(\w+)", short)) == set(names)

    whole = (await her.ask("/help all")).splitlines()
    assert len(whole) == len(names)
    for asked in ("/help breaker", "/help /Breaker"):
        line = await her.ask(asked)
        assert line.startswith("`/breaker")
        assert f"- {line}" in whole
        assert line not in short


async def test_commands_call_no_model_and_follow_the_language_spoken(her, vendor, qq):
    await her.start(qq)
    assert "/stop" in await her.ask("/help")
    assert "There's no such mode" in await her.ask("/mode nap")
    assert "/help" in await her.ask("/stauts")
    assert "/help" in await her.ask("/forgte my PIN")
    assert not vendor.requests

    vendor.answers(Says("在", usage=(120, 100, 3)))
    await her.ask("在吗")
    status = await her.ask("/status")
    assert "今日用量：33 / 2,000,000 token（未命中缓存 20，命中 100，输出 3）" in status
    assert "QQ: 已连接" in status


async def test_a_path_is_no_command(her, vendor):
    await her.start()
    assert await her.ask("/etc/hosts has a typo") == "ok"
    assert await her.ask("/home is full") == "ok"


async def test_what_she_says_unasked_after_new_is_part_of_the_new_conversation(her, vendor):
    await her.start()
    await her.ask("hello")
    await her.ask("/new")
    await her.service.announcer.announce(Announcement("Time for your pills"))

    await her.ask("took them")

    [request] = [each for each in vendor.requests if "took them" in each.text]
    assert {"role": "assistant", "content": "Time for your pills"} in request.messages
