"""The contract between the service and a chat platform."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Protocol


class MediaKind(StrEnum):
    IMAGE = "image"
    VOICE = "voice"
    FILE = "file"


class Codec(StrEnum):
    """Of a voice note. Each value is its file's suffix."""

    OPUS = "ogg"
    SILK = "silk"


@dataclass(frozen=True)
class Attachment:
    """Named, not yet fetched: a stranger's file is never downloaded, and no ack waits for one."""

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


@dataclass(frozen=True)
class Incoming:
    key: str
    """The same for each delivery of this message, and for no other on this channel."""
    chat: str
    """Where a reply goes. Only the channel reads it."""
    sender: str
    text: str
    """Plain text, without the mention of her."""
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
    """This is no message: its sender took back the one with this `message_id`."""


@dataclass(frozen=True)
class Button:
    label: str
    says: str
    """A press arrives as a message with this text, from the one who pressed. 64 bytes at most."""


@dataclass(frozen=True)
class Outgoing:
    """One message on the platform."""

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
    """When an earlier try began whose outcome is unknown. Prevent a double where the platform can
    (an idempotency key, a look at the history); else send it again: a loss would be worse."""


@dataclass(frozen=True)
class Receipt:
    message_id: str = ""
    """Empty if the platform took the message without confirming it."""


class ChannelError(Exception):
    """Its text is shown to the owner, so it names the cause and holds no secret."""


class TryLater(ChannelError):
    """Certainly not sent, and worth another try."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class WindowShut(ChannelError):
    """Not sent: the platform takes nothing for this chat until its user writes again."""


class Undeliverable(ChannelError):
    """Not sent, and another try would end the same way."""


class TooLarge(Undeliverable):
    def __init__(self, max_bytes: int) -> None:
        super().__init__(f"the file is larger than {max_bytes:,} bytes")


class OutcomeUnknown(ChannelError):
    """It may or may not have arrived."""


class NeedsOwner(ChannelError):
    """Reconnecting cannot help: a wrong token, an expired login."""


@dataclass(frozen=True)
class Capabilities:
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
    """What a channel tells the service while it listens."""

    accept: Callable[[Incoming], Awaitable[None]]
    """Returns once the message is stored: acknowledge it only then. Repeats are harmless.
    Let it finish also if the connection is lost meanwhile."""
    connected: Callable[[], None]
    """Messages can be sent from now until `listen` ends."""


class Channel:
    """A platform. It tries each thing once: retrying and pacing are the service's job."""

    capabilities = Capabilities()

    async def listen(self, listener: Listener) -> None:
        """Hand over messages, in order and never her own, for the life of one connection.

        Raise a `ChannelError` when it is lost; the service calls again after a pause.
        """
        raise NotImplementedError

    def render(self, markdown: str) -> Sequence[str]:
        """A reply in this platform's markup, in parts that each fit one message."""
        raise NotImplementedError

    async def send(self, message: Outgoing) -> Receipt:
        """Raise the `ChannelError` that fits. After `NeedsOwner` too, the message keeps."""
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

    async def show_typing(self, chat: str) -> None:
        """Called every `seconds_between_typing` while she works on a reply."""

    async def show_draft(self, chat: str, draft: str, markdown: str) -> None:
        """Show the whole reply so far, in place of the last draft with this key."""

    async def close(self) -> None:
        """Release connections."""
