"""What each vendor is sent."""

import json
from dataclasses import replace

import pytest

from support.remote import HI, WEATHER, WITH_TOOLS, after, delta, every_protocol, failure, stream
from support.vendor import Says
from xiaoman_harness.messages import AssistantMessage, Reasoning, UserMessage
from xiaoman_harness.models.model import Fault, Request
from xiaoman_harness.models.profiles import vendors

CALLS = [("weather", {"city": "Oslo"})]
CALL = {"id": "c1", "function": {"name": "weather", "arguments": "{}"}}


def restarted(reply):
    """Its reasoning as the database gives it back."""
    made = reply.message.reasoning
    stored = Reasoning(*json.loads(json.dumps([made.model, made.text, made.opaque])))
    return reply._replace(message=replace(reply.message, reasoning=stored))


@pytest.mark.parametrize("key", [each.key for each in vendors()])
async def test_every_profile_can_hold_a_conversation(vendor, key):
    model = vendor.model(vendor=key)
    vendor.answers(Says(calls=CALLS, reasoning="Hm."), "Sunny.")
    reply = await model.respond(after(WITH_TOOLS, await model.respond(WITH_TOOLS)))
    assert (reply.message.text, vendor.rejections) == ("Sunny.", [])


@every_protocol
async def test_an_untidy_history_is_sent_in_turns_and_its_start_never_changes(vendor, protocol):
    model = vendor.model(protocol, cache="none")
    history = [
        AssistantMessage("该吃药了"),
        AssistantMessage("还在吗"),
        UserMessage("在", note="[12:00]"),
        AssistantMessage(" "),
        UserMessage("吃过了"),
    ]
    await model.respond(Request("", history))
    later = [AssistantMessage("好"), AssistantMessage("晚安"), UserMessage("")]
    await model.respond(Request("", history + later))

    first, second = (request.messages for request in vendor.requests)
    assert [message["role"] for message in second] == ["user", "assistant"] * 2 + ["user"]
    assert [message["content"] for message in first[1:]] == [
        "该吃药了\n\n还在吗",
        "[12:00]\n在\n\n吃过了",
    ]
    assert second[:3] == first
    assert "吃过了".encode() in vendor.requests[0].raw


@pytest.mark.parametrize("key", [None, "deepseek"])
async def test_reasoning_goes_back_unchanged_after_a_restart_but_to_no_other_model(vendor, key):
    vendor.answers(Says(calls=CALLS, reasoning=" 先查天气\n"))
    request = after(WITH_TOOLS, restarted(await vendor.model(vendor=key).respond(WITH_TOOLS)))

    await vendor.model(vendor=key).respond(request)
    await vendor.model(name="other", vendor=key).respond(request)

    same, other = (heard.messages[2] for heard in vendor.requests[1:])
    assert same["reasoning_content"] == " 先查天气\n"
    assert other.get("reasoning_content") == (" " if key else None)


async def test_groq_gets_no_reasoning_back(vendor):
    model = vendor.model(vendor="groq")
    vendor.answers(Says(calls=CALLS, reasoning="secret"))
    await model.respond(after(WITH_TOOLS, await model.respond(WITH_TOOLS)))
    assert "secret" not in vendor.requests[1].text


async def test_minimax_gets_its_thought_back_in_the_text(vendor):
    model = vendor.model(vendor="minimax")
    vendor.answers("<think>Hm.</think>\n\nHello.")
    await model.respond(after(HI, await model.respond(HI)))
    assert vendor.requests[1].messages[2]["content"] == "<think>Hm.</think>\n\nHello."


SIGNED = {"google": {"thought_signature": "c2ln"}}


@pytest.mark.parametrize(
    "deltas",
    [
        [delta(tool_calls=[CALL | {"extra_content": SIGNED}])],
        [delta(tool_calls=[CALL]), delta(tool_calls=[{"extra_content": SIGNED}])],
        [delta(tool_calls=[{"extra_content": SIGNED}]), delta(tool_calls=[CALL])],
        [delta(tool_calls=[CALL]), delta(extra_content=SIGNED)],
    ],
)
async def test_geminis_signature_goes_back_with_its_call(vendor, deltas):
    vendor.answers(stream(*deltas, delta("stop")))
    request = after(WITH_TOOLS, restarted(await vendor.model().respond(WITH_TOOLS)))

    await vendor.model().respond(request)
    await vendor.model(name="other", vendor="gemini").respond(request)

    (same,), (other,) = (heard.messages[2]["tool_calls"] for heard in vendor.requests[1:])
    assert same["extra_content"] == SIGNED
    assert "skip_thought_signature_validator" in str(other["extra_content"])


async def test_openrouters_details_go_back_whole(vendor):
    text, sealed = (
        {"type": "reasoning.text", "index": 0},
        {"type": "reasoning.encrypted", "data": "z"},
    )
    pieces = [text | {"text": "Let "}, text | {"text": "me."}, text | {"signature": "s"}, sealed]
    deltas = [delta(reasoning_details=[piece]) for piece in pieces]
    vendor.answers(stream(*deltas, delta("tool_calls", tool_calls=[CALL])))
    model = vendor.model(vendor="openrouter")

    await model.respond(after(WITH_TOOLS, await model.respond(WITH_TOOLS)))

    details = vendor.requests[1].messages[2]["reasoning_details"]
    assert details == [text | {"text": "Let me.", "signature": "s"}, sealed]


async def test_anthropic_gets_signed_thinking_back_within_the_turn_only(vendor):
    model = vendor.model(vendor="anthropic")
    vendor.answers(Says(calls=CALLS, reasoning="Hm."), "Sunny.")
    within = after(WITH_TOOLS, restarted(await model.respond(WITH_TOOLS)))
    await model.respond(after(within, await model.respond(within)))

    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "signed-3"}
    assert vendor.requests[1].body["messages"][1]["content"][0] == thinking
    assert "Hm." not in vendor.requests[2].text


@pytest.mark.parametrize(
    ("key", "name", "hint", "times"),
    [
        ("openai", "gpt-5", "prompt_cache_key", 1),
        ("anthropic", "claude-sonnet-5", "cache_control", 2),
        ("openrouter", "anthropic/claude-sonnet-5", "cache_control", 2),
        (None, "fake", "cache", 0),
    ],
)
async def test_cache_hints_go_to_those_who_read_them(vendor, key, name, hint, times):
    await vendor.model(name=name, vendor=key).respond(replace(HI, cache_key="abc"))
    assert vendor.requests[0].text.count(hint) == times


async def test_a_new_gpt_gets_its_own_cap_field_and_no_reasoning(vendor):
    await vendor.model(name="gpt-5.6", vendor="openai").respond(replace(HI, max_tokens=50))
    body = vendor.requests[0].body
    assert (body["max_completion_tokens"], body["reasoning_effort"]) == (50, "none")
    assert "max_tokens" not in body


@pytest.mark.parametrize("size", [10, 10_000])
async def test_the_cap_leaves_room_in_a_small_window(vendor, size):
    request = Request("", [UserMessage("a" * size)])
    await vendor.model(context_tokens=4096).respond(request)
    assert 256 <= vendor.requests[0].body["max_tokens"] <= min(1024, 4096 - request.tokens)


async def test_ollama_is_not_left_to_drop_old_messages_in_silence(vendor):
    error = await failure(vendor.model(vendor="ollama"), Request("", [UserMessage("字" * 5000)]))
    assert (error.fault, vendor.requests) == (Fault.OVERFLOW, [])


async def test_qwen_never_hears_of_a_tool_named_search(vendor):
    model = vendor.model(vendor="qwen")
    request = replace(WITH_TOOLS, tools=[replace(WEATHER, name="search")])
    vendor.script = lambda heard: Says(calls=[(heard.tool_names[0], {})])

    reply = await model.respond(request)
    await model.respond(after(request, reply))

    assert reply.message.calls[0].name == "search"
    assert b'"search"' not in vendor.requests[1].raw


async def test_deepseek_takes_over_a_call_that_another_model_made(vendor):
    vendor.answers(Says(calls=CALLS))
    request = after(WITH_TOOLS, await vendor.model().respond(WITH_TOOLS))
    await vendor.model(name="deepseek-v4-pro", vendor="deepseek").respond(request)
    assert vendor.rejections == []


@every_protocol
async def test_half_an_emoji_from_a_user_does_not_stop_the_request(vendor, protocol):
    await vendor.model(protocol).respond(Request("", [UserMessage("hi \ud83d")]))
    assert vendor.requests[0].last_user_text == "hi \ufffd"


async def test_a_very_small_model_gets_notes_apart_from_the_users_words(vendor):
    history = [UserMessage("a", "[noon]"), UserMessage("b"), UserMessage("c", "[one]")]
    await vendor.model(notes="system").respond(Request("", history))
    sent = [(message["role"], message["content"]) for message in vendor.requests[0].messages]
    assert sent == [("system", "[noon]"), ("user", "a\n\nb"), ("system", "[one]"), ("user", "c")]
