"""A subagent's policy and journal. Both pass their work on to the parent's."""

from dataclasses import dataclass, field

from xiaoman_harness.addresses import is_quoted
from xiaoman_harness.effects import SETTLED_KEPT
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.journal import Checkpoint
from xiaoman_harness.messages import AssistantMessage, Outcome, ToolCall
from xiaoman_harness.policy import Action, Risk, Ruling, Verdict
from xiaoman_harness.run import Run
from xiaoman_harness.state import Conversation
from xiaoman_harness.tools import Effect
from xiaoman_memory import jobs, sessions
from xiaoman_memory.database import Database
from xiaoman_memory.jobs import Job
from xiaoman_memory.transcript import Source

OUTCOMES: dict[Status, jobs.Outcome] = {Status.SUCCESS: "done", Status.CANCELLED: "stopped"}
READING = (Risk.NONE, Risk.READ, Risk.FETCH)


@dataclass
class ChildPolicy:
    """Applies the parent's policy, but refuses a call that would need approval."""

    parent: Run
    task: str
    read_only: bool
    unapproved: list[ToolCall] = field(default_factory=list)
    _judged: dict[ToolCall, Action] = field(default_factory=dict)

    async def judge(self, action: Action) -> Ruling:
        intent, policy = action.intent, self.parent.setup.policy
        if self.read_only and intent.risk not in READING:
            await self.refused(action.call, "read_only")
            return Ruling(Verdict.DENY, "you may only read")
        if policy is None:
            return Ruling(Verdict.ALLOW, "default")
        if intent.risk is Risk.FETCH:  # an address in the task may be the parent's own invention
            found_here = action.quoted and intent.target not in self.task
            action = action._replace(quoted=found_here or is_quoted(self.parent, intent.target))
        self._judged[action.call] = action
        ruling = await policy.judge(action)
        if ruling.verdict is not Verdict.ASK:
            return ruling
        self.unapproved.append(action.call)
        return Ruling(Verdict.DENY, "it needs approval, so the agent that sent you will make it")

    async def done(self, action: Action, outcome: Outcome) -> None:
        if self.parent.setup.policy:
            await self.parent.setup.policy.done(self._judged[action.call], outcome)

    async def refused(self, call: ToolCall, reason: str) -> None:
        if self.parent.setup.policy:
            await self.parent.setup.policy.refused(call, reason)


class ChildJournal:
    """Stores the steps as its job's, and saves side effects in the parent's state."""

    def __init__(self, parent: Run, child: Conversation, database: Database, job: Job) -> None:
        self._parent, self._child, self._database, self._job = parent, child, database, job
        self.settled: dict[str, None] = {}
        # Until the subagent changes something, the call that started it is not in doubt.
        self._delegation, parent.state.running = parent.state.running, None

    async def save(self, checkpoint: Checkpoint) -> None:
        before = self._parent.state.uncertain, self._parent.state.settled
        self.update_parent()
        after = self._parent.state.uncertain, self._parent.state.settled
        if checkpoint.state.running or before != after:
            await self._parent.save()
        source = Source("", self._parent.clock.now().timestamp())
        await self._database.write(sessions.store, self._job.space, checkpoint, lambda _: source)

    async def finish(self, checkpoint: Checkpoint, ending: Ending) -> None:
        await self.save(checkpoint)
        outcome, now = OUTCOMES.get(ending.status, "failed"), self._parent.clock.now().timestamp()
        await self._database.write(jobs.set_outcome, self._job.id, outcome, now)

    def update_parent(self) -> None:
        ours, parents = self._child.state, self._parent.state
        parents.exposed |= ours.exposed
        parents.uncertain = (*ours.uncertain, *self._under_way())
        news = [line for line in ours.settled if line not in self.settled]
        parents.settled = (*parents.settled, *news)[-SETTLED_KEPT:]
        self.settled |= dict.fromkeys(news)
        if ours.running:
            parents.running = self._delegation

    def _under_way(self) -> list[ToolCall]:
        """The call that has begun, if it must never run twice."""
        replies = (m for m in reversed(self._child.messages) if isinstance(m, AssistantMessage))
        return [
            call
            for call in next((reply.calls for reply in replies), ())
            if call.id == self._child.state.running
            and self._parent.tools[call.name].effect is Effect.ONCE
        ]
