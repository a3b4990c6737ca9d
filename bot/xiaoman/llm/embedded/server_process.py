import logging
import secrets
from dataclasses import replace
from typing import NamedTuple, Self

from xiaoman.downloads import LocalModel, OnProgress, Progress
from xiaoman.i18n.phrase import Phrase
from xiaoman.llm.causes import EmbeddedError
from xiaoman.llm.embedded.guided import guided_request, read_guided_reply
from xiaoman.llm.embedded.traits import ModelTraits, as_plain_text, quirks_for
from xiaoman.process.child import ChildExited, ChildProcess
from xiaoman.process.environment import MODEL_SERVER
from xiaoman_harness.models.model import Fault, Model, ModelError, OnText, Reply, Request
from xiaoman_harness.models.remote import Endpoint, RemoteModel

log = logging.getLogger(__name__)

SERVER = "xiaoman.llm.embedded.server"


class LlamaServer(NamedTuple):
    """A running llama.cpp server in a child process, and the clients that call it."""

    child: ChildProcess
    client: Model
    exact_client: Model
    guided_client: Model | None
    """For the tool calls of a weak model."""

    @classmethod
    async def start(cls, model: LocalModel, context_tokens: int, on_progress: OnProgress) -> Self:
        on_progress(Progress(model.name, "load"))
        key = secrets.token_urlsafe()
        child = await ChildProcess.start(SERVER, MODEL_SERVER)
        try:
            ready = await child.call(str(model.path), key, context_tokens)
            traits = ModelTraits(**ready["traits"])
            endpoint = Endpoint(
                ready["address"],
                model.name,
                key,
                context_tokens=min(context_tokens, traits.context_tokens),
                vendor="llama-server",
                quirks=quirks_for(traits),
            )
            on_progress(Progress(model.name, "ready"))
        except ChildExited as cause:
            log.warning("%s was not loaded: %s", model.path, cause)
            phrase = Phrase("causes.not_loaded", {"path": model.path})
            raise EmbeddedError(Fault.UNAVAILABLE, phrase) from None
        except BaseException:
            await child.stop()
            raise
        exact = replace(endpoint, quirks=quirks_for(traits, exact=True))
        guided = replace(exact, quirks={**exact.quirks, "json": "grammar"})
        clients = (
            RemoteModel(endpoint),
            RemoteModel(exact),
            RemoteModel(guided) if traits.is_weak else None,
        )
        return cls(child, *clients)

    async def respond(self, request: Request, on_text: OnText | None) -> Reply:
        if not (self.guided_client and request.needs_tools and request.tools):
            client = self.exact_client if request.schema else self.client
            return await self._ask(client, request, on_text)
        reply = read_guided_reply(
            await self._ask(self.guided_client, guided_request(request), None)
        )
        if on_text and reply.message.text:
            on_text(reply.message.text)
        return reply

    async def _ask(self, client: Model, request: Request, on_text: OnText | None) -> Reply:
        try:
            return await client.respond(as_plain_text(request), on_text)
        except ModelError as error:
            if error.fault is Fault.TRANSIENT and await self.child.exits_within(1):
                log.warning("%s stopped: %s", client.name, await self.child.exit_cause())
                phrase = Phrase("causes.stopped", {"name": client.name})
                raise EmbeddedError(Fault.TRANSIENT, phrase) from None
            raise

    async def stop(self) -> None:
        await self.child.stop()
        for client in filter(None, (self.client, self.exact_client, self.guided_client)):
            await client.close()
