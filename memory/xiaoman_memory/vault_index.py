"""The search index of the vault's notes."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from xiaoman_memory.database import Connection

WEIGHTS = "6, 4, 3, 1"  # names, tags, headings, body
CANDIDATES = 200
HAS_TAGS = """
    NOT EXISTS (SELECT 1 FROM json_each(:tags) AS wanted WHERE NOT EXISTS (
        SELECT 1 FROM json_each(vault_notes.tags) AS own
        WHERE instr(own.value || '/', wanted.value || '/') = 1))
"""


class IndexedNote(NamedTuple):
    """What the index holds of one note."""

    path: str
    stamp: str
    aliases: Sequence[str] = ()
    tags: Sequence[str] = ()
    sections: Sequence[tuple[str, str, str, str]] = ()
    """The terms of each, in the order of the weights, with spaces between."""
    links: Sequence[str] = ()
    """The files that it links to, as written, in folded case."""


def stamps(db: Connection) -> dict[str, str]:
    return {path: stamp for path, stamp in db.execute("SELECT path, stamp FROM vault_notes")}


def put(db: Connection, entries: Iterable[IndexedNote]) -> None:
    for entry in entries:
        remove(db, [entry.path])
        row = (entry.path, entry.stamp, json.dumps(entry.aliases), json.dumps(entry.tags))
        db.execute(
            "INSERT INTO vault_notes VALUES (?, ?, ?, ?, ?)", (*row, json.dumps(entry.links))
        )
        for number, columns in enumerate(entry.sections):
            db.execute("INSERT INTO vault_sections VALUES (NULL, ?, ?)", (entry.path, number))
            db.execute(
                "INSERT INTO vault_words (rowid, names, tags, headings, body) VALUES (?,?,?,?,?)",
                (db.last_insert_rowid(), *columns),
            )


def remove(db: Connection, paths: Iterable[str]) -> None:
    for path in paths:
        for row in db.execute("SELECT id FROM vault_sections WHERE path = ?", (path,)).fetchall():
            db.execute("DELETE FROM vault_words WHERE rowid = ?", row)
        db.execute("DELETE FROM vault_notes WHERE path = ?", (path,))


def clear(db: Connection) -> None:
    db.execute("INSERT INTO vault_words (vault_words) VALUES ('delete-all')")
    db.execute("DELETE FROM vault_notes")


def search(db: Connection, terms: Sequence[str], tags: Sequence[str]) -> list[tuple[str, int]]:
    """The best sections, as path and number, of the notes that have each tag or one under it."""
    if terms:
        sql = f"""SELECT path, number FROM vault_words
                  JOIN vault_sections ON id = vault_words.rowid
                  {"JOIN vault_notes USING (path)" if tags else ""}
                  WHERE vault_words MATCH :terms AND {HAS_TAGS if tags else "true"}
                  ORDER BY bm25(vault_words, {WEIGHTS}), path, number LIMIT {CANDIDATES}"""
    else:
        sql = f"SELECT path, 0 FROM vault_notes WHERE {HAS_TAGS} ORDER BY path LIMIT {CANDIDATES}"
    wanted = {"terms": " OR ".join(f'"{term}"' for term in terms), "tags": json.dumps(tags)}
    return list(db.execute(sql, wanted))


def linking_to(db: Connection, title: str) -> list[tuple[str, str]]:
    """Each note with a link that holds this title, and the link."""
    sql = """SELECT vault_notes.path, value FROM vault_notes, json_each(links)
             WHERE instr(value, ?) ORDER BY 1"""
    return list(db.execute(sql, (title,)))


def with_alias(db: Connection, alias: str) -> list[str]:
    sql = """SELECT DISTINCT vault_notes.path FROM vault_notes, json_each(aliases)
             WHERE value = ? ORDER BY 1"""
    return [path for (path,) in db.execute(sql, (alias,))]
