"""Starts, steers, lists and stops the jobs that run beside the conversation."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import one_line
from xiaoman.llm.budget import Spending, charged_to, spending_of
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.announcer import ANYWHERE
from xiaoman.messaging.events import Events, JobChanged, ServiceEvent
from xiaoman.messaging.queue import Queue
from xiaoman.modes import modes
from xiaoman.session import parking
from xiaoman.session.jobs import reports, routing, sharing
from xiaoman.session.jobs.routing import Router
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import new_id
from xiaoman_memory import inbox, jobs, sessions, usage
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage, Instruction, TurnOptions
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER

LONGEST_TITLE = 40
NEED_THE_OWNER = ("job", "forget")
"""Tools that an unattended job never has."""
# Else the model takes the call for still waiting, and ends the job with its work undone.
APPROVAL_DROPPED = "[No call of yours waits for approval now. Repeat any that you still need.]"

JobState = Literal["waiting", "running", "asking", "done", "failed", "stopped"]


class JobRequest(NamedTuple):
    """What a new job is to do, and on what terms."""

    key: str
    """A request with the key of an earlier one starts nothing."""
    kind: jobs.Kind
    instruction: str
    """A note for the model. It does not count as the owner's word."""
    title: str
    said: InboxMessage | None = None
    """The owner's own words, with their files."""
    mode: str = "work"
    tools: Collection[str] | None = None
    """By default, the mode's."""
    grants: tuple[jobs.Grant, ...] = ()
    approved: str = ""
    """The part of the instruction that the owner wrote or approved. Its addresses may be opened."""
    prefer: str | None = None
    """The channel to try first for its report."""
    options: TurnOptions = inbox.NO_OPTIONS


class JobStatus(NamedTuple):
    """A job as the owner is shown it."""

    job: Job
    state: JobState
    doing: str
    spent: Spending

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "running", "asking")

    def line(self, language: Language) -> str:
        is_working = self.state == "running" and self.doing
        state = self.doing if is_working else say(language, f"jobs.state_{self.state}")
        job = reports.label(self.job, language)
        return say(language, "jobs.line", job=job, state=state, tokens=self.spent.tokens)


@dataclass
class Jobs:
    """The one way to start or change a job, for commands, tools, schedules and the page."""

    settings: Settings
    clock: Clock
    database: Database
    events: Events
    queue: Queue
    router: Router
    roles: ModelRoles
    can_run: bool = True
    """False in a service that ends with one command. Jobs then wait for the next start."""
    _stops: dict[int, asyncio.Event] = field(default_factory=dict)
    """Of the jobs whose caller waits. They run in its turn, and have no queue."""
    _doing: dict[int, str] = field(default_factory=dict)

    def on_event(self, event: ServiceEvent) -> None:
        if isinstance(event, JobChanged):
            self._doing.pop(event.job, None)
            if event.doing:
                self._doing[event.job] = event.doing

    async def start(
        self, request: JobRequest, along_with: Callable[[Connection], bool] = lambda _: True
    ) -> Job | None:
        """Store the job and the caller's own change together, unless that returns False."""
        job = await self.database.write(
            lambda db: self._add(db, request) if along_with(db) else None
        )
        if job:
            self.wake(job)
        return job

    async def go_on(
        self, number: int, request: JobRequest, along_with: Callable[[Connection], bool]
    ) -> None:
        """An unattended turn in an attended job's history, or with 0 in the conversation."""
        message = self._first_message(request)._replace(job=number)
        await self.database.write(lambda db: along_with(db) and inbox.add(db, message))
        self.queue.wake(message.space)

    async def tell(self, job: Job, message: InboxMessage) -> None:
        """Steer it, answer its question, or have it go on after it has ended."""
        steering = message._replace(notes=[*message.notes, APPROVAL_DROPPED])
        await self.database.write(routing.hand_over, job, steering)
        self.wake(job)

    async def stop(self, job: Job) -> None:
        await self.database.write(drop, job)
        self.queue.stop(job.space)
        if stop := self._stops.get(job.id):
            stop.set()
        self.wake(job)  # its place may be free now

    @contextlib.asynccontextmanager
    async def waited_for(self, title: str) -> AsyncIterator[tuple[Job, asyncio.Event]]:
        """A job that runs inside a tool call, and the event that stops it."""
        title = one_line(title, LONGEST_TITLE)
        new = Job(new_id(), "subagent", "work", title, self.clock.now().timestamp())
        job = await self.database.write(jobs.add, new)
        stop = self._stops[job.id] = asyncio.Event()
        self.events.publish(JobChanged(job.id))
        try:
            with charged_to(job.id, is_nested=True):
                yield job, stop
        finally:
            del self._stops[job.id]
            self.events.publish(JobChanged(job.id))

    def wake(self, job: Job) -> None:
        self.queue.wake(job.space)
        self.events.publish(JobChanged(job.id, self._doing.get(job.id, "")))

    def due(self, db: Connection) -> list[str]:
        rows = inbox.open_in(db, OWNER)
        return routing.due([row for row in rows if self.can_run or not row.unattended])

    async def statuses(self, ended: int) -> list[JobStatus]:
        """Of all open jobs, and of the last few that have ended."""
        found = await self.database.read(lambda db: self._statuses(db, jobs.latest(db, ended)))
        return [each for each in found if each.is_open or each.job.kind != "subagent"]

    async def status(self, number: int) -> JobStatus | None:
        def read(db: Connection) -> JobStatus | None:
            job = jobs.get(db, number)
            return self._statuses(db, [job])[0] if job and not job.is_attended else None

        return await self.database.read(read)

    def _statuses(self, db: Connection, found: Sequence[Job]) -> list[JobStatus]:
        busy, running = {row.job for row in inbox.open_in(db, OWNER)}, self.due(db)

        def state_of(job: Job) -> JobState:
            if job.id in busy and job.outcome != "stopped":
                return "running" if job.space in running else "waiting"
            return job.outcome or ("running" if job.id in self._stops else "stopped")

        prices = self.settings.budget.prices
        return [
            JobStatus(
                job,
                state_of(job),
                self._doing.get(job.id, ""),
                spending_of(usage.of_job(db, job.id).items(), prices),
            )
            for job in found
        ]

    def _add(self, db: Connection, request: JobRequest) -> Job:
        if known := jobs.with_key(db, request.key):
            return known
        message, title = self._first_message(request), one_line(request.title, LONGEST_TITLE)
        new = Job(request.key, request.kind, request.mode, title, message.at, grants=request.grants)
        job = jobs.add(db, new)
        workspace = message.options.workspace or sessions.preferences(db, OWNER).workspace
        options = message.options._replace(workspace=workspace)
        inbox.add(db, message._replace(job=job.id, options=options))
        if job.kind == "background":
            sharing.catch_up(
                db, job, self.roles.model(modes()[job.mode].role, OWNER).context_tokens
            )
        if request.said and request.said.text and job.kind == "background":
            sharing.note_given(db, job, request.said)
        return job

    def _first_message(self, request: JobRequest) -> InboxMessage:
        tools = modes()[request.mode].tools if request.tools is None else request.tools
        said = request.said or InboxMessage(OWNER, ANYWHERE.channel, "", ANYWHERE.chat, "", "", 0)
        return said._replace(
            key=inbox.FOR_A_JOB + request.key,
            state="waiting",
            at=self.clock.now().timestamp(),
            task=Instruction(request.instruction, request.prefer, request.approved),
            unattended=True,
            options=request.options._replace(mode=request.mode),
            tools=sorted(name for name in tools if name not in NEED_THE_OWNER),
        )


def drop(db: Connection, job: Job) -> None:
    """Drop what waits for it or in it. A turn that is under way must be stopped too."""
    space = job.space
    waiting = [row for row in inbox.open_in_space(db, space) if row.state == "waiting"]
    inbox.mark(db, waiting, "done")
    parking.drop_question(db, space)
    parking.drop_approval(db, space)
    jobs.set_outcome(db, job.id, "stopped")
