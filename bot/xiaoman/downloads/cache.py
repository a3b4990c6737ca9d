"""Records of the models that are on disk. Reading one needs no network and no heavy import."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from xiaoman.downloads.files import choose
from xiaoman.downloads.sources import WEIGHTS, ModelKind, local_path

CONVERTER_VERSION = 1
"""Raise it when a converter changes, so that what the old one made is not used."""


class LocalModel(NamedTuple):
    """A model that is on disk and ready to load."""

    name: str
    path: Path
    """One file for chat (GGUF) and a voice (ONNX); a folder for embedding and recognition."""


def cache_folder() -> Path:
    """Shared by all of a user's homes. Everything in it can be made again."""
    return user_cache_path("xiaoman", appauthor=False) / "models"


def digest(key: str) -> str:
    return hashlib.sha256(os.fsencode(f"{CONVERTER_VERSION} {key}")).hexdigest()[:16]


def folder_files(kind: ModelKind, folder: Path) -> list[str]:
    found = [*folder.glob("*"), *folder.glob("*/*")]
    return choose([file.relative_to(folder).as_posix() for file in found], WEIGHTS[kind])


def choice_key(kind: ModelKind, choice: str | None) -> str:
    """Changes when the files in a user's own folder do."""
    if folder := local_path(choice):
        stats = [(folder / name).stat() for name in folder_files(kind, folder)]
        return f"{kind} {folder} {[(stat.st_size, stat.st_mtime_ns) for stat in stats]}"
    return f"{kind} {choice or ''}"


def save_record(key: str, model: LocalModel, files: Iterable[Path]) -> None:
    sizes = {str(file): file.stat().st_size for file in files}
    record = _record_path(key)
    record.parent.mkdir(parents=True, exist_ok=True)
    partial = record.with_suffix(f".{os.getpid()}")
    text = json.dumps({"name": model.name, "path": str(model.path), "sizes": sizes})
    partial.write_text(text, encoding="utf-8")
    partial.replace(record)


def lookup(key: str) -> LocalModel | None:
    """The model, while each of its files is still there at its full size."""
    try:
        record = json.loads(_record_path(key).read_bytes())
        whole = all(Path(file).stat().st_size == size for file, size in record["sizes"].items())
    except (OSError, ValueError):
        return None
    return LocalModel(record["name"], Path(record["path"])) if whole else None


def has_passed(model: LocalModel) -> bool:
    """Whether this file has passed its self-test on this machine."""
    return _record_path(f"passed {model.path}").exists()


def note_passed(model: LocalModel) -> None:
    with suppress(OSError):  # it is then tested again at the next start
        save_record(f"passed {model.path}", model, [])


def _record_path(key: str) -> Path:
    return cache_folder() / "receipts" / f"{digest(key)}.json"
