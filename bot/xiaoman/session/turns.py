"""One turn: from the waiting messages of a session to a stored reply."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from xiaoman.alerts import Alerts
from xiaoman.channels.link import Link
from xiaoman.feature import Feature, Parts, Turn
from xiaoman.language import choose_language
from xiaoman.modes import modes
from xiaoman.phrases import say
from xiaoman.session import opening
from xiaoman.session.backlog import Backlog, next_turn
from xiaoman.session.events import TurnEnded
from xiaoman.session.journal import TurnJournal
from xiaoman.session.presence import Presence
from xiaoman.session.prompt import setup_for
from xiaoman.session.replies import Answer, Replies
from xiaoman.session.reporter import Reporter
from xiaoman.session.wording import answer_to, said_yes
from xiaoman_harness.effects import settle
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.journal import Checkpoint
from xiaoman_harness.loop import begin, execute
from xiaoman_harness.models.model import Model
from xiaoman_harness.run import Run
from xiaoman_harness.state import State
from xiaoman_memory import inbox, sessions
from xiaoman_memory.errors import StorageError
from xiaoman_memory.inbox import Received
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Turns:
    parts: Parts
    features: Sequence[Feature]
    links: Mapping[str, Link]
    replies: Replies
    alerts: Alerts

    async def take(self, session: str, stop: asyncio.Event) -> bool:
        """Answer the next messages of a session, and say if more are waiting."""
        backlog = await self.parts.database.write(next_turn, session)
        if backlog is None:
            return False
        turn, model = self._describe(session, backlog)
        presence = Presence(self.parts.clock)
        word = partial(answer_to, turn, model.name)
        journal = TurnJournal(self.parts, self.replies, turn, presence, word, backlog.overheard)
        try:
            ending = await self._run(backlog, journal, model, stop)
        except StorageError as error:
            await self._report(turn, error)
            raise  # the worker comes back to it
        except Exception:  # trying a bug again would block the session for ever
            log.exception("A turn failed")
            ending = await self._abandon(journal)
        finally:
            presence.cancel()
        self.parts.events.publish(TurnEnded(session, ending))
        return backlog.more

    async def warm(self) -> None:
        """Have an embedded model ready for the owner's next message."""
        database = self.parts.database
        preferences = await database.read(sessions.preferences, OWNER)
        conversation = await database.read(sessions.conversation, OWNER)
        turn, model = self._describe(
            OWNER, Backlog([], [], False, False, preferences, conversation)
        )
        setup = await setup_for(self.parts, self.features, turn, model)
        request = setup.request(conversation.messages, conversation.digest)
        await self.parts.roles.warm(turn.mode.role, request)

    def _describe(self, session: str, backlog: Backlog) -> tuple[Turn, Model]:
        messages, preferences = backlog.messages, backlog.preferences
        named = (message.extras["mode"] for message in messages if "mode" in message.extras)
        mode = modes()[next(named, preferences.mode)]
        model = self.parts.roles.model(mode.role, session)
        text = " ".join(message.text[:500] for message in messages)
        language = choose_language(self.parts.settings, preferences, text)
        history = tuple(backlog.conversation.messages)
        workspace = self.parts.settings.workspace.expanduser().absolute()
        return Turn(
            session,
            messages,
            history,
            mode,
            language,
            model.context_tokens,
            messages[0] if messages else Received(session, "", "", "", "", "", 0),
            workspace,
        ), model

    async def _run(
        self, backlog: Backlog, journal: TurnJournal, model: Model, stop: asyncio.Event
    ) -> Ending:
        turn, presence = journal.turn, journal.presence
        if "task" not in (last := turn.messages[-1]).extras:
            await presence.begin(self.links.get(last.channel), last, backlog.resumed)
        watched = presence.streams or any(w.streams for w in self.replies.waiters(turn.messages))
        reporter = Reporter(turn, presence, self.replies, self.alerts)
        setup = await setup_for(self.parts, self.features, turn, model)
        run = Run(
            setup, backlog.conversation, journal, self.parts.clock, reporter.see, watched, stop
        )
        if not backlog.resumed:
            await self._open(run, journal)
        ending = await execute(run)
        reporter.end(ending)
        return ending

    async def _open(self, run: Run, journal: TurnJournal) -> None:
        turn, question = journal.turn, run.state.question
        notes = [await feature.note(turn) for feature in self.features if feature.note]
        notes.append(opening.recent_talk(journal.overheard))
        if question and question.about and (happened := said_yes(turn.text)) is not None:
            notes.append(f"[{settle(run, question.about, happened)}]")
        messages = []
        for received in turn.messages:
            messages.append(await opening.user_message(self.parts, self.links, received, notes))
            journal.origins[messages[-1].id], notes = received, []
        begin(run, messages)

    async def _abandon(self, journal: TurnJournal) -> Ending:
        """End the turn, and keep what it stored out of later prompts."""
        turn, database = journal.turn, self.parts.database
        stored = await database.read(sessions.conversation, turn.session)
        was_taken = await database.read(inbox.turn_is_open, turn.session)
        ids = [message.id for message in stored.messages]
        start = next((n for n, id in enumerate(ids) if id in stored.state.opening), len(ids))
        checkpoint = Checkpoint(State(uncertain=stored.state.uncertain))
        checkpoint.withheld = ids[start:] if was_taken else []
        journal.word = lambda _: Answer(Status.ERROR, addendum=say(turn.language, "turn.bug"))
        await journal.finish(checkpoint, ending := Ending(Status.ERROR))
        return ending

    async def _report(self, turn: Turn, error: StorageError) -> None:
        self.replies.tell_waiters(turn.messages, Answer(Status.ERROR, addendum=str(error)))
        if turn.session == OWNER:
            last = turn.messages[-1]
            await self.alerts.storage_failed(error, self.links.get(last.channel), last.chat)
