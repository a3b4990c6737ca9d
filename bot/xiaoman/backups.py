"""Backing up, restoring and erasing a home. Only her own files are touched, by name."""

import contextlib
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from pathlib import Path

from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.settings.saved import without_secrets
from xiaoman_memory import database
from xiaoman_memory.errors import StorageError


def back_up(home: Home, file: Path) -> None:
    """Keys, the token, `mcp.json` and the browser's cookies stay out: a backup travels."""
    if not home.database.exists():
        raise UserError(f"There is nothing to back up in {home.path}. Is XIAOMAN_HOME right?")
    if file.exists() and not _is_backup(file, home):
        raise UserError(f"{file} exists and is no backup of hers. Choose another name.")
    with tempfile.TemporaryDirectory(dir=file.absolute().parent) as scratch:
        copy, partial = Path(scratch, home.database.name), Path(scratch, "backup.zip")
        database.snapshot(home.database, copy)
        with zipfile.ZipFile(
            partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False
        ) as archive:
            archive.write(copy, copy.name)
            if home.config.exists():
                archive.writestr(home.config.name, without_secrets(home))
            folders = (*_data_folders(home), *_owners_folders(home))
            for path in [path for top in folders for path in top.rglob("*") if path.is_file()]:
                with contextlib.suppress(FileNotFoundError):  # pruned meanwhile
                    archive.write(path, path.relative_to(home.path))
        partial.chmod(0o600)
        partial.replace(file)


def restore(home: Home, file: Path) -> Path | None:
    """Returns the folder where the data that was there has been set aside, if any was."""
    with home.claimed(), home.scratch() as scratch:
        unpacked = Home(scratch)
        _unpack(file, unpacked)
        aside = None
        if present := [path for path in _data(home) if path.exists()]:
            prefix = time.strftime("before-restore-%Y%m%d-")
            aside = Path(tempfile.mkdtemp(prefix=prefix, dir=home.backups))
            for path in present:
                path.rename(aside / path.name)
        # Settings that exist stay: with the backup's, a saved key could go to another vendor.
        added = [path for folder in _owners_folders(unpacked) for path in folder.glob("*")]
        for path in (*_data(unpacked), unpacked.config, *added):
            place = home.path / path.relative_to(scratch)
            if path.exists() and not os.path.lexists(place):
                place.parent.mkdir(exist_ok=True)
                shutil.move(path, place)  # a folder of the owner's may be a link to another disk
        return aside


def erase(home: Home) -> None:
    caches = (home.path / name for name in ("browser", "repo-maps"))
    logs = home.path.glob(f"{home.log.name}*")
    for path in (*_data(home), home.backups, *caches, *logs):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _data(home: Home) -> list[Path]:
    journals = [home.database.with_name(home.database.name + end) for end in ("-wal", "-shm")]
    return [*journals, home.database, *_data_folders(home)]


def _data_folders(home: Home) -> list[Path]:
    """The database names their files, some by a task's number, so they come and go with it."""
    return [home.media, home.tool_output, home.patches, home.snapshots]


def _owners_folders(home: Home) -> list[Path]:
    """What the owner made, which a restore only adds to and a reset does not erase."""
    return [home.rescued, *(home.path / name for name in ("skills", "agents", "stickers", "pet"))]


def _is_backup(file: Path, home: Home) -> bool:
    if not zipfile.is_zipfile(file):
        return False
    with zipfile.ZipFile(file) as archive:
        return home.database.name in archive.namelist()


def _unpack(file: Path, into: Home) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            if not archive.getinfo(into.database.name).file_size:
                raise zipfile.BadZipFile("its database is empty")
            needed = sum(member.file_size for member in archive.infolist())
            if needed > shutil.disk_usage(into.path).free:
                raise UserError(f"{file} unpacks to {needed / 1e6:,.0f} MB, more than is free.")
            archive.extractall(into.path)
        database.verify(into.database)
    except KeyError:
        raise UserError(f"{file} was not made by `xiaoman backup`. Nothing was changed.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, StorageError) as error:
        cause = error.__cause__ or error
        raise UserError(f"{file} cannot be restored ({cause}). Nothing was changed.") from None
