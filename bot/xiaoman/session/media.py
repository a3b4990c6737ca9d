"""Downloads attachments within a size limit, and stores them under safe names."""

import asyncio
import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from xiaoman.feature import Turn
from xiaoman.workspace.files.workspace import ATTACHMENT, OWNERS_FILES
from xiaoman_adapters.channel import Attachment, Channel, ChannelError, MediaKind, TryLater
from xiaoman_harness.clock import Clock
from xiaoman_harness.messages import as_foreign
from xiaoman_harness.policy import Intent
from xiaoman_harness.retry import backoff
from xiaoman_harness.tools import Tool, ToolFailure
from xiaoman_memory.inbox import StoredAttachment

MAX_MEGABYTES = 30
SECONDS_FOR_A_FILE = 120
TRIES = 3
FILE_NOTE = re.compile(
    rf"^\[They sent the file .*?{ATTACHMENT}([0-9a-f]{{16}})\S*?(\.[A-Za-z0-9]{{1,5}})?\]$", re.M
)
GUESTS_PICTURES = "guests"  # apart, so that a flood of them pushes out nothing of the owner's


class FetchedAttachment(NamedTuple):
    """A stored attachment, as the model gets it."""

    note: str
    """What the model is told."""
    image: str | None = None


async def fetch(
    channel: Channel, attachment: StoredAttachment, folder: Path, clock: Clock, from_owner: bool
) -> FetchedAttachment:
    kind = MediaKind(attachment.kind)
    try:
        data = await download(channel, attachment, clock)
        if from_owner:
            return await asyncio.to_thread(keep, kind, attachment.name, data, folder)
        name = await asyncio.to_thread(store, folder / GUESTS_PICTURES, attachment.name, data)
        return FetchedAttachment("", image=f"{GUESTS_PICTURES}/{name}")
    except (ChannelError, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error) or "it took too long"
        return FetchedAttachment(f"[They sent a {kind} that could not be fetched: {reason}]")


def keep(kind: MediaKind, name: str, data: bytes, folder: Path) -> FetchedAttachment:
    if kind is MediaKind.IMAGE:
        return FetchedAttachment("", image=store(folder, name, data))
    name, stored = safe_name(name), store(folder / OWNERS_FILES, name, data)
    note = f"[They sent the file {name}, {len(data):,} bytes. Its path is {ATTACHMENT}{stored}]"
    return FetchedAttachment(as_foreign(note))  # anyone may have named it


def files_without_names(note: str) -> list[str]:
    """A line for each file of a message's note, with nothing that a stranger could word."""
    return [
        f"[They sent the file {ATTACHMENT}{digest}{suffix}]"
        for digest, suffix in FILE_NOTE.findall(note)
    ]


def has_attachment(turn: Turn) -> bool:
    """Whether a file that the owner sent is in the prompt, or comes with this turn."""
    notes = turn.earlier_notes + [note for each in turn.messages for note in each.notes]
    kinds = (file.kind for each in turn.messages for file in each.attachments)
    return MediaKind.FILE in kinds or any(map(FILE_NOTE.search, notes))


def for_attachments(reader: Tool) -> Tool:
    """Restricts a bound tool with a `path` to the files that the owner has sent."""

    async def intent(path: str, **others: object) -> Intent:
        if not path.startswith(ATTACHMENT):
            raise ToolFailure(f"here you can read only a file that was sent: {ATTACHMENT}…")
        assert reader.intent
        return await reader.intent(path=path, **others)

    return reader._replace(intent=intent)


def store(folder: Path, name: str, data: bytes) -> str:
    """Named by its content, so that no file can take another's place."""
    path = folder / f"{hashlib.sha256(data).hexdigest()[:16]}-{safe_name(name)}"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path.name


def safe_name(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[^\w.-]+", "_", last)[-50:].strip("._") or "file"


async def download(channel: Channel, stored: StoredAttachment, clock: Clock) -> bytes:
    attachment = Attachment(MediaKind(stored.kind), stored.source, stored.name, stored.transcript)
    async with asyncio.timeout(SECONDS_FOR_A_FILE):
        for attempt in range(1, TRIES):
            try:
                return await channel.download(attachment, MAX_MEGABYTES * 2**20)
            except TryLater:
                await clock.sleep(backoff(attempt, longest=10, first=2))
        return await channel.download(attachment, MAX_MEGABYTES * 2**20)
