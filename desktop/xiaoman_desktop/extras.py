"""The command that adds an extra to this very installation.

The bot uses it too. It is here because the desktop may not import the bot.
"""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

NAME = "xiaoman"


def install_command(extra: str) -> str:
    words = _command(extra, Path(sys.prefix))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _command(extra: str, environment: Path) -> list[str]:
    if (in_image := environment / "image-extras").exists():  # the Dockerfile writes it
        extras = ",".join(filter(None, [in_image.read_text(encoding="utf-8").strip(), extra]))
        return ["docker", "compose", "build", "--build-arg", f"EXTRAS={extras}"]
    if (receipt := environment / "uv-receipt.toml").exists():
        # A tool is installed anew each time, so all that it has now must be named again.
        hers, *others = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["requirements"]
        words = ["uv", "tool", "install", *_requirement(NAME, [*hers.get("extras", ()), extra])]
        for other in others:
            *editable, what = _requirement(other["name"], other.get("extras", ()))
            words += ["--with-editable" if editable else "--with", what]
        return words
    if (metadata.distribution(NAME).read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable, *_requirement(NAME, [extra])]
    return [sys.executable, "-m", "pip", "install", *_requirement(NAME, [extra])]


def _requirement(name: str, extras: Iterable[str]) -> list[str]:
    """From where it came the first time (PEP 610): an index may have another's by that name."""
    wanted = f"[{','.join(extras)}]".removesuffix("[]")
    origin = json.loads(metadata.distribution(name).read_text("direct_url.json") or "{}")
    match origin:
        case {"url": url, "dir_info": {"editable": True}}:
            return ["-e", url2pathname(urlsplit(url).path) + wanted]
        case {"url": url, "vcs_info": {"vcs": vcs, "requested_revision": revision}}:
            return [f"{name}{wanted} @ {vcs}+{url}@{revision}"]
        case {"url": url, "vcs_info": {"vcs": vcs}}:
            return [f"{name}{wanted} @ {vcs}+{url}"]
        case {"url": url}:
            return [f"{name}{wanted} @ {url}"]
    return [name + wanted]
