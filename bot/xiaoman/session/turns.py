import asyncio
import contextlib
import logging
import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial

from xiaoman.component import component
from xiaoman.feature import Feature, Turn
from xiaoman.i18n import Language, say
from xiaoman.llm.budget import billed, charged_to, job_is_over_cap
from xiaoman.messaging.alerts import Alerts
from xiaoman.messaging.connection import ChannelConnection
from xiaoman.messaging.events import (
    Events,
    JobChanged,
    SittingEnded,
    StepBegan,
    TakenBack,
    TurnEnded,
)
from xiaoman.messaging.language import session_language
from xiaoman.messaging.outbound import OutgoingReply
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.messaging.storage_alerts import StorageAlerts
from xiaoman.messaging.terminal import channel_of
from xiaoman.process.background import unless_stopped
from xiaoman.session.backlog import Backlog, next_turn
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.jobs.routing import Routed
from xiaoman.session.jobs.service import Jobs
from xiaoman.session.journal import TurnJournal
from xiaoman.session.notes import MessageComposer
from xiaoman.session.presence import Presence
from xiaoman.session.prompt import PromptBuilder
from xiaoman.session.reporter import Reporter
from xiaoman.session.take_back import is_continuation
from xiaoman.session.turn_input import TurnInput
from xiaoman.session.wording import answer_to, stays_silent
from xiaoman.settings import Settings
from xiaoman_adapters.channel import Channel
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.journal import Checkpoint
from xiaoman_harness.loop import execute
from xiaoman_harness.models.model import Fault, Model
from xiaoman_harness.recovery import OWN_FAULTS
from xiaoman_harness.run import Run
from xiaoman_harness.state import Digest, State
from xiaoman_memory import inbox, sessions, spaces, timeline, usage
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.errors import DamagedError, StorageError
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

log = logging.getLogger(__name__)

# If all waiting turns began together, each would wait for the others at every step. In small
# groups, the first ones have asked the model while the rest are still being prepared.
BEGIN_AT_ONCE = 8


@component
class Turns:
    """Takes one turn of a space: from its waiting messages to a stored reply."""

    settings: Settings
    clock: Clock
    database: Database
    events: Events
    replies: Replies
    features: Sequence[Feature]
    prompts: PromptBuilder
    connections: Mapping[str, ChannelConnection]
    alerts: Alerts
    storage_alerts: StorageAlerts
    forgetter: Forgetter
    jobs: Jobs
    transcribe: Callable[[InboxMessage, Channel | None], Awaitable[None]]
    """Puts a waiting voice note's words into its inbox row, or answers it and marks it done."""
    _beginning: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(BEGIN_AT_ONCE))

    async def take(self, space: str, stop: asyncio.Event) -> list[str]:
        """Answer the next messages of a space. Returns the spaces that have work now."""
        session = spaces.chat_of(spaces.audience_of(space))
        try:
            return await self._take(space, stop)
        except StorageError as error:
            await self.storage_alerts.failed(error, session)
            if not isinstance(error, DamagedError):
                raise  # the worker comes back to it
            self.events.publish(TurnEnded(session, Ending(Status.ERROR)))
            return []
        except Exception:
            if session == OWNER:
                self.storage_alerts.end_waits(say(self.settings.language, "turn.bug"))
            raise

    def _next(self, db: Connection, space: str) -> Backlog | InboxMessage | Routed | None:
        if space == OWNER and (routed := self.jobs.router.route(db)):
            return routed
        if spaces.job_in(space) and space not in self.jobs.due(db):
            return None
        return next_turn(db, space, partial(self.prompts.sitting_rules, spaces.audience_of(space)))

    async def _take(self, space: str, stop: asyncio.Event) -> list[str]:
        async with self._beginning:
            due = await self.database.write(self._next, space)
        match due:
            case Backlog() as backlog:
                await self._answer(backlog, stop)
                return [space] if backlog.more or backlog.job else []
            case InboxMessage() as voice_note:
                connection = self.connections.get(voice_note.channel)
                channel = await connection.channel() if connection else None
                await unless_stopped(stop, self.transcribe(voice_note, channel))
                return [space]
            case Routed(receipts):
                for message, receipt in receipts:
                    await self._acknowledge(message, receipt)
                return [*await self.database.read(self.jobs.due), space]
        return await self.database.read(self.jobs.due) if spaces.job_in(space) else []

    async def _acknowledge(self, message: InboxMessage, receipt: Callable[[Language], str]) -> None:
        language = await session_language(self.database, self.settings, OWNER, message.text)
        text = receipt(language)
        rows = await self.replies.rows([message], OutgoingReply(text))
        answer = Answer(Status.SUCCESS, addendum=text)
        remark = partial(timeline.remark, channel=channel_of(message), text=text, at=message.at)
        await self.replies.commit([message], answer, rows, remark)
        self.events.publish(StepBegan(OWNER))

    async def _answer(self, backlog: Backlog, stop: asyncio.Event) -> None:
        job = backlog.job
        was_stopped = job and not job.is_attended and job.outcome == "stopped"  # before a restart
        if was_stopped or self.replies.is_unpaired(backlog.messages[-1]):
            stop.set()
        turn, model = self.prompts.describe(backlog)
        if turn.job:
            self.events.publish(JobChanged(turn.job.id))
        presence = Presence(self.clock)
        answer_for = partial(self._answer_for, turn, model.name)
        journal = TurnJournal(
            self.settings.home,
            self.clock,
            self.database,
            self.events,
            self.replies,
            self.forgetter,
            turn,
            presence,
            answer_for,
            backlog.overheard,
        )
        try:
            with charged_to(turn.messages[0].job, await self._tokens_left(turn)):
                ending = await self._run(backlog, journal, model, stop)
        except StorageError:
            raise
        except Exception:  # trying a bug again would block the session for ever
            log.exception("A turn failed")
            ending = await self._abandon(journal)
        finally:
            presence.cancel()
        if turn.job:
            self.events.publish(JobChanged(turn.job.id))
        for session in () if turn.is_unattended else {turn.session, spaces.chat_of(turn.session)}:
            self.events.publish(TurnEnded(session, ending))
        if is_continuation(turn):
            self.events.publish(TakenBack())
        if backlog.ended_a_sitting:  # only now, so that no reply waits for the closing call
            self.events.publish(SittingEnded(turn.session))

    async def _tokens_left(self, turn: Turn) -> float:
        """An unattended job's cap begins anew each time that the owner has it go on."""
        if not (turn.job and turn.is_unattended):
            return math.inf
        used = await self.database.read(usage.of_job, turn.job.id, turn.asker.at)
        return self.settings.budget.job_tokens - sum(map(billed, used.values()))

    async def _answer_for(self, turn: Turn, model: str, ending: Ending) -> Answer:
        if stays_silent(turn, ending):
            return Answer(ending.status)
        problem = f"failing for {turn.session}"
        if not ending.error or ending.error.fault in OWN_FAULTS:
            self.alerts.resolved(problem)
        elif not spaces.is_with_owner(turn.session) and not self.alerts.is_news(problem):
            return Answer(ending.status, ending.text)  # apologising each time would feed a bot
        answer = answer_to(turn, model, self.settings.home, ending)
        if ending.error and ending.error.fault is Fault.BUDGET and job_is_over_cap():
            cap = self.settings.budget.job_tokens
            answer = replace(answer, addendum=say(turn.language, "jobs.over_cap", cap=cap))
        for feature in self.features:
            if feature.conclude and turn.session == OWNER:
                answer = await feature.conclude(turn, ending, answer)
        if warning := self.storage_alerts.warning_for(turn.messages[-1]):
            answer = replace(answer, addendum=f"{answer.addendum}\n\n{warning}".lstrip())
        return answer

    async def _run(
        self, backlog: Backlog, journal: TurnJournal, model: Model, stop: asyncio.Event
    ) -> Ending:
        turn, presence = journal.turn, journal.presence
        if not ((last := turn.messages[-1]).unattended or last.optional):
            await presence.begin(self.connections.get(last.channel), last, backlog.resumed)
        watched = presence.streams or any(w.streams for w in self.replies.waiters(turn.messages))
        state = backlog.conversation.state
        reporter = Reporter(
            self.clock, self.events, self.replies, self.alerts, turn, presence, state
        )
        composer = MessageComposer(self.settings, self.clock, self.database, self.connections)
        turn_input = TurnInput(self.database, composer, journal, stop)
        setup, notes = await asyncio.gather(  # together, they are one trip to the database
            self.prompts.setup(turn, model),
            self.prompts.notes(turn, backlog.resumed),
        )
        journal.fixed_tokens = setup.request([], Digest()).tokens
        run = Run(
            setup,
            backlog.conversation,
            journal,
            self.clock,
            emit=reporter.on_event,
            watched=watched,
            stop=stop,
            steering=turn_input.steer,
            reports_once=turn.is_unattended and turn.mode.name == "work",  # Code ends by a verdict
        )
        if not backlog.resumed:
            await turn_input.begin(run, notes)
        with contextlib.closing(reporter):
            ending = await execute(run)
        reporter.end(ending)
        return ending

    async def _abandon(self, journal: TurnJournal) -> Ending:
        """End the turn, and keep what it stored out of later prompts."""
        turn, database = journal.turn, self.database
        stored = await database.read(sessions.conversation, turn.space)
        was_taken = await database.read(inbox.turn_is_open, turn.space)
        ids = [message.id for message in stored.messages]
        start = next((n for n, id in enumerate(ids) if id in stored.state.opening), len(ids))
        checkpoint = Checkpoint(State(uncertain=stored.state.uncertain))
        checkpoint.withheld = ids[start:] if was_taken else []

        async def apologise(_: Ending) -> Answer:
            return Answer(Status.ERROR, addendum=say(turn.language, "turn.bug"))

        journal.answer_for = apologise
        await journal.finish(checkpoint, ending := Ending(Status.ERROR))
        return ending
