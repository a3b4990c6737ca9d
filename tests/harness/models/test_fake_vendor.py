"""The vendors' own clients understand the fake, so what it proves about ours means something."""

import asyncio
import json

import anthropic
import openai
import pytest

from support.vendor import FakeVendor, Hangs, Says, complaint

HI = [{"role": "user", "content": "你好"}]
REPLY = Says("Let me look.", [("weather", {"city": "杭州"})], reasoning="Hm.", usage=(30, 20, 5))


@pytest.mark.parametrize("streamed", [True, False])
async def test_the_openai_client_reads_it(streamed):
    async with (
        FakeVendor() as vendor,
        openai.AsyncOpenAI(base_url=vendor.url, api_key=vendor.key) as client,
    ):
        vendor.answers(REPLY)
        if streamed:
            async with client.chat.completions.stream(
                model="fake", messages=HI, stream_options={"include_usage": True}
            ) as stream:
                answer = await stream.get_final_completion()
        else:
            answer = await client.chat.completions.create(model="fake", messages=HI)

        assert [model.id async for model in client.models.list()] == ["fake"]
        with pytest.raises(openai.AuthenticationError):
            await client.with_options(api_key="wrong").models.list()

    message = answer.choices[0].message
    assert (message.content, message.reasoning_content) == ("Let me look.", "Hm.")
    assert message.tool_calls[0].function.arguments == '{"city": "\\u676d\\u5dde"}'
    assert answer.usage.prompt_tokens_details.cached_tokens == 20
    assert vendor.requests[0].last_user_text == "你好"


@pytest.mark.parametrize("streamed", [True, False])
async def test_the_openai_client_reads_its_responses(streamed):
    async with (
        FakeVendor() as vendor,
        openai.AsyncOpenAI(base_url=vendor.url, api_key=vendor.key) as client,
    ):
        vendor.answers(REPLY)
        if streamed:
            async with client.responses.stream(model="fake", input=HI) as stream:
                answer = await stream.get_final_response()
        else:
            answer = await client.responses.create(model="fake", input=HI)

    assert [item.type for item in answer.output] == ["reasoning", "message", "function_call"]
    assert (answer.output_text, answer.output[2].name) == ("Let me look.", "weather")
    assert answer.usage.input_tokens_details.cached_tokens == 20


@pytest.mark.parametrize("streamed", [True, False])
async def test_the_anthropic_client_reads_it_and_can_go_on(streamed):
    async with (
        FakeVendor() as vendor,
        anthropic.AsyncAnthropic(base_url=vendor.origin, api_key=vendor.key) as client,
    ):
        vendor.answers(REPLY)
        if streamed:
            async with client.messages.stream(model="fake", max_tokens=9, messages=HI) as stream:
                answer = await stream.get_final_message()
        else:
            answer = await client.messages.create(model="fake", max_tokens=9, messages=HI)
        thinking, text, use = answer.content
        history = [*HI, {"role": "assistant", "content": answer.content}]
        result = {"type": "tool_result", "tool_use_id": use.id, "content": "Rain."}

        await client.messages.create(
            model="fake", max_tokens=9, messages=[*history, {"role": "user", "content": [result]}]
        )
        with pytest.raises(anthropic.BadRequestError, match="has no result"):
            await client.messages.create(model="fake", max_tokens=9, messages=[*history, *HI])

    assert (thinking.thinking, text.text, use.input) == ("Hm.", "Let me look.", {"city": "杭州"})
    assert (answer.usage.input_tokens, answer.usage.output_tokens) == (10, 5)


CALL = {"role": "assistant", "content": None, "tool_calls": [{"id": "a"}]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "Done."}


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([CALL, RESULT], "no user message"),
        ([*HI, RESULT], "no call"),
        ([*HI, CALL], "no result"),
        ([*HI, CALL, *HI, RESULT], "no result"),
        ([*HI, CALL, RESULT, RESULT], "no call"),
        ([*HI, CALL, RESULT, CALL, RESULT], "repeated"),
        ([*HI, {"role": "assistant", "content": " "}, *HI], "empty"),
    ],
)
def test_it_refuses_a_broken_history(messages, reason):
    assert reason in complaint(messages)
    assert complaint([*HI, CALL, RESULT]) is None


@pytest.mark.parametrize("reply", [REPLY, Hangs("Well", pings=True)])
async def test_a_client_that_is_killed_before_its_stream_is_no_error(reply, caplog):
    body = json.dumps({"model": "fake", "messages": HI, "stream": True}).encode()
    head = b"POST /v1/chat/completions HTTP/1.1\r\nHost: fake\r\nContent-Length: %d\r\n\r\n"
    async with FakeVendor(key="") as vendor:
        _, client = await asyncio.open_connection("127.0.0.1", int(vendor.origin.split(":")[-1]))
        handler = asyncio.get_running_loop().create_future()

        async def answer_as_it_dies(_):
            handler.set_result(asyncio.current_task())
            client.transport.abort()
            [connection] = vendor._runner.server.connections
            while not connection.transport.is_closing():  # the handler is cancelled a turn later
                await asyncio.sleep(0)
            return reply

        vendor.script = answer_as_it_dies
        client.write(head % len(body) + body)
        await asyncio.wait([await handler])

    assert caplog.text == ""
