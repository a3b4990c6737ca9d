"""What memory puts into a prompt."""

import asyncio
from datetime import tzinfo
from functools import partial

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.memory import plot, wording
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.index import MemoryIndex
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import Message, ToolResult, UserMessage
from xiaoman_memory import lines, recalls, spaces, transcript
from xiaoman_memory.database import Connection
from xiaoman_memory.recall.intent import Intent
from xiaoman_memory.recall.query import Query, lines_of
from xiaoman_memory.recall.search import Scope, for_a_turn, look_up

BATCHES_BEFORE_A_REPLY = 10


@component
class MemoryPrompt:
    """Writes the brief and the diary into a prompt, and recalled memories above a message."""

    index: MemoryIndex
    briefs: Briefs
    clock: Clock
    zone: tzinfo

    async def standing(self, session: str, window: int) -> str:
        if spaces.is_story(session):
            language = self.briefs.language
            return await self.index.database.read(plot.so_far, session, window, language)
        now = self.clock.now().astimezone(self.zone)
        brief = await self.index.database.read(self.briefs.of_prompt, session, window, now)
        return brief.render(self.briefs.language)

    async def note(self, turn: Turn) -> str:
        now = self.clock.now().astimezone(self.zone)
        query, write = Query(turn.session, lines_of(turn.text), now), self.index.database.write
        if query.intent is Intent.NOTHING:
            return ""
        if self.index.embedder is None:
            look = partial(_look_up, query=query, turn=turn, words_only=True)
            return await write(lambda db: self._note(db, query, turn, *look(db)))
        embedded, found = await asyncio.gather(
            self.index.embedded(query), write(_look_up, query, turn, words_only=False)
        )
        return await write(self._note, embedded, turn, *found)

    def _note(
        self, db: Connection, query: Query, turn: Turn, live: int, scopes: list[Scope]
    ) -> str:
        fitting = for_a_turn(db, query, scopes, turn.window)
        recalled = [x for x in fitting if x.audience != turn.session or (x.message or 0) < live]
        if not recalled:
            return ""
        brief = self.briefs.of_prompt(db, turn.session, turn.window, query.now)
        recalled = [memory for memory in recalled if not brief.holds(memory)]
        # Only this record tells /forget that the chat has a shared fact in view, so it cannot wait.
        shared = [memory for memory in recalled if memory.audience != turn.session]
        recalls.record(db, turn.session, shared, query.now)
        own = [memory for memory in recalled if memory.audience == turn.session]
        turn.writes.append(partial(recalls.record, session=turn.session, used=own, now=query.now))
        seen = "\n".join(map(_recalled_in, turn.history))
        texts = (wording.for_prompt(memory, query) for memory in recalled)
        return "\n".join(f"[Memory, {x}]" for x in texts if x.rstrip("…") not in seen)


def _look_up(db: Connection, query: Query, turn: Turn, words_only: bool) -> tuple[int, list[Scope]]:
    """The transcript's first row that is in view, and where the query's terms occur before it."""
    if turn.job:
        live = transcript.first_live(db, turn.session)
    else:
        live = transcript.first_of(db, turn.history)
    for _ in range(BATCHES_BEFORE_A_REPLY):  # only what left the prompt since the last pause
        if not lines.index(db, turn.session, before=live):
            break
    return live, look_up(db, query, live, words_only=words_only)


def _recalled_in(message: Message) -> str:
    if isinstance(message, ToolResult) and message.name == "recall":
        return message.text
    return message.note if isinstance(message, UserMessage) else ""
