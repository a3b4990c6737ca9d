"""The owner's certificates and package mirrors, without which their tools reach no registry."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from xiaoman.process.environment import CERTIFICATES

PIP_FILES = (
    *("/etc/pip.conf", "~/.pip/pip.conf", "~/.config/pip/pip.conf"),
    *("~/Library/Application Support/pip/pip.conf", "~/pip/pip.ini"),
    "~/AppData/Roaming/pip/pip.ini",
)
UV_FILES = ("/etc/uv/uv.toml", "~/.config/uv/uv.toml", "~/AppData/Roaming/uv/uv.toml")
OTHER_FILES = ("~/.npmrc", "~/.cargo/config.toml", "~/.cargo/config", "~/.config/go/env")
# Some registries take the key as a part of the address, so any long run of letters counts too.
CREDENTIAL = re.compile(rb"://[^/\s]*@|://\S*\w{16}|token|passw|auth|secret|key", re.IGNORECASE)
CERTIFICATE_LINE = re.compile(rb"""(?m)^\s*(?:cert|cafile|cainfo)\s*=\s*["']?([^"'\r\n]+)""")
HASHED_NAME = "????????.[0-9]"  # all that OpenSSL reads in a folder, which may also hold keys


def existing(names: tuple[str, ...]) -> list[Path]:
    paths = (Path(name).expanduser() for name in names)
    return [path for path in paths if os.access(path, os.R_OK) and path.is_file()]


def readable() -> Iterator[Path]:
    """The files to show to a command. One that may hold a credential is left out."""
    certificates = [os.environ.get(name, "") for name in CERTIFICATES]
    for file in existing((*PIP_FILES, *UV_FILES, *OTHER_FILES)):
        if not CREDENTIAL.search(data := file.read_bytes()):
            yield file
            certificates += (os.fsdecode(name.strip()) for name in CERTIFICATE_LINE.findall(data))
    for path in map(Path, dict.fromkeys(certificates)):
        if not (path.is_absolute() and os.access(path, os.R_OK)):
            continue
        if path.is_dir():
            yield from path.glob(HASHED_NAME)
        elif path.is_file() and b"PRIVATE KEY" not in path.read_bytes():
            yield path
