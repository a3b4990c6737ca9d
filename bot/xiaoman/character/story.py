"""A card and its lore in a story, where each text stands at the place that its author chose."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from random import Random
from typing import NamedTuple

from xiaoman.character import budget
from xiaoman.character.active import ActiveCharacter, load
from xiaoman.character.lore import LoreScan, LoreState, RecentMessages
from xiaoman.character.lorebook import Lorebook, LoreEntry, Position
from xiaoman.character.prompt import description_parts, examples_of, fitting
from xiaoman.i18n import Language
from xiaoman_harness.messages import AssistantMessage, Message, UserMessage
from xiaoman_harness.run import Insert
from xiaoman_memory import characters
from xiaoman_memory.characters import LibraryItem
from xiaoman_memory.database import Connection
from xiaoman_memory.stories import Story


class StoryPrompt(NamedTuple):
    """The start of one turn's prompt, and what goes among its messages."""

    system: str
    before_note: list[Insert]
    after_note: list[Insert]
    """At one depth, these follow the author's note."""


def book_entries(db: Connection, story: Story, language: Language) -> tuple[LoreEntry, ...]:
    """Of the stand-alone lorebooks, the constant ones included."""
    books = tuple(x for x in characters.in_use(db, by_owner=True) if x.kind == "lorebook")
    return _entries_of(db, books, language, story.persona_name)


@lru_cache(maxsize=4)
def _entries_of(
    db: Connection, items: tuple[LibraryItem, ...], language: Language, user: str
) -> tuple[LoreEntry, ...]:
    books = (load(db, item, language, user) for item in items)
    return tuple(entry for book in books if isinstance(book, Lorebook) for entry in book.entries)


def story_prompt(
    active: ActiveCharacter,
    books: Sequence[LoreEntry],
    story: Story,
    state: LoreState,
    messages: Sequence[Message],
    now: datetime,
) -> StoryPrompt:
    """Starts the timers of `state` for the entries that fire. This blocks."""
    card, window = active.character.card, active.window
    macros = active.macros._replace(chat=story.key)
    room = max(int(window * budget.CARD), budget.MIN_CARD_TOKENS)
    system, *about = description_parts(card, macros, room)
    examples = fitting(examples_of(card, macros), room - sum(map(budget.cost, (system, *about))))
    room += int(window * (budget.BOOKS + budget.LORE))
    room -= sum(map(budget.cost, (system, *about, *examples)))

    macros = macros._replace(now=now)
    fired = _fired(active, books, state, messages, Random(f"{story.key} {now}"))
    lore = budget.fit_lore(((entry, macros.expand(entry.content)) for entry in fired), room)

    def at(position: Position) -> list[str]:
        return [text for entry, text in lore if entry.position is position]

    def direction(text: str) -> str:
        return budget.clip(macros.expand(text), int(window * budget.DIRECTIONS / 2))

    start = [system, *at(Position.BEFORE_CHARACTER), *about, *at(Position.AFTER_CHARACTER)]
    start += [*at(Position.BEFORE_EXAMPLES), *examples, *at(Position.AFTER_EXAMPLES)]
    note = card.depth_prompt
    after_note = [
        Insert("\n".join(at(Position.AFTER_AUTHORS_NOTE)), story.note_depth),
        Insert(direction(note.text), note.depth, note.role == "assistant"),
        *(
            Insert(text, entry.depth, entry.role == "assistant")
            for entry, text in lore
            if entry.position is Position.AT_DEPTH
        ),
        Insert(direction(card.post_history_instructions)),
    ]
    before_note = [Insert(text, story.note_depth) for text in at(Position.BEFORE_AUTHORS_NOTE)]
    return StoryPrompt(
        "\n\n".join(filter(None, start)), before_note, [each for each in after_note if each.text]
    )


def _fired(
    active: ActiveCharacter,
    books: Sequence[LoreEntry],
    state: LoreState,
    messages: Sequence[Message],
    random: Random,
) -> list[LoreEntry]:
    her, expand = active.character, active.macros.expand
    entries = {entry.id: entry for entry in (*books, *her.card.entries) if entry.usable}
    # Authors use a speaker's name as a key, since SillyTavern scans it with each message.
    speakers = {UserMessage: expand("{{user}}"), AssistantMessage: expand("{{char}}")}
    lines = [f"{speakers[type(m)]}: {m.text}" for m in messages if type(m) in speakers and m.text]
    *earlier, last = lines or [""]
    scan = LoreScan(state, RecentMessages(last, "", earlier), active.matcher, random)
    return scan.fire([entry for entry in entries.values() if entry.is_for(her.names)])
