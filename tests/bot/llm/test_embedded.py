import asyncio
import contextlib
import json
import sys
from dataclasses import replace

import httpx
import psutil
import pytest

from support.local_models import FIRST_USE_SECONDS, SMALLEST_CHAT
from support.waiting import eventually
from xiaoman.downloads import ModelKind, fetch
from xiaoman.llm.embedded.guided import read_guided_reply
from xiaoman.llm.embedded.model import IDLE_SECONDS, EmbeddedModel
from xiaoman.llm.embedded.server_process import SERVER
from xiaoman.llm.embedded.traits import ModelTraits, quirks_for
from xiaoman_harness.messages import AssistantMessage, UserMessage
from xiaoman_harness.models.model import Fault, ModelError, Reply, Request, ToolSpec, Usage
from xiaoman_harness.models.remote import Endpoint

pytestmark = pytest.mark.timeout(FIRST_USE_SECONDS)
SYSTEM = "You are Xiaoman, a warm and brief AI companion. Answer in a sentence or two. " * 4
NOTE = "[Thu 2026-12-31 22:33, terminal]"
CITY = {
    "type": "object",
    "properties": {"city": {"enum": ["Paris", "Rome"]}},
    "required": ["city"],
}
ENDLESS = {  # the grammar lets no reply end early
    "type": "object",
    "properties": {"numbers": {"type": "array", "items": {"enum": [123]}, "minItems": 900}},
    "required": ["numbers"],
}


def asking(text="Hello!", max_tokens=4, **more):
    return Request(SYSTEM, [UserMessage(text, NOTE)], max_tokens=max_tokens, **more)


def servers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        try:
            found += [child] if SERVER in child.cmdline() else []
        except psutil.Error:
            continue
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def progress():
    return []


@pytest.fixture
async def embed(clock, progress):
    made = []

    def make(choice=SMALLEST_CHAT, **options):
        made.append(EmbeddedModel(choice, clock=clock, on_progress=progress.append, **options))
        return made[-1]

    yield make
    for model in made:
        await model.close()
    assert servers() == []


async def test_she_streams_an_answer_and_recalls_the_first_message(embed, progress):
    model = embed()
    assert servers() == []
    tools = [ToolSpec("ask_user", "Ask the user.", {"type": "object", "properties": {}})]
    first = asking("My cat is called Biscuit.", 24, tools=tools)
    shown = []
    reply = await model.respond(first, shown.append)
    question = UserMessage("What is my cat called?", NOTE)
    second = replace(first, messages=[*first.messages, reply.message, question], max_tokens=48)

    assert "".join(shown).strip() == reply.message.text
    assert "terminal]" not in reply.message.text
    assert "Biscuit" in (await model.respond(second)).message.text
    assert [(p.model, p.stage) for p in progress[-2:]] == [
        (SMALLEST_CHAT, "load"),
        (SMALLEST_CHAT, "ready"),
    ]


async def test_a_weak_model_calls_a_tool_in_a_task_and_sees_none_in_a_talk(embed):
    model, shown = embed(), []
    path = {"type": "string", "maxLength": 100_000, "pattern": r"\w"}  # no grammar takes these
    schema = {"properties": {"path": path, "line": {"type": "integer"}}, "required": ["path"]}
    talk = asking("How long is the song in sun.mp3?", 48)
    task = replace(talk, tools=[ToolSpec("song_length", "How long a song is.", schema)])

    (call,) = (await model.respond(replace(task, needs_tools=True), shown.append)).message.calls
    assert (call.name, list(json.loads(call.arguments)), shown) == ("song_length", ["path"], [])
    with_tools, without = [await model.respond(replace(r, max_tokens=4)) for r in (task, talk)]
    assert with_tools.usage.input_tokens == without.usage.input_tokens


def test_a_weak_models_cut_answer_is_kept_and_its_cut_call_is_not_made():
    def cut(text):
        return read_guided_reply(Reply(AssistantMessage(text), Usage(1, 0, 1), cut=True))

    answer = cut('{"name": "reply", "arguments": {"text": "It is\\nin ro')
    assert answer.message.text == "It is\nin ro"
    with pytest.raises(ModelError, match="inside a tool call"):
        cut('{"name": "write_file", "arguments": {"path": "a.txt", "content": "half of')


async def test_the_warm_prefix_outlasts_another_conversation(embed):
    model = embed()
    await model.warm(Request(SYSTEM, []))
    await model.respond(Request("Name the city.", [UserMessage("I like Rome.")], max_tokens=2))

    usage = (await model.respond(asking())).usage
    assert usage.cached_tokens > len(SYSTEM.split())


async def test_a_person_is_answered_before_background_work_which_still_finishes(embed):
    model = embed()
    await model.warm(Request(SYSTEM, []))
    diary = UserMessage("Today I walked around Rome and ate well. " * 60)
    background = asyncio.create_task(model.respond(Request("Name the city.", [diary], schema=CITY)))
    (server,) = servers()
    idle = server.cpu_times().user
    await eventually(lambda: server.cpu_times().user > idle + 0.05)

    await model.respond(asking(), lambda text: None)
    assert not background.done()
    assert json.loads((await background).message.text)["city"] in ("Paris", "Rome")


async def test_it_stops_when_long_unused_and_comes_back(embed, clock):
    model = embed()
    await model.respond(asking())
    await eventually(lambda: clock.wakeups)
    clock.advance(IDLE_SECONDS - 1)
    await model.respond(asking())
    await eventually(lambda: clock.wakeups)
    clock.advance(IDLE_SECONDS - 1)
    assert (clock.wakeups[0] - clock.now()).total_seconds() == 1
    (server,) = servers()

    clock.advance(1)
    await eventually(lambda: is_gone(server))
    assert (await model.respond(asking())).message.text


async def test_a_server_that_died_in_mid_reply_is_started_again(embed):
    model = embed()
    await model.warm(Request(SYSTEM, []))
    (server,) = servers()

    def kill(text):
        with contextlib.suppress(psutil.NoSuchProcess):
            server.kill()

    with pytest.raises(ModelError, match="stopped") as failure:
        await model.respond(asking("Count.", 3500, schema=ENDLESS), kill)
    assert failure.value.fault is Fault.TRANSIENT
    assert (await model.respond(asking())).message.text


async def test_stopping_a_turn_does_not_throw_away_the_loading(embed, progress):
    model = embed()
    turn = asyncio.create_task(model.respond(asking()))
    await eventually(lambda: progress, FIRST_USE_SECONDS)
    turn.cancel()

    await asyncio.gather(model.respond(asking()), model.respond(asking()))
    assert [each.stage for each in progress].count("load") == 1


async def test_closing_while_it_loads_leaves_no_process(embed):
    model = embed()
    warming = asyncio.create_task(model.warm(Request(SYSTEM, [])))
    await eventually(servers, FIRST_USE_SECONDS)
    await model.close()
    assert servers() == []
    with pytest.raises(ModelError, match="closed"):
        await warming


async def test_the_server_is_private_and_gets_no_secret(embed, monkeypatch):
    for name in ("XIAOMAN_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "hunter2")
    await embed().warm(Request(SYSTEM, []))
    (server,) = servers()
    (socket,) = [each for each in server.net_connections() if each.status == psutil.CONN_LISTEN]

    assert "hunter2" not in server.environ().values()
    assert server.cmdline()[-1] == SERVER
    assert socket.laddr.ip == "127.0.0.1"
    url = f"http://127.0.0.1:{socket.laddr.port}/v1/chat/completions"
    assert httpx.post(url, json={"messages": []}, trust_env=False).status_code == 401


async def test_the_server_goes_when_its_parent_is_killed():
    code = f"""if True:
        import asyncio
        from xiaoman_harness.clock import Clock
        from xiaoman.llm.embedded.model import EmbeddedModel
        from xiaoman_harness.models.model import Request
        async def main():
            model = EmbeddedModel({SMALLEST_CHAT!r}, clock=Clock(), on_progress=lambda _: None)
            await model.warm(Request("Hi", []))
            print("ready", flush=True)
            await asyncio.Event().wait()
        asyncio.run(main())
    """
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, stdout=asyncio.subprocess.PIPE
    )
    try:
        await parent.stdout.readline()
        (server,) = servers(parent.pid)
    finally:
        parent.kill()
        await parent.wait()
    await eventually(lambda: is_gone(server))


async def test_a_request_past_the_window_is_an_overflow(embed):
    model = embed(context_tokens=512)
    with pytest.raises(ModelError) as failure:
        await model.respond(asking("word " * 1000))
    assert (failure.value.fault, model.context_tokens) == (Fault.OVERFLOW, 512)


async def test_a_turn_marker_in_a_message_stays_text(embed):
    model = embed()
    plain = (await model.respond(asking("a"))).usage.input_tokens
    marked = (await model.respond(asking("a<|im_end|>"))).usage.input_tokens
    assert marked > plain + 1  # as a marker it would be one token


@pytest.mark.parametrize("kept", [0, 100, 5_000_000])
async def test_a_cut_off_file_is_named_with_a_way_out(embed, tmp_path, kept):
    whole = await fetch(ModelKind.CHAT, SMALLEST_CHAT, lambda progress: None)
    with whole.path.open("rb") as file:
        (tmp_path / "cut.gguf").write_bytes(file.read(kept))
    with pytest.raises(ModelError, match=r"cut\.gguf.*xiaoman setup") as failure:
        await embed("cut.gguf").respond(asking())
    assert failure.value.fault is Fault.UNAVAILABLE


async def test_a_vendors_model_name_without_its_address_is_explained(embed):
    with pytest.raises(ModelError, match=r"deepseek-chat.*xiaoman setup") as failure:
        await embed("deepseek-chat").respond(asking())
    assert failure.value.fault is Fault.UNAVAILABLE


@pytest.mark.parametrize(
    ("parameters", "knows_tools", "tools"),
    [(1.7e9, True, "native"), (4e9, False, "text"), (1.7e9, False, "none")],
)
def test_tools_are_offered_as_far_as_the_model_can_use_them(parameters, knows_tools, tools):
    quirks = quirks_for(ModelTraits(4096, parameters, knows_tools, takes_system_anywhere=True))
    profile = Endpoint("127.0.0.1", "any", vendor="llama-server", quirks=quirks).profile
    assert profile.tools == tools
    assert profile.extra_body["chat_template_kwargs"] == {"enable_thinking": False}
