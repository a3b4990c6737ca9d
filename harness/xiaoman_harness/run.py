"""A run of the agent loop, and its setup."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending, Event, Text
from xiaoman_harness.journal import Checkpoint, Journal
from xiaoman_harness.messages import AssistantMessage, Message, UserMessage
from xiaoman_harness.models.model import Model, Reply, Request
from xiaoman_harness.policy import Policy
from xiaoman_harness.state import Conversation, Digest, State
from xiaoman_harness.tools import Tool


@dataclass(frozen=True)
class Limits:
    """How long a run may take, and how large its history may grow."""

    seconds: float = 900
    rounds: int = 50
    history_tokens: int = 32_000
    """Each request pays for the whole history, so it is compacted long before a large window."""
    summarises: bool = True
    """If not, older messages that do not fit leave the prompt with no model call."""
    outage_seconds: float = 600
    page_bytes: int = 12_000
    """How much of a long text from outside one tool result shows."""


class Insert(NamedTuple):
    """Text that stands near the end of each request, and is never stored.

    It moves with each turn, which ends the vendor's cache there. Use it only in a run without
    tools: it could come between a call and its result.
    """

    text: str
    depth: int = 0
    """How many of the conversation's messages follow it."""
    is_hers: bool = False
    """It is shown as a reply of hers, unless it comes last: some vendors refuse that."""

    @property
    def message(self) -> Message:
        if self.is_hers and self.depth:
            return AssistantMessage(self.text)
        return UserMessage("", self.text)


def with_inserts(messages: Sequence[Message], inserts: Sequence[Insert]) -> tuple[Message, ...]:
    """Inserts of one depth keep their order."""
    merged = list(messages)
    for added, insert in enumerate(sorted(inserts, key=lambda each: -each.depth)):
        merged.insert(max(len(messages) - insert.depth, 0) + added, insert.message)
    return tuple(merged)


@dataclass(frozen=True)
class Setup:
    """The model, prompt, tools and policy of a run. They stay the same until it ends."""

    model: Model
    system: str
    folder: Path
    """For tool output that is too large for the prompt."""
    standing: str = ""
    """What is known of this session's people. It follows `system`."""
    inserts: Sequence[Insert] = ()
    tools: Sequence[Tool] = ()
    policy: Policy | None = None
    """With none, every call is allowed."""
    approved_request: str = ""
    """What the user asked for earlier, as in a schedule. Its addresses count as their own."""
    respond: "Callable[[Run], Awaitable[Reply]] | None" = None
    """Makes the next move in place of `ask_model`, which it may call, add to or do without."""
    limits: Limits = Limits()
    media: Path = Path()
    cache_key: str = ""
    needs_tools: bool = False

    def request(self, messages: Sequence[Message], digest: Digest) -> Request:
        return Request(
            system="\n\n".join(filter(None, [self.system, self.standing, digest.render()])),
            messages=with_inserts(messages, self.inserts),
            tools=[tool.spec for tool in self.tools],
            cache_key=f"{self.cache_key}-{digest.epoch}",
            media=self.media,
            needs_tools=self.needs_tools,
        )


@dataclass
class Run:
    """One run of the loop: the conversation in memory, and its changes that are not saved yet."""

    setup: Setup
    conversation: Conversation
    journal: Journal
    clock: Clock
    emit: Callable[[Event], None] = lambda _: None
    watched: bool = False
    """Someone sees the text as it comes, so a reply that breaks off cannot be asked for again."""
    stop: asyncio.Event = field(default_factory=asyncio.Event)
    steering: Callable[[], Awaitable[Sequence[UserMessage]]] | None = None
    """Takes the messages that have come since the run began."""
    reports_once: bool = False
    """A message that comes during its last model call joins it too, and its answer is redone."""

    def __post_init__(self) -> None:
        self.tools = {t.spec.name: t if t.bound else t.bind(self) for t in self.setup.tools}
        self.shown = ""
        self._unsaved = Checkpoint()
        self._saving: asyncio.Task[None] | None = None
        self._timed_until = self.clock.monotonic()

    @property
    def messages(self) -> list[Message]:
        return self.conversation.messages

    @property
    def state(self) -> State:
        return self.conversation.state

    @property
    def turn_start(self) -> int:
        """The index of the first message that this run is answering."""
        opening = self.state.opening
        found = (n for n, message in enumerate(self.messages) if message.id in opening)
        return next(found, len(self.messages))

    def request(self) -> Request:
        return self.setup.request(self.messages, self.conversation.digest)

    def show(self, delta: str) -> None:
        self.shown += delta
        self.emit(Text(delta))

    def add(self, *messages: Message) -> None:
        self.messages.extend(messages)
        self._unsaved.added.extend(messages)

    def retire(self, messages: Sequence[Message], digest: Digest) -> None:
        """Put a digest in the place of messages, which advances the epoch."""
        self._unsaved.retired.extend(self._remove(messages))
        digest = replace(digest, epoch=self.conversation.digest.epoch + 1)
        self.conversation.digest = self._unsaved.digest = digest

    def withhold(self, messages: Sequence[Message]) -> None:
        self._unsaved.withheld.extend(self._remove(messages))

    async def save(self) -> None:
        # Shielded, so that a stop cannot leave it unknown whether the checkpoint was written.
        self._saving = asyncio.create_task(self.journal.save(self._checkpoint()))
        await asyncio.shield(self._saving)

    async def finish(self, ending: Ending) -> None:
        if self._saving:
            await self._saving
        await self.journal.finish(self._checkpoint(), ending)
        self.tools = {}  # they refer to the run, whose history would wait for the garbage collector

    def _remove(self, messages: Sequence[Message]) -> set[str]:
        ids = {message.id for message in messages}
        self.messages[:] = [message for message in self.messages if message.id not in ids]
        return ids

    def _checkpoint(self) -> Checkpoint:
        now = self.clock.monotonic()
        self.state.seconds_spent += now - self._timed_until
        self._timed_until = now
        checkpoint, self._unsaved = self._unsaved, Checkpoint()
        checkpoint.state = copy.copy(self.state)
        return checkpoint
