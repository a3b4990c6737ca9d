"""Reads `.env` in the current folder, which may be someone else's project and is not trusted."""

import io
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream
from pydantic_settings import EnvSettingsSource

from xiaoman.errors import UserError
from xiaoman.home.text_files import read_text
from xiaoman.i18n.typos import typo_in
from xiaoman.settings.spelling import has_our_prefix

FILE = Path(".env")
FIRST_NAME = re.compile(
    r"^[ \t]*(?:(?:export|setx?) +|\$env:)?(\w+)", re.ASCII | re.MULTILINE | re.IGNORECASE
)
GRANT_RIGHTS = (
    "browser__executable",
    "channels",
    "daily__music_player",
    "permissions",
    "plugins",
    "senses",
    "shell",
)


class DotenvSource(EnvSettingsSource):
    """Settings from `.env`. Unlike the library's own source, it skips no malformed line."""

    def _load_env_vars(self) -> dict[str, str]:
        try:
            text = read_text(FILE) if FILE.is_file() else ""
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot read .env: {error}.") from None
        entries = list(parse_stream(io.StringIO(text)))
        for entry in entries:
            _check_form(entry)
        parsed = "".join(entry.original.string for entry in entries if not entry.error)
        values = dotenv_values(stream=io.StringIO(parsed))
        ours = {
            name.lower(): value for name, value in values.items() if value and has_our_prefix(name)
        }
        if ours and _is_tracked(FILE.absolute()):
            raise UserError(
                "This folder's .env has settings for Xiaoman and is tracked by Git, so it may not "
                "be yours. Start her elsewhere or, if it is yours, run `git rm --cached .env`."
            )
        return ours


def _is_tracked(file: Path) -> bool:
    """Reads the index itself, since running Git would obey a stranger's repository."""
    for root in file.parents:
        if not os.access(git := root / ".git", os.R_OK):
            continue
        if git.is_file():  # in a worktree or a submodule
            git = root / os.fsdecode(git.read_bytes()).removeprefix("gitdir:").strip()
        name = os.fsencode(file.relative_to(root).as_posix())
        entry = len(name).to_bytes(2) + name + b"\0"
        return (git / "index").is_file() and entry.lower() in (git / "index").read_bytes().lower()
    return False


def _check_form(entry: Binding) -> None:
    """Each XIAOMAN_ line must be a whole entry: an unclosed quote above may have swallowed it."""
    text = entry.original.string
    names = FIRST_NAME.finditer(unicodedata.normalize("NFKC", text))
    for name in (each for each in names if has_our_prefix(each[1])):
        if name[1] != entry.key or entry.value is None:
            number = name.string.count("\n", 0, name.start()) + 1
            typo = typo_in(text, number) or "write it as NAME=value, and close each quote"
            line = entry.original.line + number - 1
            raise UserError(f".env, line {line} ({name[1]}): {typo}.")


def check_rights(values: dict[str, Any]) -> None:
    names = {*values}
    for section, fields in values.items():
        names |= {f"{section}__{name}" for name in fields} if isinstance(fields, dict) else set()
    if name := min(names.intersection(GRANT_RIGHTS), default=None):
        raise UserError(
            f"XIAOMAN_{name.upper()} gives rights or names a program, so .env cannot set it. "
            "Move it to config.toml or the environment."
        )
