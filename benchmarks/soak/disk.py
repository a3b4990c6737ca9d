"""A home that months of use have filled past its limits, and what is left of that afterwards."""

import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

DAY = 86400
LOG_FILES, LOG_FILE_BYTES = ("xiaoman.log", "xiaoman.log.1", "xiaoman.log.2"), 2 * 2**20
FILES_IN_EACH = 120
SECONDS_OF_GRACE = 1200
"""A file is spared for ten minutes, and the next sweep may be ten minutes away."""


@dataclass(frozen=True)
class Limit:
    """As docs/data.md states it."""

    folder: str
    ending: str
    days: int
    megabytes: int


LIMITS = (
    Limit("media/guests", "-photo.jpg", days=14, megabytes=200),
    Limit("media/sent", "", days=7, megabytes=500),
    Limit("tool-output/earlier", ".txt", days=30, megabytes=200),
)


def fill(home: Path) -> None:
    """The log is about to roll over. Each folder goes back twice as far as it may, and its
    newer half alone is too large. The files are sparse where the disk allows."""
    for name in LOG_FILES:
        (home / name).write_bytes(b"\n" * (LOG_FILE_BYTES - 1000))
    for limit in LIMITS:
        (folder := home / limit.folder).mkdir(parents=True)
        for number in range(1, FILES_IN_EACH + 1):
            with (path := folder / f"{secrets.token_hex(8)}{limit.ending}").open("wb") as file:
                file.truncate(limit.megabytes * 10**6 * 3 // FILES_IN_EACH)
            written = time.time() - 2 * limit.days * DAY * number / FILES_IN_EACH
            os.utime(path, (written, written))


def survey(home: Path) -> tuple[str, list[str]]:
    """The sizes, and each limit that is passed."""
    log = sum(path.stat().st_size for path in home.glob("xiaoman.log*"))
    sizes = [f"log {log / 2**20:.1f} MB"]
    passed = sizes * (log > len(LOG_FILES) * LOG_FILE_BYTES)
    for limit in LIMITS:
        files = [path.stat() for path in (home / limit.folder).iterdir()]
        due = [file for file in files if time.time() - file.st_mtime > SECONDS_OF_GRACE]
        days = max((time.time() - file.st_mtime for file in due), default=0) / DAY
        megabytes = sum(file.st_size for file in files) / 10**6
        sizes.append(f"{limit.folder} {megabytes:.0f} MB and {days:.0f} days")
        too_large = sum(file.st_size for file in due) > limit.megabytes * 10**6
        passed += sizes[-1:] * (too_large or days > limit.days)
    return ", ".join(sizes), passed
