"""The window system's input, front window and clipboard, with one module for each system."""

import os
import sys
from typing import NamedTuple, Protocol

from xiaoman_desktop.senses.reading import Unable

LARGEST_CLIPBOARD = 20_000


class Front(NamedTuple):
    title: str = ""
    is_full_screen: bool = False


class System(Protocol):
    def idle_seconds(self) -> float: ...

    def front(self) -> Front: ...

    def clipboard(self) -> str:
        """Nothing if it is too large, is no text, or a password manager has marked it."""

    def click(self, x: int, y: int) -> None: ...


def system() -> System:
    if sys.platform == "win32":
        from xiaoman_desktop.senses.system import win32

        return win32
    if sys.platform == "darwin":
        raise Unable("macos")
    if os.environ.get("WAYLAND_DISPLAY"):  # XWayland would answer for its own few windows only
        raise Unable("wayland")
    from xiaoman_desktop.senses.system import x11

    return x11
