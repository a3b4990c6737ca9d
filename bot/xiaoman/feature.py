"""How a feature joins the service: it is given `Parts`, and returns a `Feature`."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path

from aiohttp.web import RouteDef

from xiaoman.component import component
from xiaoman.i18n import Language
from xiaoman.llm.roles import ModelRoles
from xiaoman.messaging.announcer import Announcer
from xiaoman.messaging.events import Events
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.modes import Mode
from xiaoman.process.background import Background
from xiaoman.settings import Settings
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending
from xiaoman_harness.messages import Message, UserMessage
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import Tool
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import Job
from xiaoman_memory.stories import Story


@component
class Parts:
    """What a feature's `build` may pick from. Nothing else is given all of it."""

    settings: Settings
    clock: Clock
    database: Database
    background: Background
    roles: ModelRoles
    events: Events
    queue: Queue
    announcer: Announcer
    replies: Replies


@dataclass(frozen=True)
class Turn:
    """The messages that are answered together, with their mode, history and workspace."""

    session: str
    """Whose turn it is, and so its audience. A job's turns are the owner's."""
    messages: list[InboxMessage]
    """It grows when the owner steers the run."""
    history: Sequence[Message]
    """What was in the prompt before this turn."""
    mode: Mode
    language: Language
    window: int
    asker: InboxMessage
    """The message that began the task: an earlier one, if this turn answers her question."""
    workspace: Path
    """The folder that file and shell tools work in. It may not exist yet."""
    job: Job | None = None
    story: Story | None = None
    """Its card, persona and author's note. `session` is then the story's key, and not `OWNER`."""
    writes: list[Callable[[Connection], None]] = field(default_factory=list)
    """What a `note` hook stores. It shares the commit of the message that the note is above."""

    @cached_property
    def earlier_notes(self) -> list[str]:
        """The notes of the history, oldest first. What they say need not be said again."""
        return [each.note for each in self.history if isinstance(each, UserMessage) and each.note]

    @property
    def space(self) -> str:
        """The key of its history and its queue."""
        return self.job.space if self.job else self.session

    @property
    def is_unattended(self) -> bool:
        """Nobody waits for it, and the conversation may have a turn at the same time."""
        return self.messages[0].unattended

    @property
    def is_research(self) -> bool:
        """It may follow any link, so it is given nothing private."""
        return self.job is not None and self.job.kind == "research"

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.messages)

    @property
    def page_bytes(self) -> int:
        """What one tool result may hold."""
        return min(self.mode.page_bytes, self.window // 3)

    @property
    def is_warm_up(self) -> bool:
        """Nobody has written: a made-up message lets an embedded model read the prompt's start."""
        return not self.messages[0].id


@dataclass(frozen=True)
class CommandCall:
    """One use of a slash command."""

    message: InboxMessage
    """Its id stays the same if a crash makes the command run again."""
    argument: str
    language: Language


Handler = Callable[[CommandCall], Awaitable[str]]


@dataclass(frozen=True)
class Command:
    """A slash command, for the owner only. It skips the queue: it must be quick and need no model.

    One that has made its message into a turn returns no text, and the turn answers.
    """

    name: str
    help: str | Mapping[Language, str]
    """Its line in `/help all`: the key of a phrase, or the text in each language."""
    run: Handler
    in_groups: bool = False
    for_admins: bool = False
    """A group's own admins may give it there too."""
    is_slow: bool = False
    """It may take seconds, so its channel goes on to the next message meanwhile."""
    argument_in: Callable[[str], Awaitable[str | None]] | None = None
    """Its argument, if a private message asks for it in plain words. It sees every such message."""


@component
class Feature:
    """The hooks by which a feature joins the service. Each is called in the order of app.py's list.

    A feature that has something for app.py to hand on returns a subclass with a field for it.
    In a story, only the features that app.py lists for stories have their hooks called.
    """

    _: KW_ONLY
    standing: Callable[[str, int], Awaitable[str]] | None = None
    """Text for the start of a session's prompt, given the window. A change ends the cache."""
    note: Callable[[Turn], Awaitable[str]] | None = None
    """Text that is written once, above a turn's first message."""
    tools: Callable[[Turn], Sequence[Tool] | Awaitable[Sequence[Tool]]] | None = None
    """Bound tools for a turn of the owner's session. The mode offers them by name or family."""
    group_tools: Callable[[Turn], Sequence[Tool]] | None = None
    """The same for a group. Anyone there can make her call them, so they reach nothing private."""
    adjust: Callable[[Turn, Setup], Awaitable[Setup]] | None = None
    """Changes a run's setup, in every session and in a warm-up: it may wrap tools or the model."""
    conclude: Callable[[Turn, Ending, Answer], Awaitable[Answer]] | None = None
    """Changes the answer of an owner's run, also a stopped or failed one, before it is stored."""
    commands: Sequence[Command] = ()
    why: Handler | None = None
    """This feature's part of the answer to `/why`, or nothing."""
    jobs: Sequence[Callable[[], Awaitable[None]]] = ()
    """Background tasks. They run as long as the service, and restart if they raise."""
    routes: Sequence[RouteDef] = ()
    """HTTP routes, behind the token."""
    close: Callable[[], Awaitable[None]] | None = None


Builder = Callable[[Parts], Feature]
