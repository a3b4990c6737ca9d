"""The timeline's entries, each given once."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence

from xiaoman.channels.terminal import API, TERMINAL
from xiaoman.mood.stage import WINDOWS, channel_of
from xiaoman.session.backlog import is_unheard
from xiaoman.web.window.steps import steps_of
from xiaoman_harness.messages import INTERRUPTED, Json, new_id
from xiaoman_memory import timeline
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import Received
from xiaoman_memory.timeline import Said, Spoken

HISTORY, MOST_AT_ONCE = 50, 200


def entry(who: str, text: str, channel: str, at: float, number: str = "") -> Json:
    fields = {"who": who, "text": text, "channel": channel, "at": at, "files": [], "call": False}
    return {"type": "entry", "id": f"{who}-{number or new_id()}", **fields}


class Entries:
    def __init__(self, is_command: Callable[[str], bool], with_steps: bool) -> None:
        self._is_command, self._with_steps = is_command, with_steps
        self._heard, self._spoken = 0, 0
        self._hers: deque[tuple[float, str]] = deque(maxlen=MOST_AT_ONCE)
        self._unfinished: Spoken | None = None
        """Her message whose steps have not all ended."""
        self._on_a_call = False
        self.last_channel = ""
        """Where the owner last wrote."""

    def history(self, db: Connection) -> list[Json]:
        return self._lasting(self.new(db))[-HISTORY:]

    def past(self, db: Connection, said: Sequence[Said]) -> list[Json]:
        """A stretch of the timeline, from anywhere in it."""
        for message in timeline.last_heard(db, said[0].at) if said else ():
            self._follow(message)
        return self._lasting(self._frames(db, said))

    def new(self, db: Connection) -> list[Json]:
        heard = timeline.heard(db, self._heard, MOST_AT_ONCE)
        # A voice note is shown once it is text.
        heard = list(
            itertools.takewhile(lambda m: m.state != "waiting" or not is_unheard(m), heard)
        )
        spoken = timeline.spoken(db, self._spoken, MOST_AT_ONCE)
        self._heard = max([self._heard, *(each.id for each in heard)])
        self._spoken = max([self._spoken, *(each.id for each in spoken)])
        again = self._steps(db, self._unfinished) if self._unfinished else []
        return again + self._frames(db, timeline.in_order(heard, spoken))

    def unshown(self, message: str) -> str:
        """What a message from the outbox adds to the entries so far."""
        for _, text in reversed(self._hers):
            if f"{message}\n\n".startswith(f"{text}\n\n"):
                return message.removeprefix(text).strip()
        return message

    def _lasting(self, frames: list[Json]) -> list[Json]:
        """Without commands, since their answers are not kept."""
        return [f for f in frames if f.get("who") != "owner" or not self._is_command(f["text"])]

    def _frames(self, db: Connection, said: Sequence[Said]) -> list[Json]:
        frames = []
        for each in said:
            if isinstance(each, Received):
                frames += self._owners(each)
            else:
                frames += self._her(each) + self._steps(db, each)
        return frames

    def _follow(self, message: Received) -> None:
        if "task" not in message.extras and message.channel != API:
            self.last_channel = channel_of(message)
            self._on_a_call = message.extras.get("spoken") == "call"

    def _owners(self, message: Received) -> list[Json]:
        self._follow(message)
        extras = message.extras
        sent = [each["name"] or each["kind"] for each in extras.get("attachments", ())]
        fields = entry("owner", message.text, channel_of(message), message.at, str(message.id))
        fields |= {"files": extras.get("files", sent), "call": extras.get("spoken") == "call"}
        return [fields] if fields["text"] or fields["files"] else []

    def _her(self, spoken: Spoken) -> list[Json]:
        text, channel = spoken.text.removesuffix(INTERRUPTED).strip(), spoken.channel.strip("*")
        if not text or (spoken.at, text) in self._hers:
            return []
        self._hers.append((spoken.at, text))
        on_a_call = channel == TERMINAL and self._on_a_call
        if channel == TERMINAL and self.last_channel in WINDOWS:
            channel = self.last_channel
        return [entry("her", text, channel, spoken.at, str(spoken.id or "")) | {"call": on_a_call}]

    def _steps(self, db: Connection, spoken: Spoken) -> list[Json]:
        if steps := steps_of(db, spoken) if self._with_steps else []:
            self._unfinished = None if all(step["outcome"] for step in steps) else spoken
        return steps
