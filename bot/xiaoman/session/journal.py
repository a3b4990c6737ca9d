from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from xiaoman.feature import Turn
from xiaoman.home import Home
from xiaoman.messaging.access import group_of
from xiaoman.messaging.announcer import ANYWHERE
from xiaoman.messaging.events import Answered, Events
from xiaoman.messaging.outbound import OutgoingReply
from xiaoman.messaging.replies import Answer, Replies, file_row, remark_on
from xiaoman.messaging.terminal import LOCAL, channel_of, channel_of_answer
from xiaoman.session import parking, speakers
from xiaoman.session.approval_request import whole_request
from xiaoman.session.forgetting.forgetter import Forgetter
from xiaoman.session.jobs import reports, sharing
from xiaoman.session.presence import Presence
from xiaoman.session.take_back import is_continuation
from xiaoman.session.wording import buttons_for
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.journal import Checkpoint
from xiaoman_harness.messages import Message, UserMessage
from xiaoman_memory import alternatives, inbox, jobs, sessions, spaces, transcript, usage, values
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.transcript import Source

FIXED_TOKENS = "context", "fixed tokens"


@dataclass
class TurnJournal:
    """Stores a turn's checkpoints, and at its end the reply with its outbox rows."""

    home: Home
    clock: Clock
    database: Database
    events: Events
    replies: Replies
    forgetter: Forgetter
    turn: Turn
    presence: Presence
    answer_for: Callable[[Ending], Awaitable[Answer]]
    overheard: Sequence[InboxMessage] = ()
    received_as: dict[str, InboxMessage] = field(default_factory=dict)
    """For each user message's id, what it was made from."""
    fixed_tokens: int = 0
    """What the instructions and tools take of each request."""

    async def save(self, checkpoint: Checkpoint) -> None:
        await self.database.write(self._store, checkpoint)

    async def finish(self, checkpoint: Checkpoint, ending: Ending) -> None:
        """The reply, its outbox rows and the end of its messages' wait are one transaction."""
        turn, answer = self.turn, await self.answer_for(ending)
        await self._send_long_request(ending)
        buttons = buttons_for(ending, turn.language)
        if is_stored := self.forgetter.concerns(turn.space):
            await self.save(checkpoint)  # first, so that what it holds is erased too
            said = answer
            answer = await self.forgetter.end_turn(turn.space, answer, turn.language)
            buttons = buttons if said.addendum in answer.addendum else []
        if turn.job and not turn.job.is_attended:
            answer = reports.report(turn.job, turn.language, ending, answer)
            buttons = reports.addressed(buttons, turn.job)
        draft = await self.presence.end()
        chatty = turn.mode.bubbles and not answer.addendum
        text = answer.whole or ("…" if draft else "")  # a draft must be ended by a message
        reply = OutgoingReply(text, buttons, chatty, draft=draft)
        rows, now = await self.replies.rows(self._recipients(), reply), self._now()
        rows += [file_row(turn.messages[0], kept, now) for kept in answer.files]

        def store(db: Connection) -> None:
            if not is_stored:
                self._store_messages(db, checkpoint)
            self._store_ending(db, ending, answer, checkpoint.state.exposed)

        await self.replies.commit(turn.messages, answer, rows, store)
        if not turn.is_unattended:
            self.events.publish(Answered(turn.messages, answer))

    def _store_ending(
        self, db: Connection, ending: Ending, answer: Answer, is_outside: bool
    ) -> None:
        turn = self.turn
        inbox.mark(db, [*turn.messages, *self.overheard], "done")
        if turn.job:
            jobs.set_outcome(db, turn.job.id, reports.outcome_of(ending, answer), self._now())
            self._share_answer(db, turn.job, answer, is_outside)
        for space in {turn.space, turn.session}:
            sessions.start_over_if_due(db, space)
        transcript.take_in_asides(db, turn.space)
        if spaces.is_with_owner(turn.session):
            self._keep_for_windows(db, answer)
        if not turn.is_unattended:
            sessions.set_language(db, turn.session, turn.language)
            if ending.status is Status.SUCCESS:
                usage.record_reply(db, turn.messages[-1], self._now())
        if question := ending.question:
            parking.park(db, turn.space, question, turn.asker, turn.mode.name, turn.workspace)

    def _share_answer(self, db: Connection, job: Job, answer: Answer, is_outside: bool) -> None:
        """The conversation gets a job's answer. An attended job's question stays with its step."""
        source = Source(channel_of_answer(self.turn.messages[-1]), self._now(), job=job.id)
        if answer.text.strip() and not (answer.asks and job.is_attended):
            transcript.append_unasked(db, OWNER, answer.text, source, is_outside)
        if answer.addendum or (job.is_attended and not answer.text.strip()):
            sharing.note_verdict(db, answer.addendum or answer.status, is_outside, source)

    def _keep_for_windows(self, db: Connection, answer: Answer) -> None:
        last = self.turn.messages[-1]
        if answer.addendum and not answer.asks:
            remark_on(db, last, answer.addendum, self._now())
        for kept in answer.files:
            remark_on(db, last, PurePosixPath(kept).name, self._now(), kept)
        if self.fixed_tokens and not (self.turn.is_unattended or self.turn.story):
            values.put(db, *FIXED_TOKENS, str(self.fixed_tokens))

    def _recipients(self) -> list[InboxMessage]:
        """A task that is approved from elsewhere still reports to the chat that asked for it."""
        messages, asker = self.turn.messages, self.turn.asker
        elsewhere = asker.channel not in (*LOCAL, ANYWHERE.channel)
        return [*messages, asker] if messages[0].consent and elsewhere else messages

    async def _send_long_request(self, ending: Ending) -> None:
        approval = ending.question and ending.question.approval
        if approval and (file := await whole_request(approval, self.home)):
            await self.replies.send_file(self.turn.messages[-1], file)

    def _store(self, db: Connection, checkpoint: Checkpoint) -> None:
        self._store_messages(db, checkpoint)
        inbox.mark(db, self.turn.messages, "taken")
        inbox.mark(db, self.overheard, "done")

    def _store_messages(self, db: Connection, checkpoint: Checkpoint) -> None:
        while checkpoint.added and self.turn.writes:
            self.turn.writes.pop(0)(db)
        sessions.store(db, self.turn.space, checkpoint, self._source)
        if is_continuation(self.turn) and checkpoint.added:
            alternatives.join_continuation(db, self.turn.space, checkpoint.added[-1].id)
        if job := self.turn.job:
            heard = (each for each in checkpoint.added if isinstance(each, UserMessage))
            known = ((x, self.received_as[x.id]) for x in heard if x.id in self.received_as)
            sharing.tell_conversation(db, job.id, known)

    def _source(self, message: Message) -> Source:
        story = self.turn.story
        if (received := self.received_as.get(message.id)) is None:
            channel = channel_of(self.turn.messages[-1])
            return Source(channel, self._now(), speaker=story.card if story else "")
        speaker = "" if received.session == OWNER else received.sender_name or received.sender
        speaker = story.persona_name if story else speaker
        speaker = speakers.speaker(received) if group_of(received.session) else speaker
        return Source(channel_of(received), received.at, received.sender, speaker)

    def _now(self) -> float:
        return self.clock.now().timestamp()
