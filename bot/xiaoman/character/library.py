"""Imports, lists, selects, changes and removes cards and lorebooks, each in one transaction."""

import json
import zipfile
from pathlib import Path
from typing import NamedTuple

from xiaoman.character import png
from xiaoman.character.active import load
from xiaoman.character.card import Card, built_in, built_in_document, parse
from xiaoman.character.export import StoredCard
from xiaoman.character.fields import as_name
from xiaoman.character.files import read_document
from xiaoman.character.ignored import ignored_in
from xiaoman.character.lorebook import Lorebook
from xiaoman.character.portrait import AVATAR, picture_of, portrait_of
from xiaoman.errors import UserError
from xiaoman.i18n import Language
from xiaoman.i18n.typos import nearest
from xiaoman_memory import characters
from xiaoman_memory.characters import CardFiles, Kind, LibraryItem, Reach
from xiaoman_memory.database import Connection

BUILT_IN = "built-in"  # in place of a digest


class ImportedFile(NamedTuple):
    """A card or lorebook that was read from a file and is ready to be stored."""

    content: Card | Lorebook
    document: str
    files: CardFiles
    ignored: list[str]


def read_file(path: Path, language: Language) -> ImportedFile:
    try:
        document = read_document(path)
        content = parse(document, as_name(path.stem) or "Unnamed", language)
    except UserError as error:
        raise UserError(f"{path.name} was not imported: {error}") from error
    data = path.read_bytes()
    original = data if data.startswith(png.SIGNATURE) or zipfile.is_zipfile(path) else None
    files = CardFiles(portrait_of(picture_of(original, document)), None, original)
    ignored = ignored_in(document, is_card=isinstance(content, Card))
    return ImportedFile(content, json.dumps(document), files, ignored)


def add(db: Connection, upload: ImportedFile) -> tuple[LibraryItem, bool]:
    """A name that is taken gets a number. False when this very file was imported before."""
    content, reserved = upload.content, built_in("en").names
    kind: Kind = "card" if isinstance(content, Card) else "lorebook"
    item, is_new = characters.add(db, content.name, kind, upload.document, reserved)
    if any(upload.files):
        characters.set_files(db, item.name, upload.files)
    return item, is_new


def listing(db: Connection, language: Language) -> list[LibraryItem]:
    """The built-in character comes first: the owner's version of her, if there is one."""
    items = characters.listing(db)
    if edited := next(filter(is_built_in, items), None):
        return [edited, *(item for item in items if item is not edited)]
    reach = Reach.NOBODY if any(map(_is_active_card, items)) else Reach.EVERYONE
    return [LibraryItem(built_in(language).name, "card", reach, 0, BUILT_IN), *items]


def find(
    db: Connection, name: str | None, language: Language
) -> tuple[LibraryItem, Card | Lorebook]:
    """By its name in any letter case; without a name, the character in use."""
    items = listing(db, language)
    by_name = dict.fromkeys(map(str.casefold, built_in(language).names), items[0])
    by_name |= {item.name.casefold(): item for item in items}
    if name is None:
        item = next(filter(_is_active_card, items))
    elif (wanted := as_name(name).casefold()) in by_name:
        item = by_name[wanted]
    else:
        near = next((each for each in by_name if wanted in each), None) or nearest(wanted, by_name)
        hint = f'Did you mean "{by_name[near].name}"?' if near else ""
        hint = hint or "`xiaoman character list` shows them all."
        raise UserError(f'There is no character or lorebook "{as_name(name)}". {hint}')
    return item, built_in(language) if item.digest == BUILT_IN else load(db, item, language)


def use(
    db: Connection, name: str, language: Language, greeting: int = 1, reach: Reach | None = None
) -> LibraryItem:
    item, content = find(db, name, language)
    if isinstance(content, Lorebook):
        characters.set_reach(db, item.name, reach or Reach.OWNER)
    elif reach not in (None, Reach.EVERYONE):
        raise UserError("--for applies to lorebooks only. A chat chooses its card with /character.")
    elif not 1 <= greeting <= max(len(content.greetings), 1):
        count = len(content.greetings)
        raise UserError(f"{item.name} has no greeting {greeting}: the card holds {count}.")
    else:
        characters.choose(db, None if item.digest == BUILT_IN else item.name, greeting - 1)
    return next(each for each in listing(db, language) if each.name == item.name)


def remove(db: Connection, name: str, language: Language) -> LibraryItem:
    item, _ = find(db, name, language)
    if item.digest == BUILT_IN:
        raise UserError(f"{item.name} is built in. To replace her, `use` another card.")
    characters.remove(db, item.name)
    if is_built_in(item):
        characters.repoint(db, item.name, "")
    _keep_one_in_use(db, language)
    return item


def stored(db: Connection, name: str, language: Language) -> StoredCard:
    item, _ = find(db, name, language)
    if item.digest == BUILT_IN:
        picture = AVATAR.read_bytes()
        return StoredCard(item, built_in_document(), CardFiles(None, picture, None))
    document = json.loads(characters.document(db, item.name))
    return StoredCard(item, document, characters.files(db, item.name))


def save(
    db: Connection, old: LibraryItem | None, name: str, document: str, language: Language
) -> None:
    """Store a card that the owner has written, in place of `old` or as a new one."""
    others = [item for item in listing(db, language) if not old or item.name != old.name]
    taken = [item.name for item in others]
    taken += [] if old and is_built_in(old) else built_in(language).names
    if name.casefold() in map(str.casefold, taken):
        raise UserError(f'The name "{name}" is taken. Choose another.')
    if old and old.digest != BUILT_IN:
        characters.replace(db, old.name, name, document)
    else:
        characters.insert(db, name, "card", document)
        if old:
            characters.repoint(db, "", name)
    if old and _is_active_card(old):
        _, card = find(db, name, language)
        has_greeting = isinstance(card, Card) and old.greeting < len(card.greetings)
        characters.choose(db, name, old.greeting if has_greeting else 0)


def is_built_in(item: LibraryItem) -> bool:
    """Whether it is the built-in card, perhaps edited. No import can take one of its names."""
    return item.name.casefold() in map(str.casefold, built_in("en").names)


def _keep_one_in_use(db: Connection, language: Language) -> None:
    items = listing(db, language)
    if not any(map(_is_active_card, items)):
        characters.choose(db, items[0].name)


def _is_active_card(item: LibraryItem) -> bool:
    return item.kind == "card" and item.reach is Reach.EVERYONE
