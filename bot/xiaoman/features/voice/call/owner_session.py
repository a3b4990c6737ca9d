from collections.abc import Awaitable, Callable, Mapping

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.i18n import Language
from xiaoman.messaging.events import Events
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Replies
from xiaoman_memory.database import Database
from xiaoman_memory.inbox import InboxMessage


@component
class OwnerSession:
    """What a call needs to send the owner's messages, and to follow and stop their turns."""

    database: Database
    events: Events
    queue: Queue
    replies: Replies
    accept: Callable[[InboxMessage], Awaitable[None]]
    turns: Mapping[str, Turn]
    """Those under way, by session."""
    language: Callable[[], Awaitable[Language]]
    warm_model: Callable[[], Awaitable[None]]
