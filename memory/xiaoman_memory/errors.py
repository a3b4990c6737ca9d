"""Storage failures in words that say what to do."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import apsw


class StorageError(Exception):
    """The transaction did not happen, and what was stored before is untouched."""


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except apsw.FullError as error:
        raise StorageError(
            f"The disk that holds {path} is full. Free some space; nothing stored was lost."
        ) from error
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise StorageError(
            f"The database {path} is damaged ({error}) and was left as it is. "
            "Move it away and put a backup in its place."
        ) from error
    except (apsw.IOError, apsw.CantOpenError, apsw.ReadOnlyError, apsw.PermissionsError) as error:
        raise StorageError(
            f"Cannot write {path} ({error}). Check that the disk has space and that the folder "
            "is yours; nothing stored was lost."
        ) from error
    except apsw.BusyError as error:
        raise StorageError(f"Another program holds {path}. Close it and try again.") from error
