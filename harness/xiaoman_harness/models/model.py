"""The interface between the agent loop and a language model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from xiaoman_harness.messages import AssistantMessage, Json, Message
from xiaoman_harness.models.tool_schemas import portable
from xiaoman_harness.tokens import text_tokens, tokens_of

OnText = Callable[[str], None]


@dataclass(frozen=True)
class ToolSpec:
    """A tool as the model sees it."""

    name: str
    description: str
    parameters: Json

    def as_function(self) -> Json:
        """In OpenAI's shape, which models also know from their training."""
        return {"name": self.name, "description": self.description, "parameters": self.parameters}

    @cached_property
    def portable_parameters(self) -> Json:
        return portable(self.parameters)

    @cached_property
    def tokens(self) -> int:
        return text_tokens(self.name + self.description + json.dumps(self.portable_parameters))


@dataclass(frozen=True)
class Request:
    """The input of one model call."""

    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    schema: Json | None = None
    """Ask for JSON of this schema, as strictly as the vendor can."""
    max_tokens: int | None = None
    """Lowers the model's own limit on the reply, its thinking included."""
    cache_key: str = ""
    """The same for requests that share a prefix. It names no person."""
    media: Path = Path()
    """The folder that holds the messages' images."""
    start_preview: Callable[[], OnText] | None = None
    """Starts a preview of the reply, which may be discarded. A chain calls it for each attempt."""
    needs_tools: bool = False
    """A task rather than a talk, so even a model that is poor with tools is given them."""
    answer_tokens: int | None = None
    """Lowers that limit too, unless the model thinks: it would have no room left to answer."""
    on_cancelled: "Callable[[Usage], None] | None" = None
    """Is told what the call has cost so far, if it is cancelled after it was sent."""

    @cached_property
    def tokens(self) -> int:
        """An estimate of the input."""
        return text_tokens(self.system) + tokens_of(self.tools) + tokens_of(self.messages)


class Usage(NamedTuple):
    """The tokens that a model call used."""

    input_tokens: int
    """All of the input, cached or not."""
    cached_tokens: int
    output_tokens: int

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


class Reply(NamedTuple):
    """The result of one model call."""

    message: AssistantMessage
    """It has text or calls, or both. A reply that was cut has no calls."""
    usage: Usage
    """The vendor's count, or an estimate where it gave none."""
    cut: bool = False
    """It stopped at the length limit."""
    without_tools: bool = False
    """The model cannot call tools, and so was not shown those of the request."""
    overclaims: bool = False
    """It comes from a weak model, which reports work that it has not done."""


class Fault(StrEnum):
    """Why a call failed, by what can be done about it."""

    TRANSIENT = "transient"  # network, rate limit, overload, a cut stream
    EMPTY = "empty"  # no text and no call
    OVERFLOW = "overflow"  # the request is larger than the window
    AUTH = "auth"
    QUOTA = "quota"  # the vendor's balance
    BUDGET = "budget"  # our own cap
    UNAVAILABLE = "unavailable"  # no such model or endpoint, or it cannot be loaded
    FILTERED = "filtered"  # the vendor's content filter
    REJECTED = "rejected"  # any other complaint about the request


class Cause(StrEnum):
    """What went wrong, where neither the fault nor the HTTP status tells the owner enough."""

    UNREACHABLE = "unreachable"
    CERTIFICATE = "certificate"
    PROXY = "proxy"
    BAD_ADDRESS = "bad_address"
    SILENT = "silent"
    BROKE_OFF = "broke_off"
    UNREADABLE = "unreadable"
    ONLY_THOUGHT = "only_thought"  # the length limit came before the first word
    TOO_LONG = "too_long"
    BAD_JSON = "bad_json"


class ModelError(Exception):
    """The only exception that a model raises. Its text never holds the key."""

    def __init__(
        self,
        fault: Fault,
        detail: str,
        *,
        retry_after: float | None = None,
        usage: Usage | None = None,
        status: int | None = None,
        cause: Cause | None = None,
    ) -> None:
        super().__init__(detail)
        self.fault, self.status, self.cause = fault, status, cause
        self.retry_after = retry_after
        self.usage = usage
        """What the failed call cost, if the vendor had begun to answer."""


class Model(Protocol):
    """A language model."""

    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    @property
    def sees(self) -> bool:
        """Whether it takes pictures, as far as is known."""
        ...

    async def respond(self, request: Request, on_text: OnText | None = None) -> Reply:
        """Try once. The caller waits and retries.

        `on_text` streams text to a person. That cannot be undone, so there is no retry after it.
        """
        ...

    async def close(self) -> None: ...
