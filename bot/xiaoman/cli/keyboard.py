"""Input for the chat in the terminal."""

import asyncio
import contextlib
import sys
from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import InMemoryHistory

from xiaoman_harness.messages import Json

QUIT = ("/quit", "/exit")


@contextlib.contextmanager
def without_echo() -> Iterator[None]:
    """Hides typed keys, which would otherwise appear in the middle of her reply."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    import termios

    before = termios.tcgetattr(sys.stdin)
    termios.tcsetattr(
        sys.stdin, termios.TCSANOW, [*before[:3], before[3] & ~termios.ECHO, *before[4:]]
    )
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


class Keyboard:
    """Reads the owner's messages, with history and completion, or as lines from a pipe."""

    def __init__(self, hello: Json) -> None:
        self._prompt: PromptSession[str] | None = None
        if sys.stdin.isatty():
            commands = [*(f"/{name}" for name in hello["commands"]), QUIT[0]]
            self._prompt = PromptSession(
                [("bold ansicyan", "> ")],
                # From the inbox, not from a file of its own that `/forget` would miss.
                history=InMemoryHistory(hello["typed"]),
                completer=WordCompleter(commands, sentence=True),
                complete_while_typing=False,
                reserve_space_for_menu=0,
            )

    def set_history(self, typed: list[str]) -> None:
        if self._prompt:
            buffer = self._prompt.default_buffer
            self._prompt.history = buffer.history = InMemoryHistory(typed)
            buffer.reset(buffer.document)  # it has its own copy of the history

    async def read(self) -> str | None:
        """The next message that is not empty. None when the owner quits."""
        text: str | None = ""
        while text == "":
            text = await (self._typed(self._prompt) if self._prompt else self._piped())
        return None if text in QUIT else text

    async def _typed(self, prompt: PromptSession[str]) -> str | None:
        try:
            return (await prompt.prompt_async(handle_sigint=False)).strip()
        except KeyboardInterrupt:
            return "" if prompt.default_buffer.text else None
        except EOFError:
            return None

    async def _piped(self) -> str | None:
        line = await asyncio.to_thread(sys.stdin.readline)
        return line.strip() if line else None
