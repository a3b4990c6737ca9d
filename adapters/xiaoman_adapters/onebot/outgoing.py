"""Sends one message. OneBot has no idempotency key, so a doubtful one is sought in the history."""

import asyncio
import base64
import time
from collections import deque
from pathlib import Path

from xiaoman_adapters.channel import (
    ChannelError,
    OutcomeUnknown,
    Outgoing,
    Receipt,
    TryLater,
    Undeliverable,
)
from xiaoman_adapters.onebot.events import Event, Json, address, is_group
from xiaoman_adapters.onebot.history import newest
from xiaoman_adapters.onebot.link import Link
from xiaoman_adapters.onebot.segments import text_of
from xiaoman_adapters.uploads import read_upload

SEND_SECONDS = 30
SLOWEST_BYTES_PER_SECOND = 128_000
LARGEST_FILE = 30 * 2**20  # in base64, it must fit NapCat's frame of 50 MB
IN_FLIGHT_SECONDS = 12  # NapCat gives a send up after 10
CLOCK_ERROR_SECONDS = 300
HISTORY_LOOKED_AT = (20, 500)


class Sending:
    def __init__(self) -> None:
        self._confirmed: deque[str] = deque(maxlen=1000)

    async def send(self, link: Link, message: Outgoing) -> Receipt:
        if not message.chat.removeprefix("group:").isdecimal():
            raise Undeliverable(f"{message.chat!r} is not a QQ number")
        receipt = None
        if message.maybe_sent_at is not None and not message.file:
            receipt = await self._find(link, message, message.maybe_sent_at)
        if not receipt and message.file:
            receipt = await _send_file(
                link, message.chat, message.file, bool(message.voice_seconds)
            )
        # As a segment, never as a string: a string is searched for CQ codes.
        receipt = receipt or await _send(link, message.chat, "text", {"text": message.text})
        self._confirmed.append(receipt.message_id)
        return receipt

    async def _find(self, link: Link, message: Outgoing, tried_at: float) -> Receipt | None:
        """The earlier try, if the history shows that it arrived."""
        in_flight = min(tried_at + IN_FLIGHT_SECONDS - time.time(), IN_FLIGHT_SECONDS)
        receipt = await self._look(link, message, tried_at)
        if in_flight > 0 and not receipt:
            await asyncio.sleep(in_flight)
            receipt = await self._look(link, message, tried_at)
        return receipt

    async def _look(self, link: Link, message: Outgoing, tried_at: float) -> Receipt | None:
        events = await _history(link, message.chat, tried_at)
        for copy in reversed(self._copies(link, events, message.text)):
            # The clocks may differ. But an older copy that someone has answered is another reply.
            if copy.time >= tried_at - (CLOCK_ERROR_SECONDS if copy is events[-1] else 2):
                return Receipt(copy.message_id)
        return None

    def _copies(self, link: Link, events: list[Event], text: str) -> list[Event]:
        """Her messages with this text, but for those known to be other sends."""
        return [
            event
            for event in events
            if event.author == link.self_id
            and event.message_id not in self._confirmed
            and "".join(map(text_of, event.message)).split() == text.split()
        ]


async def _history(link: Link, chat: str, back_to: float) -> list[Event]:
    events: list[Event] = []
    try:
        for count in HISTORY_LOOKED_AT:
            events = await newest(link, chat, count)
            if len(events) < count // 2 or events[0].time < back_to:
                break
    except ChannelError as error:
        if link.lost or isinstance(error, OutcomeUnknown):
            raise TryLater("the QQ peer does not answer") from error
    return events


async def _peer_name(link: Link) -> str:
    try:
        return str((await link.call("get_version_info", {})).get("app_name")).lower()
    except ChannelError:
        return ""


async def _send(link: Link, chat: str, kind: str, data: Json, extra_seconds: float = 0) -> Receipt:
    action = "send_group_msg" if is_group(chat) else "send_private_msg"
    params = address(chat) | {"message": [{"type": kind, "data": data}]}
    answer = await link.call(action, params, SEND_SECONDS + extra_seconds)
    return Receipt(str(answer.get("message_id") or ""))


async def _send_file(link: Link, chat: str, file: Path, is_voice: bool) -> Receipt:
    upload = await read_upload(file, LARGEST_FILE)
    seconds = len(upload.data) / SLOWEST_BYTES_PER_SECOND
    source = "base64://" + (await asyncio.to_thread(base64.b64encode, upload.data)).decode()
    if is_voice or upload.is_picture:
        return await _send(link, chat, "record" if is_voice else "image", {"file": source}, seconds)
    if "lagrange" in await _peer_name(link):  # which uploads only from its own disk
        source = str(file)
    action = "upload_group_file" if is_group(chat) else "upload_private_file"
    params = address(chat) | {"file": source, "name": file.name}
    await link.call(action, params, SEND_SECONDS + seconds)
    return Receipt()
