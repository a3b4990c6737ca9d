"""Masking keys in a copy of the database, in whichever table they are."""

import mmap
from collections.abc import Mapping
from typing import BinaryIO

from xiaoman_memory import memories, vault_index, words
from xiaoman_memory.database import Connection

LONGEST_PIECE = 32


def may_be_needed(db: Connection, file: BinaryIO, masks: Mapping[bytes, bytes]) -> bool:
    """False if no key is anywhere in the database's file, which is far quicker to tell."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        for key in masks:
            size = min(len(key) // 2, LONGEST_PIECE)
            pieces = key[-2 * size : -size], key[-size:]  # a page's end may cut one of them
            if any(data.find(piece) >= 0 for piece in pieces):
                return True
    return _any_in_vault(db, masks)


def apply(db: Connection, masks: Mapping[bytes, bytes]) -> None:
    """Replace each key of `masks` by its value, and leave no trace in an index or a free page."""

    def masked(*values: object) -> str | None:
        (text,) = values
        return mask(text.encode(), masks).decode() if isinstance(text, str) else None

    db.create_scalar_function("masked", masked, 1, deterministic=True)
    db.create_scalar_function("has_key", lambda *row: _holds(row, masks), deterministic=True)
    db.pragma("foreign_keys", True)
    # Or VACUUM leaves each table's oldest rows in its root page too, out of reach of `/forget`.
    db.pragma("secure_delete", True)
    with db:
        # An undo must not write a masked version over the owner's file.
        db.execute("DELETE FROM old_files WHERE has_key(data)")
        changed = memories.where(db, "has_key(text, quote, about)")
        for table in tables(db):
            columns = _text_columns(db, table)
            if changes := ", ".join(f"{name} = masked({name})" for name in columns):
                db.execute(f'UPDATE "{table}" SET {changes} WHERE has_key({", ".join(columns)})')
        for memory in memories.at_rows(db, [each.row for each in changed]):
            memories.update(db, memory)  # its search terms are pieces of the key
        if _any_in_vault(db, masks):
            vault_index.clear(db)  # it is rebuilt from the notes
    db.execute("VACUUM")


def mask(data: bytes, masks: Mapping[bytes, bytes]) -> bytes:
    for key, replacement in masks.items():
        data = data.replace(key, replacement)
    return data


def tables(db: Connection) -> list[str]:
    """Without the word indexes and SQLite's own."""
    sql = """
        SELECT name FROM pragma_table_list
        WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'
    """
    return [name for (name,) in db.execute(sql)]


def _text_columns(db: Connection, table: str) -> list[str]:
    sql = "SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'"
    names = [name for (name,) in db.execute(sql, (table,))]
    # The word index needs a memory's old terms to find what it must drop.
    return [f'"{name}"' for name in names if (table, name) != ("memories", "terms")]


def _holds(row: tuple[object, ...], masks: Mapping[bytes, bytes]) -> bool:
    data = b"\n".join(v if isinstance(v, bytes) else str(v).encode() for v in row)
    return any(key in data for key in masks)


def _any_in_vault(db: Connection, masks: Mapping[bytes, bytes]) -> bool:
    terms = (words.terms(key.decode(errors="replace")) for key in masks)
    queries = (" AND ".join(f'"{term}"' for term in each) for each in terms if each)
    return any(db.execute("SELECT 1 FROM vault_words(?) LIMIT 1", (x,)).get for x in queries)
