"""Adapts requests to a local model, from what its file says about it."""

import re
from dataclasses import replace
from typing import NamedTuple

from xiaoman_harness.messages import Json, Message, UserMessage
from xiaoman_harness.models.model import Request

PARAMETERS_FOR_TEXT_TOOLS = 3e9
CAPABLE = {"temperature": 0.7, "top_p": 0.8, "top_k": 20}  # as Qwen3's makers advise
WEAK = {"temperature": 0}  # with any randomness it strays from its instructions
NO_LOOPS = {"dry_multiplier": 0.8, "dry_allowed_length": 16, "dry_penalty_last_n": 128}
WEAK_REPLY_TOKENS = 384
TURN_MARKER = re.compile(r"<(?=[|｜][\w▁]+[|｜]>|(start|end)_of_turn>|/?tool_response>)")


class ModelTraits(NamedTuple):
    """What a GGUF file says about its model."""

    context_tokens: int
    parameters: int
    knows_tools: bool
    takes_system_anywhere: bool
    """Its template takes a system message between any two others."""

    @property
    def is_weak(self) -> bool:
        return not self.knows_tools and self.parameters < PARAMETERS_FOR_TEXT_TOOLS


def quirks_for(traits: ModelTraits, *, exact: bool = False) -> Json:
    """`exact` is for data, which must be free to repeat the prompt word for word."""
    body = {"chat_template_kwargs": {"enable_thinking": False}}
    if not traits.is_weak:
        tools = "native" if traits.knows_tools else "text"
        return {"images": False, "tools": tools, "extra_body": body | CAPABLE}
    # A weak model copies what it reads: tools' descriptions, and notes in the user's message.
    return {
        "images": False,
        "tools": "none",
        "notes": "system" if traits.takes_system_anywhere else "inline",
        "max_tokens": WEAK_REPLY_TOKENS,
        "extra_body": body | WEAK | ({} if exact else NO_LOOPS),
    }


def as_plain_text(request: Request) -> Request:
    """llama.cpp would obey a marker such as <|im_end|> in a message, and end the turn there."""
    messages = [_plain_message(message) for message in request.messages]
    return replace(request, system=_plain(request.system), messages=messages)


def _plain_message(message: Message) -> Message:
    if isinstance(message, UserMessage):
        message = replace(message, note=_plain(message.note))
    return replace(message, text=_plain(message.text))


def _plain(text: str) -> str:
    return TURN_MARKER.sub("<\N{ZERO WIDTH SPACE}", text)
