import contextlib

import psutil


def descendants_named(name):
    """Those that this test has started. Others may end while they are being listed."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() == name:
                found.append(process)
    return found
