import asyncio
import contextlib
from collections import deque
from dataclasses import asdict
from enum import Enum, auto

from aiohttp import web

from xiaoman import character
from xiaoman.app import Service
from xiaoman.downloads import Progress
from xiaoman.features.mood.emotions import EMOTIONS, GESTURES
from xiaoman.i18n import Language
from xiaoman.messaging.events import (
    Answered,
    Forgot,
    JobChanged,
    MessageReceived,
    ReplyCut,
    ServiceEvent,
    StepBegan,
    StoryChanged,
    TakenBack,
)
from xiaoman.messaging.language import choose_language
from xiaoman.messaging.storage_alerts import words_for_damage
from xiaoman.messaging.terminal import PAGE, PET, as_text, channel_of
from xiaoman.modes import modes
from xiaoman.server.window.asks import open_asks
from xiaoman.server.window.entries import TimelineReader, entry
from xiaoman.server.window.incoming import LIMITS
from xiaoman.server.window.story import StoryReader, described, last_exchange
from xiaoman_adapters.channel import Outgoing
from xiaoman_harness.messages import Json
from xiaoman_memory import inbox, sessions, stories
from xiaoman_memory.database import Connection
from xiaoman_memory.errors import DamagedError
from xiaoman_memory.spaces import OWNER, is_with_owner

SECONDS_BETWEEN_MOODS = 60
ASKS_REMEMBERED = 50
STATES = ("mode", "asks", "mood", "activity", "exchange")


class Refresh(Enum):
    """What a window must read from the database again."""

    NEW_ENTRIES = auto()
    ALL = auto()
    ALL_AFTER_REMOVAL = auto()


class ChatWindow:
    """Keeps one open window up to date. It reads stored messages back, so none comes twice."""

    def __init__(self, service: Service, socket: web.WebSocketResponse, via: str) -> None:
        self.via = via
        self._service, self._socket = service, socket
        self._feed = service.mood.feed
        self._frames: asyncio.Queue[Json | Refresh] = asyncio.Queue()
        self._entries = TimelineReader(service.commands.is_command, for_page=via == PAGE)
        self._states: dict[str, Json] = {}
        self._asked: deque[str] = deque(maxlen=ASKS_REMEMBERED)
        """A card may be answered before the outbox brings the same question."""
        self._reading = asyncio.Lock()
        self._as_terminal: contextlib.ExitStack | None = None
        self._owner_waits = False
        self._is_visible = via == PET
        self.language: Language = service.settings.language

    def show(self, frame: Json) -> None:
        if frame["type"] == "activity":  # her words so far come before what she does next
            self._frames.put_nowait(Refresh.NEW_ENTRIES)
        self._frames.put_nowait(frame)

    def show_notice(self, text: str, channel: str) -> None:
        self.show(entry("service", text, channel, self._now()))

    def set_visible(self, is_visible: bool) -> None:
        self._is_visible = is_visible
        self._frames.put_nowait(Refresh.NEW_ENTRIES)

    async def run(self) -> None:
        with (
            contextlib.suppress(ConnectionError),
            self._feed.watching(self.show, shows_mood=self.via == PET),
            self._service.events.listening(self._on_event),
            self._service.announcer.listening(lambda: self._frames.put_nowait(Refresh.NEW_ENTRIES)),
            contextlib.ExitStack() as stack,
        ):
            stack.callback(self._receive_reminders, False)
            stack.callback(asyncio.create_task(self._refresh_mood()).cancel)
            try:
                await self._follow()
            except DamagedError as error:  # closing would only make the window connect again
                self.show_notice(words_for_damage(self.language, error), "")
            while True:
                if not isinstance(frame := await self._frames.get(), Refresh):
                    await self._send(frame)

    async def _follow(self) -> None:
        await self._send_hello()
        while True:
            if (frame := await self._frames.get()) is Refresh.NEW_ENTRIES:
                await self._catch_up()
            elif isinstance(frame, Refresh):
                await self._redraw(forgot=frame is Refresh.ALL_AFTER_REMOVAL)
            elif frame.get("who") == "service":  # `/undo` also tells the model, in the transcript
                if rest := self._entries.unshown(frame["text"]):
                    await self._send(frame | {"text": rest})
            else:
                await self._send(frame)

    async def _redraw(self, forgot: bool) -> None:
        async with self._reading:
            self._states.pop("exchange", None)  # its buttons differ in a story
            await self._send_hello(forgot)

    async def _send_hello(self, forgot: bool = False) -> None:
        database = self._service.database
        await self._feed.load_mood()
        states, story = await database.read(lambda db: (self._read_states(db), stories.current(db)))
        reads = self._service.commands.is_command, self.via == PAGE
        self._entries = (
            StoryReader(*reads, story, self.language) if story else TimelineReader(*reads)
        )
        her = await character.current(
            database, self.language, session=story.key if story else OWNER
        )
        hello = {
            "type": "hello",
            "name": her.name,
            "story": story and described(story, self.language),
            "language": self.language,
            "modes": [{"name": m.name, "title": m.title[self.language]} for m in modes().values()],
            "commands": list(self._service.commands.by_name),
            "emotions": EMOTIONS,
            "gestures": GESTURES,
            "limits": LIMITS,
            "history": await database.read(self._entries.history),
            "forgot": forgot,
        }
        for frame in (hello, *states, self._feed.mood, self._feed.activity):
            await self._send(frame)
        self._receive_reminders(self._owner_is_here)

    def _on_event(self, event: ServiceEvent) -> None:
        match event:
            case MessageReceived(message) if is_with_owner(message.session):
                self._frames.put_nowait(Refresh.NEW_ENTRIES)
            case StepBegan(session) if session == OWNER:
                self._frames.put_nowait(Refresh.NEW_ENTRIES)
            case Answered([*_, last], answer) if is_with_owner(last.session):
                self._frames.put_nowait(Refresh.NEW_ENTRIES)
                if answer.addendum and last.state == "command":  # a turn's is stored
                    self.show_notice(answer.addendum, channel_of(last))
            case JobChanged(job):
                self._frames.put_nowait(Refresh.NEW_ENTRIES)
                self.show({"type": "job", "id": job})
            case Forgot() | TakenBack():
                self._frames.put_nowait(Refresh.ALL_AFTER_REMOVAL)
            case StoryChanged() | ReplyCut():
                self._frames.put_nowait(Refresh.ALL)
            case Progress():
                self.show({"type": "progress", **asdict(event)})

    async def _catch_up(self) -> None:
        async with self._reading:
            read = self._service.database.read
            for frame in await read(lambda db: self._entries.new(db) + self._read_states(db)):
                await self._send(frame)
            self._receive_reminders(self._owner_is_here)
            if self._states["activity"]["state"] in ("idle", "listening"):
                await self._send(self._states["activity"])

    def _read_states(self, db: Connection) -> list[Json]:
        settings, preferences = self._service.settings, sessions.preferences(db, OWNER)
        self.language = choose_language(settings, preferences)
        rows = inbox.open_in(db, stories.owners_session(db))
        self._owner_waits = any(row.state == "waiting" and not row.unattended for row in rows)
        asks = open_asks(db, self.language, settings.home, self._now())
        states: list[Json] = [
            {"type": "mode", "name": preferences.mode},
            {"type": "asks", "open": asks},
        ]
        return [*states, last_exchange(db)]

    async def _send(self, frame: Json) -> None:
        kind = frame["type"]
        if kind == "activity" and frame["state"] in ("idle", "listening"):
            state = "listening" if self._owner_waits else "idle"
            channel = self._entries.last_channel if self._owner_waits else ""
            frame = frame | {"state": state, "channel": channel}
        if kind in STATES:
            if self._states.get(kind) == frame:
                return
            self._states[kind] = frame
        if kind == "asks":
            self._asked.extend({ask["text"] for ask in frame["open"]}.difference(self._asked))
        await self._socket.send_json(frame)

    @property
    def _owner_is_here(self) -> bool:
        """The pet tells whether the owner is at the desk. An open page may be long forgotten."""
        return self._is_visible and self.via in (PET, self._entries.last_channel)

    def _receive_reminders(self, wanted: bool) -> None:
        """Reminders go to an open terminal, so the window counts as one."""
        if wanted and not self._as_terminal:
            self._as_terminal = contextlib.ExitStack()
            self._as_terminal.enter_context(self._service.terminal.attached(self._deliver))
        elif self._as_terminal and not wanted:
            self._as_terminal.close()
            self._as_terminal = None

    async def _deliver(self, message: Outgoing) -> None:
        if self._socket.closed:
            raise ConnectionResetError
        await self._catch_up()
        if message.file and self.via == PAGE:  # it has just been shown as a download
            return
        rest = self._entries.unshown(as_text(message, self.language))
        if rest and not any(text.endswith(rest) for text in self._asked):
            await self._send(entry("service", rest, "", self._now()))

    async def _refresh_mood(self) -> None:
        while True:
            await self._service.clock.sleep(SECONDS_BETWEEN_MOODS)
            self.show(self._feed.mood)

    def _now(self) -> float:
        return self._service.clock.now().timestamp()
