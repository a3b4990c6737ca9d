"""Restoring a backup or the daily copy. What it replaces is set aside."""

import contextlib
import os
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from xiaoman.errors import UserError
from xiaoman.features.backups.archive import Manifest
from xiaoman.features.backups.revocations import Revocations
from xiaoman.features.backups.settings import restored_settings
from xiaoman.home import Home
from xiaoman.home.contents import MANIFEST, data_folders, database_files, owners_folders, remove
from xiaoman.home.daily_copy import renew_if_stale
from xiaoman.home.private_files import write_private
from xiaoman.home.swap import swapping
from xiaoman_memory import copies
from xiaoman_memory.database import connect
from xiaoman_memory.errors import DamagedError, StorageError


@dataclass
class RestoreReport:
    """What the owner must know after a restore."""

    aside: Path | None = None
    enter_again: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def restore(home: Home, file: Path) -> RestoreReport:
    with home.claimed():
        return restore_into_claimed(home, file, str(file))


def restore_into_claimed(home: Home, file: Path | BinaryIO, name: str) -> RestoreReport:
    """For the process that holds the home, once it has closed the database."""
    with contextlib.suppress(StorageError):  # a damaged database is a reason to restore
        renew_if_stale(home)  # or a copy with something forgotten in it would be set aside
    with swapping(home) as swap:
        new = swap.new
        with _explaining_errors(name):
            if isinstance(file, Path) and file.is_dir():
                manifest: Manifest | None = _copy(Home(file), new)
            else:
                manifest = _unpack(file, name, new)
        revocations = Revocations(home.database)
        revocations.apply_to(new.database)
        settings = restored_settings(home, new, manifest, revocations.unpaired)
        _add_owners_files(new, home)
        wanted = (new.database, *data_folders(new))
        for path in [path for path in new.path.iterdir() if path not in wanted]:
            remove(path)
        # The daily copy is of the old data, so it is replaced with it.
        swap.replaces = [*database_files(home), *data_folders(home), home.daily_copy]
        if settings.text:
            write_private(new.config, settings.text)
    notes = [*settings.notes, *revocations.notes, *file_notes(manifest)]
    return RestoreReport(swap.aside, settings.enter_again, notes)


def restore_daily_copy(home: Home) -> RestoreReport:
    """Settings and media stay as they are."""
    with home.claimed(), swapping(home) as swap:
        with _explaining_errors(home.daily_copy):
            copies.verify_copy(Path(shutil.copyfile(home.daily_copy, swap.new.database)))
        revocations = Revocations(home.database)
        revocations.apply_to(swap.new.database)
        # Later tasks' numbers will be given again: their patches must not be overwritten unseen.
        if home.patches.is_dir():
            shutil.copytree(home.patches, swap.new.patches)
        swap.replaces = [*database_files(home), home.patches, home.snapshots]
    return RestoreReport(swap.aside, notes=revocations.notes)


def file_notes(manifest: Manifest | None) -> list[str]:
    if manifest is None:
        return []
    masked = [name for name in manifest.masked_files if not name.startswith("tool-output/")]
    listed = {"A key is masked in": masked, "These links are not in the backup": manifest.links}
    return [f"{lead}: {', '.join(names)}." for lead, names in listed.items() if names]


@contextlib.contextmanager
def _explaining_errors(file: Path | str) -> Iterator[None]:
    try:
        yield
    except KeyError:
        raise UserError(f"{file} was not made by `xiaoman backup`. Nothing was changed.") from None
    except DamagedError as error:
        raise UserError(f"{file} is damaged ({error.cause}). Nothing was changed.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, StorageError, ValidationError) as error:
        cause = error.__cause__ or error
        raise UserError(f"{file} cannot be restored ({cause}). Nothing was changed.") from None


def _unpack(file: Path | BinaryIO, name: str, into: Home) -> Manifest | None:
    """The first release's backups have no manifest."""
    with zipfile.ZipFile(file) as archive:
        archive.getinfo(into.database.name)
        needed = sum(member.file_size for member in archive.infolist())
        if needed > shutil.disk_usage(into.path).free:
            raise UserError(f"{name} unpacks to {needed / 1e6:,.0f} MB, more than is free.")
        for member in archive.infolist():
            path = Path(archive.extract(member, into.path))
            os.utime(path, (written := time.mktime((*member.date_time, 0, 0, -1)), written))
            if member.external_attr >> 16 & 0o100:  # as a skill's script is
                path.chmod(0o700)
    return _checked(into)


def _copy(folder: Home, into: Home) -> Manifest:
    """What a restore set aside, a backup that a browser has unzipped, or another home."""
    if not folder.database.is_file():
        raise UserError(f"{folder.path} has no {folder.database.name}. Nothing was changed.")
    for path in (*database_files(folder), folder.config, folder.path / MANIFEST):
        if path.exists():
            shutil.copyfile(path, into.path / path.name)
    for path in filter(Path.is_dir, (*data_folders(folder), *owners_folders(folder))):
        shutil.copytree(path, into.path / path.name, dirs_exist_ok=True)
    with copies.opened(into.database):  # closing it moves its write-ahead log into it
        pass
    return _checked(into) or Manifest()


def _checked(backup: Home) -> Manifest | None:
    copies.verify_copy(backup.database)
    connect(backup.database).close()  # refuses one of a newer release
    listed = backup.path / MANIFEST
    return Manifest.model_validate_json(listed.read_bytes()) if listed.exists() else None


def _add_owners_files(backup: Home, home: Home) -> None:
    for path in [path for folder in owners_folders(backup) for path in folder.rglob("*")]:
        place = home.path / path.relative_to(backup.path)
        if path.is_file() and not os.path.lexists(place):
            place.parent.mkdir(parents=True, exist_ok=True)
            # Such a folder may be a link to another disk, where a move is a copy that can be cut.
            Path(shutil.move(path, place.with_name(".restoring.partial"))).rename(place)
