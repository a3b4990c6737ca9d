import asyncio

from prompt_toolkit.application import in_terminal
from rich.console import Console

from xiaoman.cli.client import ChatClient, connected
from xiaoman.cli.keyboard import Keyboard, without_echo
from xiaoman.cli.markdown import MarkdownStream, printable, rendered
from xiaoman.cli.progress import ProgressBars
from xiaoman.i18n import say
from xiaoman.i18n.markup import one_line
from xiaoman.settings import Settings
from xiaoman_harness.messages import Json

LONGEST_RECENT = 300
CLEAR_SCROLLBACK = "\x1b[3J"


async def chat_in_terminal(settings: Settings) -> None:
    async with connected(settings, screen=True) as client:
        hello = await client.frame()
        chat = TerminalChat(client, hello)
        await chat.open()
        while (text := await chat.wait_for_message()) is not None:
            await chat.take_turn(text)


class TerminalChat:
    """The chat in the terminal. It sends what is typed, and shows the service's frames."""

    def __init__(self, client: ChatClient, hello: Json) -> None:
        self._client, self._hello = client, hello
        self._console = Console(highlight=False, markup=False, emoji=False)
        self._bars, self._keyboard = ProgressBars(self._console), Keyboard(hello)

    async def open(self) -> None:
        """Wait for the model, which may have to be fetched, then show the recent messages."""
        stream, early = MarkdownStream(self._console), []
        with self._bars:
            while (frame := await self._client.frame())["type"] != "ready":
                if frame["type"] != "progress":
                    early.append(frame)
                    continue
                stream.flush()
                self._bars.show(frame)
                if frame["stage"] == "load":
                    self._note_phrase("terminal.loading", model=frame["model"])
                if frame["stage"] in ("load", "ready"):
                    stream.start()
        stream.flush()
        self._note_phrase("terminal.hint")
        self._show_recent(self._hello)
        if not self._hello["recent"] and self._hello["greeting"]:
            self._show({"type": "message", "text": self._hello["greeting"]})
        for frame in early:
            self._show(frame)

    async def wait_for_message(self) -> str | None:
        """The owner's next message. Meanwhile, show what she says unasked."""
        typed = asyncio.create_task(self._keyboard.read())
        watching = asyncio.create_task(self._watch())
        try:
            done, _ = await asyncio.wait([typed, watching], return_when=asyncio.FIRST_COMPLETED)
            return done.pop().result()
        finally:
            typed.cancel()
            watching.cancel()
            await asyncio.wait([typed, watching])

    async def take_turn(self, text: str) -> None:
        number, stream = await self._client.say(text), MarkdownStream(self._console)
        self._show_name()
        stream.start()
        try:
            with self._client.stopping_on_ctrl_c(), without_echo(), self._bars:
                answer = await self._follow(number, stream)
        finally:
            stream.flush()
        if answer["type"] == "hello":  # after a restart, the answer comes as a message
            self._console.print()
            return
        if rest := answer["addendum"] if stream.has_text else answer["reply"]:
            self._console.print(
                rendered(rest), style="yellow" if answer["status"] == "error" else ""
            )
        if answer["status"] == "cancelled":
            self._note_phrase("commands.stopped")
        self._console.print()

    async def _follow(self, number: int, stream: MarkdownStream) -> Json:
        reconnects = self._client.reconnects
        while (frame := await self._client.frame())["type"] != "answer" or frame["id"] != number:
            if self._client.reconnects != reconnects:
                break
            if frame["type"] == "text":
                stream.add(frame["delta"])
            elif frame["type"] == "progress" and not stream.has_text:
                stream.flush()
                self._bars.show(frame)
                if frame["stage"] in ("load", "ready"):
                    stream.start()
            elif frame["type"] in ("tool", "notice", "message", "forgot"):
                stream.flush()
                self._show(frame)
                stream.start()
        return frame

    async def _watch(self) -> None:
        while True:
            frame = await self._client.frame()
            if frame["type"] in ("notice", "message", "forgot"):
                async with in_terminal():
                    self._show(frame)

    def _show(self, frame: Json) -> None:
        if frame["type"] == "forgot":
            self._clear(frame)
        elif frame["type"] == "message":
            self._show_name()
            self._console.print(rendered(frame["text"]), "")
        else:
            self._note(
                f"· {frame['name']} {frame['target']}" if frame["type"] == "tool" else frame["text"]
            )

    def _clear(self, hello: Json) -> None:
        self._keyboard.set_history(hello["typed"])
        console = self._console
        if not console.is_terminal or console.is_dumb_terminal or console.legacy_windows:
            self._note(say(hello["language"], "terminal.cannot_clear"))
            return
        console.clear()
        console.file.write(CLEAR_SCROLLBACK)
        self._show_recent(hello)

    def _show_recent(self, hello: Json) -> None:
        for message in hello["recent"]:
            text = one_line(message["text"], LONGEST_RECENT)
            self._note(f"> {text}" if message["mine"] else text)

    def _show_name(self) -> None:
        self._console.print(printable(self._hello["name"]), style="bold green")

    def _note_phrase(self, phrase: str, **values: object) -> None:
        self._note(say(self._hello["language"], phrase, **values))

    def _note(self, text: str) -> None:
        self._console.print(printable(text), style="dim")
