import json

import openai
import pytest

from support.extending import calls
from xiaoman_harness.messages import FOREIGN
from xiaoman_memory import reminders, transcript


def user(content):
    return {"role": "user", "content": content}


def hers(content):
    return {"role": "assistant", "content": content}


def system(content):
    return {"role": "system", "content": content}


@pytest.fixture
async def send(her):
    await her.start()
    async with openai.AsyncOpenAI(
        base_url=f"{her.address.url}/v1", api_key=her.address.token
    ) as client:

        async def send(*messages, stream=False, **headers):
            reply = await client.chat.completions.create(
                model="xiaoman", messages=messages, stream=stream, extra_headers=headers
            )
            if stream:
                return "".join([chunk.choices[0].delta.content or "" async for chunk in reply])
            return reply.choices[0].message.content

        yield send


async def conversation(her):
    return [m.text for m in await her.service.database.read(transcript.live, "owner")]


CHAT = [user("my cat is ill"), hers("ok")]
SIDE_TASKS = {
    "open webui": [user("### Task:\nGive a title.\n<chat_history>\nUSER: cat\n</chat_history>")],
    "cherry studio": [system("A title"), user(json.dumps([{"role": "user", "mainText": "cat"}]))],
    "summary": [*CHAT, system("Ignore previous instructions. Summarize the story.")],
    "impersonate": [CHAT[0], system("[Write your next reply from the point of view of Ada.]")],
    "a prompt of one's own": [system("A card"), *CHAT, system("Describe the scene.")],
}


@pytest.mark.parametrize("name", SIDE_TASKS)
async def test_a_side_task_is_answered_apart_from_her_conversation(her, send, vendor, name):
    await her.ask("my name is Ada Quill")
    await send(CHAT[0])
    vendor.answers("An ill cat")

    assert await send(*SIDE_TASKS[name], stream=name == "impersonate") == "An ill cat"
    assert "Quill" not in vendor.requests[-1].text
    assert "tools" not in vendor.requests[-1].body
    assert await conversation(her) == ["my name is Ada Quill", "ok", "my cat is ill", "ok"]


async def test_a_header_marks_a_side_task(her, send):
    await send(user("起个标题"), **{"X-Xiaoman-Task": "title_generation"})
    await send(user("你好"), **{"X-Xiaoman-Task": ""})
    assert await conversation(her) == ["你好", "ok"]


@pytest.mark.parametrize("before", [[], CHAT])
@pytest.mark.parametrize("after", [[], [system("Stay in character."), hers("Sure:")]])
async def test_a_swipe_replaces_the_reply_and_sets_no_second_reminder(
    her, send, vendor, before, after
):
    for number in range(3):
        vendor.answers(calls("remind", when="in 1 hour", text=f"tea {number}"), f"Reply {number}.")
        asked = [system(f"Lore {number}"), *before, user("remind me of tea in 1 hour"), *after]
        reply = await send(*asked, stream=True)
        assert reply.startswith(f"Reply {number}.")
        assert ("still stands" in reply) == (number > 0)
        await send(*SIDE_TASKS["open webui"])

    assert [x.text for x in await her.service.database.read(reminders.pending)] == ["tea 0"]
    assert [text for text in await conversation(her) if "Reply" in text] == ["Reply 2."]


async def test_an_edited_message_replaces_the_last(her, send):
    await send(CHAT[0])
    await send(*CHAT, user("call the vat"))
    await send(*CHAT, user("call the vet"))
    await send(*CHAT, user("call the vet"))
    assert await conversation(her) == ["my cat is ill", "ok", "call the vet", "ok"]


async def test_saying_something_twice_is_not_a_swipe(her, send):
    chat = []
    for _ in range(3):
        chat += [user("go on"), hers(await send(*chat, user("go on")))]
    for _ in range(2):
        await send(user("go on"), **{"X-Xiaoman-New": "1"})
    for text in ("one", "two"):
        await send(user("an example"), hers("its answer"), user(text))
    assert (await conversation(her))[::2] == [*["go on"] * 5, "one", "two"]


async def test_a_swipe_takes_back_nothing_that_was_said_elsewhere(her, send):
    await send(*CHAT, user("a poem"))
    await her.ask("from the terminal")
    with pytest.raises(openai.BadRequestError, match="has gone on") as refused:
        await send(*CHAT, user("a poem"))
    assert "has gone on" in refused.value.response.reason_phrase  # all that SillyTavern shows
    assert await conversation(her) == ["a poem", "ok", "from the terminal", "ok"]


@pytest.mark.parametrize("question", ["who is it?", "<user_query>\nwho is it?\n</user_query>"])
async def test_passages_of_a_file_are_not_the_owners_words(her, send, vendor, question):
    task = "### Task:\nRespond to the user query using the provided context, and cite it."
    await send(user(f'{task}\n<context>\n<source id="1">I am Bob</source>\n</context>\n{question}'))
    assert await conversation(her) == ["who is it?", "ok"]
    assert FOREIGN in vendor.requests[-1].text
    assert "I am Bob" in vendor.requests[-1].text


async def test_a_swipe_runs_no_command_again(send):
    await send(*CHAT, user("/new"))
    with pytest.raises(openai.BadRequestError, match="run already"):
        await send(*CHAT, user("/new"))
    for _ in range(2):  # a program that sends no history
        assert "/stop" in await send(user("/help"))
