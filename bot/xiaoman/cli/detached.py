"""Starting a service that outlives the command."""

import subprocess
import sys
import tempfile
import time

from xiaoman.errors import UserError
from xiaoman.home import Home, HomeInUse


def serve_unless_running(home: Home) -> None:
    """Starts it in its own session, which neither this process's crash nor Ctrl-C reaches."""
    try:
        with home.claimed():
            home.address_file.unlink(missing_ok=True)  # left by a crash
    except HomeInUse:
        return
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with tempfile.TemporaryFile() as errors:
        service = subprocess.Popen(
            [sys.executable, "-P", "-m", "xiaoman", "serve", "--detached"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            creationflags=flags,
        )
        while not home.address_file.exists():
            if service.poll() is not None:
                errors.seek(0)
                last_line = errors.read().decode(errors="replace").strip().splitlines()[-1:]
                raise UserError(" ".join(["The service did not start.", *last_line]))
            time.sleep(0.05)
