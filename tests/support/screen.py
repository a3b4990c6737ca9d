"""A real X server with no monitor behind it."""

import asyncio
import contextlib
import os
import shutil
import subprocess

import pytest


@contextlib.contextmanager
def xvfb(size="1280x800"):
    """The name of a fresh display, such as ":1". The server picks a free one and says when."""
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    ready, tell = os.pipe()
    command = ["Xvfb", "-displayfd", str(tell), "-screen", "0", f"{size}x24"]
    command += ["-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[tell], stderr=subprocess.DEVNULL) as server:
        os.close(tell)
        try:
            with os.fdopen(ready, encoding="utf-8") as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield f":{number}"
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def screen():
    """One display for the whole run; pass it on as DISPLAY."""
    with xvfb() as display:
        yield display


async def xdotool(*arguments):
    """Use the real pointer and keyboard of $DISPLAY. Returns what it prints."""
    if not shutil.which("xdotool"):
        pytest.skip("needs xdotool")
    process = await asyncio.create_subprocess_exec(
        "xdotool", *map(str, arguments), stdout=subprocess.PIPE
    )
    return (await process.communicate())[0].decode()
