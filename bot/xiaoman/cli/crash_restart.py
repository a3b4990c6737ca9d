"""Lets the pet restart a service that has crashed. A marker file tells that from a stop."""

import contextlib
import sys
from pathlib import Path

from xiaoman.cli.detached import serve_unless_running
from xiaoman.errors import UserError
from xiaoman.home import Home


def keep_running(home: Home, wanted: bool) -> None:
    if wanted:
        with contextlib.suppress(OSError):  # the pet has never run here
            _marker(home).touch()
    else:
        _marker(home).unlink(missing_ok=True)


def restart_if_crashed(home: Home) -> None:
    if _marker(home).exists() and not home.is_in_use() and not _is_supervised(home):
        keep_running(home, False)  # until it has started, so that a failure is not repeated
        with contextlib.suppress(UserError):  # the pet says that it does not run
            serve_unless_running(home)


def _marker(home: Home) -> Path:
    return home.path / "pet" / "keep-running"


def _is_supervised(home: Home) -> bool:
    """Whether systemd or launchd restarts it. They would fail if the pet did so first."""
    from xiaoman.cli.service import manager_for

    return sys.platform in ("linux", "darwin") and manager_for(home).file.exists()
