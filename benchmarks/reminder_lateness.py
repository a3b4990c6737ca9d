"""How late a reminder reaches QQ after `kill -9`, with the model down; and the cost of waiting.

Usage: python benchmarks/reminder_lateness.py [RUNS]
"""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.qq import QQ
from support.service import Process, free_port
from support.vendor import Fails, FakeVendor
from xiaoman_memory import reminders
from xiaoman_memory.database import Database

SECONDS_AHEAD, IDLE_SECONDS = 8, 60


async def lateness(her, qq):
    """In seconds, beside the time that a command takes to be answered over the same wire."""
    qq.sent.clear()
    await qq.say(f"/remind in {SECONDS_AHEAD} seconds tea")
    await qq.replies(1)
    database = await Database.open(her.home.database)
    due = (await database.read(reminders.soonest)).due
    await database.close()

    await her.kill()
    await her.start()
    assert time.time() < due, "the restart took longer than the reminder's wait"
    assert (await qq.replies(2))[1] == "⏰ Reminder: tea"
    late = time.time() - due

    began = time.perf_counter()
    await qq.say("/reminders")
    await qq.replies(3)
    return late, time.perf_counter() - began


async def idle_cpu(her, qq):
    await qq.say("/remind every day at 9am vitamins")
    await asyncio.sleep(2)
    service = psutil.Process(her.pid)
    before = sum(service.cpu_times()[:2])
    await asyncio.sleep(IDLE_SECONDS)
    return sum(service.cpu_times()[:2]) - before


async def main(runs):
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as environment:
        environment.setenv("XIAOMAN_HOME", home)
        environment.chdir(home)
        her = Process(environment)
        async with FakeVendor() as vendor, QQ() as qq:
            vendor.script = lambda request: Fails(503)
            her.set(model__base_url=vendor.url, model__api_key=vendor.key, model__name="fake")
            try:
                await her.start(qq, port=free_port(), language="en", memory__embedder="none")
                late, baseline = zip(*[await lateness(her, qq) for _ in range(runs)], strict=True)
                idle = await idle_cpu(her, qq)
            finally:
                await her.stop()
    print(f"late by: median {statistics.median(late):.3f} s, worst {max(late):.3f} s of {runs}")
    print(f"a command's round trip: median {statistics.median(baseline):.3f} s")
    print(f"the idle service, with a reminder set: {idle:.2f} s of CPU in {IDLE_SECONDS} s")
    print(f"model calls: {len(vendor.requests)}")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if len(sys.argv) > 1 else 5))
