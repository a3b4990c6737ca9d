import asyncio
import logging
import math
from collections import Counter

from xiaoman.downloads import DownloadError
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.closing import UNUSABLE, SittingCloser
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.events import EmbedderLoaded, Events, ServiceEvent, SittingEnded, TurnEnded
from xiaoman.process.background import unless_stopped
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_memory import sittings, spaces, unread

log = logging.getLogger(__name__)

SECONDS_AFTER_START = 60
SECONDS_AFTER_FAILURE = 900
RETRIES = 3  # after these, it waits for the next conversation


class MemoryWorker:
    """Closes each sitting once it has ended, and embeds what is new. Otherwise it sleeps."""

    def __init__(
        self,
        index: MemoryIndex,
        briefs: Briefs,
        settings: Settings,
        clock: Clock,
        roles: ModelRoles,
        events: Events,
    ) -> None:
        self._index, self._embedder_choice = index, settings.memory.embedder
        self._clock, self._roles, self._events = clock, roles, events
        self._closer = SittingCloser(index, briefs, settings.timezone)
        self._due: dict[str, float] = {}
        self._failures: Counter[str] = Counter()
        self._sooner, self._unembedded = asyncio.Event(), asyncio.Event()

    def on_event(self, event: ServiceEvent) -> None:
        match event:
            case TurnEnded(session):
                self._failures.pop(session, None)
                self._schedule(session, sittings.PAUSE_SECONDS)
            case SittingEnded(session):
                self._schedule(session, 0)

    async def close_sittings(self) -> None:
        for session in await self._index.database.read(unread.sessions):
            if session not in self._due:
                self._schedule(session, SECONDS_AFTER_START)
        while True:
            self._sooner.clear()
            if not self._due:
                await self._sooner.wait()
                continue
            session = min(self._due, key=self._due.__getitem__)
            if (wait := self._due[session] - self._clock.monotonic()) > 0:
                await unless_stopped(self._sooner, self._clock.sleep(wait))
            else:
                del self._due[session]
                await self._close(session)

    async def embed(self) -> None:
        """Load the embedder, then keep every memory's vector up to date."""
        self._unembedded.set()
        while not await self._load_embedder():
            self._unembedded.clear()
            await self._unembedded.wait()  # it is tried again after the next conversation
        while True:
            await self._unembedded.wait()
            self._unembedded.clear()
            async for _ in self._index.embed():
                pass

    async def _load_embedder(self) -> bool:
        try:
            await self._index.load(self._embedder_choice, self._events.publish)
        except DownloadError as error:
            log.warning("%s Meanwhile, memories are found by their words alone.", error)
            return False
        if self._index.embedder:
            self._events.publish(EmbedderLoaded(self._index.embedder))
        return True

    async def _close(self, session: str) -> None:
        database, now = self._index.database, self._clock.now().timestamp()
        if seconds := await database.write(sittings.end_if_paused, session, now):
            self._schedule(session, seconds)
        await self._index.index_session(session)
        self._unembedded.set()
        model = self._roles.model("background", spaces.chat_of(session))
        try:
            if await self._closer.close_ended(session, model):
                self._roles.learning.worked()
        except ModelError as error:
            log.warning("The closing call of a sitting is put off: %s", error)
            self._roles.learning.failed(error)
            self._failures[session] += 1
            if error.fault in (Fault.TRANSIENT, *UNUSABLE) and self._failures[session] <= RETRIES:
                self._schedule(session, SECONDS_AFTER_FAILURE)
        self._unembedded.set()

    def _schedule(self, session: str, seconds: float) -> None:
        """Look at the session by then. The look says when the next one is due."""
        due = self._clock.monotonic() + seconds
        if due < self._due.get(session, math.inf):
            self._due[session] = due
            self._sooner.set()
