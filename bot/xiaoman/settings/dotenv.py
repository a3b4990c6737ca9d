"""Reads `.env` in the current folder, which may be someone else's project and is not trusted."""

import io
import os
import re
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream
from pydantic_settings import BaseSettings, EnvSettingsSource

from xiaoman.errors import UserError
from xiaoman.home.text_files import read_text
from xiaoman.i18n.typos import typo_in
from xiaoman.process.environment import OFFLINE_GIT, child_environment
from xiaoman.settings.spelling import has_our_prefix

FILE = Path(".env")
SECONDS_FOR_GIT = 20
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

    def __init__(self, settings: type[BaseSettings]) -> None:
        super().__init__(settings)
        self.env_vars = _read_ours()


def _read_ours() -> dict[str, str]:
    try:
        text = read_text(FILE) if FILE.is_file() else ""
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read .env: {error}.") from None
    entries = list(parse_stream(io.StringIO(text)))
    for entry in entries:
        _check_form(entry)
    parsed = "".join(entry.original.string for entry in entries if not entry.error)
    values = dotenv_values(stream=io.StringIO(parsed))
    ours = {name.lower(): value for name, value in values.items() if value and has_our_prefix(name)}
    if ours and _is_tracked(FILE.absolute()):
        raise UserError(
            "This folder's .env has settings for Xiaoman and is tracked by Git, so it may not "
            "be yours. Start her elsewhere or, if it is yours, run `git rm --cached .env`."
        )
    return ours


def _is_tracked(file: Path) -> bool:
    root = next((each for each in file.parents if os.access(each / ".git", os.R_OK)), None)
    if root is None:
        return False
    # The folders are given, or Git would take a bare repository among the cloned files for its own.
    options = ("--git-dir=.git", "--work-tree=.", "-c", "core.fsmonitor=")
    pathspec = f":(literal,icase){file.relative_to(root).as_posix()}"
    try:
        listed = subprocess.run(
            [_installed_git(), *options, "ls-files", "--", pathspec],
            cwd=root,
            env=child_environment(OFFLINE_GIT),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS_FOR_GIT,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        raise UserError(
            f"Cannot tell if this folder's .env came with the repository in {root}: Git is missing "
            "or cannot read it. Move its settings to config.toml or the environment."
        ) from None
    return bool(listed.stdout)


def _installed_git() -> Path:
    """Never one in the current folder, where `shutil.which` looks first on Windows."""
    name = "git.exe" if sys.platform == "win32" else "git"
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and shutil.which(folder / name):
            return folder / name
    raise FileNotFoundError(name)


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
