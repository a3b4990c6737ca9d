"""Parses a character card of any version. Its scripts and assets are not read."""

import json
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple, get_args

from xiaoman.character.fields import JsonFields
from xiaoman.character.lorebook import (
    DEFAULT_DEPTH,
    Lorebook,
    LoreEntry,
    Role,
    parse_lorebook,
    role_in,
)
from xiaoman.errors import UserError
from xiaoman.i18n import Language
from xiaoman_harness.messages import Json

EXAMPLE_START = re.compile("<START>", re.IGNORECASE)
CARD_FIELDS = (
    *("personality", "scenario", "first_mes", "mes_example", "character_book"),
    *("char_name", "char_persona", "char_greeting"),
)


class DepthPrompt(NamedTuple):
    """A card's note, which a story shows `depth` messages from the end."""

    text: str
    depth: int
    role: Role


class Card(NamedTuple):
    """A character card's fields, in one language."""

    name: str
    nickname: str
    names: tuple[str, ...]
    """Every name of hers, in every language."""
    system_prompt: str
    description: str
    personality: str
    scenario: str
    greetings: tuple[str, ...]
    examples: tuple[str, ...]
    depth_prompt: DepthPrompt
    post_history_instructions: str
    entries: tuple[LoreEntry, ...]
    voices: tuple[tuple[Language, str], ...]
    """The speech engine's name of her voice, for each language that has one."""

    @property
    def directions(self) -> str:
        """What a conversation shows beside its newest message."""
        return f"{self.depth_prompt.text}\n{self.post_history_instructions}".strip()


@cache
def built_in(language: Language) -> Card:
    return parse_card(built_in_document()["data"], "", language)


def built_in_document() -> Json:
    document: Json = json.loads(Path(__file__).with_name("xiaoman.json").read_bytes())
    return document


def parse(document: Json, fallback_name: str, language: Language) -> Card | Lorebook:
    outer = JsonFields(document)
    data = outer.table("data") or document  # V1 copies beside `data` may be stale
    fields, spec = JsonFields(data), outer.text("spec").lower()
    if spec.startswith("chara_card") and fields.has("name", "description", *CARD_FIELDS):
        return parse_card(data, fallback_name, language)
    if fields.has("entries"):
        return parse_lorebook(data, fallback_name)
    if fields.has(*CARD_FIELDS) or (fields.has("name") and fields.has("description")):
        return parse_card(data, fallback_name, language)
    raise UserError("it is JSON, but holds neither a character's fields nor lore `entries`.")


def parse_card(data: Json, fallback_name: str, language: Language) -> Card:
    original = JsonFields(data)
    extensions = JsonFields(original.table("extensions"))
    ours = JsonFields(extensions.table("xiaoman"))
    translations = ours.table("translations")
    card = JsonFields(translations.get(language), data)
    name, nickname = card.name("name", "char_name") or fallback_name, card.name("nickname")
    translated = (JsonFields(texts).name("name") for texts in translations.values())
    names = (original.name("name"), *translated, name, nickname, *ours.texts("aliases"))
    greetings = (card.text("first_mes", "char_greeting"), *card.texts("alternate_greetings"))
    examples = EXAMPLE_START.split(card.text("mes_example", "example_dialogue"))
    note = JsonFields(extensions.table("depth_prompt"))
    depth = max(note.number("depth", default=DEFAULT_DEPTH), 0)
    voices = JsonFields(ours.table("voices"))
    return Card(
        name=name,
        nickname=nickname,
        names=tuple(dict.fromkeys(filter(None, names))),
        system_prompt=card.text("system_prompt"),
        description=card.text("description"),
        personality=card.text("personality", "char_persona"),
        scenario=card.text("scenario", "world_scenario"),
        greetings=tuple(filter(None, greetings)),
        examples=tuple(filter(None, map(str.strip, examples))),
        depth_prompt=DepthPrompt(note.text("prompt"), depth, role_in(note)),
        post_history_instructions=card.text("post_history_instructions"),
        entries=parse_lorebook(card.table("character_book"), name).entries,
        voices=tuple((each, voices.name(each)) for each in get_args(Language) if voices.name(each)),
    )
