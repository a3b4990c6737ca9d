"""The character as a turn needs her."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from xiaoman.phrases import Language
from xiaoman_memory.database import Database


@dataclass(frozen=True, slots=True)
class Character:
    name: str
    names: tuple[str, ...]
    """All that she answers to in a group."""
    greeting: str
    prompt: str
    """The same bytes on every turn, so that prefix caches hit."""


async def current(database: Database, language: Language, window: int = 32_000) -> Character:
    """The chosen character, cut to her share of a model's `window` of tokens."""
    return _built_in(language)


@cache
def _built_in(language: Language) -> Character:
    card = json.loads(Path(__file__).with_name("xiaoman.json").read_bytes())["data"]
    ours = card["extensions"]["xiaoman"]
    names = (card["name"], ours["translations"]["zh"]["name"], *ours["aliases"])
    card |= ours["translations"].get(language, {})
    prompt = f"{card['system_prompt']}\n\n{card['description']}"
    greeting, prompt = (t.replace("{{char}}", card["name"]) for t in (card["first_mes"], prompt))
    return Character(card["name"], names, greeting, prompt)
