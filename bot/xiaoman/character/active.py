"""The card and the lorebooks in use, prepared once and cached until the owner changes them."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

from xiaoman.character import budget
from xiaoman.character.card import Card, built_in, parse
from xiaoman.character.keys import KeyMatcher
from xiaoman.character.lorebook import Lorebook, LoreEntry
from xiaoman.character.macros import Macros
from xiaoman.character.prompt import Character, build_character, macros_of
from xiaoman.i18n import Language
from xiaoman_memory import characters, chat_characters, spaces, stories
from xiaoman_memory.characters import LibraryItem, Reach
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.spaces import OWNER
from xiaoman_memory.stories import Story

USER = re.compile(r"\{\{ *user *\}\}|<user>", re.IGNORECASE)


class ActiveCharacter(NamedTuple):
    """The character in use, with her lore, cut to fit one context window."""

    character: Character
    background: str
    """The constant entries of stand-alone lorebooks, for the stable prefix."""
    directions: str
    entries: tuple[LoreEntry, ...]
    """The lore entries that apply only in some turns."""
    macros: Macros
    matcher: KeyMatcher
    window: int


async def current(
    database: Database, language: Language, window: int = budget.MAX_WINDOW, session: str = OWNER
) -> Character:
    """Who she is in the session, cut to her share of a model's `window` of tokens."""
    return (await database.read(active_in, session, language, window)).character


def active_in(db: Connection, session: str, language: Language, window: int) -> ActiveCharacter:
    """The card and lorebooks of a chat or a story. In a story, `{{user}}` is its persona."""
    story = stories.of_session(db, session)
    persona = story.persona_name if story else None
    return _assemble(db, items_in(db, session), language, min(window, budget.MAX_WINDOW), persona)


def items_in(db: Connection, session: str) -> tuple[LibraryItem, ...]:
    """The session's card, unless it is the built-in one, and the lorebooks that reach it."""
    in_use = characters.in_use(db, by_owner=spaces.is_with_owner(session))
    books = [item for item in in_use if item.kind == "lorebook"]
    return (*filter(None, [card_in(db, session)]), *books)


def card_in(db: Connection, session: str) -> LibraryItem | None:
    """None for the built-in character. A story's card has no digest once it has been removed."""
    story = stories.of_session(db, session)
    name = story.card if story else chat_characters.card_in(db, session)
    for item in characters.listing(db):
        is_default = name is None and item.reach is Reach.EVERYONE
        if item.kind == "card" and (is_default or item.name == name):
            return item
    return LibraryItem(name, "card", Reach.NOBODY, 0, "") if name else None


def card_of(db: Connection, story: Story, language: Language) -> Card:
    item = card_in(db, story.key)
    card = load(db, item, language, story.persona_name) if item else None
    return card if isinstance(card, Card) else built_in(language)


def load(db: Connection, item: LibraryItem, language: Language, user: str = "") -> Card | Lorebook:
    """With `user`, that name stands for `{{user}}` in every field and key."""
    if not item.digest:
        return parse({"name": item.name, "description": ""}, item.name, language)
    document = characters.document(db, item.name)
    if user:
        document = USER.sub(lambda _: json.dumps(user)[1:-1], document)
    return parse(json.loads(document), item.name, language)


@lru_cache(maxsize=32)  # an item carries its digest, so what is cached is never stale
def _assemble(
    db: Connection,
    items: tuple[LibraryItem, ...],
    language: Language,
    window: int,
    persona: str | None,
) -> ActiveCharacter:
    """`persona` is None outside a story."""
    card, greeting = built_in(language), 0
    book_entries: list[LoreEntry] = []
    for item in items:
        loaded = load(db, item, language, persona or "")
        if isinstance(loaded, Card):
            card, greeting = loaded, item.greeting
        else:
            book_entries += loaded.entries
    if persona is not None:  # a story has its greeting in its transcript
        card = card._replace(greetings=())

    macros = macros_of(card, language)._replace(user=persona or "")
    # A card's own book is often imported on its own as well.
    own = {entry.id: entry for entry in card.entries if entry.usable}
    added = {entry.id: entry for entry in book_entries if entry.usable and entry.id not in own}
    standing = budget.standing_lore(added.values(), macros)
    background = budget.fit_lore(standing, int(window * budget.BOOKS))
    return ActiveCharacter(
        character=build_character(card, language, window, greeting),
        background="\n\n".join(text for _, text in background),
        directions=card.directions,
        entries=tuple(entry for entry in (own | added).values() if not entry.standing),
        macros=macros,
        matcher=KeyMatcher(macros),
        window=window,
    )
