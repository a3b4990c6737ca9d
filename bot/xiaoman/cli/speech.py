"""`xiaoman transcribe`, `say` and `call`"""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from xiaoman.cli.shared import AsJson, load, print_json, print_result
from xiaoman.errors import UserError

if TYPE_CHECKING:
    from xiaoman.cli.client import ChatClient
    from xiaoman.cli.progress import ProgressBars
    from xiaoman.settings import Settings
    from xiaoman.speech.engines import SpeechEngines
    from xiaoman_harness.messages import Json

LARGEST_MEGABYTES = 400


def transcribe(
    file: Annotated[Path, typer.Argument(help="A recording of up to ten minutes.")],
    as_json: AsJson = False,
) -> None:
    """Print the words in a recording."""
    if file.stat().st_size > LARGEST_MEGABYTES * 2**20:
        raise UserError(f"{file} is larger than {LARGEST_MEGABYTES} MB. Cut it into parts.")
    text = asyncio.run(_transcribe(load(), file.name, file.read_bytes()))
    print_result(as_json, {"text": text}, text)


def say(
    text: Annotated[str, typer.Argument(help="What to say; - reads it from standard input.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .wav, .mp3, .ogg, .opus, .flac or .silk file.")
    ],
    as_json: AsJson = False,
) -> None:
    """Read a text aloud in her voice, into a file."""
    from xiaoman_adapters.audio import SUFFIXES

    if (suffix := output.suffix.lower().removeprefix(".")) not in SUFFIXES:
        raise UserError(f"The name of the file must end in one of .{', .'.join(SUFFIXES)}.")
    if not output.parent.is_dir():
        raise UserError(f"There is no folder {output.parent}.")
    sound, seconds = asyncio.run(_say(load(), sys.stdin.read() if text == "-" else text, suffix))
    output.write_bytes(sound)
    if as_json:
        print_json({"file": str(output), "seconds": round(seconds, 2)})


def call() -> None:
    """Talk with her through this machine's microphone and speaker. Ctrl-C hangs up."""
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(_call(load()))


async def _transcribe(settings: "Settings", name: str, file: bytes) -> str:
    from xiaoman.speech.engine import HEARD_RATE
    from xiaoman.speech.sound import Undecodable

    async with _engines(settings) as engines:
        try:
            return await engines.transcriber.words_in(await engines.sound.decode(file, HEARD_RATE))
        except Undecodable as error:
            formats = "WAV, MP3, M4A, Ogg, WebM, FLAC, AMR or SILK"
            raise UserError(f"Cannot read {name}: {error}. Give a file of {formats}.") from None


async def _say(settings: "Settings", text: str, suffix: str) -> tuple[bytes, float]:
    from xiaoman.speech.engine import SPOKEN_RATE
    from xiaoman.speech.synthesizer import BYTES_PER_SECOND

    async with _engines(settings) as engines:
        samples = await engines.synthesizer.read(text.removeprefix("\ufeff"), settings.language)
        if not samples:
            raise UserError("There is nothing to say: code, links and gestures are not read aloud.")
        sound = await engines.sound.encode(samples, SPOKEN_RATE, suffix)
    return sound, len(samples) / BYTES_PER_SECOND


async def _call(settings: "Settings") -> None:
    from xiaoman import i18n
    from xiaoman.cli.client import connected
    from xiaoman.cli.progress import ProgressBars
    from xiaoman.home.address import ServiceAddress
    from xiaoman_desktop.call.client import run_call
    from xiaoman_desktop.i18n import DesktopError, Translator

    async def show_messages(client: "ChatClient", bars: "ProgressBars") -> None:
        while True:
            if (frame := await client.frame())["type"] in ("message", "notice"):
                _show(bars, frame)

    # With a screen, a service started here also runs her channels and reminders.
    async with connected(settings, screen=True) as client:
        address = ServiceAddress.read(settings.home)
        assert address
        with ProgressBars() as bars:
            showing = asyncio.create_task(show_messages(client, bars))
            try:
                await run_call(address.url, address.token, on_frame=partial(_show, bars))
            except DesktopError as error:
                raise UserError(error.message(Translator(i18n.say, settings.language))) from None
            finally:
                showing.cancel()
                await asyncio.gather(showing, return_exceptions=True)


def _show(bars: "ProgressBars", frame: "Json") -> None:
    from xiaoman.cli.markdown import printable

    match frame:
        case {"type": "progress"}:
            bars.show(frame)
        case {"type": "ready"}:
            print("She is listening. Ctrl-C hangs up.", file=sys.stderr)
        case {"type": "heard", "text": text}:
            print(f"> {printable(text)}", flush=True)
        case {"type": "answer", "reply": text} | {"type": "notice" | "message", "text": text}:
            if text:
                print(printable(text), flush=True)


@contextlib.asynccontextmanager
async def _engines(settings: "Settings") -> AsyncIterator["SpeechEngines"]:
    from xiaoman.cli.progress import ProgressBars
    from xiaoman.speech.engines import SpeechEngines
    from xiaoman_harness.clock import Clock

    with ProgressBars() as bars:
        engines = SpeechEngines(settings, Clock(), lambda progress: bars.show(asdict(progress)))
        async with contextlib.aclosing(engines):
            yield engines
