import asyncio
import importlib
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from xiaoman.downloads import OnProgress
from xiaoman.llm.embedder import Embedder, load_embedder
from xiaoman_memory import lines, signs, vectors
from xiaoman_memory.database import Database
from xiaoman_memory.recall.intent import Intent
from xiaoman_memory.recall.query import Query, lines_of
from xiaoman_memory.recall.search import Hit, search, search_facts
from xiaoman_memory.records import Memory

if TYPE_CHECKING:
    from xiaoman.features.memory.embeddings import VectorEncoder

NO_EMBEDDER = "none"
STORED_AT_ONCE = 16

Piece = TypeVar("Piece")
Made = TypeVar("Made")


class MemoryIndex:
    """Indexes and searches memories: by words, and by vectors once an embedder is loaded."""

    def __init__(self, database: Database, background_threads: int = 1) -> None:
        self.database = database
        self.embedder: Embedder | None = None
        self._encoder: VectorEncoder | None = None
        self._background = asyncio.Semaphore(background_threads)
        self._queries: set[asyncio.Future[Any]] = set()
        """Those that are being embedded, and that someone waits for."""

    async def load(self, choice: str | None, on_progress: OnProgress) -> None:
        """Until this returns, and if it raises `DownloadError`, words alone serve."""
        if (choice or "").lower() != NO_EMBEDDER:
            await self.use(await load_embedder(choice, on_progress))

    async def use(self, embedder: Embedder) -> None:
        module = await asyncio.to_thread(
            importlib.import_module, "xiaoman.features.memory.embeddings"
        )
        await self.database.read(vectors.enable, module.EXTENSION)
        self.embedder, self._encoder = embedder, module.VectorEncoder(embedder)

    async def query(self, audience: str, text: str, now: datetime) -> Query:
        return await self.embedded(Query(audience, lines_of(text), now))

    async def embedded(self, query: Query, *, in_background: bool = False) -> Query:
        if (encoder := self._encoder) is None or query.intent is Intent.NOTHING:
            return query
        run = self._in_background if in_background else self._at_once
        rows = await asyncio.gather(*(run(encoder.of_line, line) for line in query.lines))
        of_lines, mean = encoder.of_query(rows)
        return replace(query, vectors=of_lines, gist=mean)

    async def search(self, audience: str, text: str, now: datetime, limit: int) -> list[Hit]:
        return await self.database.read(search, await self.query(audience, text, now), limit)

    async def facts_near(
        self, audience: str, text: str, now: datetime, limit: int, *, in_background: bool = False
    ) -> list[Memory]:
        query = Query(audience, lines_of(text), now)
        query = await self.embedded(query, in_background=in_background)
        return await self.database.read(search_facts, query, limit)

    async def index_session(self, session: str) -> None:
        """Index the words of all that was said."""
        while await self.database.write(lines.index, session):
            pass

    async def index_all_sessions(self) -> None:
        for session in await self.database.read(lines.sessions):
            await self.index_session(session)

    async def embed(self) -> AsyncIterator[int]:
        """Give each memory a vector of this embedder's, counting as it goes."""
        if (encoder := self._encoder) is None:
            return
        for block in await self.database.read(signs.unpacked, encoder.mark):
            missing = await self.database.read(vectors.missing, encoder.mark, signs.rows_of(block))
            for start in range(0, len(missing), STORED_AT_ONCE):
                batch = missing[start : start + STORED_AT_ONCE]
                pieces = (self._in_background(encoder.of_memories, [each]) for each in batch)
                made = [each for [each] in await asyncio.gather(*pieces)]
                await self.database.write(vectors.put, made)
                yield len(made)
            await self.database.write(signs.pack, encoder.mark, block)

    def _at_once(self, embed: Callable[[Piece], Made], piece: Piece) -> asyncio.Future[Made]:
        running = asyncio.get_running_loop().run_in_executor(None, embed, piece)
        self._queries.add(running)
        running.add_done_callback(self._queries.discard)
        return running

    async def _in_background(self, embed: Callable[[Piece], Made], piece: Piece) -> Made:
        """Queries go first, so that a reply shares the processor with one piece at most."""
        async with self._background:
            if self._queries:  # but not later ones, or a busy service would never embed
                await asyncio.wait(self._queries)
            return await asyncio.to_thread(embed, piece)
