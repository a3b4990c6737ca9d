"""A tool is a typed function that declares its effect."""

import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from xiaoman_harness.models.model import ToolSpec
from xiaoman_harness.models.schemas import compact
from xiaoman_harness.policy import Action, Intent

ToolFunction = Callable[..., Awaitable[str]]
IntentFunction = Callable[..., Awaitable[Intent]]

running_action: ContextVar[Action | None] = ContextVar("running_action", default=None)


class Effect(StrEnum):
    """Whether a tool's call is safe to repeat."""

    READ = "read"
    IDEMPOTENT = "idempotent"  # twice is the same as once
    ONCE = "once"  # must never run twice for one request


class OutsideText(str):
    """A result that holds text from outside, from a tool whose results do not always."""


class WithImages(OutsideText):
    """A result with pictures, as file names in the run's media folder."""

    images: tuple[str, ...]

    def __new__(cls, text: str, images: tuple[str, ...]) -> Self:
        result = super().__new__(cls, text)
        result.images = images
        return result


class WithReceipt(str):
    """A result, with a line on the change that the user gets whatever the model says."""

    receipt: str

    def __new__(cls, text: str, receipt: str) -> Self:
        result = super().__new__(cls, text)
        result.receipt = receipt
        return result


def exposed_action() -> Action | None:
    """For a tool's function: its own call, if that was made with text from outside in view."""
    action = running_action.get()
    return action if action and action.exposed else None


class ToolFailure(Exception):
    """The call did not happen. The text tells the model why."""


class ToolRefused(ToolFailure):
    """The call must not happen. `reason` is the code that the audit log keeps."""

    def __init__(self, text: str, reason: str) -> None:
        super().__init__(text)
        self.reason = reason


class ToolBusy(ToolFailure):
    """The call did not happen, and may work in a moment."""


class ToolUncertain(Exception):
    """The call may or may not have happened, as when a request times out."""


class Tool(NamedTuple):
    """A function that the model can call, with its schema. `tool` explains the fields."""

    spec: ToolSpec
    function: ToolFunction
    arguments: type[BaseModel]
    effect: Effect
    parallel: bool
    alone: bool
    timeout: float
    family: str
    foreign: bool
    retells: bool
    intent: IntentFunction | None = None
    bound: bool = False
    """If not, its first argument is the run."""
    searches: bool = False

    def bind(self, subject: object) -> Self:
        """Give the function its first argument, which the model neither sees nor chooses."""
        intent = self.intent and partial(self.intent, subject)
        return self._replace(function=partial(self.function, subject), intent=intent, bound=True)


def tool(
    *,
    effect: Effect,
    family: str = "",
    intent: IntentFunction | None = None,
    foreign: bool = False,
    retells: bool = False,
    searches: bool = False,
    parallel: bool = False,
    alone: bool = False,
    timeout: float = 60,
) -> Callable[[ToolFunction], Tool]:
    """The docstring and the parameters after the first are what the model sees.

    `family` is what the owner can switch off; only her own bookkeeping has none. `intent` takes
    the same arguments, changes nothing, and says what the call would do or raises `ToolFailure`.
    `foreign` marks the result as text from outside, and `retells` as such if the run has read any.
    `searches` says that a line of the result which is only an address is a search engine's hit.
    `parallel` declares a read safe beside others; `alone` makes a call the round's only one.
    """
    if parallel and effect is not Effect.READ:
        raise ValueError("only reads can run side by side")

    def declare(function: ToolFunction) -> Tool:
        arguments = _arguments_of(function)
        description = " ".join((function.__doc__ or "").split())
        spec = ToolSpec(function.__name__, description, compact(arguments.model_json_schema()))
        return Tool(
            spec,
            function,
            arguments,
            effect,
            parallel=parallel,
            alone=alone,
            timeout=timeout,
            family=family,
            foreign=foreign,
            retells=retells,
            intent=intent,
            searches=searches,
        )

    return declare


def _arguments_of(function: ToolFunction) -> type[BaseModel]:
    types = get_type_hints(function, include_extras=True)
    _subject, *parameters = inspect.signature(function).parameters.values()
    fields: dict[str, Any] = {
        p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in parameters
    }
    config = ConfigDict(coerce_numbers_to_str=True)
    return create_model(function.__name__, __config__=config, **fields)
