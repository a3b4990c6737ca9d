import asyncio
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from xiaoman_harness.messages import Json, well_formed
from xiaoman_harness.models.attempt import APIS, MALFORMED, Attempt
from xiaoman_harness.models.endpoint import Endpoint
from xiaoman_harness.models.images import ImageCache
from xiaoman_harness.models.model import Cause, Fault, ModelError, OnText, Reply, Request
from xiaoman_harness.models.profiles import ModelProfile
from xiaoman_harness.models.prompt import Prompt
from xiaoman_harness.models.workarounds import Workaround, window_in, workarounds_for

if TYPE_CHECKING:
    from xiaoman_harness.models.transport import Transport

__all__ = ["PLACEHOLDER_HOST", "Endpoint", "RemoteModel", "list_models"]

PLACEHOLDER_HOST = "enter-again.invalid"  # no such name can exist (RFC 2606)
MAX_ATTEMPTS = 8
MAX_DETAIL = 500
THINKING_MAX_TOKENS = 16384
_LIST_SECONDS = 20
_OPTIONAL_FIELDS = {"stream_options", "prompt_cache_key", "include", "reasoning"}


async def list_models(endpoint: Endpoint) -> list[str]:
    model = RemoteModel(endpoint)
    try:
        return await model.model_names()
    finally:
        await model.close()


class RemoteModel:
    """A model behind an HTTP API. It connects on first use, and avoids what the server refuses."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.name
        self._endpoint = endpoint
        self._profile = endpoint.profile
        self._api = APIS[endpoint.profile.protocol]
        self._accepted_fields: set[str] = set()
        self._images = ImageCache()
        self._transport: Transport | None = None
        self._opening = asyncio.Lock()

    @property
    def context_tokens(self) -> int:
        return self._profile.context_tokens

    @property
    def sees(self) -> bool:
        return self._profile.images

    async def respond(self, request: Request, on_text: OnText | None = None) -> Reply:
        profile = self._profile
        if profile.drops_overflow and request.tokens > profile.context_tokens:
            reason = f"the request is larger than the window of {profile.context_tokens} tokens"
            raise self._redacted(ModelError(Fault.OVERFLOW, reason))
        images = await self._images.images_of(request, profile.max_images) if profile.images else {}
        try:
            return await self._negotiate(Prompt(self.name, profile, request, images), on_text)
        except ModelError as error:
            if error.fault is Fault.OVERFLOW and (window := window_in(str(error))):
                self._learn({"context_tokens": min(window, self.context_tokens)})
            raise self._redacted(error) from None

    async def _negotiate(self, prompt: Prompt, on_text: OnText | None) -> Reply:
        transport = await self._open()
        attempt = Attempt(prompt, on_text)
        tried: list[bytes] = []
        learned: Json = {}
        while True:
            try:
                reply = await attempt.run(transport, self._endpoint.url(attempt.api.ROUTE))
            except ModelError as error:
                tried.append(attempt.body)
                if error.fault is Fault.EMPTY:  # the request itself was taken
                    self._learn_from(attempt, learned)
                if attempt.has_begun or len(tried) == MAX_ATTEMPTS:
                    raise
                for workaround, changed in self._workarounds(attempt, error):
                    if (other := Attempt(changed, on_text)).body not in tried:
                        attempt = other
                        learned |= workaround.quirks if workaround.lasting else {}
                        break
                else:
                    raise
            else:
                self._learn_from(attempt, learned)
                self._images.refused |= prompt.images.keys() - attempt.prompt.images.keys()
                return reply

    def _workarounds(
        self, failed: Attempt, error: ModelError
    ) -> Iterator[tuple[Workaround, Prompt]]:
        prompt = failed.prompt
        names = _OPTIONAL_FIELDS | prompt.profile.extra_body.keys()
        # The owner's own fields stay: one may forbid a relay to pass the chat on.
        names -= set(self._endpoint.profile.extra_body if self._is_set("extra_body") else ())
        optional = {name: value for name, value in failed.fields.items() if name in names}
        workarounds = workarounds_for(error, prompt.profile, optional, self._accepted_fields)
        unstreamed = Workaround((), {"stream": False}, lasting=False)
        for workaround in [unstreamed] if failed.stream_broke else workarounds:
            profile = replace(prompt.profile, **workaround.quirks)
            images = prompt.images if profile.images else {}
            yield workaround, replace(prompt, profile=profile, images=images)

    def _learn_from(self, taken: Attempt, workarounds: Json) -> None:
        self._learn(workarounds)
        self._accepted_fields |= taken.fields.keys()
        if not (self._profile.thinks or self._is_set("thinks")) and taken.has_thought:
            self._learn({"thinks": True})
            is_default = self._profile.max_tokens == ModelProfile.max_tokens
            if is_default and not self._is_set("max_tokens"):
                self._learn({"max_tokens": THINKING_MAX_TOKENS})

    def _is_set(self, quirk: str) -> bool:
        return quirk in self._endpoint.quirks

    def _learn(self, quirks: Json) -> None:
        if quirks:
            self._profile = replace(self._profile, **quirks)

    async def model_names(self) -> list[str]:
        """The names of all the models at this address."""
        url, query = self._endpoint.url("models"), urlencode(self._api.MODELS_QUERY)
        url += f"?{query}" if query and "?" not in url else ""
        try:
            async with asyncio.timeout(_LIST_SECONDS), (await self._open()).ask(url) as answer:
                listed = json.loads(await answer.document())
            entries = listed if isinstance(listed, list) else listed["data"] or ()
            return sorted({well_formed(entry["id"]).removeprefix("models/") for entry in entries})
        except ModelError as error:
            failure = error
        except TimeoutError:
            failure = ModelError(
                Fault.TRANSIENT, f"no answer in {_LIST_SECONDS} seconds", cause=Cause.SILENT
            )
        except MALFORMED:
            reason = "no list of models here; check the base URL"
            failure = ModelError(Fault.UNAVAILABLE, reason, cause=Cause.BAD_ADDRESS)
        raise self._redacted(failure)

    async def warm(self, _: Request) -> None:
        """Load the HTTP client and the certificates before the first request. Nothing is sent."""
        await self._open()

    async def _open(self) -> "Transport":
        if self._endpoint.address.hostname == PLACEHOLDER_HOST:
            reason = "this address is a placeholder; enter the real one"
            raise ModelError(Fault.UNAVAILABLE, reason, cause=Cause.BAD_ADDRESS)
        async with self._opening:
            self._transport = self._transport or await asyncio.to_thread(self._new_transport)
            return self._transport

    def _new_transport(self) -> "Transport":
        from xiaoman_harness.models.transport import Transport

        return Transport(self._endpoint, self._api.headers(self._endpoint.api_key))

    def _redacted(self, error: ModelError) -> ModelError:
        detail = well_formed(self._endpoint.without_secrets(str(error)))[:MAX_DETAIL]
        error.args = (f"{self._endpoint.address.hostname}: {detail}",)
        return error

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()
