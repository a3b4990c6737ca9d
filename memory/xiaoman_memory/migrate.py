"""Numbered SQL files, applied in order, each after a backup."""

import contextlib
from pathlib import Path

import apsw

from xiaoman_memory.errors import StorageError

MIGRATIONS = Path(__file__).with_name("migrations")


def migrate(db: apsw.Connection, path: Path, migrations: Path = MIGRATIONS) -> None:
    steps = sorted((int(file.name.split("_")[0]), file) for file in migrations.glob("*.sql"))
    found: int = db.pragma("user_version")
    if found > steps[-1][0]:
        raise StorageError(f"{path} was written by a newer Xiaoman. Upgrade to open it.")
    for number, file in steps:
        if number <= found:
            continue
        if found:
            copy(db, path.parent / "backups" / f"before-migration-{number}.db")
        db.execute("BEGIN IMMEDIATE")
        if db.pragma("user_version") < number:  # another process may have been quicker
            db.execute(file.read_text(encoding="utf-8")).fetchall()
            db.pragma("user_version", number)
        db.execute("COMMIT")


def copy(db: apsw.Connection, target: Path) -> None:
    """A consistent copy, which takes the name `target` only once it is whole."""
    target.parent.mkdir(exist_ok=True)
    partial = target.with_suffix(".partial")
    with (
        contextlib.closing(apsw.Connection(str(partial))) as destination,
        destination.backup("main", db, "main") as backup,
    ):
        backup.step()
    partial.replace(target)
