"""What each channel adds to the start and to idle memory, beside a service with none.

    uv run benchmarks/channels.py

A real `xiaoman serve` runs against the tests' loopback platforms.
"""

import asyncio
import contextlib
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.feishu import FakeFeishu
from support.qq import QQ
from support.service import Process, free_port
from support.telegram import FakeTelegram
from support.vendor import FakeVendor
from support.wechat import FakeWeChat

RUNS = 3


async def measure(platform) -> tuple[float, float]:
    """Seconds from the spawn to the first reply on that channel, and MB a second later."""
    async with contextlib.AsyncExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        for name in [name for name in os.environ if name.startswith("XIAOMAN_")]:
            patch.delenv(name)  # the user's own settings would reach real accounts
        home = stack.enter_context(tempfile.TemporaryDirectory())
        patch.setenv("XIAOMAN_HOME", home)
        patch.chdir(home)
        vendor = await stack.enter_async_context(FakeVendor())
        peers = [await stack.enter_async_context(platform())] if platform else []
        her = Process(patch)
        stack.push_async_callback(her.stop)
        her.set(model__base_url=vendor.url, model__api_key=vendor.key, model__name="fake")
        began = time.perf_counter()
        await her.start(*peers, port=free_port(), burst_seconds=0, memory__embedder="none")
        if peers:
            await peers[0].say("hi")
            await peers[0].replies()
        else:
            await her.ask("hi")
        seconds = time.perf_counter() - began
        await asyncio.sleep(1)
        return seconds, psutil.Process(her.pid).memory_info().rss / 2**20


async def main() -> None:
    print("| Channel | To first reply | Ratio | Idle memory | Added |\n" + "|---" * 5 + "|")
    base = None
    for platform in (None, QQ, FakeWeChat, FakeTelegram, FakeFeishu):
        runs = [await measure(platform) for _ in range(RUNS)]
        seconds, memory = map(statistics.median, zip(*runs, strict=True))
        base = base or (seconds, memory)
        name = platform.name if platform else "none"
        print(
            f"| {name} | {seconds:.1f} s | {seconds / base[0]:.1f}x "
            f"| {memory:.0f} MB | {memory - base[1]:.0f} MB |"
        )


if __name__ == "__main__":
    asyncio.run(main())
