import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.desktop import fails_with
from support.local_models import FIRST_USE_SECONDS
from support.room import Room
from support.service import XIAOMAN, free_port
from support.voices import STORY, WEATHER, owner_says, words
from support.waiting import eventually
from xiaoman_adapters.audio import wav
from xiaoman_desktop.call.client import run_call

pytestmark = pytest.mark.timeout(FIRST_USE_SECONDS)

TALE = "Once upon a time a little fox lived by the river. She went down to the water each morning."


async def test_her_own_echo_does_not_interrupt_her_and_the_owner_does(her, vendor):
    vendor.answers(TALE, "Sunny.")
    story = owner_says(STORY)  # recording it blocks, and a call ends if the microphone stalls
    await her.start()
    room, frames, states, levels = Room(echo=0.3), [], [], []
    call = asyncio.create_task(
        run_call(
            her.address.url,
            her.address.token,
            levels.append,
            states.append,
            frames.append,
            room.devices,
        )
    )

    async def live_until(check):
        while not check():
            assert not call.done(), call.exception()
            if room.duplex:
                room.step()
            await asyncio.sleep(0.003)

    def count(kind):
        return sum(frame["type"] == kind for frame in frames)

    try:
        await live_until(lambda: count("ready"))
        room.say(story)
        await live_until(lambda: room.duplex.played > 2.5 * 24_000)
        assert (count("pause"), count("heard"), count("drop")) == (1, 1, 0)
        assert states == ["loading", "listening", "thinking", "speaking"]
        assert max(levels) > 0.5

        room.say(owner_says(WEATHER))
        await live_until(lambda: not room.owner_speaks)
        # The room waits, or she could finish her tale before a slow service has heard the owner.
        await eventually(lambda: count("pause") > 1)
        await live_until(lambda: count("answer") == 2)
    finally:
        call.cancel()
        await asyncio.wait([call])
    # Until she pauses, cancelling her echo takes some of the owner's words too.
    heard = words(vendor.requests[1].last_user_text)
    assert heard[-2:] == words(WEATHER)[-2:]
    assert not {"fox", "river", "water", "morning"}.intersection(heard)
    [cut] = (m["content"] for m in vendor.requests[1].messages if m["role"] == "assistant")
    assert cut.startswith("Once upon")
    assert cut.endswith("[interrupted]")
    assert levels[-1] == 0


async def test_a_call_that_cannot_begin_says_why(her):
    await her.start()
    with fails_with("Check the token"):
        await run_call(her.address.url, "wrong", devices=Room().devices)
    with fails_with("No service answers"):
        await run_call(f"http://127.0.0.1:{free_port()}", "any", devices=Room().devices)


@pytest.fixture
async def pulse(monkeypatch):
    """A sound server whose microphone hears what is played into the sink `mouth`."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio")
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
        monkeypatch.setenv("PULSE_SINK", "speaker")
        monkeypatch.setenv("PULSE_SOURCE", "mouth.monitor")
        modules = [f"null-sink sink_name={name} norewinds=1" for name in ("speaker", "mouth")]
        modules.append(f"native-protocol-unix auth-anonymous=1 socket={folder}/socket")
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += [f"--load=module-{module}" for module in modules]
        private = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_RUNTIME_DIR": folder}
        private["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"
        with subprocess.Popen(command, env=private, stderr=subprocess.DEVNULL) as server:
            try:
                await eventually(lambda: Path(folder, "socket").exists())
                yield
            finally:
                server.terminate()


def as_in_a_terminal():
    """Tests that run in the background inherit an ignored Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


async def test_the_command_talks_through_real_sound_devices(pulse, vendor, tmp_path):
    vendor.script = lambda _: "Gladly."
    (tmp_path / "story.wav").write_bytes(wav(owner_says(STORY), 16_000))
    pipe = subprocess.PIPE
    call = await asyncio.create_subprocess_exec(
        XIAOMAN, "call", stdout=pipe, stderr=pipe, preexec_fn=as_in_a_terminal
    )
    try:
        await call.stderr.readuntil(b"She is listening.")
        player = await asyncio.create_subprocess_exec("paplay", "--device=mouth", "story.wav")
        assert await player.wait() == 0
        async with asyncio.timeout(60):
            assert (await call.stdout.readuntil(b"Gladly.")).startswith(b"> ")
        call.send_signal(signal.SIGINT)
        assert await asyncio.wait_for(call.wait(), 60) == 0
    finally:
        if call.returncode is None:
            call.kill()
