"""Writes a backup: one verified zip with no key in it."""

import contextlib
import os
import shutil
import time
import tomllib
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, BinaryIO

import tomlkit
from pydantic import BaseModel

from xiaoman.errors import UserError
from xiaoman.features.backups.known_keys import known_keys, masks_for
from xiaoman.features.backups.redaction import Redaction
from xiaoman.home import Home
from xiaoman.home.contents import MANIFEST, data_folders, owners_folders, remove
from xiaoman.home.swap import finish_restore
from xiaoman.settings import overrides
from xiaoman.settings.dotted import leaves
from xiaoman.settings.mcp import config as mcp_config
from xiaoman.settings.saved import SavedSettings
from xiaoman.settings.spelling import variable
from xiaoman_memory import copies
from xiaoman_memory.masking import mask

CHUNK_BYTES = 2**20
DATABASE_LEVEL = 1  # a third of the default's time, for a tenth more bytes
COMPRESSED = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".mp3", ".mp4", ".mov", ".ogg"}


class Manifest(BaseModel):
    """The names of what a backup lacks, for the restore to list."""

    settings: list[str] = []
    variables: list[str] = []
    has_mcp_servers: bool = False
    masked_files: list[str] = []
    links: list[str] = []


def back_up(home: Home, file: Path) -> Manifest:
    if file.exists() and not _is_backup(file, home):
        raise UserError(f"{file} exists and is no backup of hers. Choose another name.")
    if not file.resolve().parent.is_dir():
        raise UserError(f"There is no folder {file.parent}. Create it, or choose another.")
    with _replacing(file.resolve()) as temporary:
        return write_backup(home, temporary)


def write_backup(home: Home, file: BinaryIO) -> Manifest:
    """`file` must also be open for reading, since it is read back."""
    finish_restore(home)
    if not (home.database.exists() or home.daily_copy.exists()):
        raise UserError(f"There is nothing to back up in {home.path}. Is XIAOMAN_HOME right?")
    for leftover in home.backups.glob("scratch-*"):
        with contextlib.suppress(OSError):  # on Windows, that of a backup under way
            remove(leftover)
    saved = SavedSettings.read(home)
    redaction = Redaction(keys := known_keys(saved))
    config = tomlkit.dumps(redaction.of(tomllib.loads(saved.text)))
    manifest = Manifest(
        settings=list(dict.fromkeys([*saved.keys, *redaction.left_out])),
        variables=variables_set(),
        has_mcp_servers=(home.path / mcp_config.FILE).exists(),
    )
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=DATABASE_LEVEL) as archive:
        writer = _Writer(home, archive, manifest, masks_for(keys))
        writer.add_database()
        if home.config.exists():
            archive.writestr(home.config.name, config)
        for folder in (*data_folders(home), *owners_folders(home)):
            writer.add_folder(folder)
        archive.writestr(MANIFEST, mask(manifest.model_dump_json().encode(), writer.masks))
    file.flush()
    with zipfile.ZipFile(file) as archive:
        if broken := archive.testzip():
            raise UserError(f"The backup's {broken} did not read back whole. Check the disk.")
    return manifest


def partial_of(file: Path) -> Path:
    """Where this process keeps a backup until it is whole."""
    return file.resolve().parent / f".xiaoman-backup-{os.getpid()}.partial"


def variables_set() -> list[str]:
    """The settings that come from the environment or `.env`."""
    given = {name: value for name, value in overrides().items() if name != "XIAOMAN_HOME"}
    return sorted(variable(name) for name, _ in leaves(given))


@dataclass
class _Writer:
    home: Home
    archive: zipfile.ZipFile
    manifest: Manifest
    masks: Mapping[bytes, bytes] = field(repr=False)

    def add_database(self) -> None:
        """By its name, since a member that is given as a `ZipInfo` gets the default level."""
        name = self.home.database.name
        with (
            copies.export(self.home.database, self.masks) as source,
            self.archive.open(name, "w", force_zip64=True) as target,
        ):
            source.seek(0)
            shutil.copyfileobj(source, target, CHUNK_BYTES)
        self.archive.getinfo(name).date_time = time.localtime()[:6]

    def add_folder(self, folder: Path) -> None:
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            with contextlib.suppress(FileNotFoundError):  # pruned meanwhile
                self._add_entry(path)

    def _add_entry(self, path: Path) -> None:
        name = path.relative_to(self.home.path).as_posix()
        # A link that an undo has rescued may lead to any file of the owner's.
        if path.is_symlink() and (not path.is_file() or path.is_relative_to(self.home.rescued)):
            self.manifest.links.append(name)
        elif path.is_dir():
            # A masked snapshot could be written over the owner's file.
            if not (path.parent == self.home.snapshots and self._holds_key(path)):
                self.add_folder(path)
        elif path.is_file():
            member = zipfile.ZipInfo.from_file(path, name, strict_timestamps=False)
            member.filename = mask(os.fsencode(name), self.masks).decode(errors="replace")
            if path.suffix.lower() not in COMPRESSED:
                member.compress_type = zipfile.ZIP_DEFLATED
            with path.open("rb") as source, self.archive.open(member, "w") as target:
                if _copy_masked(source, target, self.masks):
                    self.manifest.masked_files.append(member.filename)

    def _holds_key(self, folder: Path) -> bool:
        with Path(os.devnull).open("wb") as nowhere:
            for path in filter(Path.is_file, folder.rglob("*")):
                with path.open("rb") as source:
                    if _copy_masked(source, nowhere, self.masks):
                        return True
        return False


def _copy_masked(source: BinaryIO, target: IO[bytes], masks: Mapping[bytes, bytes]) -> bool:
    """True if a key was masked. Each chunk's end is held back, since a key may begin in it."""
    overlap, held, found = max(map(len, masks), default=1), b"", False
    while chunk := source.read(CHUNK_BYTES):
        masked = mask(data := held + chunk, masks)
        found, held = found or masked != data, masked[-overlap:]
        target.write(masked[:-overlap])
    target.write(held)
    return found


@contextlib.contextmanager
def _replacing(file: Path) -> Iterator[BinaryIO]:
    """A private temporary file, which replaces `file` once it is whole and on disk."""
    for leftover in file.parent.glob(".xiaoman-backup-*.partial"):
        with contextlib.suppress(OSError):
            leftover.unlink()
    partial = partial_of(file)
    unnamed = _unnamed_file(file.parent)
    try:
        with open(partial if unnamed is None else unnamed, "w+b", opener=_privately) as temporary:
            yield temporary
            os.fsync(temporary.fileno())
            if unnamed is not None:  # any `src_dir_fd` makes Python call linkat, which this needs
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _unnamed_file(folder: Path) -> int | None:
    """One that vanishes if the process is killed, on the file systems of Linux that have them."""
    if (flag := getattr(os, "O_TMPFILE", 0)) and Path("/proc/self/fd").is_dir():
        with contextlib.suppress(OSError):
            return os.open(folder, flag | os.O_RDWR, 0o600)
    return None


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _is_backup(file: Path, home: Home) -> bool:
    with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(file) as archive:
        return home.database.name in archive.namelist()
    return False
