"""One life of the server process, from fetching its model to stopping it."""

import secrets
from dataclasses import dataclass, replace
from typing import Self

from xiaoman_harness.models.downloads import DownloadError, Job, OnProgress, Progress, fetch
from xiaoman_harness.models.downloads.child import Child
from xiaoman_harness.models.embedded.handling import Traits, as_plain_text, quirks_for
from xiaoman_harness.models.model import Fault, Model, ModelError, OnText, Reply, Request
from xiaoman_harness.models.remote import Endpoint, connect

SERVER = "xiaoman_harness.models.embedded.server"
DEVICE_VARIABLES = ("GGML_", "OMP_", "CUDA_VISIBLE_DEVICES", "CUDA_PATH", "HIP_VISIBLE_DEVICES")
WAY_OUT = "You can also connect another model with `xiaoman setup`."


@dataclass(frozen=True)
class Engine:
    child: Child
    client: Model
    exact_client: Model

    @classmethod
    async def start(cls, choice: str | None, context_tokens: int, on_progress: OnProgress) -> Self:
        try:
            model = await fetch(Job.CHAT, choice, on_progress)
        except DownloadError as error:
            fault = Fault.TRANSIENT if error.transient else Fault.UNAVAILABLE
            raise ModelError(fault, f"{error} {WAY_OUT}") from error
        on_progress(Progress(model.name, "load"))
        key = secrets.token_urlsafe()
        order = {"path": str(model.path), "key": key, "context_tokens": context_tokens}
        child = await Child.start(SERVER, order, DEVICE_VARIABLES)
        try:
            ready = await child.read()
            if ready is None:
                raise ModelError(
                    Fault.UNAVAILABLE,
                    f"Could not load {model.path} ({await child.last_words()}). Check that it is "
                    f"a whole GGUF chat model, and that there is memory for it. {WAY_OUT}",
                )
            traits = Traits(**ready["traits"])
            endpoint = Endpoint(
                ready["address"],
                model.name,
                key,
                context_tokens=min(context_tokens, traits.context_tokens),
                vendor="llama-server",
                quirks=quirks_for(traits),
            )
            on_progress(Progress(model.name, "ready"))
        except BaseException:
            await child.stop()
            raise
        exact = replace(endpoint, quirks=quirks_for(traits, exact=True))
        return cls(child, connect(endpoint), connect(exact))

    async def respond(self, request: Request, on_text: OnText | None) -> Reply:
        client = self.exact_client if request.schema else self.client
        try:
            return await client.respond(as_plain_text(request), on_text)
        except ModelError as error:
            if error.fault is Fault.TRANSIENT and await self.child.ends_soon():
                error.args = (
                    f"{client.name} stopped ({await self.child.last_words()}). {WAY_OUT}",
                )
            raise

    async def stop(self) -> None:
        await self.child.stop()
        await self.client.close()
        await self.exact_client.close()
