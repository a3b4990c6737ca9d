"""Imported cards and lorebooks, which of them are in use, and each session's lore state."""

import hashlib
import itertools
from collections.abc import Collection
from enum import StrEnum
from typing import Literal, NamedTuple

from xiaoman_memory.database import Connection

Kind = Literal["card", "lorebook"]


class Reach(StrEnum):
    """Whose conversations a card or a lorebook takes part in."""

    NOBODY = "nobody"
    OWNER = "owner"
    EVERYONE = "everyone"


class LibraryItem(NamedTuple):
    """An imported card or lorebook, without its content."""

    name: str
    kind: Kind
    reach: Reach
    greeting: int
    digest: str


class CardFiles(NamedTuple):
    """What a card has beside its JSON."""

    portrait: bytes | None
    """A small copy of its picture."""
    picture: bytes | None
    """One that the owner chose, in place of the original's."""
    original: bytes | None
    """The PNG or CHARX file that it came in."""


def listing(db: Connection) -> list[LibraryItem]:
    return _select(db, "TRUE")


def in_use(db: Connection, *, by_owner: bool) -> list[LibraryItem]:
    return _select(db, "reach != 'nobody'" if by_owner else "reach = 'everyone'")


def document(db: Connection, name: str) -> str:
    text: str = db.execute("SELECT document FROM characters WHERE name = ?", (name,)).get
    return text


def add(
    db: Connection, name: str, kind: Kind, text: str, reserved: Collection[str]
) -> tuple[LibraryItem, bool]:
    """Store a document under a free name. False when the very same one was there already."""
    digest = _digest(text)
    items = listing(db)
    if same := [item for item in items if item.digest == digest]:
        return same[0], False
    taken = {other.casefold() for other in (*reserved, *(item.name for item in items))}
    choices = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    free = next(choice for choice in choices if choice.casefold() not in taken)
    return insert(db, free, kind, text), True


def insert(db: Connection, name: str, kind: Kind, text: str) -> LibraryItem:
    reach, digest = Reach.OWNER if kind == "lorebook" else Reach.NOBODY, _digest(text)
    sql = "INSERT INTO characters (name, kind, reach, digest, document) VALUES (?, ?, ?, ?, ?)"
    db.execute(sql, (name, kind, reach, digest, text))
    return LibraryItem(name, kind, reach, 0, digest)


def replace(db: Connection, name: str, new_name: str, text: str) -> None:
    sql = "UPDATE characters SET name = ?, digest = ?, document = ?, greeting = 0 WHERE name = ?"
    db.execute(sql, (new_name, _digest(text), text, name))


def repoint(db: Connection, old: str, new: str) -> None:
    """Give one card's stories and chats to another. An empty name is the built-in one."""
    db.execute("UPDATE stories SET card = ? WHERE card = ?", (new, old))
    db.execute("UPDATE chat_characters SET card = ? WHERE card = ?", (new, old))


def files(db: Connection, name: str) -> CardFiles:
    sql = """SELECT portrait, picture, original
             FROM characters LEFT JOIN card_files ON character = id WHERE name = ?"""
    return CardFiles(*db.execute(sql, (name,)).get)


def set_files(db: Connection, name: str, new: CardFiles) -> None:
    db.execute("UPDATE characters SET portrait = ? WHERE name = ?", (new.portrait, name))
    sql = "INSERT OR REPLACE INTO card_files SELECT id, ?, ? FROM characters WHERE name = ?"
    db.execute(sql, (new.picture, new.original, name))


def portraits(db: Connection) -> dict[str, bytes]:
    rows = db.execute("SELECT name, portrait FROM characters WHERE portrait IS NOT NULL")
    return {name: picture for name, picture in rows}


def choose(db: Connection, name: str | None, greeting: int = 0) -> None:
    """Put one card in use; None is the built-in one."""
    db.execute("UPDATE characters SET reach = 'nobody' WHERE kind = 'card' AND reach != 'nobody'")
    sql = "UPDATE characters SET reach = 'everyone', greeting = ? WHERE name = ?"
    db.execute(sql, (greeting, name))


def set_reach(db: Connection, name: str, reach: Reach) -> None:
    db.execute("UPDATE characters SET reach = ? WHERE name = ?", (reach, name))


def remove(db: Connection, name: str) -> None:
    db.execute("DELETE FROM characters WHERE name = ?", (name,))


def lore_state(db: Connection, session: str) -> str | None:
    sql = "SELECT state FROM lore_states WHERE session = ?"
    state: str | None = db.execute(sql, (session,)).get
    return state


def replies_in(db: Connection, session: str) -> int:
    """A story's lore timers count these, so that they follow a retry, a branch and an import."""
    sql = """SELECT count(*) FROM messages
             WHERE session = ? AND role = 'assistant' AND state != 'withheld'"""
    count: int = db.execute(sql, (session,)).get
    return count


def save_lore_state(db: Connection, session: str, state: str) -> None:
    db.execute("INSERT OR REPLACE INTO lore_states VALUES (?, ?)", (session, state))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _select(db: Connection, condition: str) -> list[LibraryItem]:
    sql = (
        f"SELECT name, kind, reach, greeting, digest FROM characters WHERE {condition} ORDER BY id"
    )
    return [
        LibraryItem(name, kind, Reach(reach), *rest) for name, kind, reach, *rest in db.execute(sql)
    ]
