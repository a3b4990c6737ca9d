"""Checking the database for damage, and making checked copies of it."""

import contextlib
import re
import secrets
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import apsw

from xiaoman_memory import masking
from xiaoman_memory.database import Connection, connect
from xiaoman_memory.errors import UNREADABLE, DamagedError, explained
from xiaoman_memory.migrate import copy, copy_pages

JSON_COLUMN = re.compile(r"^\s*(\w+) TEXT\b.*-- JSON", re.MULTILINE)  # as the migrations mark them


def verify(path: Path) -> None:
    """Read the whole file, and raise if any of it is damaged."""
    with opened(path) as db:
        _check(db)


def verify_copy(path: Path) -> None:
    """The same for a copy, which is neither migrated nor written."""
    uri, flags = f"{path.as_uri()}?immutable=1", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    with explained(path), contextlib.closing(apsw.Connection(uri, flags)) as db:
        if not db.pragma("user_version"):
            raise DamagedError(path, "it is empty")
        _check(db)


def save(path: Path, target: Path) -> None:
    """Replace `target` with a copy, unless the copy turns out to be damaged."""
    with opened(path) as db:
        copy(db, target, _check)


@contextlib.contextmanager
def export(path: Path, masks: Mapping[bytes, bytes]) -> Iterator[BinaryIO]:
    """A copy with `masks` applied. It is checked while it is in use, so leaving may raise."""
    with contextlib.ExitStack() as stack:
        draft = stack.enter_context(contextlib.closing(apsw.Connection("")))  # a temporary file
        with opened(path) as db:
            copy_pages(db, draft)
            file = stack.enter_context(_as_file(draft, path.parent / "backups"))
            if masking.may_be_needed(draft, file, masks):
                file.close()
                _check(draft)  # masking writes pages anew, which could hide damage
                masking.apply(draft, masks)
                file = stack.enter_context(_as_file(draft, path.parent / "backups"))
        checking = stack.enter_context(ThreadPoolExecutor(1)).submit(_check, draft)
        stack.callback(draft.interrupt)
        yield file
        with explained(path):
            checking.result()


@contextlib.contextmanager
def _as_file(db: Connection, folder: Path) -> Iterator[BinaryIO]:
    """The file has no name, so a kill leaves nothing."""
    scratch = folder / f"scratch-{secrets.token_hex(4)}"
    folder.mkdir(exist_ok=True)
    try:
        with scratch.open("x+b") as file:
            with contextlib.closing(apsw.Connection(str(scratch))) as result:
                result.pragma("synchronous", "off")
                with contextlib.suppress(OSError):  # Windows deletes no file that is open
                    scratch.unlink()
                copy_pages(db, result)
            yield file
    finally:
        scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Connection]:
    if not (path.exists() and path.stat().st_size):  # `connect` would make a new one of it
        raise DamagedError(path, "it is empty or was deleted")
    with explained(path), contextlib.closing(connect(path)) as db:
        yield db


def _check(db: Connection) -> None:
    try:
        if (verdict := db.execute("PRAGMA integrity_check(1)").get) != "ok":
            raise apsw.CorruptError(verdict.removeprefix("*** in database main ***"))
        for table in masking.tables(db):
            _check_values(db, table)
    except apsw.SQLError as error:  # as from a word index whose settings are unreadable
        raise apsw.CorruptError(str(error)) from error


def _check_values(db: Connection, table: str) -> None:
    """SQLite checks no page that holds only the end of a long value."""
    for _ in db.execute(f'SELECT * FROM "{table}"'):  # decodes each text
        pass
    schema = db.execute("SELECT sql FROM sqlite_schema WHERE name = ?", (table,)).get
    for column in JSON_COLUMN.findall(schema):
        if db.execute(f'SELECT 1 FROM "{table}" WHERE NOT json_valid("{column}", 2) LIMIT 1').get:
            raise apsw.CorruptError(f"{UNREADABLE} in {table}")
