"""A loopback network that the commands of one folder share, so that one can reach another's server.

Each command otherwise gets a network of its own. This one reaches nothing outside either.
"""

import asyncio
import contextlib
import shutil
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from xiaoman.process.environment import COMMAND, child_environment

# It only keeps the namespace alive, and ends with its input, so also when the service is killed.
HOLDER = ("--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c")
HOLDERS_SCRIPT = "echo $$; read _"


@dataclass
class _Namespace:
    holder: Process
    entry: Sequence[str]
    users: int = 0


_NAMESPACES: dict[Path, _Namespace] = {}


def entry_to(folder: Path) -> Sequence[str]:
    """The program that runs another in the folder's network. Empty while it has none."""
    found = _NAMESPACES.get(folder)
    return found.entry if found and found.holder.returncode is None else ()


@contextlib.asynccontextmanager
async def kept_open(folder: Path) -> AsyncIterator[None]:
    """Keeps the folder's network open. It does nothing on a system without namespaces."""
    namespace = _NAMESPACES.get(folder) or await _create()
    if namespace is None:
        yield
        return
    _NAMESPACES[folder] = namespace
    namespace.users += 1
    try:
        yield
    finally:
        namespace.users -= 1
        if not namespace.users:
            if _NAMESPACES.get(folder) is namespace:
                del _NAMESPACES[folder]
            await namespace.holder.communicate(b"\n")


async def _create() -> _Namespace | None:
    bwrap, nsenter = shutil.which("bwrap"), shutil.which("nsenter")
    if not (bwrap and nsenter):
        return None
    holder = await asyncio.create_subprocess_exec(
        *(bwrap, *HOLDER, HOLDERS_SCRIPT),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        env=child_environment(COMMAND),
        start_new_session=True,
    )
    assert holder.stdout
    if not (pid := (await holder.stdout.readline()).decode().strip()):
        await holder.communicate(b"\n")
        return None
    return _Namespace(holder, (nsenter, "--preserve-credentials", "--user", "--net", "-t", pid))
