from dataclasses import replace
from typing import Any

from xiaoman_harness.messages import (
    AssistantMessage,
    Json,
    Reasoning,
    ToolCall,
    well_formed,
    well_formed_json,
)
from xiaoman_harness.models.calls import PartialCall, add_fragment
from xiaoman_harness.models.model import Cause, Fault, ModelError, Reply, Usage
from xiaoman_harness.models.prompt import Prompt
from xiaoman_harness.models.tags import TagSplitter
from xiaoman_harness.tokens import text_tokens

MAX_CHARACTERS = 1_000_000
_WINDOW_FULL = "model_context_window_exceeded"
_CUT = ("length", "max_tokens", _WINDOW_FULL)
_FAILED = {
    "content_filter": Fault.FILTERED,
    "sensitive": Fault.FILTERED,
    "refusal": Fault.FILTERED,
    "error": Fault.TRANSIENT,
    "network_error": Fault.TRANSIENT,
    "insufficient_system_resource": Fault.TRANSIENT,
}


def text_of(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError(f"{type(value).__name__} in place of text")


def count_of(usage: Json, *keys: str) -> int:
    """The first believable count under one of the keys."""
    counts = (usage.get(key) for key in keys)
    return next((int(n) for n in counts if isinstance(n, int | float) and 0 < n < 2**31), 0)


class PartialReply:
    """Collects a reply as it streams in, independent of the vendor's format."""

    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._tags = TagSplitter(
            calls=not prompt.request.schema,  # also with no tool to call: the markup is never shown
            calls_in_code=prompt.profile.tools == "text" and bool(prompt.request.tools),
            in_thought=prompt.profile.starts_in_thought,
        )
        self._unshown = ""
        self._withheld: list[str] = []
        self._has_shown = False
        self._bare_call: PartialCall | None = None
        self._thoughts: list[str] = []
        self.is_thinking = False
        """A block of thinking is open, whose text may never be sent."""
        self.thought_unseen = False
        self.calls: list[PartialCall] = []
        self.opaque: Json = {}
        """What must go back with the reasoning."""
        self.counted = Usage(0, 0, 0)
        self.finish = ""
        self.ended = False
        """The stream's last event has come."""
        self.size = 0
        """Characters so far. Keep-alives add none."""

    def say(self, text: str) -> None:
        self.grow(text)
        self._unshown += text

    def think(self, text: str) -> None:
        self.grow(text)
        self._thoughts.append(text)

    def call(self, index: int | None, call_id: str, name: str, arguments: str) -> PartialCall:
        self.grow(arguments or name)
        return add_fragment(self.calls, index, call_id, name, arguments)

    def grow(self, text: str) -> None:
        self.size += len(text)
        if self.size > MAX_CHARACTERS:
            raise ModelError(
                Fault.REJECTED,
                f"the reply passed {MAX_CHARACTERS:,} characters",
                cause=Cause.TOO_LONG,
            )

    def fresh_text(self, *, last: bool = False) -> str:
        """What can be shown now and was not before."""
        text, self._unshown = self._unshown, ""
        if not last and "\ud800" <= text[-1:] <= "\udbff":  # the emoji's other half comes next
            text, self._unshown = text[:-1], text[-1]
        return self._unless_a_call(self._tags.feed(well_formed(text), last=last), last)

    def _unless_a_call(self, fresh: str, last: bool) -> str:
        """A reply that opens as JSON waits for its end, since it may be a call with no markup."""
        opens_as_json = not self._has_shown and fresh.startswith("{")
        if not (self._withheld or (opens_as_json and self._prompt.request.tools)):
            self._has_shown |= bool(fresh)
            return fresh
        self._withheld.append(fresh)
        if not last:
            return ""
        from xiaoman_harness.models.written_calls import bare_call  # slow to import, seldom needed

        text = "".join(self._tags.speech)
        self._bare_call = bare_call(text, self._prompt.callable_tools)
        return "" if self._bare_call else text

    @property
    def has_thought(self) -> bool:
        thoughts = "".join([*self._thoughts, *self._tags.thoughts])
        return bool(thoughts.strip() or self.opaque.keys() - {"phase"} or self.thought_unseen)

    @property
    def usage(self) -> Usage:
        taken = self.counted.input_tokens or self._prompt.request.tokens
        given = self.counted.output_tokens
        if not (given and self.finish):
            written = [*self._thoughts, *self._tags.thoughts, *self._tags.speech]
            written += [*self._tags.calls, *(call.name + call.arguments for call in self.calls)]
            given = max(given, text_tokens("".join(written)))
        return Usage(taken, min(self.counted.cached_tokens, taken), given)

    def raise_if_failed(self) -> None:
        if fault := _FAILED.get(self.finish.partition(":")[0]):  # Gemini adds ": ITS_REASON"
            raise ModelError(fault, f"the reply was stopped: {self.finish}")

    def reply(self) -> Reply:
        cut = self.finish in _CUT
        text = "" if self._bare_call else "".join(self._tags.speech)
        calls = () if cut else self._finished_calls()
        if not (text or calls):
            fault = Fault.OVERFLOW if self.finish == _WINDOW_FULL else Fault.EMPTY
            why = "reached the length limit before its first word" if cut else "was empty"
            starved = cut and fault is Fault.EMPTY and not (self.calls or self._tags.calls)
            cause = Cause.ONLY_THOUGHT if starved else None
            raise ModelError(fault, f"the reply {why}", cause=cause)
        without_tools = bool(self._prompt.request.tools) and self._prompt.profile.tools == "none"
        message = AssistantMessage(text, calls, self._reasoning())
        return Reply(message, self.usage, cut, without_tools)

    def _all_calls(self) -> list[PartialCall]:
        if native := [call for call in self.calls if call.name or call.fragments]:
            return native
        if self._tags.calls and (tools := self._prompt.callable_tools):
            from xiaoman_harness.models.written_calls import read_calls

            return read_calls("".join(self._tags.calls), tools)
        return [self._bare_call] if self._bare_call else []

    def _finished_calls(self) -> tuple[ToolCall, ...]:
        if not (started := self._all_calls()):
            return ()
        past = (m for m in self._prompt.request.messages if isinstance(m, AssistantMessage))
        taken = {call.id for message in past for call in message.calls}
        calls = [call.finished(taken) for call in started]
        signed = {c.id: p.signature for c, p in zip(calls, started, strict=True) if p.signature}
        if signed:
            self.opaque["signatures"] = signed
        return tuple(replace(call, name=self._prompt.own_name(call.name)) for call in calls)

    def _reasoning(self) -> Reasoning | None:
        text = "".join(self._thoughts) or "".join(self._tags.thoughts)
        if not (text.strip() or self.opaque):
            return None
        return Reasoning(self._prompt.model, well_formed(text), well_formed_json(self.opaque))
