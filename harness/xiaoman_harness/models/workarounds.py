"""What to change in a request when a server says that it does not support something."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from xiaoman_harness.messages import Json
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_harness.models.profiles import ModelProfile

_CANNOT = (
    r"(not|n't) (currently |yet )?(support|enabled|allowed|permitted|implemented|available)"
    r"|unsupported|unknown (variant|field|param|name)|unrecognized|only supported|no endpoints"
    r"|--jinja|--enable-auto-tool-choice|missing data|not a multimodal|不支持"
)
_ABOUT_A_FIELD = rf"{_CANNOT}|param|argument|field|参数"
_JSON_FORMAT = r"response_format|output_config|text\.format|^(?!.*tools).*json.(schema|object|mode)"
_CAP = r"max_(completion_|output_)?tokens"
_CAP_TOO_LARGE = r"too large|range|at most|maximum|less than|范围"
_SMALLER_CAPS = (4096, 2000)


class Workaround(NamedTuple):
    """The quirks to retry with after a certain error."""

    patterns: tuple[str, ...]
    """Patterns that must all be in the error."""
    quirks: Json
    lasting: bool = True
    """If it helps, later requests are made that way from the start."""


_WORKAROUNDS = (
    Workaround((r"v1/responses|responses api",), {"protocol": "responses"}),
    # A complaint about one picture's size or format says nothing about support for images.
    Workaround(
        (r"^(?!.*(format|size|dimension|corrupt))", r"image|vision|multi.?modal|图", _CANNOT),
        {"images": False},
    ),
    Workaround((r"stream_options|include_usage",), {"stream_usage": False}),
    Workaround(
        (r"\bstream(ing)?\b|流式", _CANNOT + r"|verified|disabled|false"), {"stream": False}
    ),
    Workaround((r"\btools?\b|function.?call|工具", _CANNOT), {"tools": "text"}),
    Workaround((_JSON_FORMAT,), {"json": "object"}),
    Workaround((_JSON_FORMAT,), {"json": "prompt"}),
    Workaround((r"use .max_completion_tokens",), {"cap_field": "max_completion_tokens"}),
    Workaround((r"max_completion_tokens", _CANNOT), {"cap_field": "max_tokens"}),
    Workaround((r"reasoning_content", r"missing|passed back|required"), {"reasoning": "required"}),
    Workaround((r"reasoning(?!_effort|_format|\.e)", _CANNOT), {"reasoning": "never"}),
    Workaround((r"thinking", r"signature|prefix|modified"), {"reasoning": "turn"}),
    Workaround((r"thinking", r"signature|prefix|modified"), {"reasoning": "never"}, lasting=False),
    Workaround((r"encrypted.content", r"verif|invalid_enc"), {"reasoning": "never"}, lasting=False),
    Workaround((r"extra_content", _CANNOT), {"foreign_signature": "", "reasoning": "never"}),
    Workaround((r"cache_control|prompt_cache_key",), {"cache": "none"}),
)
_WINDOW = r"maximum context length is (\d{4,8})\b|context size \((\d{4,8}) |> (\d{4,8}) maximum"


def workarounds_for(
    error: ModelError, profile: ModelProfile, optional: Json, accepted: Collection[str]
) -> Iterator[Workaround]:
    """The likeliest first.

    `optional` has the request's fields that it can do without. The server has taken those in
    `accepted` before, so they are dropped only if it names them.
    """
    if error.fault not in (Fault.REJECTED, Fault.UNAVAILABLE):
        return

    def says(*patterns: str) -> bool:
        return all(re.search(pattern, str(error), re.IGNORECASE) for pattern in patterns)

    def without(names: list[str]) -> Workaround:
        return Workaround((), {"omit": (*profile.omit, *names)})

    if profile.protocol == "responses" and error.status in (404, 405, 501) and not says("model"):
        yield Workaround((), {"protocol": "openai"})  # a relay that lacks the route
    yield from (workaround for workaround in _WORKAROUNDS if says(*workaround.patterns))
    if says(_CAP, _CAP_TOO_LARGE):
        smaller = (cap for cap in _SMALLER_CAPS if cap < profile.max_tokens)
        yield from (Workaround((), {"max_tokens": cap}) for cap in smaller)
    if says(r"\bstore\b", _CANNOT):  # never on a guess: without it, OpenAI keeps the chat
        yield without(["store"])
    if named := [name for name, value in optional.items() if says(_naming(name, value))]:
        yield without(named)
    if error.fault is Fault.REJECTED:
        yield Workaround((), {"images": False}, lasting=False)  # such an error seldom says so
        if says(_ABOUT_A_FIELD):
            yield without([name for name in optional if name not in accepted])


def _naming(name: str, value: object) -> str:
    """A pattern for the field, or for one inside it."""
    inner = [key for key in value if key != "type"] if isinstance(value, dict) else []
    return rf"(?<![a-z_])({'|'.join(map(re.escape, [name, *inner]))})(?![a-z_])"


def window_in(error: str) -> int | None:
    """The real window, which an overflow error often names."""
    found = re.search(_WINDOW, error)
    return int(next(filter(None, found.groups()))) if found else None
