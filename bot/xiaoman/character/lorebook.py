"""Lore entries, from a card's book, a world-info file or a V3 lorebook."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

from xiaoman.character.fields import JsonFields
from xiaoman.errors import UserError
from xiaoman_harness.messages import Json

MAX_ENTRIES = 20_000
COMMA = "[,，、]"
DECORATORS = re.compile(r"(?:@@.*\n*)*")
DEFAULT_DEPTH, DEFAULT_SCAN_DEPTH = 4, 2

Role = Literal["system", "user", "assistant"]
ROLES: tuple[Role, ...] = ("system", "user", "assistant")  # by SillyTavern's numbers


class Position(IntEnum):
    """Where an entry stands in a story's prompt, by SillyTavern's numbers."""

    BEFORE_CHARACTER = 0
    AFTER_CHARACTER = 1
    BEFORE_AUTHORS_NOTE = 2
    AFTER_AUTHORS_NOTE = 3
    AT_DEPTH = 4
    BEFORE_EXAMPLES = 5
    AFTER_EXAMPLES = 6


class KeyLogic(IntEnum):
    """How many of the secondary keys must be there, by SillyTavern's numbers."""

    ANY = 0
    NOT_ALL = 1
    NONE = 2
    ALL = 3


@dataclass(frozen=True)
class LoreEntry:
    """A piece of lore, with its keys and the rules for when it fires."""

    keys: tuple[str, ...]
    content: str
    enabled: bool
    constant: bool
    order: int
    position: Position
    depth: int
    role: Role
    secondary_keys: tuple[str, ...]
    logic: KeyLogic
    case_sensitive: bool
    whole_words: bool
    scan_depth: int
    probability: int
    groups: tuple[str, ...]
    group_override: bool
    group_weight: int
    group_scoring: bool
    fired_by_lore: bool
    fires_lore: bool
    recursion_level: int
    """From 1, only other lore fires it, and only once the lower levels have fired."""
    sticky: int
    cooldown: int
    delay: int
    characters: tuple[str, ...]
    """If any are named, it is only for them, or with `bars_characters` for all others."""
    bars_characters: bool

    @cached_property
    def id(self) -> str:
        """A hash of its keys and text, so that its state survives a new version of the book."""
        said = repr((self.keys, self.secondary_keys, self.content))
        return hashlib.sha256(said.encode()).hexdigest()[:8]

    @property
    def usable(self) -> bool:
        can_fire = self.constant or bool(self.keys)
        return self.enabled and can_fire and bool(self.content) and self.probability > 0

    @property
    def standing(self) -> bool:
        """Whether it applies in every turn, and so can go into the stable prefix."""
        limits = self.groups, self.delay, self.cooldown, self.recursion_level, self.characters
        return self.constant and self.probability >= 100 and not any(limits)

    def is_for(self, names: Iterable[str]) -> bool:
        """Whether it applies to a character with these names."""
        if not self.characters:
            return True
        return set(map(str.casefold, names)).isdisjoint(self.characters) == self.bars_characters


class Lorebook(NamedTuple):
    """A named set of lore entries."""

    name: str
    description: str
    entries: tuple[LoreEntry, ...]


def parse_lorebook(document: Json, fallback_name: str) -> Lorebook:
    book = JsonFields(document)
    recursive = book.flag("recursive_scanning", default=True)
    scan_depth = book.number("scan_depth", default=0) or DEFAULT_SCAN_DEPTH
    parsed = (parse_entry(source, recursive, scan_depth) for source in entry_sources(document))
    return Lorebook(book.name("name") or fallback_name, book.text("description"), tuple(parsed))


def entry_sources(book: Json) -> list[Json]:
    entries = next(JsonFields(book).values("entries"), [])
    if isinstance(entries, dict):
        entries = list(entries.values())
    if not isinstance(entries, list):
        raise UserError("its lore `entries` are no list. Export it again.")
    if len(entries) > MAX_ENTRIES:
        raise UserError(f"it has more than {MAX_ENTRIES:,} lore entries. Split the book.")
    if not all(isinstance(entry, dict | None) for entry in entries):
        raise UserError("one of its lore entries is no JSON object. Export it again.")
    return [entry for entry in entries if entry is not None]


def split_decorators(content: str) -> tuple[dict[str, str], str]:
    """The leading lines such as `@@depth 4`, by name, and the text after them."""
    heading = DECORATORS.match(content)
    assert heading
    lines = (line.strip("@ ").partition(" ") for line in heading[0].splitlines() if line)
    return {name: value.strip() for name, _, value in lines}, content[heading.end() :]


def role_in(fields: JsonFields) -> Role:
    written = fields.text("role").lower()
    return next((role for n, role in enumerate(ROLES) if written in (role, str(n))), "system")


def parse_entry(
    source: Json, recursive: bool = True, scan_depth: int = DEFAULT_SCAN_DEPTH
) -> LoreEntry:
    entry = JsonFields(source.get("extensions"), source)
    decorators, content = split_decorators(entry.text("content", "entry", "text"))
    if decorators:
        entry = JsonFields(decorators, source.get("extensions"), source)
    forced = "activate" in decorators
    enabled = entry.flag("enabled", default=True) and not entry.flag("disable")
    # An outlet's entry is placed only by a macro, and other triggers are for other requests.
    has_place = entry.text("position") != "7"
    has_place &= "normal" in (entry.texts("triggers") or ("normal",))
    secondary = entry.texts("secondary_keys", "keysecondary", separator=COMMA)
    logic = entry.number("selective_logic", default=0)
    uses_probability = entry.flag("use_probability", default=True)
    level = entry.number("delay_until_recursion", default=entry.flag("delay_until_recursion"))
    replies_first = entry.number("activate_only_after", default=0)
    character_filter = JsonFields(entry.table("character_filter"))
    return LoreEntry(
        keys=entry.texts("keys", "key", "keywords", separator=COMMA),
        content=content,
        enabled=enabled and has_place and (forced or "dont_activate" not in decorators),
        constant=forced or entry.flag("constant"),
        order=entry.number("insertion_order", "order", default=100),
        position=Position.AT_DEPTH if "depth" in decorators else _position(entry),
        depth=max(entry.number("depth", default=DEFAULT_DEPTH), 0),
        role=role_in(entry),
        secondary_keys=secondary if entry.flag("selective") else (),
        logic=KeyLogic(logic) if logic in list(KeyLogic) else KeyLogic.ANY,
        case_sensitive=entry.flag("case_sensitive"),
        whole_words=entry.flag("match_whole_words", default=True),
        scan_depth=entry.number("scan_depth", default=scan_depth),
        probability=entry.number("probability", default=100) if uses_probability else 100,
        groups=entry.texts("group", separator=COMMA),
        group_override=entry.flag("group_override"),
        group_weight=max(entry.number("group_weight", default=100), 1),
        group_scoring=entry.flag("use_group_scoring"),
        fired_by_lore=recursive and not entry.flag("exclude_recursion"),
        fires_lore=recursive and not entry.flag("prevent_recursion"),
        recursion_level=max(level, 0),
        sticky=max(entry.number("sticky", default=0), 0),
        cooldown=max(entry.number("cooldown", default=0), 0),
        delay=max(entry.number("delay", default=0), 2 * replies_first, 0),
        # SillyTavern names a character by its file, and gives its own files a prefix.
        characters=tuple(
            name.casefold().removesuffix(".png").removeprefix("default_")
            for name in character_filter.texts("names")
        ),
        bars_characters=character_filter.flag("is_exclude"),
    )


def _position(entry: JsonFields) -> Position:
    if entry.text("position") == "before_char":
        return Position.BEFORE_CHARACTER
    number = entry.number("position", default=Position.AFTER_CHARACTER)
    return Position(number) if number in list(Position) else Position.AFTER_CHARACTER
