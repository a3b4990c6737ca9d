"""Finding the rows that must change, and changing exactly those."""

import contextlib
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import apsw

from xiaoman_memory import memories
from xiaoman_memory.database import BUSY_TIMEOUT_MS, Connection
from xiaoman_memory.errors import explained
from xiaoman_memory.forgetting import candidates, rows, tables
from xiaoman_memory.forgetting.rows import Row
from xiaoman_memory.forgetting.tables import TableRule
from xiaoman_memory.forgetting.traces import Traces
from xiaoman_memory.inbox import InboxMessage


@dataclass(frozen=True)
class Edit:
    """One row as it was found, and what becomes of it."""

    table: TableRule
    rowid: int
    row: Row
    changed: Row | None
    """The new values of the columns that change. None if the row goes."""
    kind: str
    only_copy: str | None = None

    @property
    def dropped_pictures(self) -> set[str]:
        if self.table is not tables.MESSAGES or "extras" not in (changed := self.changed or {}):
            return set()
        before, after = (json.loads(x["extras"]).get("images", ()) for x in (self.row, changed))
        return set(before) - set(after)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Connection]:
    """A connection beside the service's, so that a long search holds up no chat.

    It migrates nothing, and so also serves a database that a restore set aside.
    """
    flags = apsw.SQLITE_OPEN_READWRITE
    with explained(path), contextlib.closing(apsw.Connection(str(path), flags)) as db:
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        db.pragma("foreign_keys", True)
        db.pragma("secure_delete", True)
        yield db


def find(db: Connection, traces: Traces, file_holds_it: Callable[[bytes], bool]) -> list[Edit]:
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
    found = []
    for table in (table for table in tables.TABLES if table.name in present):
        if table.redact:
            found += _edits(db, table, traces, f"{_may_hold(db, table, traces)} OR {table.also}")
        else:
            found += [
                Edit(table, rowid, {}, None, str(table.kind), only_copy)
                for rowid, only_copy, row in _select(db, table, traces, "1")
                if file_holds_it(row[table.columns])
            ]
    return found


def apply(db: Connection, edits: Iterable[Edit]) -> None:
    """The word index keeps their bytes until it is merged, which is far quicker for many rows."""
    secure_delete = "INSERT INTO memory_words (memory_words, rank) VALUES ('secure-delete', ?)"
    db.execute(secure_delete, (0,))
    for edit in edits:
        _apply(db, edit)
    db.execute(secure_delete, (1,))


def clear_prompt(db: Connection, session: str, traces: Traces) -> None:
    """A turn writes back what it had in view. This is quick enough to do before the next one."""
    traces = replace(traces, sessions={session})
    live = "session = :sessions ->> 0 AND state = 'live'"
    apply(db, _edits(db, tables.MESSAGES, traces, live))
    apply(db, _edits(db, tables.SESSIONS, traces, "key = :sessions ->> 0"))


def rewrite_command(db: Connection, command: InboxMessage) -> None:
    sql = "UPDATE inbox SET text = ?, extras = ? WHERE id = ?"
    db.execute(sql, (command.text, command.extras_json, command.id))


def unshared_pictures(db: Connection, edits: Iterable[Edit]) -> set[str]:
    """Those that go with their messages, and that no other message shows."""
    dropped = {edit.rowid: paths for edit in edits if (paths := edit.dropped_pictures)}
    if not dropped:
        return set()
    sql = """SELECT messages.id, value FROM messages, json_each(extras, '$.images')
             WHERE instr(extras, '"images"')"""
    shown = {path for row, path in db.execute(sql) if path not in dropped.get(row, ())}
    return set().union(*dropped.values()) - shown


def set_up_by_the_owner(db: Connection, traces: Traces) -> list[str]:
    """The names of the cards and folders that hold it."""
    found = (row for sql in tables.SET_UP_BY_THE_OWNER.values() for row in db.execute(sql))
    return list(dict.fromkeys(name for name, text in found if traces.is_in(text)))


def _apply(db: Connection, edit: Edit) -> None:
    """A row that has changed since it was found is left for the next search."""
    name, columns = edit.table.name, edit.changed or edit.row
    as_found = "".join(f" AND {column} IS ?" for column in columns)
    sql = f"SELECT 1 FROM {name} WHERE rowid = ?{as_found}"
    if not db.execute(sql, (edit.rowid, *(edit.row[column] for column in columns))).get:
        return
    is_indexed = name == "memories" and (not edit.changed or "terms" in edit.changed)
    if is_indexed:
        db.execute("DELETE FROM memory_words WHERE rowid = ?", (edit.rowid,))
    if is_indexed and "text" in columns:
        memories.mark_forgotten(db, edit.row["audience"], edit.row["id"], edit.row["text"])
    if name == "memories" and ("text" in columns or "cues" in columns):
        db.execute("DELETE FROM memory_vectors WHERE row = ?", (edit.rowid,))
    if edit.changed is None:
        db.execute(f"DELETE FROM {name} WHERE rowid = ?", (edit.rowid,))
        return
    sql = f"UPDATE {name} SET {', '.join(f'{x} = ?' for x in columns)} WHERE rowid = ?"
    db.execute(sql, (*columns.values(), edit.rowid))
    if is_indexed:
        sql = "INSERT INTO memory_words (rowid, terms) VALUES (?, ?)"
        db.execute(sql, (edit.rowid, columns["terms"]))


def _may_hold(db: Connection, table: TableRule, traces: Traces) -> str:
    """An SQL condition. A database that a restore set aside may lack some of the columns."""
    present = _columns(db, table)
    columns = ", ".join(name for name in table.columns.split() if name in present)
    return candidates.condition(db, traces.patterns, table.name, columns)


def _columns(db: Connection, table: TableRule) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table.name,))]


def _edits(db: Connection, table: TableRule, traces: Traces, condition: str) -> list[Edit]:
    assert table.redact
    found = []
    for rowid, only_copy, row in _select(db, table, traces, condition):
        if (left := table.redact(row, traces)) is not None:
            left = {column: value for column, value in left.items() if value != row[column]}
        if left != {}:
            kind = table.kind if isinstance(table.kind, str) else table.kind(row, left)
            found.append(Edit(table, rowid, row, left, kind, only_copy))
    return found


def _select(
    db: Connection, table: TableRule, traces: Traces, condition: str
) -> Iterator[tuple[int, str | None, Row]]:
    seconds = [int(key[1:]) for key in traces.sentences if key.startswith("@")]
    lists: dict[str, Iterable[str | int]] = {
        "sessions": traces.sessions,
        "ids": [*(key.removeprefix("note ") for key in traces.sentences), *dict(traces.facts)],
        "whole": traces.whole,
        "seconds": {each - n for each in seconds for n in range(rows.SECONDS_UNTIL_STORED)},
        "media": traces.media,
    }
    sql = f"""
        SELECT rowid, {table.only_copy}, * FROM {table.name} WHERE ({condition}) AND {table.only}
        AND +{table.session} IN (SELECT value FROM json_each(:sessions))
    """
    columns = _columns(db, table)
    values = {name: json.dumps([*each]) for name, each in lists.items() if f":{name}" in sql}
    for rowid, only_copy, *row in db.execute(sql, values):
        yield rowid, only_copy, dict(zip(columns, row, strict=True))
