"""Turns a card into the stable start of a prompt."""

from collections.abc import Iterable
from typing import NamedTuple

from xiaoman.character import budget
from xiaoman.character.card import Card, built_in
from xiaoman.character.lorebook import LoreEntry, Position
from xiaoman.character.macros import Macros
from xiaoman.i18n import Language, say


class Character(NamedTuple):
    """A character's names, greeting and system prompt."""

    name: str
    names: tuple[str, ...]
    """All that she answers to in a group."""
    greeting: str
    prompt: str
    """The same bytes on every turn and for every audience, so that prefix caches hit."""
    card: Card
    is_built_in: bool
    """Also after the owner has edited her, while she keeps her name."""


def macros_of(card: Card, language: Language) -> Macros:
    return Macros(card.nickname or card.name, language)


def greetings_of(card: Card, language: Language) -> list[str]:
    macros = macros_of(card, language)._replace(user=say(language, "character.user_greeted"))
    return [macros.expand(greeting) for greeting in card.greetings]


def build_character(card: Card, language: Language, window: int, greeting: int = 0) -> Character:
    """Her description comes first; the greeting and examples get the room that is left."""
    macros = macros_of(card, language)
    room = max(int(window * budget.CARD), budget.MIN_CARD_TOKENS)
    parts = description_parts(card, macros, room, card.entries)
    room -= sum(map(budget.cost, parts))

    opening = greetings_of(card, language)[greeting] if card.greetings else ""
    extras = examples_of(card, macros)
    is_built_in = card.names == built_in(language).names
    if not is_built_in:  # a story's greeting sets the scene; hers only says hello
        extras.insert(0, _labelled("greeting", opening, macros))
    parts += fitting(extras, room)
    prompt = "\n\n".join(filter(None, parts))
    return Character(card.name, card.names, opening, prompt, card, is_built_in)


def examples_of(card: Card, macros: Macros) -> list[str]:
    return [_labelled("example", example, macros) for example in card.examples]


def fitting(texts: Iterable[str], room: int) -> list[str]:
    kept = []
    for text in texts:
        if budget.cost(text) <= room:
            kept.append(text)
            room -= budget.cost(text)
    return kept


def description_parts(
    card: Card, macros: Macros, room: int, entries: Iterable[LoreEntry] = ()
) -> list[str]:
    """The system prompt, and then her description among the constant `entries`."""
    fields = [
        _system_prompt(card, macros),
        macros.expand(card.description),
        _labelled("personality", card.personality, macros),
        _labelled("scenario", card.scenario, macros),
    ]
    lore = budget.standing_lore(entries, macros)
    needs = [*map(budget.cost, fields), sum(budget.cost(text) for _, text in lore)]
    *field_shares, lore_share = budget.shares(needs, room)
    system, *about = map(budget.clip, fields, field_shares)
    lore = budget.fit_lore(lore, lore_share)
    before = [text for entry, text in lore if entry.position is Position.BEFORE_CHARACTER]
    after = [text for entry, text in lore if entry.position is not Position.BEFORE_CHARACTER]
    return [system, *before, *about, *after]


def _system_prompt(card: Card, macros: Macros) -> str:
    original = say(macros.language, "character.original", name=macros.char)
    text = macros._replace(original=original).expand(card.system_prompt)
    return text if macros.char in text else f"{original}\n{text}".strip()


def _labelled(phrase: str, text: str, macros: Macros) -> str:
    text = macros.expand(text)
    return text and say(macros.language, f"character.{phrase}", text=text)
