"""However a reply is chunked it reads the same, and however it is mangled only ModelError comes."""

import json
from dataclasses import asdict

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.remote import WITH_TOOLS, after, delta, stream
from support.vendor import RENDERERS, Raw, Says
from support.vendor_rules import Heard
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_harness.models.tags import TagSplitter

over_the_wire = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
protocols = st.sampled_from(list(RENDERERS))
PIECES = ["<think>", "</think>", "<thought>", "</thought>", "<tool_call>", "</tool_call>", "<"]
PIECES += ["`", "```", "\n", " ", "a", "抱", "\u2028", "\ud83d", "\ude00", '{"name": "x"}']
PIECES += ["<|im_start|>", "<|end|>", "<|channel|>", "<|message|>", "analysis", "[TOOL_CALLS]", "["]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@st.composite
def chunkings(draw, whole):
    cuts = sorted(draw(st.lists(st.integers(0, len(whole)), max_size=12)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


@settings(max_examples=1000)
@given(st.data(), texts, st.booleans(), st.booleans())
def test_tags_are_found_in_any_chunking(data, text, calls_in_code, in_thought):
    def split(chunks):
        tags = TagSplitter(calls=True, calls_in_code=calls_in_code, in_thought=in_thought)
        shown = "".join(map(tags.feed, chunks)) + tags.feed("", last=True)
        speech = "".join(tags.speech)
        assert shown == speech or ("</think>" in text and shown.endswith(speech))
        return speech, "".join(tags.thoughts), "".join(tags.calls)

    assert split(data.draw(chunkings(text))) == split([text]) == split(list(text))


async def outcome(model):
    try:
        message = (await model.respond(WITH_TOOLS)).message
    except ModelError as error:
        return error.fault
    return message.text, message.reasoning, [(call.name, call.arguments) for call in message.calls]


@over_the_wire
@given(st.data(), protocols, texts)
async def test_a_stream_of_any_chunks_gives_the_unstreamed_reply(vendor, data, protocol, text):
    vendor.answers(Says(text), Says(chunks=data.draw(chunkings(text))))
    whole = await outcome(vendor.model(protocol, stream=False))
    assert await outcome(vendor.model(protocol)) == whole


@over_the_wire
@given(st.data(), texts)
async def test_the_network_may_split_a_stream_at_any_byte(vendor, data, text):
    event = json.dumps(delta("stop", content=f"好{text}"), ensure_ascii=False)
    body = f"\ufeff: hi\r\n\r\ndata: {event}\r\n\r\ndata: [DONE]".encode(errors="replace")
    vendor.answers(Raw(body), Raw(data.draw(chunkings(body))))
    model = vendor.model()
    assert await outcome(model) == await outcome(model) != Fault.TRANSIENT


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


@over_the_wire
@given(st.data(), st.lists(values, min_size=1, max_size=3), st.booleans(), st.booleans())
async def test_calls_survive_any_fragments(vendor, data, arguments, indexed, repeating):
    written = [json.dumps({"x": {"y": value}}) for value in arguments]
    events = []
    for index, text in enumerate(written):
        for nth, piece in enumerate(data.draw(chunkings(text))):
            fragment = {"function": {"arguments": piece}} | ({"index": index} if indexed else {})
            if repeating or nth == 0:
                fragment["id"], fragment["function"]["name"] = f"c{index}", "weather"
            events.append(delta(tool_calls=[fragment]))
    vendor.answers(stream(*events))

    assert await outcome(vendor.model()) == ("", None, [("weather", text) for text in written])


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


@settings(over_the_wire, max_examples=400)
@given(st.data(), protocols, st.booleans())
async def test_a_mangled_answer_is_a_fault_or_a_reply_fit_to_keep(vendor, data, protocol, streamed):
    parts = Says("Hello", reasoning="Hm.", usage=(9, 2, 3)), Heard(b'{"model": "m"}', {}, False)
    events, body = (render(*parts, [("c1", "weather", "{}")]) for render in RENDERERS[protocol])
    sent = json.loads(json.dumps(list(events) if streamed else [body]))
    holder, key = data.draw(st.sampled_from(list(places(sent))))
    holder[key] = data.draw(values)
    raw = stream(*[event for event in sent if event != "[DONE]"]) if streamed else None
    vendor.script = lambda heard: raw or Raw(json.dumps(sent[0]), "application/json")
    model = vendor.model(protocol)

    try:
        reply = await model.respond(WITH_TOOLS)
    except ModelError as error:
        str(error).encode()
        return
    json.dumps([asdict(reply.message), reply.usage], ensure_ascii=False, allow_nan=False).encode()
    vendor.script = lambda heard: "ok"
    assert (await model.respond(after(WITH_TOOLS, reply))).message.text == "ok"
