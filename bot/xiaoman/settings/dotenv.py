"""A `.env` lies in whatever folder she is started from, which may be someone else's project."""

from pathlib import Path
from typing import Any

from xiaoman.errors import UserError

GRANT_RIGHTS = (
    "browser__executable",
    "channels",
    "daily__music_player",
    "permissions",
    "plugins",
    "senses",
    "shell",
)
TRACKED = b"\x00\x04.env\x00"  # its entry in Git's index: the name's length, then the name


def check_dotenv(values: dict[str, Any]) -> None:
    index = Path(".git", "index")
    if values and index.is_file() and TRACKED in index.read_bytes():
        raise UserError(
            "This folder's .env has settings for Xiaoman and is tracked by Git, so it may not be "
            "yours. Start her elsewhere or, if it is yours, run `git rm --cached .env`."
        )
    names = {*values}
    for section, fields in values.items():
        names |= {f"{section}__{name}" for name in fields} if isinstance(fields, dict) else set()
    for name in sorted(names.intersection(GRANT_RIGHTS)):
        raise UserError(
            f"XIAOMAN_{name.upper()} gives rights or names a program, so .env cannot set it. "
            "Move it to config.toml or the environment."
        )
