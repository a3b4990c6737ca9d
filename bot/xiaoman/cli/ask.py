"""`xiaoman ask`, and the turn that it shares with `xiaoman code`."""

import asyncio
import sys
import time
from pathlib import Path

from xiaoman.cli.client import ChatClient, connected
from xiaoman.cli.markdown import printable
from xiaoman.cli.progress import ProgressBars
from xiaoman.cli.shared import print_json
from xiaoman.errors import UserError
from xiaoman.home.daily_copy import renew_if_due
from xiaoman.modes import find_mode, modes
from xiaoman.settings import Settings
from xiaoman_harness.messages import Json
from xiaoman_memory.errors import StorageError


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
    async with connected(settings, screen=False) as client:
        answer = await take_turn(
            client, text, mode=chosen.name if chosen else None, workspace=folder, yes=yes
        )
    if as_json:
        print_json({"reply": answer["reply"], "state": answer["status"]})
    reply = reply_of(answer)
    if not as_json:
        print(reply, flush=True)
    try:  # a service that ran for this one command did not make it
        await asyncio.to_thread(renew_if_due, settings.home, time.time())
    except (StorageError, OSError) as error:
        print(f"The daily copy was not made. {error}", file=sys.stderr)


async def take_turn(client: ChatClient, text: str, **options: str | bool | None) -> Json:
    """Returns the answer to the text. Steps go to standard error, and Ctrl-C stops the task."""
    number = await client.say(text, **options)
    with client.stopping_on_ctrl_c(), ProgressBars() as bars:
        while (frame := await client.frame())["type"] != "answer" or frame["id"] != number:
            if frame["type"] == "notice":
                print(printable(frame["text"]), file=sys.stderr)
            elif frame["type"] == "progress":
                bars.show(frame)
            elif frame["type"] == "tool" and sys.stderr.isatty():
                print(printable(f"· {frame['name']} {frame['target']}"), file=sys.stderr)
    return frame


def reply_of(answer: Json) -> str:
    """The reply's text. Raises UserError if the turn did not succeed."""
    reply = printable(answer["reply"])
    if answer["status"] != "success":
        raise UserError(reply or "Stopped.")
    return reply
