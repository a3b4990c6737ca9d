"""One request, and its answer read to the end."""

import asyncio
import json
from collections.abc import Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Protocol

from pydantic_core import PydanticSerializationError, to_json

from xiaoman_harness.messages import Json, well_formed
from xiaoman_harness.models.caching import add_cache_hints
from xiaoman_harness.models.draft import Draft
from xiaoman_harness.models.faults import error_in
from xiaoman_harness.models.model import Fault, ModelError, OnText, Reply
from xiaoman_harness.models.prompt import Prompt

if TYPE_CHECKING:
    from xiaoman_harness.models.wire import Answer, Wire

MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
"""What reading JSON of the wrong shape raises."""
NOT_AN_API = "this address serves a web page, not a model's API; check the base URL"
_SECONDS_TO_CLOSE = 0.25
_SECONDS_FOR_USAGE = 3.0


class Dialect(Protocol):
    """What `openai` and `anthropic` each provide."""

    ROUTE: str
    MODELS_QUERY: dict[str, str]

    def headers(self, key: str) -> dict[str, str]: ...
    def body(self, prompt: Prompt) -> Json: ...
    def read_answer(self, answer: Json, draft: Draft) -> None: ...
    def read_event(self, event: Json, draft: Draft) -> None: ...


class Exchange:
    def __init__(self, dialect: Dialect, prompt: Prompt, on_text: OnText | None) -> None:
        self._dialect = dialect
        self._on_text = on_text
        self._draft = Draft(prompt)
        self.prompt = prompt
        self.body = _encoded(dialect.body(prompt), prompt)
        self.stream_broke = False
        """The server took the request, and then its stream was unreadable or ended too soon."""

    @property
    def has_begun(self) -> bool:
        return self._draft.size > 0

    async def run(self, wire: "Wire", url: str) -> Reply:
        draft = self._draft
        try:
            await self._receive(wire, url)
            self._show(draft.fresh_text(last=True))
            return draft.reply()
        except ModelError as error:
            if self.has_begun or draft.finish or draft.counted.input_tokens:
                error.usage = draft.usage
            raise

    async def _receive(self, wire: "Wire", url: str) -> None:
        try:
            async with (
                asyncio.timeout(self.prompt.profile.wait_seconds) as deadline,
                wire.ask(url, self.body) as answer,
            ):
                if answer.is_page:
                    raise ModelError(Fault.UNAVAILABLE, NOT_AN_API)
                if answer.is_document:
                    self._read(await answer.document(), self._dialect.read_answer)
                else:
                    await self._read_stream(answer, deadline)
        except TimeoutError:
            if not (self._draft.finish or self._draft.ended):
                raise ModelError(Fault.TRANSIENT, "the model was silent for too long") from None

    async def _read_stream(self, answer: "Answer", deadline: asyncio.Timeout) -> None:
        """It reads past the last event, since only a finished connection can be used again."""
        draft, now = self._draft, asyncio.get_running_loop().time
        async with aclosing(answer.events()) as events:
            async for data in events:
                if draft.ended:
                    continue
                before = (draft.size, draft.finish, False)
                if data == "[DONE]":
                    draft.ended = True
                else:
                    self._read(data, self._dialect.read_event)
                    self._show(draft.fresh_text())
                if (draft.size, draft.finish, draft.ended) != before and not deadline.expired():
                    deadline.reschedule(now() + self._patience())
        if not (draft.finish or draft.ended):
            self.stream_broke = True
            raise ModelError(Fault.TRANSIENT, "the answer was cut off")

    def _patience(self) -> float:
        if self._draft.ended:
            return _SECONDS_TO_CLOSE
        gap = self.prompt.profile.gap_seconds
        return min(gap, _SECONDS_FOR_USAGE) if self._draft.finish else gap

    def _read(self, text: str, read: Callable[[Json, Draft], None]) -> None:
        try:
            value = json.loads(text, strict=False)
            value = value[0] if isinstance(value, list) else value  # as Gemini sends errors
            if error := error_in(value, self.prompt.profile.errors):
                raise error
            read(value, self._draft)
        except MALFORMED as error:
            self.stream_broke = read == self._dialect.read_event
            reason = f"the answer cannot be read ({type(error).__name__}: {error})"
            raise ModelError(Fault.TRANSIENT, reason) from None
        self._draft.raise_if_failed()

    def _show(self, text: str) -> None:
        if text and self._on_text:
            self._on_text(text)


def _encoded(body: Json, prompt: Prompt) -> bytes:
    add_cache_hints(body, prompt)
    body |= prompt.profile.extra_body
    try:
        return to_json(body, inf_nan_mode="null")
    except PydanticSerializationError:  # half of a surrogate pair
        return well_formed(json.dumps(body, ensure_ascii=False, separators=(",", ":"))).encode()
