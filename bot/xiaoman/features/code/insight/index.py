"""The outline of every source file, cached in the home and refreshed on each use."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from itertools import filterfalse, islice
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from xiaoman.features.code.insight.grammars import GRAMMARS
from xiaoman.features.code.insight.outline import Outline, outline
from xiaoman.features.code.insight.sources import Sources, Stamp
from xiaoman.home.private_files import write_private
from xiaoman_harness.tools import ToolFailure

FORMAT = 1  # raise it when the same file would get another outline
MOST_FILES = 20_000

Entries = dict[str, tuple[Stamp | None, Outline]]
ENTRIES = TypeAdapter(Entries)


@dataclass(frozen=True)
class OutlineIndex:
    """The outlines by file name, and whether every file was read."""

    files: dict[str, Outline]
    is_whole: bool


def current_index(sources: Sources) -> OutlineIndex:
    """Keeps nothing in memory between calls, so that an idle service stays small."""
    file = _cache_file(sources)
    known, entries = _load(file), Entries()
    names = filterfalse(sources.is_denied, sources.walk(tuple(GRAMMARS)))
    for name in sorted(islice(names, MOST_FILES)):
        stamp = sources.stamp(name)
        is_fresh = stamp and name in known and known[name][0] == stamp
        entries[name] = known[name] if is_fresh else (stamp, _outline(sources, name))
    if entries != known:
        _save(file, entries)
    return OutlineIndex(
        {name: entry[1] for name, entry in entries.items()}, next(names, None) is None
    )


def _outline(sources: Sources, name: str) -> Outline:
    try:
        return outline(name, sources.read(name).content)
    except ToolFailure:  # too large, or not text: the map has only its name
        return Outline()


def _cache_file(sources: Sources) -> Path:
    key = hashlib.sha256(os.fsencode(sources.workspace.real_root)).hexdigest()[:16]
    return sources.workspace.home.path / "repo-maps" / f"{key}-{FORMAT}.json"


def _load(file: Path) -> Entries:
    try:
        return ENTRIES.validate_json(file.read_bytes())
    except (OSError, ValidationError):
        return {}


def _save(file: Path, entries: Entries) -> None:
    with contextlib.suppress(OSError):  # on a full disk the map is slower, but still right
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(file, ENTRIES.dump_json(entries))
