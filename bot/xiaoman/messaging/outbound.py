"""Turns a reply into outbox rows: rendered for its channel, in as many parts as it needs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from xiaoman.messaging.connection import ChannelConnection
from xiaoman_adapters.channel import Button, Channel, NeedsOwner
from xiaoman_adapters.markdown import bubbles
from xiaoman_harness.messages import new_id
from xiaoman_memory.outbox import OutboxMessage, StoredButton

BUTTON_BYTES = 64


class Destination(NamedTuple):
    """One chat on one channel."""

    channel: str
    chat: str
    in_group: bool = False
    quotes: str | None = None
    """In a group: the message that is answered."""
    mention: tuple[str, str] | None = None
    """In a group: the id and the name of a member to notify."""


class OutgoingReply(NamedTuple):
    """A reply in Markdown, before it is rendered for a channel."""

    markdown: str
    buttons: Sequence[Button] = ()
    chatty: bool = False
    """It may go as a few short bubbles."""
    unasked: bool = False
    draft: str | None = None


async def rows_for(
    connections: Mapping[str, ChannelConnection], to: Destination, reply: OutgoingReply, now: float
) -> list[OutboxMessage]:
    channel = await _channel(connections.get(to.channel))
    if channel is None:  # it is off for now; the reply waits, as it is
        key = f"{new_id()}-0"
        return [OutboxMessage(key, to.channel, to.chat, reply.markdown, now, unrendered=True)]
    can = channel.capabilities
    pieces = [reply.markdown]
    if reply.chatty and not reply.draft:
        pieces = bubbles(reply.markdown, can.max_bubbles)
    # Markdown that renders to nothing, such as a lone rule, is still her answer.
    parts = [part for piece in pieces for part in channel.render(piece)] or ["…"]
    gap = can.seconds_between_group_sends if to.in_group else can.seconds_between_sends
    buttons = stored_buttons(reply.buttons) if can.has_buttons and _fit(reply.buttons) else []
    batch = new_id()
    return [
        OutboxMessage(
            f"{batch}-{number}",
            to.channel,
            to.chat,
            part,
            now,
            unasked=reply.unasked,
            gap=gap if number or reply.unasked else None,
            draft=reply.draft if number == 0 else None,
            quotes=to.quotes if number == 0 else None,
            mention=to.mention if number == 0 else None,
            buttons=buttons if number == len(parts) - 1 else (),
        )
        for number, part in enumerate(parts)
    ]


def stored_buttons(buttons: Sequence[Button]) -> list[StoredButton]:
    return [StoredButton(button.label, button.says) for button in buttons]


def batch_of(row: OutboxMessage) -> str:
    """The same for all the parts of one reply."""
    return row.key.partition("-")[0]


def _fit(buttons: Sequence[Button]) -> bool:
    return all(len(button.says.encode()) <= BUTTON_BYTES for button in buttons)


async def _channel(connection: ChannelConnection | None) -> Channel | None:
    try:
        return await connection.channel() if connection else None
    except NeedsOwner:
        return None
