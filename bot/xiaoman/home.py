"""The one folder with all of the user's data."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    path: Path

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def database(self) -> Path:
        return self.path / "xiaoman.db"

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def secrets(self) -> Path:
        return self.path / "secrets.json"

    @property
    def token(self) -> Path:
        return self.path / "token"

    @property
    def lock(self) -> Path:
        """Held by the running service."""
        return self.path / "service.lock"

    @property
    def address(self) -> Path:
        """Where the running service listens."""
        return self.path / "service.url"

    @property
    def log(self) -> Path:
        return self.path / "xiaoman.log"

    @property
    def media(self) -> Path:
        return self.path / "media"

    @property
    def tool_output(self) -> Path:
        return self.path / "tool-output"


def write_private(path: Path, text: str) -> None:
    """Replace a file whole or not at all, and let only its owner read it."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
