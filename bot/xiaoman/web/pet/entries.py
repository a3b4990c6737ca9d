"""The timeline's entries, each given once."""

import itertools
from collections import deque
from collections.abc import Callable

from xiaoman.channels.terminal import API, TERMINAL
from xiaoman.mood.stage import PET, channel_of
from xiaoman.session.backlog import is_unheard
from xiaoman_harness.messages import Json, new_id
from xiaoman_memory import timeline
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import Received
from xiaoman_memory.timeline import Spoken

HISTORY, MOST_AT_ONCE = 50, 200


def entry(who: str, text: str, channel: str, at: float, number: str = "") -> Json:
    fields = {"who": who, "text": text, "channel": channel, "at": at, "files": []}
    return {"type": "entry", "id": f"{who}-{number or new_id()}", **fields}


class Entries:
    def __init__(self, is_command: Callable[[str], bool]) -> None:
        self._is_command = is_command
        self._heard, self._spoken = 0, 0
        self._hers: deque[tuple[float, str]] = deque(maxlen=MOST_AT_ONCE)
        self.last_channel = ""
        """Where the owner last wrote."""

    def history(self, db: Connection) -> list[Json]:
        """Without commands, since their answers are not kept."""
        kept = (e for e in self.new(db) if e["who"] == "her" or not self._is_command(e["text"]))
        return list(kept)[-HISTORY:]

    def new(self, db: Connection) -> list[Json]:
        heard = timeline.heard(db, self._heard, MOST_AT_ONCE)
        # A voice note is shown once it is text.
        heard = list(
            itertools.takewhile(lambda m: m.state != "waiting" or not is_unheard(m), heard)
        )
        spoken = timeline.spoken(db, self._spoken, MOST_AT_ONCE)
        self._heard = max([self._heard, *(each.id for each in heard)])
        self._spoken = max([self._spoken, *(each.id for each in spoken)])
        merged: list[Received | Spoken] = [*heard, *spoken]
        entries = [
            self._owners(each) if isinstance(each, Received) else self._her(each)
            for each in sorted(merged, key=lambda each: each.at)
        ]
        return [each for each in entries if each and (each["text"] or each["files"])]

    def unshown(self, message: str) -> str:
        """What a message from the outbox adds to the entries so far."""
        for _, text in reversed(self._hers):
            if f"{message}\n\n".startswith(f"{text}\n\n"):
                return message.removeprefix(text).strip()
        return message

    def _owners(self, message: Received) -> Json:
        extras, channel = message.extras, channel_of(message)
        if "task" not in extras and channel != API:
            self.last_channel = channel
        sent = [each["name"] or each["kind"] for each in extras.get("attachments", ())]
        fields = entry("owner", message.text, channel, message.at, str(message.id))
        return fields | {"files": extras.get("files", sent)}

    def _her(self, spoken: Spoken) -> Json | None:
        text, channel = spoken.text.removesuffix("[interrupted]").strip(), spoken.channel.strip("*")
        if (spoken.at, text) in self._hers:
            return None
        self._hers.append((spoken.at, text))
        if channel == TERMINAL and self.last_channel == PET:
            channel = PET
        return entry("her", text, channel, spoken.at, str(spoken.id or ""))
