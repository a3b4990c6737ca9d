import io
from functools import partial

import av
import numpy as np
import pysilk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from xiaoman_adapters.audio import SUFFIXES, AudioTooLong, UndecodableAudio, decode, encode

PITCH = 440


def tone(rate):
    return (8000 * np.sin(2 * np.pi * PITCH * np.arange(rate) / rate)).astype("<i2")


def tencent_silk():
    file = io.BytesIO()
    pysilk.encode(io.BytesIO(tone(24_000).tobytes()), file, 24_000, 24_000)
    return file.getvalue()


def recording(container, codec, layout="mono"):
    file = io.BytesIO()
    with av.open(file, "w", format=container) as output:
        stream = output.add_stream(codec, rate=48_000, layout=layout)
        frame = av.AudioFrame.from_ndarray(tone(48_000)[None], format="s16", layout="mono")
        frame.sample_rate = 48_000
        output.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def amr(seconds):
    frame_at_12_kbit = b"\x3c" + bytes(31)
    return b"#!AMR\n" + frame_at_12_kbit * 50 * seconds


def samples_of(data):
    return np.frombuffer(data, "<i2")


NOTES = {
    "WeChat and QQ": tencent_silk,
    "SILK with its end mark": lambda: tencent_silk()[1:] + b"\xff\xff",
    "SILK cut in its last packet": lambda: tencent_silk()[:-3],
    "Feishu and Telegram": lambda: recording("ogg", "libopus"),
    "a browser": lambda: recording("webm", "libopus"),
    "a phone's memo": lambda: recording("mp4", "aac"),
    "MP3": lambda: recording("mp3", "libmp3lame"),
    "stereo WAV": lambda: recording("wav", "pcm_s16le", "stereo"),
} | {f"her own {s}": partial(encode, tone(24_000).tobytes(), 24_000, s) for s in SUFFIXES}


@pytest.mark.parametrize("source", NOTES)
def test_a_voice_note_keeps_its_length_and_pitch(source):
    samples = samples_of(decode(NOTES[source]()))

    loudest = np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)
    assert len(samples) == pytest.approx(16_000, rel=0.06)
    assert loudest == pytest.approx(PITCH, abs=3)


def test_amr_is_known_by_its_bytes():
    assert len(samples_of(decode(amr(seconds=2)))) == 32_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "unknown format"),
        (b"just some words", "unknown format"),
        (b"\x02#!SILK_V3", "empty"),
        (b"\x02#!SILK_V3\x00\x10" + bytes(4096), "damaged"),
    ],
    ids=["nothing", "text", "header", "oversized packet"],
)
def test_what_is_no_recording_is_refused_with_its_cause(data, cause):
    with pytest.raises(UndecodableAudio, match=cause):
        decode(data)


def test_a_playlist_does_not_open_the_files_that_it_names(tmp_path):
    (tmp_path / "private.wav").write_bytes(recording("wav", "pcm_s16le"))

    with pytest.raises(UndecodableAudio):
        decode(b"ffconcat version 1.0\nfile private.wav\n")


def test_more_than_ten_minutes_is_refused():
    silk = tencent_silk()
    for note in (amr(seconds=601), silk + silk[10:] * 620):
        with pytest.raises(AudioTooLong, match="10 minutes"):
            decode(note)


@pytest.mark.parametrize("source", NOTES)
def test_an_interrupted_download_gives_sound_or_a_clear_error(source):
    note = NOTES[source]()

    @given(st.integers(0, len(note)))
    def check(length):
        try:
            samples = decode(note[:length])
        except UndecodableAudio:
            return
        assert len(samples_of(samples)) > 0

    check()
