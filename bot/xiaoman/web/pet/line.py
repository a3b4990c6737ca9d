"""The socket itself, and the messages that the owner sends through it."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import Base64Bytes, BaseModel, Field, ValidationError

from xiaoman.app import Service
from xiaoman.channels.terminal import TERMINAL
from xiaoman.errors import UserError
from xiaoman.feature import Parts
from xiaoman.mood.stage import PET
from xiaoman.phrases import say
from xiaoman.session import media
from xiaoman.session.notes import MOST_ATTACHMENTS
from xiaoman.session.replies import Answer, Notice
from xiaoman.web.conversing import LONGEST_MESSAGE
from xiaoman.web.pet.window import Window
from xiaoman_adapters.channel import MediaKind
from xiaoman_harness.messages import Json
from xiaoman_memory import timeline
from xiaoman_memory.errors import StorageError

MOST_BYTES = media.MAX_MEGABYTES * 2**20
LIMITS = {"files": MOST_ATTACHMENTS, "bytes": MOST_BYTES, "characters": LONGEST_MESSAGE}
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
SECONDS_BETWEEN_PINGS = 60  # a laptop that has gone to sleep must not go on taking reminders


class File(BaseModel):
    name: str
    data: Base64Bytes


class Sent(BaseModel):
    key: str = Field(min_length=1, max_length=64)
    text: str = ""
    files: list[File] = []
    late: bool = False
    """It was written while the client was offline, so it approves nothing."""


async def pet_line(service: Service, request: web.Request) -> web.StreamResponse:
    socket = web.WebSocketResponse(max_msg_size=MOST_BYTES * 2, heartbeat=SECONDS_BETWEEN_PINGS)
    await socket.prepare(request)
    window = Window(service, socket)
    desk = Desk(service.parts, window)

    async def keep_up() -> None:
        try:
            await window.keep_up(LIMITS)
        finally:
            await socket.close(code=WSCloseCode.INTERNAL_ERROR)  # the pet connects again

    tasks = [asyncio.create_task(keep_up())]
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: [task.cancel() for task in tasks])
        async for frame in socket:
            try:
                data = frame.data if frame.type is WSMsgType.TEXT else ""
                sent = await asyncio.to_thread(Sent.model_validate_json, data)
            except ValidationError:
                await socket.close(code=WSCloseCode.UNSUPPORTED_DATA)
            else:
                tasks[:] = [task for task in tasks if not task.done()]
                tasks.append(asyncio.create_task(desk.take(sent)))
    return socket


@dataclass(frozen=True)
class Desk:
    parts: Parts
    window: Window
    _in_order: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def take(self, sent: Sent) -> None:
        """It waits for the answer, which the window shows, so that no outbox takes it."""
        parts, key, waiter = self.parts, f"{PET}:{sent.key}", None
        with contextlib.ExitStack() as stack:
            try:
                async with self._in_order:
                    if not await parts.database.read(timeline.is_stored, TERMINAL, key):
                        self._check(sent)
                        folder = parts.settings.home.media
                        extras = await asyncio.to_thread(_extras, sent, folder)
                        waiter = stack.enter_context(parts.replies.waiting(key, streams=False))
                        await asyncio.shield(parts.accept_local(TERMINAL, key, sent.text, extras))
            except (UserError, StorageError, OSError) as error:
                text = say(self.window.language, "mood.not_stored", reason=error)
                self.window.show({"type": "refused", "key": sent.key, "text": text})
                return
            self.window.show({"type": "stored", "key": sent.key})
            while waiter and not isinstance(update := await waiter.updates.get(), Answer):
                if isinstance(update, Notice):
                    self.window.tell(update.text)

    def _check(self, sent: Sent) -> None:
        language, size = self.window.language, sum(len(file.data) for file in sent.files)
        if not (sent.text.strip() or sent.files):
            raise UserError(say(language, "mood.empty"))
        if len(sent.text) > LONGEST_MESSAGE:
            raise UserError(say(language, "mood.too_long", characters=LONGEST_MESSAGE))
        if len(sent.files) > MOST_ATTACHMENTS or size > MOST_BYTES:
            limits = {"files": MOST_ATTACHMENTS, "megabytes": media.MAX_MEGABYTES}
            raise UserError(say(language, "mood.too_many_files", **limits))


def _extras(sent: Sent, folder: Path) -> Json:
    """Its files are kept in `folder`."""
    kept = []
    for file in sent.files:
        kind = MediaKind.IMAGE if file.name.lower().endswith(PICTURES) else MediaKind.FILE
        kept.append(media.keep(kind, file.name, file.data, folder))
    extras = {
        "via": PET,
        "late": sent.late,
        "files": [media.safe_name(file.name) for file in sent.files],
        "images": [each.image for each in kept if each.image],
        "notes": [each.note for each in kept if each.note],
    }
    return {name: value for name, value in extras.items() if value}
