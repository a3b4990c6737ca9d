"""What a card and its lore add to one turn. Nothing that is still in the prompt is said again."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from random import Random

from xiaoman.character import budget
from xiaoman.character.active import ActiveCharacter
from xiaoman.character.lore import LoreScan, LoreState, RecentMessages
from xiaoman.i18n import say
from xiaoman_harness.messages import AssistantMessage, Message, UserMessage

REPEAT_DIRECTIONS_AFTER = 10  # turns

# Macros make a text differ from one writing to the next, so each carries a label to find it by.
LORE_LABEL = re.compile(r"^\[lore (\w{8})\]", re.MULTILINE)
DIRECTIONS_LABEL = re.compile(r"^\[role (\w{8})\]", re.MULTILINE)


def directions_note(
    active: ActiveCharacter, live: Sequence[Message], chat: str, now: datetime
) -> str:
    """The card's directions, again once they have drifted far back or another card has come."""
    age, written = _last_directions(live)
    if not (active.directions or written):
        return ""
    name, language = active.character.name, active.macros.language
    label = hashlib.sha256((name + active.directions).encode()).hexdigest()[:8]
    if written == label and (age < REPEAT_DIRECTIONS_AFTER or not active.directions):
        return ""
    text = active.macros._replace(chat=chat, now=now).expand(active.directions)
    text = budget.clip(text, int(active.window * budget.DIRECTIONS))
    text = text or say(language, "character.no_directions", name=name)
    return f"[role {label}] {say(language, 'character.directions', text=text)}"


def lore_note(
    active: ActiveCharacter,
    state: LoreState,
    said: str,
    live: Sequence[Message],
    chat: str,
    now: datetime,
) -> str:
    """Moves `state` on by one turn."""
    spoken = [m for m in live if isinstance(m, UserMessage | AssistantMessage) and m.text]
    reply = spoken[-1].text if spoken and isinstance(spoken[-1], AssistantMessage) else ""
    messages = RecentMessages(said, reply, [message.text for message in spoken])
    random = Random(f"{chat} {state.turn} {now}")
    hers = [entry for entry in active.entries if entry.is_for(active.character.names)]
    entries = LoreScan(state, messages, active.matcher, random).advance(hers)
    if not entries:
        return ""
    written = {id for note in _notes(live) for id in LORE_LABEL.findall(note)}
    macros = active.macros._replace(chat=chat, now=now)
    texts = [(entry, f"[lore {entry.id}] {macros.expand(entry.content)}") for entry in entries]
    fitting = budget.fit_lore(texts, int(active.window * budget.LORE))
    return "\n".join(text for entry, text in fitting if entry.id not in written)


def _last_directions(live: Sequence[Message]) -> tuple[int, str]:
    for age, note in enumerate(reversed(_notes(live)), start=1):
        if note and (label := DIRECTIONS_LABEL.search(note)):
            return age, label[1]
    return 0, ""


def _notes(live: Sequence[Message]) -> list[str]:
    return [message.note for message in live if isinstance(message, UserMessage)]
