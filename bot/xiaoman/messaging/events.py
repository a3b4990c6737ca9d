"""The service's events, for clients and features."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from xiaoman.downloads import Progress
from xiaoman.llm.embedder import Embedder
from xiaoman.messaging.replies import Answer
from xiaoman.messaging.sensor_readings import ReadingsChanged
from xiaoman_harness.events import Ending
from xiaoman_memory.inbox import InboxMessage


@dataclass(frozen=True)
class MessageReceived:
    """Someone said something to her, or gave a command. It is stored and not yet answered."""

    message: InboxMessage


@dataclass(frozen=True)
class Answered:
    """The answer of a turn or a command is stored."""

    messages: list[InboxMessage]
    answer: Answer


@dataclass(frozen=True)
class EmbedderLoaded:
    """The embedding model is ready."""

    embedder: Embedder


@dataclass(frozen=True)
class StepBegan:
    """A tool has started. If it has a side effect, its call is stored."""

    session: str


@dataclass(frozen=True)
class JobChanged:
    """A job has been started, has begun a step, or has ended a turn."""

    job: int
    doing: str = ""
    """The step, in words."""


@dataclass(frozen=True)
class TurnEnded:
    """A turn that someone waited for is over, however it ended."""

    session: str
    ending: Ending


@dataclass(frozen=True)
class SittingEnded:
    """A sitting has ended at `/new` or before a turn, and waits for its closing call."""

    session: str


@dataclass(frozen=True)
class Forgot:
    """`/forget` has changed the past, so whatever shows it must draw it again."""


@dataclass(frozen=True)
class ReplyCut:
    """A stored reply has been cut to the part that was heard on a call."""


@dataclass(frozen=True)
class TakenBack:
    """The last exchange or reply is gone, so a window must draw the conversation again."""


@dataclass(frozen=True)
class StoryChanged:
    """The owner has entered, left or changed a story, or chosen another character."""


ServiceEvent = (
    MessageReceived
    | Answered
    | EmbedderLoaded
    | StepBegan
    | JobChanged
    | TurnEnded
    | SittingEnded
    | Forgot
    | ReplyCut
    | TakenBack
    | StoryChanged
    | Progress
    | ReadingsChanged
)


class Events:
    """Passes each published event to the listeners, which must not block."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[ServiceEvent], None]] = []

    def listen(self, listener: Callable[[ServiceEvent], None]) -> None:
        self._listeners.append(listener)

    @contextlib.contextmanager
    def listening(self, listener: Callable[[ServiceEvent], None]) -> Iterator[None]:
        self.listen(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    def publish(self, event: ServiceEvent) -> None:
        for listener in self._listeners:
            listener(event)
