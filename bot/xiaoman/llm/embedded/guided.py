"""Tool calls for a weak model. A grammar lets it write nothing but one well-formed call."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from xiaoman_harness.messages import (
    AssistantMessage,
    Json,
    Message,
    ToolCall,
    ToolResult,
    UserMessage,
    new_id,
)
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.models.model import Fault, ModelError, Reply, Request, ToolSpec

INSTRUCTIONS = (
    'To call one, write {"name": ..., "arguments": {...}}. '
    "Copy names, paths and text exactly as the user wrote them."
)
# Answering is a call like the others. Given an easier way out, it claims work instead of doing it.
REPLY = ToolSpec(
    "reply",
    "Report a function's result, or make small talk",
    {"properties": {"text": {"type": "string"}}},
)
# Without these it invents paths, and answers for tools that it never called. They name no real
# tool, so that it favours none.
EXAMPLES: tuple[Message, ...] = (
    UserMessage("How long is the song in music/rain.mp3?"),
    AssistantMessage("", (ToolCall("1", "song_length", '{"path": "music/rain.mp3"}'),)),
    UserMessage("Result of song_length:\n3:20"),
    AssistantMessage("It is 3 minutes and 20 seconds long."),
    UserMessage("Nice, you are quick!"),
    AssistantMessage("Glad to help."),
    UserMessage("Put the label to do on draft.odt"),
    AssistantMessage("", (ToolCall("2", "set_label", '{"path": "draft.odt", "label": "to do"}'),)),
    UserMessage("Result of set_label:\nLabelled."),
    AssistantMessage("I put the label on draft.odt."),
    # Without an end, it reports the last example as its work.
    UserMessage("That is all for those files. Now something new."),
)
# llama.cpp refuses a grammar with long limits or unusual patterns. The tool checks those itself.
SHAPE = ("type", "enum", "const", "items", "anyOf", "properties", "required")


def guided_request(request: Request) -> Request:
    tools = [*request.tools, REPLY]
    listing = "\n".join(["You can call these functions:", *map(_signature, tools), INSTRUCTIONS])
    calls = [_object(name={"const": t.name}, arguments=_object(**_needed(t))) for t in tools]
    return replace(
        request,
        system=f"{request.system}\n\n{listing}",
        messages=list(_as_json_calls([*EXAMPLES, *request.messages])),
        tools=(),
        schema={"anyOf": calls},
    )


def read_guided_reply(reply: Reply) -> Reply:
    """An answer that was cut is kept as far as it got. A call that was cut is no call."""
    try:
        chosen = from_json(reply.message.text, allow_partial="trailing-strings")
    except ValueError:
        chosen = {}
    is_answer = chosen.get("name") == REPLY.name
    if is_answer and (answer := chosen.get("arguments", {}).get("text", "").strip()):
        return reply._replace(message=AssistantMessage(answer), overclaims=True)
    if is_answer or reply.cut or "arguments" not in chosen:
        why = "reached the length limit inside a tool call" if reply.cut else "was empty"
        raise ModelError(Fault.EMPTY, f"the reply {why}", usage=reply.usage)
    call = ToolCall(f"call_{new_id()}", chosen["name"], _written(chosen["arguments"]))
    return reply._replace(message=AssistantMessage("", (call,)))


def _as_json_calls(messages: Iterable[Message]) -> Iterator[Message]:
    for message in messages:
        if isinstance(message, ToolResult):
            yield UserMessage(f"Result of {message.name}:\n{message.content}")
        elif isinstance(message, AssistantMessage):
            calls = [{"name": c.name, "arguments": json_object(c.arguments)} for c in message.calls]
            answer: Json = {"name": REPLY.name, "arguments": {"text": message.text}}
            yield AssistantMessage("\n".join(map(_written, calls or [answer])))
        else:  # it takes a note for part of the request, and builds wrong paths from it
            yield replace(message, note="") if message.text else message


def _signature(tool: ToolSpec) -> str:
    """With the first sentence only: it would copy the examples in the rest."""
    purpose = re.split(r"[.:](?:\s|$)", tool.description, maxsplit=1)[0]
    return f"- {tool.name}({', '.join(_needed(tool))}): {purpose}."


def _needed(tool: ToolSpec) -> Json:
    """It fills in whatever it is shown, so options are left out, unless they are all there is."""
    properties = tool.parameters.get("properties", {})
    required = tool.parameters.get("required") or properties
    return {name: _shape(schema) for name, schema in properties.items() if name in required}


def _shape(node: Any) -> Any:
    if isinstance(node, list):
        return [_shape(each) for each in node]
    if not isinstance(node, dict):
        return node
    return {
        key: {n: _shape(p) for n, p in value.items()} if key == "properties" else _shape(value)
        for key, value in node.items()
        if key in SHAPE
    }


def _object(**properties: Json) -> Json:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
