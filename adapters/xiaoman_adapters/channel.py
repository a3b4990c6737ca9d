"""The interface between the service and a chat platform."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol

ASSUMED_MUTE_SECONDS = 600
"""A send that is refused as muted does not say for how long."""


class MediaKind(StrEnum):
    """The type of an attachment."""

    IMAGE = "image"
    VOICE = "voice"
    FILE = "file"


class Codec(StrEnum):
    """The format of a voice note. Each value is its file's suffix."""

    OPUS = "ogg"
    SILK = "silk"


@dataclass(frozen=True)
class Attachment:
    """A reference to a file in a message.

    It is fetched later, so that no acknowledgement waits and a stranger's file is never downloaded.
    """

    kind: MediaKind
    source: str
    """Whatever the channel's `download` needs, also after a restart."""
    name: str = ""
    transcript: str = ""
    """The platform's own text for a voice note."""


@dataclass(frozen=True)
class Quote:
    """The message that another one replies to. With no text, only its id is known so far."""

    message_id: str
    sender_name: str = ""
    text: str = ""
    is_outside: bool = False
    """It holds words that neither she nor the one who replies wrote."""


class RequestKind(StrEnum):
    """What someone asks of her account."""

    FRIEND = "friend"
    INVITE = "invite"
    """That she joins a group."""
    JOIN = "join"
    """To be let into a group that she administers."""


@dataclass(frozen=True)
class Request:
    """A friend or group request, which waits on the platform until it is answered."""

    kind: RequestKind
    token: str
    """Whatever the channel's `accept_request` needs, also after a restart."""
    comment: str = ""


@dataclass(frozen=True)
class Incoming:
    """A message received from a platform."""

    key: str
    """The same for each delivery of this message, and for no other on this channel."""
    chat: str
    """Where a reply goes. Only the channel reads it."""
    sender: str
    text: str
    """The sender's own words as plain text, without the mention of her."""
    message_id: str = ""
    """The id by which later messages quote this one."""
    sender_name: str = ""
    sent_at: float = 0
    """The platform's own time, in seconds since the epoch."""
    group: str | None = None
    """The id by which a group is allowed; None in a private chat."""
    addressed: bool = True
    """In a group: she was mentioned, poked or replied to. A call to everyone does not count."""
    from_bot: bool = False
    attachments: tuple[Attachment, ...] = ()
    quote: Quote | None = None
    recalls: str | None = None
    """Set if this is only a notice that the sender recalled the message with this id."""
    outside: str = ""
    """What the sender passes on and someone else wrote, such as a forward or a card."""
    request: Request | None = None
    """Set if this is only a request from the sender."""


@dataclass(frozen=True)
class Button:
    """A button under a message."""

    label: str
    says: str
    """A press arrives as a message with this text, from the one who pressed. 64 bytes at most."""


@dataclass(frozen=True)
class Mention:
    """A member of a group whom a message notifies."""

    user: str
    name: str = ""


@dataclass(frozen=True)
class Outgoing:
    """One message to send to a platform."""

    key: str
    """At most 32 characters, and the same on each try: the idempotency key."""
    chat: str
    text: str = ""
    """One of the parts that the channel's `render` gave."""
    file: Path | None = None
    """Sent in place of text: as a picture if it is one."""
    voice_seconds: float | None = None
    """The file is a voice note of this length, in the channel's `voice_codec`."""
    buttons: tuple[Button, ...] = ()
    draft: str | None = None
    """The key of the draft, if any is still shown, that this message replaces."""
    unasked: bool = False
    """She speaks first, so this may use a quota that is held in reserve."""
    maybe_sent_at: float | None = None
    """The start of an earlier try whose outcome is unknown. Prevent a duplicate where the platform
    can (an idempotency key, the history); otherwise send it again, since a loss would be worse."""
    quotes: str = ""
    """The id of the message that this text answers."""
    mention: Mention | None = None
    """It goes before the text."""
    if_last: str = ""
    """Add this to the text if it uses up the replies that the platform allows for now."""


@dataclass(frozen=True)
class Receipt:
    """The platform's confirmation of a sent message."""

    message_id: str = ""
    """Empty if the platform took the message without confirming it."""


class ChannelError(Exception):
    """A failure of a channel. The owner sees its text, so it names the cause and no secret."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class TryLater(ChannelError):
    """The message was certainly not sent, and a retry may succeed."""


class WindowShut(ChannelError):
    """Not sent: the platform takes nothing for this chat until its user writes again."""


class RepliesHeld(WindowShut):
    """Not sent: the sends that are left until the user writes are kept for unasked messages."""


class Undeliverable(ChannelError):
    """Not sent, and a retry would fail in the same way."""


class TooLarge(Undeliverable):
    """A file is larger than the caller's limit."""

    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"the file is larger than {max_bytes:,} bytes")


class Muted(Undeliverable):
    """She may not write in this group for now."""

    def __init__(self) -> None:
        super().__init__("she is muted in that group")


class OutcomeUnknown(ChannelError):
    """The message may or may not have arrived."""


class NeedsOwner(ChannelError):
    """Only the owner can fix this, such as a wrong token or an expired login."""


@dataclass(frozen=True)
class Capabilities:
    """What a platform supports, and how fast it may be written to."""

    seconds_between_sends: float = 1
    seconds_between_group_sends: float = 1
    burst_seconds: float = 1.5
    """The quiet time that ends a burst of messages."""
    max_bubbles: int = 1
    """Into how many short messages a chatty reply may be broken."""
    has_buttons: bool = False
    seconds_between_drafts: float | None = None
    """None where a reply cannot be shown as it grows."""
    seconds_between_typing: float | None = None
    """None where there is no typing indicator."""
    voice_codec: Codec | None = None
    """None where a bot cannot send voice notes."""


class Store(Protocol):
    """A channel's own durable values, such as a cursor."""

    async def get(self, name: str) -> str | None: ...

    async def set(self, name: str, value: str) -> None: ...


@dataclass(frozen=True)
class Listener:
    """The service's callbacks, which a channel calls while it listens."""

    accept: Callable[[Incoming], Awaitable[None]]
    """Returns once the message is stored: acknowledge it only then. Repeats are harmless.
    Let it finish also if the connection is lost meanwhile."""
    connected: Callable[[], None]
    """Messages can be sent from now until `listen` ends."""


class Channel:
    """The base class of a platform. It tries each call once: the service retries and paces."""

    capabilities = Capabilities()

    async def listen(self, listener: Listener) -> None:
        """Pass on messages, in order and never her own, for as long as one connection lasts.

        Raise a `ChannelError` when it is lost; the service calls again after a pause.
        """
        raise NotImplementedError

    def render(self, markdown: str) -> Sequence[str]:
        """A reply in this platform's markup, in parts that each fit one message."""
        raise NotImplementedError

    async def send(self, message: Outgoing) -> Receipt:
        """Raise the `ChannelError` that fits. The message is kept after `NeedsOwner` too."""
        raise NotImplementedError

    def private_chat(self, user: str) -> str:
        """The `chat` of a user's private messages."""
        return user

    async def download(self, attachment: Attachment, max_bytes: int) -> bytes:
        """Raise a `ChannelError`: `TooLarge` as soon as it passes `max_bytes`."""
        raise Undeliverable("this channel has no files")

    async def look_up(self, chat: str, message_id: str) -> Quote | None:
        """Fetch a quoted message, where the platform can."""
        return None

    async def is_muted(self, chat: str) -> bool:
        """Whether a reply in this group would be refused, so that none is paid for."""
        return False

    async def is_admin(self, chat: str, user: str) -> bool:
        """Whether this user owns or administers the group. False if the platform does not say."""
        return False

    async def group_name(self, group: str) -> str:
        """Empty if the platform does not say. It may raise a `ChannelError`."""
        return ""

    async def accept_request(self, request: Request) -> None:
        """Raise a `ChannelError` if it is not accepted."""
        raise Undeliverable("this channel has no requests")

    async def show_typing(self, chat: str) -> None:
        """Called every `seconds_between_typing` while she works on a reply."""

    async def show_draft(self, chat: str, draft: str, markdown: str) -> None:
        """Show the whole reply so far, in place of the last draft with this key."""

    async def close(self) -> None:
        """Release connections."""
