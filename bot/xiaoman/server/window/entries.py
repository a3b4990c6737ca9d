import itertools
from collections import deque
from collections.abc import Callable, Sequence

from xiaoman.messaging.terminal import API, TERMINAL, WINDOWS, channel_of
from xiaoman.server.window.steps import steps_of
from xiaoman.session.backlog import is_untranscribed
from xiaoman_harness.messages import INTERRUPTED, Json, new_id
from xiaoman_memory import inbox, timeline
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.spaces import OWNER
from xiaoman_memory.timeline import Remark, StoredReply, TimelineItem

HISTORY, MOST_AT_ONCE = 50, 200


def entry(who: str, text: str, channel: str, at: float, number: str = "") -> Json:
    fields = {"who": who, "text": text, "channel": channel, "at": at, "files": [], "call": False}
    return {"type": "entry", "id": f"{who}-{number or new_id()}", **fields}


def _names(message: InboxMessage, pictures: Sequence[str]) -> list[str]:
    """Of what came with a message, but for the pictures that are shown."""
    shown = {path.partition("-")[2] for path in pictures}
    if message.files:
        return [name for name in message.files if name not in shown]
    others = (x for x in message.attachments if not (shown and x.kind == "image"))
    return [each.name or each.kind for each in others]


class TimelineReader:
    """Reads the timeline as frames for one window, and returns each entry once."""

    def __init__(
        self, is_command: Callable[[str], bool], for_page: bool, session: str = OWNER
    ) -> None:
        self._is_command, self._for_page, self._session = is_command, for_page, session
        self._last_received, self._last_reply, self._last_remark = 0, 0, 0
        self._shown_texts: deque[tuple[float, str]] = deque(maxlen=MOST_AT_ONCE)
        self._unfinished: StoredReply | None = None
        """Her message whose steps have not all ended."""
        self._unfetched: set[int] = set()
        """The owner's messages whose pictures a turn has yet to fetch."""
        self._on_a_call = False
        self.last_channel, self.last_written = "", 0.0
        """Where the owner last wrote, and when."""

    def history(self, db: Connection) -> list[Json]:
        return self._without_commands(self.new(db))[-HISTORY:]

    def past(self, db: Connection, said: Sequence[TimelineItem]) -> list[Json]:
        """A stretch of the timeline, from anywhere in it."""
        for message in timeline.last_received(db, said[0].at, self._session) if said else ():
            self._note_channel(message)
        return self._without_commands(self._frames(db, said))

    def new(self, db: Connection) -> list[Json]:
        received = timeline.received(db, self._last_received, MOST_AT_ONCE, self._session)
        # A voice note is shown once it is text.
        received = list(
            itertools.takewhile(lambda m: m.state != "waiting" or not is_untranscribed(m), received)
        )
        replies = timeline.replies(db, self._last_reply, MOST_AT_ONCE, self._session)
        remarks = timeline.remarks(db, self._last_remark, MOST_AT_ONCE, self._session)
        self._last_received = max([self._last_received, *(each.id for each in received)])
        self._last_reply = max([self._last_reply, *(each.id for each in replies)])
        self._last_remark = max([self._last_remark, *(each.id for each in remarks)])
        return self._updates(db) + self._frames(db, timeline.in_order(received, replies, remarks))

    def unshown(self, message: str, since: float = 0) -> str:
        """What a message from the outbox adds to the entries from that moment on."""
        for at, text in reversed(self._shown_texts):
            if at >= since and f"{message}\n\n".startswith(f"{text}\n\n"):
                return self.unshown(message.removeprefix(text).strip(), since)
        return message

    def _updates(self, db: Connection) -> list[Json]:
        """What was given before it was complete."""
        unfetched, self._unfetched = self._unfetched, set()
        messages = [inbox.get(db, number) for number in unfetched]
        entries = [frame for message in messages for frame in self._owner_entries(db, message)]
        return entries + (self._steps(db, self._unfinished) if self._unfinished else [])

    def _without_commands(self, frames: list[Json]) -> list[Json]:
        """Without commands, since their answers are not kept."""
        return [f for f in frames if f.get("who") != "owner" or not self._is_command(f["text"])]

    def _frames(self, db: Connection, said: Sequence[TimelineItem]) -> list[Json]:
        frames = []
        for each in said:
            match each:
                case InboxMessage():
                    self._note_channel(each)
                    frames += self._owner_entries(db, each)
                case StoredReply():
                    frames += self._her_entries(each) + self._steps(db, each)
                case Remark():
                    frames += self._remark(each)
        return frames

    def _note_channel(self, message: InboxMessage) -> None:
        if not message.unattended and message.channel != API:
            self.last_channel, self.last_written = channel_of(message), message.at
            self._on_a_call = message.spoken == "call"

    def _owner_entries(self, db: Connection, message: InboxMessage) -> list[Json]:
        pictures = timeline.pictures(db, message) if self._for_page else []
        fields = entry("owner", message.text, channel_of(message), message.at, str(message.id))
        fields |= {"files": _names(message, pictures), "call": message.spoken == "call"}
        if pictures:
            fields["pictures"] = pictures
        elif self._for_page and message.attachments and message.state == "waiting":
            self._unfetched.add(message.id)
        return [fields] if fields["text"] or fields["files"] or pictures else []

    def _her_entries(self, reply: StoredReply) -> list[Json]:
        text, channel = reply.text.removesuffix(INTERRUPTED).strip(), reply.channel.strip("*")
        if not text or (reply.at, text) in self._shown_texts:
            return []
        self._shown_texts.append((reply.at, text))
        on_a_call = channel in (TERMINAL, *WINDOWS) and self._on_a_call
        if channel == TERMINAL and self.last_channel in WINDOWS:
            channel = self.last_channel
        fields = entry("her", text, channel, reply.at, str(reply.id or "")) | {"call": on_a_call}
        return [fields if self._session == OWNER else fields | {"row": reply.id}]

    def _remark(self, remark: Remark) -> list[Json]:
        fields = entry("service", remark.text, remark.channel, remark.at, str(remark.id))
        if remark.file:
            return [fields | {"download": remark.file}] if self._for_page else []
        self._shown_texts.append((remark.at, remark.text.strip()))
        return [fields]

    def _steps(self, db: Connection, reply: StoredReply) -> list[Json]:
        if steps := steps_of(db, reply) if self._for_page else []:
            self._unfinished = None if all(step["outcome"] for step in steps) else reply
        return steps
