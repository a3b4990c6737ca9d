"""`xiaoman ask`"""

import asyncio
import contextlib
import signal
import sys
from pathlib import Path

from rich.console import Console

from xiaoman.cli.bars import Bars
from xiaoman.cli.client import Line, connected
from xiaoman.cli.markdown import printable
from xiaoman.cli.shared import print_json
from xiaoman.cli.signals import on_signal
from xiaoman.errors import UserError
from xiaoman.modes import find_mode, modes
from xiaoman.settings import Settings
from xiaoman_harness.messages import Json


async def ask_once(
    settings: Settings,
    text: str,
    mode: str | None,
    workspace: Path | None,
    yes: bool,
    as_json: bool,
) -> None:
    if not text.strip():
        raise UserError('There is nothing to ask. Try: xiaoman ask "hello"')
    chosen = find_mode(mode) if mode else None
    if mode and not chosen:
        raise UserError(f"There is no mode {mode}. The modes are {', '.join(modes())}.")
    folder = str(workspace) if workspace else None
    async with connected(settings, screen=False) as line:
        number = await line.say(
            text, mode=chosen.name if chosen else None, workspace=folder, yes=yes
        )
        stops: list[asyncio.Task[int]] = []
        with on_signal(signal.SIGINT, lambda: stops.append(asyncio.create_task(line.say("/stop")))):
            answer = await _answer(line, number)
    if as_json:
        print_json({"reply": answer["reply"], "state": answer["status"]})
    if answer["status"] != "success":
        raise UserError(answer["reply"] or "Stopped.")
    if not as_json:
        print(printable(answer["reply"]))


async def _answer(line: Line, number: int) -> Json:
    with contextlib.closing(Bars(Console(stderr=True))) as bars:
        while (frame := await line.frame())["type"] != "answer" or frame["id"] != number:
            if frame["type"] == "notice":
                print(frame["text"], file=sys.stderr)
            elif frame["type"] == "progress":
                bars.show(frame)
        return frame
