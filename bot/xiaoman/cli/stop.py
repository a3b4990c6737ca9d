"""`xiaoman stop`"""

import contextlib
import os
import signal
import time

from xiaoman.cli.crash_restart import keep_running
from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.home.address import ServiceAddress

SECONDS_TO_STOP = 30


def stop_service(home: Home) -> bool:
    """Waits until the service has stopped. False if none was running."""
    keep_running(home, False)
    if not home.is_in_use():  # a crashed service's process id may be another program's by now
        return False
    if address := ServiceAddress.read(home):
        with contextlib.suppress(ProcessLookupError):
            os.kill(address.pid, signal.SIGTERM)
    for _ in range(SECONDS_TO_STOP * 10):
        if not home.is_in_use():
            return True
        time.sleep(0.1)
    raise UserError(f"The process that holds {home.path} has not stopped. Try again, or end it.")
