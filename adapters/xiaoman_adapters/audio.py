"""Voice notes, decoded. Platforms misname their files, so only the bytes tell the format."""

import io
import wave

SAMPLE_RATE = 16_000
SAMPLE_BYTES = 2
MAX_MINUTES = 10

# Named, because some of FFmpeg's formats are playlists that would open other files and URLs.
CONTAINERS = "aac,amr,flac,matroska,mov,mp3,ogg,wav"

SILK_HEADER = b"#!SILK_V3"
SILK_RATE = 24_000
SILK_PACKETS_PER_SECOND = 50


class UndecodableAudio(ValueError):
    """Its text names the cause."""


class AudioTooLong(UndecodableAudio):
    def __init__(self) -> None:
        super().__init__(f"the recording is longer than {MAX_MINUTES} minutes")


def to_wav(data: bytes) -> bytes:
    """Mono, 16 bits, 16 kHz. This blocks: run it in a thread."""
    standard = data.removeprefix(b"\x02")  # Tencent's one addition to SILK
    if standard.startswith(SILK_HEADER):
        data = _wav(_decode_silk(standard), SILK_RATE)
    samples = _decode(data)
    if not samples:
        raise UndecodableAudio("the recording is empty")
    return _wav(samples, SAMPLE_RATE)


def _decode(data: bytes) -> bytes:
    import av

    samples = bytearray()
    resampler = av.AudioResampler(format="s16", layout="mono", rate=SAMPLE_RATE)

    def add(frame: av.AudioFrame | None) -> None:
        for resampled in resampler.resample(frame):
            samples.extend(bytes(resampled.planes[0])[: resampled.samples * SAMPLE_BYTES])
        if len(samples) > MAX_MINUTES * 60 * SAMPLE_RATE * SAMPLE_BYTES:
            raise AudioTooLong

    try:
        with av.open(
            io.BytesIO(data),
            "r",
            options={"format_whitelist": CONTAINERS},
            metadata_errors="ignore",
        ) as container:
            if not container.streams.audio:
                raise UndecodableAudio("the file has no sound")
            for frame in container.decode(audio=0):
                add(frame)
            add(None)  # what the resampler still holds
    except UndecodableAudio:
        raise
    except (av.FFmpegError, ValueError) as error:
        raise UndecodableAudio("the recording is damaged or in an unknown format") from error
    return bytes(samples)


def _decode_silk(data: bytes) -> bytes:
    import pysilk  # type: ignore[import-untyped]

    samples = io.BytesIO()
    try:
        pysilk.decode(io.BytesIO(_whole_packets(data)), samples, SILK_RATE)
    except pysilk.SilkError as error:
        raise UndecodableAudio("the SILK recording is damaged") from error
    return samples.getvalue()


def _whole_packets(data: bytes) -> bytes:
    """Up to the end mark, a length of -1, which the C decoder would take for a real length."""
    end = len(SILK_HEADER)
    for _ in range(MAX_MINUTES * 60 * SILK_PACKETS_PER_SECOND + 1):
        length = int.from_bytes(data[end : end + 2], "little", signed=True)
        if length < 0 or end + 2 + length > len(data):
            return data[:end]
        end += 2 + length
    raise AudioTooLong


def _wav(samples: bytes, rate: int) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setnchannels(1)
        writer.setsampwidth(SAMPLE_BYTES)
        writer.setframerate(rate)
        writer.writeframes(samples)
    return file.getvalue()
