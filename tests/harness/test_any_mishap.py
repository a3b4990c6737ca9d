"""Whatever goes wrong, and whenever, vendors accept the next request and nothing is sent twice."""

import asyncio
import contextlib
import itertools
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from support.runs import Bench
from support.vendor import Fails, FakeVendor, Says
from xiaoman_harness.loop import execute
from xiaoman_memory.database import Database

TOOLS = ["look", "put", "send", "ask_user", "confirm_uncertain_effect", "teleport"]
HOWS = ["ok", "ok", "fail", "busy", "doubt", "bug", "large", "hang"]
FAILURES = [Says(""), Fails(400), Fails(401), Fails(503), Says("Half", cut_after=1), Says("Text")]

rounds = st.lists(st.tuples(st.sampled_from(TOOLS), st.sampled_from(HOWS)), min_size=1, max_size=5)
turns = st.tuples(
    st.lists(rounds | st.sampled_from(FAILURES), max_size=4),
    st.sampled_from(["stop", "crash", "disk", "timeout"]),
    st.integers(0, 12),
)


async def suffer(bench, text, mishap, step):
    """One turn. The mishap strikes at the given event or checkpoint, or when a tool hangs."""
    bench.saves_left = step if mishap == "disk" else None
    run, events, due = await bench.open(text), itertools.count(), asyncio.Event()
    run.emit = lambda _: due.set() if next(events) == step and mishap != "disk" else None
    bench.world.hanging = due
    turn, trigger = asyncio.create_task(execute(run)), asyncio.create_task(due.wait())
    await asyncio.wait([turn, trigger], return_when=asyncio.FIRST_COMPLETED)
    trigger.cancel()
    if mishap == "stop":
        run.stop.set()
    elif mishap == "timeout":
        bench.clock.advance(bench.limits.seconds)
    else:
        turn.cancel()
    with contextlib.suppress(asyncio.CancelledError, OSError):
        return await turn
    return None


async def live_through(story, folder):
    database, numbers = await Database.open(folder / "test.db"), itertools.count()
    async with FakeVendor(window=4000) as vendor:
        bench, script = Bench(vendor, database, folder, window=4000), []
        vendor.script = lambda request: script.pop(0) if script and request.tool_names else "ok"
        for replies, mishap, step in story:
            script[:] = [as_reply(reply, numbers) for reply in replies]
            ended = await suffer(bench, "go", mishap, step)
            script.clear()
            bench.saves_left = None
            if not ended and (await bench.stored()).messages:
                await bench.turn()  # the restart
        ending = await bench.turn("and now?")
        await bench.model.close()
    await database.close()
    return ending, vendor.rejections, bench.world.tries


def as_reply(reply, numbers):
    if not isinstance(reply, list):
        return reply
    # Each send that works carries its own number, so that a repeat would show.
    calls = [(name, f"ok{next(numbers)}" if how == "ok" else how) for name, how in reply]
    return Says(calls=[(name, {"how": how, "question": "?"}) for name, how in calls])


@settings(max_examples=120)
@given(st.lists(turns, min_size=1, max_size=4))
def test_any_mix_of_failures_cancels_and_crashes_leaves_a_valid_transcript(story):
    with tempfile.TemporaryDirectory() as folder:
        ending, rejections, tries = asyncio.run(live_through(story, Path(folder)))

    assert (ending.status, ending.text) == ("success", "ok")
    assert [reason for reason in rejections if "context" not in reason] == []
    sends = [how for name, how in tries if name == "send" and how.startswith("ok")]
    assert len(sends) == len(set(sends))
