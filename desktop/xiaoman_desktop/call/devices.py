"""The system's default microphone and speaker, through PortAudio."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from xiaoman_desktop.call.duplex import BLOCKS_PER_SECOND, MICROPHONE_RATE, SPEAKER_RATE, Duplex
from xiaoman_desktop.extras import install_command

BUFFER_SECONDS = 0.04  # she falls silent this much later, and with less the sound crackles


class CallError(Exception):
    """Its text names the cause and the next step."""


class ExtraMissing(CallError):
    def __init__(self) -> None:
        super().__init__(f"A call needs the voice extra. Run: {install_command('voice')}")


@contextmanager
def default_devices(duplex: Duplex) -> Iterator[None]:
    try:
        import sounddevice
    except ImportError:
        raise ExtraMissing from None
    except OSError:
        raise CallError("A call needs PortAudio: `sudo apt install libportaudio2`.") from None

    def record(block: Any, *_: object) -> None:
        duplex.from_microphone(bytes(block))

    def play(block: Any, *_: object) -> None:
        block[:] = duplex.to_speaker()

    with ExitStack() as streams:
        for name, kind, rate, callback in (
            ("microphone", sounddevice.RawInputStream, MICROPHONE_RATE, record),
            ("speaker", sounddevice.RawOutputStream, SPEAKER_RATE, play),
        ):
            shape = {"channels": 1, "dtype": "int16", "blocksize": rate // BLOCKS_PER_SECOND}
            try:
                streams.enter_context(
                    kind(rate, **shape, latency=BUFFER_SECONDS, callback=callback)
                )
            except sounddevice.PortAudioError as error:
                raise CallError(
                    f"Cannot open a {name} ({error.args[0]}). Plug one in, make it the system's "
                    "default, and allow this program to use it."
                ) from None
        yield
