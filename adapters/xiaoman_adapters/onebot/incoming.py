"""Turns an event into an `Incoming`, asking the peer for what the event only names."""

import re
from typing import Any

from xiaoman_adapters.channel import ChannelError, Incoming, Quote
from xiaoman_adapters.onebot.events import Event, Json, Segment, is_group, read_event
from xiaoman_adapters.onebot.link import Link
from xiaoman_adapters.onebot.segments import POKE, attachments_of, retold, text_of

LOOK_UP_SECONDS = 5  # later messages wait meanwhile
FORWARDS_PER_MESSAGE = 5
FORWARD_DEPTH = 3
OFFICIAL_BOTS = (range(2854196301, 2854216400), range(3889000000, 3890000000))

_NUMBER = re.compile(r"-?[0-9]{1,20}")


async def read_incoming(event: Event, link: Link) -> Incoming | None:
    """None for her own messages and for notices that say nothing to her."""
    if not _NUMBER.fullmatch(event.author) or event.author == link.self_id:
        return None
    if event.post_type == "message":
        return await _message(event, link)
    if event.notice_type in ("friend_recall", "group_recall"):
        key = f"recall:{event.message_id}"
        return _incoming(event, link, key, "", addressed=False, recalls=event.message_id)
    if event.sub_type == "poke" and event.target_id == link.self_id:
        return _incoming(event, link, f"poke:{event.author}", POKE)
    return None


async def fetch_message(link: Link, chat: str, message_id: str) -> Event | None:
    """Ids repeat and are shared by all chats, so one from another chat is not shown in this."""
    if not _NUMBER.fullmatch(message_id):
        return None
    found = read_event(await _ask(link, "get_msg", {"message_id": int(message_id)}))
    if not (found and found.message):
        return None
    if is_group(chat):  # Lagrange does not say which group
        belongs = found.message_type == "group" and (not found.group or found.chat == chat)
    else:
        hers = found.author == link.self_id and found.target_id in ("", chat)
        belongs = found.message_type != "group" and (hers or found.author == chat)
    return found if belongs else None


def as_quote(message_id: str, event: Event) -> Quote:
    return Quote(message_id, event.author_name, "".join(map(retold, event.message)).strip())


async def _message(event: Event, link: Link) -> Incoming | None:
    said = [s for s in event.message if not (s.type == "at" and s.get("qq") == link.self_id)]
    addressed = not event.group or len(said) < len(event.message)
    attachments, quote = attachments_of(event), None
    if quoted_id := next((part.get("id") for part in said if part.type == "reply"), ""):
        quote = Quote(quoted_id)
        if quoted := await fetch_message(link, event.chat, quoted_id):
            quote = as_quote(quoted_id, quoted)
            addressed = addressed or quoted.author == link.self_id
            attachments += attachments_of(quoted)
    forwards = _Forwards(link, FORWARDS_PER_MESSAGE if addressed else 0)
    words = [await forwards.read(s) if s.type == "forward" else text_of(s) for s in said]
    text = "".join(words).strip()
    if not (text or attachments or quote or len(said) < len(event.message)):
        return None
    return _incoming(
        event,
        link,
        event.message_id,
        text,
        message_id=event.message_id,
        addressed=addressed,
        attachments=attachments,
        quote=quote,
    )


def _incoming(event: Event, link: Link, name: str, text: str, **details: Any) -> Incoming:
    return Incoming(
        key=f"{link.self_id}:{event.chat}:{name}:{event.time:.0f}",  # ids repeat, in time
        chat=event.chat,
        sender=event.author,
        text=text,
        sender_name=event.author_name,
        sent_at=event.time,
        group=event.group,
        from_bot=any(int(event.author) in numbers for numbers in OFFICIAL_BOTS),
        **details,
    )


async def _ask(link: Link, action: str, params: Json) -> Json:
    """Nothing if the peer cannot say: the message itself is still worth handing over."""
    try:
        return await link.call(action, params, LOOK_UP_SECONDS)
    except ChannelError:
        return {}


class _Forwards:
    """Unfolds forwarded chats, with a limited number of calls."""

    def __init__(self, link: Link, calls: int) -> None:
        self._link = link
        self._calls = calls

    async def read(self, forward: Segment, depth: int = 1) -> str:
        nodes = await self._nodes(forward) if depth <= FORWARD_DEPTH else []
        lines = []
        for event in filter(None, map(_node_event, nodes)):
            words = [
                await self.read(part, depth + 1) if part.type == "forward" else retold(part)
                for part in event.message
            ]
            lines.append(f"{event.author_name or event.author}: {''.join(words)}")
        return "\n".join(["[forwarded messages]", *lines])

    async def _nodes(self, forward: Segment) -> list[Any]:
        nodes = forward.data.get("content")
        if not isinstance(nodes, list) and self._calls:
            self._calls -= 1
            data = await _ask(self._link, "get_forward_msg", {"id": forward.get("id")})
            nodes = data.get("messages") or data.get("message")
        return nodes if isinstance(nodes, list) else []


def _node_event(node: Any) -> Event | None:
    """NapCat lists whole messages; the standard, and Lagrange, list `node` segments."""
    match node:
        case {"type": "node", "data": dict(data)}:
            return read_event({"sender": data, "message": data.get("content")})
    return read_event(node)
