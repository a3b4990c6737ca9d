"""Ctrl-C and other signals, as callbacks of the event loop."""

import asyncio
import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_signal(number: signal.Signals, react: Callable[[], object]) -> Iterator[None]:
    """Like the loop's `add_signal_handler`, which Windows lacks."""
    loop = asyncio.get_running_loop()
    before = signal.signal(number, lambda *_: loop.call_soon_threadsafe(react))
    try:
        yield
    finally:
        signal.signal(number, before)
