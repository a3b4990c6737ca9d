"""The journal of changes to files, with the old bytes that `/undo` needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xiaoman_memory.database import Connection

KEPT_MEGABYTES = 64
KEPT_DAYS = 30


@dataclass(frozen=True)
class Change:
    task: str
    path: str
    name: str
    before: str | None
    after: str | None
    at: float
    before_mode: int | None = None
    after_mode: int | None = None
    id: int = 0

    @property
    def is_from_command(self) -> bool:
        """It was found by comparing snapshots. Only those record a mode."""
        return self.after_mode is not None


def add(db: Connection, change: Change, old: bytes | None) -> int:
    number = _insert(db, change, old)
    _prune(db, change)
    return number


def _insert(db: Connection, change: Change, old: bytes | None) -> int:
    """Old bytes that the same task's file tools wrote are not kept: an undo goes past them."""
    follows_on = db.execute(
        """SELECT 1 FROM file_changes
           WHERE task = :task AND path = :path AND after = :before AND undone_by IS NULL
               AND after_mode IS NULL LIMIT 1""",
        vars(change),
    ).get
    number: int = db.execute(
        """INSERT INTO file_changes (task, path, name, before, after, at, before_mode, after_mode)
           VALUES (:task, :path, :name, :before, :after, :at, :before_mode, :after_mode)
           RETURNING id""",
        vars(change),
    ).get
    if old is not None and not follows_on:
        db.execute("INSERT INTO old_files VALUES (?, ?)", (number, old))
    return number


def add_all(db: Connection, changes: Sequence[tuple[Change, bytes | None]]) -> None:
    for change, old in changes:
        _insert(db, change, old)
    if changes:
        _prune(db, changes[-1][0])


def remove(db: Connection, numbers: Iterable[int]) -> None:
    db.executemany("DELETE FROM file_changes WHERE id = ?", [(number,) for number in numbers])


def of_task(db: Connection, task: str) -> list[Change]:
    """Those that have not been undone, oldest first."""
    return _select(db, "undone_by IS NULL AND task = ?", task)


def hand_over(db: Connection, changes: Iterable[Change], task: str) -> None:
    sql = "UPDATE file_changes SET task = ? WHERE id = ?"
    db.executemany(sql, [(task, change.id) for change in changes])


def to_undo(db: Connection, undo: int) -> list[Change]:
    """The last task's, oldest first. After a crash, the same `undo` gets the same ones again."""
    last = "SELECT task FROM file_changes WHERE undone_by IS NULL ORDER BY id DESC"
    return _select(db, "undone_by = ?", undo) or _select(
        db, f"undone_by IS NULL AND task = ({last})"
    )


def mark(db: Connection, changes: Iterable[Change], undo: int | None) -> None:
    """None leaves them for the next undo."""
    sql = "UPDATE file_changes SET undone_by = ? WHERE id = ?"
    db.executemany(sql, [(undo, change.id) for change in changes])


def old_bytes(db: Connection, number: int) -> bytes | None:
    data: bytes | None = db.execute("SELECT data FROM old_files WHERE change = ?", (number,)).get
    return data


def _select(db: Connection, condition: str, *values: int | str) -> list[Change]:
    columns = "task, path, name, before, after, at, before_mode, after_mode, id"
    sql = f"SELECT {columns} FROM file_changes WHERE {condition} ORDER BY id"
    return [Change(*row) for row in db.execute(sql, values)]


def _prune(db: Connection, newest: Change) -> None:
    """The task under way keeps all of its old bytes."""
    db.execute(
        """DELETE FROM old_files WHERE change IN (
               SELECT id FROM (
                   SELECT id, task, at, sum(length(data)) OVER (ORDER BY id DESC) AS total
                   FROM old_files JOIN file_changes ON id = change)
               WHERE task != ? AND (total > ? OR at < ?))""",
        (newest.task, KEPT_MEGABYTES * 2**20, newest.at - KEPT_DAYS * 86400),
    )
