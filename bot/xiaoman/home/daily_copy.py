"""The verified copy of the database that is kept in the home and renewed daily."""

import contextlib
import os
import secrets
import shutil

from xiaoman.home import Home
from xiaoman.home.contents import database_files, remove
from xiaoman.home.swap import finish_restore
from xiaoman_memory import copies
from xiaoman_memory.errors import StorageError

DAY = 86400
LARGEST_MB = 2000
SPARE_MB = 200  # a copy must not be what fills the disk
STALE = "stale-*"
"""While such a file is beside the copies, they may hold something that was forgotten."""


def renew_if_due(home: Home, now: float) -> None:
    renew_if_stale(home)
    if not is_due(copied_at(home), now):
        return
    with home.copies_locked():
        if obstacle := obstacle_to_copy(home):
            raise StorageError(obstacle)
        copies.save(home.database, home.daily_copy)
        os.utime(home.daily_copy, (now, now))


def mark_stale(home: Home) -> None:
    """Every copy made before now is to be replaced, also after a restart."""
    if home.backups.exists():
        # A name of its own, since a renewal that is under way removes the marks that it saw.
        with (home.backups / STALE.replace("*", secrets.token_hex(4))).open("xb") as mark:
            os.fsync(mark.fileno())


def is_stale(home: Home) -> bool:
    return any(home.backups.glob(STALE))


def renew_if_stale(home: Home) -> None:
    """It blocks: use a thread.

    If the database is damaged, this raises `StorageError` and the last good copies stay.
    """
    if not is_stale(home):
        return
    finish_restore(home)
    with home.copies_locked():  # a copy that is under way may have been read before the change
        if not (marks := list(home.backups.glob(STALE))):
            return
        for path in (*home.backups.glob("*.partial*"), *home.backups.glob("scratch-*")):
            remove(path)  # of a copy or a backup that was killed
        if obstacle_to_copy(home):  # the old copy's room may be enough
            copies.verify(home.database)
            home.daily_copy.unlink(missing_ok=True)
        if not obstacle_to_copy(home):
            copies.save(home.database, home.daily_copy)
        for path in (*home.backups.glob("before-migration-*"), *marks):
            remove(path)


def obstacle_to_copy(home: Home) -> str | None:
    size = 0.0
    for path in database_files(home):
        with contextlib.suppress(FileNotFoundError):
            size += path.stat().st_size / 10**6
    if size > LARGEST_MB:
        return f"The database is larger than {LARGEST_MB:,} MB. Use `xiaoman backup` instead."
    if shutil.disk_usage(home.path).free / 10**6 < size + SPARE_MB:
        return f"It needs {size + SPARE_MB:,.0f} MB free on the disk that holds {home.path}."
    return None


def copied_at(home: Home) -> float | None:
    try:
        return home.daily_copy.stat().st_mtime
    except FileNotFoundError:
        return None


def is_due(last: float | None, now: float) -> bool:
    """Also if the last copy is dated in the future, by a clock that was wrong."""
    return last is None or abs(now - last) >= DAY
