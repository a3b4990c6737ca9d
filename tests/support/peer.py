"""What every fake platform offers, so that one test runs against every channel."""

import asyncio
import contextlib
from dataclasses import dataclass

from support.waiting import eventually
from xiaoman_adapters.channel import ChannelError, Listener, MediaKind, NeedsOwner


@dataclass
class Seen:
    """One of her messages as its reader sees it: markup is gone from `text`."""

    chat: str
    """The id of the user or group: `peer.owner`, `peer.stranger` or `peer.group`."""
    text: str = ""
    message_id: str = ""
    file: bytes | None = None
    buttons: tuple[str, ...] = ()
    """Their labels."""
    is_voice: bool = False
    """The file is shown as a voice note."""
    quotes: str = ""
    mentions: tuple[str, ...] = ()


def opus_rate(data):
    """The sample rate that mono Ogg Opus was made from, or None for anything else."""
    head = data[28:47]
    is_mono_opus = data.startswith(b"OggS") and head.startswith(b"OpusHead") and head[9] == 1
    return int.from_bytes(head[12:16], "little") if is_mono_opus else None


@dataclass(frozen=True)
class Media:
    kind: MediaKind
    data: bytes
    name: str = "notes.txt"


@dataclass(frozen=True)
class Said:
    """A user's message. `wire` is whatever the peer needs to deliver it again."""

    message_id: str
    text: str
    wire: object


class Peer:
    """A platform on loopback. Use it as `async with`, for its servers."""

    name: str
    owner: str
    stranger: str
    group: str | None
    """None on a platform without groups."""
    group_name = "<b>观鸟 Club"
    sent: list[Seen]
    admins = ()
    """Of every group."""
    prevents_doubles = False
    """By an idempotency key, or a history that shows her last message."""
    names_doubles = True
    """A send that is dropped as a repeat still gives the first one's id."""
    _lose_answer = _lose_send = False

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        pass

    @property
    def env(self) -> dict[str, str]:
        """The settings that turn this channel on against this peer, the owner included."""
        raise NotImplementedError

    def channel(self, store):
        """The adapter, in this process."""
        raise NotImplementedError

    async def connect(self, service_url=None):
        """Return once the bot listens. With no URL, the bot is the last `channel()`."""
        raise NotImplementedError

    async def say(self, text, user=None, group=None, mention=True, media=None, quote=None) -> Said:
        """Write as `user` (the owner), with a `Media`, quoting a `Said` or a `Seen`.

        While the bot is away, the platform keeps the message as the real one does.
        """
        raise NotImplementedError

    async def redeliver(self, said):
        raise NotImplementedError

    async def drop(self):
        """Cut the connection. Call `connect` to wait for the next one."""
        raise NotImplementedError

    def rate_limit(self, times):
        """Refuse the next sends as too frequent."""
        raise NotImplementedError

    def lose_answer(self):
        """Deliver the next send, but never confirm it."""
        self._lose_answer = True

    def lose_send(self):
        """Cut the connection that carries the next send, before that is delivered."""
        self._lose_send = True

    def texts(self, chat=None):
        return [seen.text for seen in self.sent if chat in (None, seen.chat)]

    async def replies(self, count=1, chat=None):
        """Her texts, once there are `count` of them."""
        await eventually(lambda: len(self.texts(chat)) >= count)
        return self.texts(chat)


class MemoryStore(dict):
    async def get(self, name):
        return super().get(name)

    async def set(self, name, value):
        self[name] = value


class Listening:
    """A channel in this process, listened to as the service does: again after each loss."""

    def __init__(self, peer, store=None):
        self.peer = peer
        self.store = MemoryStore() if store is None else store
        self.deliveries = []
        self.errors = []
        self.is_connected = False
        self.may_store = asyncio.Event()
        """Clear it to hold each `accept` up, as a slow disk does."""
        self.may_store.set()
        self.offered = []

    @property
    def messages(self):
        """The deliveries without repeats."""
        return list({message.key: message for message in self.deliveries}.values())

    async def heard(self, count=1):
        await eventually(lambda: self._task.done() or len(self.messages) >= count)
        if self._task.done():
            self._task.result()
        return self.messages

    async def reconnect(self):
        await self.peer.connect()
        await eventually(lambda: self.is_connected)

    def start(self):
        self.channel = self.peer.channel(self.store)
        self._task = asyncio.create_task(self._listen())

    async def __aenter__(self):
        self.start()
        await self.reconnect()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        self._task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await self._task
        await self.channel.close()

    async def _listen(self):
        while not (self.errors and isinstance(self.errors[-1], NeedsOwner)):
            try:
                await self.channel.listen(Listener(self._accept, self._connected))
            except ChannelError as error:
                self.errors.append(error)
            finally:
                self.is_connected = False
            await asyncio.sleep(0.005)

    async def _accept(self, message):
        self.offered.append(message)
        await self.may_store.wait()
        self.deliveries.append(message)

    def _connected(self):
        self.is_connected = True
