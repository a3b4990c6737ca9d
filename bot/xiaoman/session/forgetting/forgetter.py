"""Runs erasures. Every start loads this file, so the rest of `/forget` is imported late."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import field, replace
from functools import partial
from typing import TYPE_CHECKING

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.i18n import Language, say
from xiaoman.messaging.events import Events, Forgot, StoryChanged
from xiaoman.messaging.replies import Answer
from xiaoman.process.background import Background
from xiaoman_memory import values
from xiaoman_memory.database import Database
from xiaoman_memory.errors import StorageError
from xiaoman_memory.words import GONE

if TYPE_CHECKING:
    from xiaoman.session.forgetting.erasure import Erasure

UNFINISHED = "forgetting"


@component
class Forgetter:
    """Runs erasures while chats go on, and resumes those that a crash cut short."""

    home: Home
    database: Database
    events: Events
    background: Background
    between_turns: Callable[[str], asyncio.Lock]
    before_files: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    """Each closes a program that has files of the home open."""
    _open: dict[str, "Erasure"] = field(default_factory=dict)

    async def erase(self, erasure: "Erasure", language: Language) -> str:
        """What to tell the owner. It goes on if the caller leaves, and is retried if it fails."""
        self._open[erasure.key] = erasure
        self.background.start(partial(self._run, erasure))
        try:
            is_done = await asyncio.shield(erasure.outcome)
        except (OSError, StorageError) as error:
            cause = str(error).rstrip(".")
            raise UserError(say(language, "memory.unfinished", cause=cause)) from None
        return erasure.receipt if is_done else say(language, "memory.after_the_turn")

    async def erase_copies_of_story(self, key: str, language: Language) -> None:
        """A deleted story leaves the word index, the database's log and the daily copy too."""
        from xiaoman.session.forgetting.erasure import Erasure

        await self.erase(Erasure(key, None, of_a_story=True), language)

    async def erase_as_turn_ends(self, erasure: "Erasure", session: str) -> None:
        await self.database.write(erasure.store)
        erasure.within, self._open[erasure.key] = session, erasure

    async def resume(self) -> bool:
        """Finish what a crash cut short. False if some of it is left, and will be tried again."""
        for key, record in (await self.database.read(values.of_scope, UNFINISHED)).items():
            from xiaoman.session.forgetting.erasure import Erasure

            if key not in self._open:
                with contextlib.suppress(UserError):
                    await self.erase(Erasure.from_record(key, record), "en")
        return not self._open

    def concerns(self, session: str) -> bool:
        return any(erasure.traces_in(session) for erasure in self._open.values())

    async def end_turn(self, session: str, answer: Answer, language: Language) -> Answer:
        """A turn that had it in view must not say it. Call this once its messages are stored."""
        receipts = []
        for erasure in list(self._open.values()):
            if traces := erasure.traces_in(session):
                text, addendum = traces.without(answer.text), traces.without(answer.addendum)
                answer = replace(answer, text=text, addendum=addendum)
            if erasure.within == session:
                try:
                    receipts.append(await self.erase(erasure, language))
                except UserError as error:
                    receipts.append(str(error))
                erasure.within = ""
        if not receipts:
            return answer
        text, addendum = ("" if each == GONE else each for each in (answer.text, answer.addendum))
        return replace(answer, text=text, addendum="\n\n".join(filter(None, [addendum, *receipts])))

    async def _run(self, erasure: "Erasure") -> None:
        try:
            await erasure.run(self)
        except Exception as error:
            if not erasure.outcome.done():
                erasure.outcome.set_exception(error)
            raise
        self._open.pop(erasure.key, None)
        self.events.publish(StoryChanged() if erasure.of_a_story else Forgot())
        if not erasure.outcome.done():
            erasure.outcome.set_result(True)
        elif erasure.tell_later:
            await erasure.tell_later(erasure.receipt)
