"""Twenty thousand turns on every channel, through kills, vendor errors and dropped sockets.

    uv run benchmarks/soak [--turns N] [--guests N] [--groups N] [--seed N] [--embedder NAME]
        [--home FOLDER]

A real `xiaoman serve` runs against the tests' loopback platforms and vendor. The exit code is 1
if a check fails. The seed fixes the random choices but not the timing, so runs differ a little.
"""

import argparse
import asyncio
import contextlib
import json
import random
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from fresh_service import fresh_service
from soak import disk, faults
from soak.checks import FEWEST_TURNS_FOR_TRENDS, trend, verdicts
from soak.model import Model
from soak.people import IDS, People, chats_on
from soak.record import Record, Sample
from support.discord import FakeDiscord
from support.feishu import FakeFeishu
from support.qq import QQ
from support.qqbot import FakeQQBot
from support.satori import FakeSatori
from support.service import Process
from support.telegram import FakeTelegram
from support.wechat import FakeWeChat

SETTINGS = {
    "language": "en",
    "model__context_tokens": 4096,  # so that each chat has many sittings
    "model__quirks": json.dumps({"wait_seconds": 10, "gap_seconds": 10}),  # a hang ends sooner
    "budget__daily_tokens": 10**9,  # months of talk fall on one day
    "guests__messages_per_minute": 60,
    "guests__daily_tokens": 10**7,
} | {f"{name}__allow": "*" for name in IDS}


async def soak(home: Path, log: Path, options: argparse.Namespace) -> Record:
    seed, embedder = options.seed, options.embedder
    async with contextlib.AsyncExitStack() as stack:
        service, vendor = await stack.enter_async_context(fresh_service(home))
        platforms = QQ(), FakeFeishu(), FakeWeChat(), FakeTelegram()
        platforms += FakeDiscord(), FakeQQBot(), FakeSatori()
        qq, feishu, *_ = peers = [await stack.enter_async_context(each) for each in platforms]
        record = Record(options.turns, chats_on(peers, options.guests, options.groups))
        for chat in (chat for chat in record.chats if chat.channel == feishu.name):
            feishu.names |= {member: member for member in chat.members}
            feishu.groups |= {chat.address} - set(chat.members)
        settings = (item for peer in peers for item in peer.env.items())
        service.set(**{name.removeprefix("XIAOMAN_"): value for name, value in settings})

        service.stderr = stack.enter_context(log.open("wb"))
        stack.callback(note_errors, log, record)
        stack.push_async_callback(service.stop)  # before the platforms close
        model = Model(vendor, record, random.Random(f"{seed} vendor"))
        people = People(service, peers, record, seed)
        disk.fill(home)
        await service.start(workspace=home / "workspace", memory__embedder=embedder, **SETTINGS)
        await qq.connect(service.address.url)
        await faults.all_connected(service, peers)

        async def inject_faults() -> None:
            await people.have_met.wait()
            kills, cuts = random.Random(f"{seed} kills"), random.Random(f"{seed} cuts")
            await asyncio.gather(
                faults.kill_now_and_then(service, peers, model, record, kills),
                faults.cut_now_and_then(peers, record, cuts),
            )

        async with asyncio.TaskGroup() as tasks:
            background = [
                inject_faults(),
                faults.keep_reconnecting(qq, service),
                measure(service, record),
            ]
            running = [tasks.create_task(each) for each in background]
            await people.talk()
            for task in running:
                task.cancel()
        record.errors += vendor.rejections
        record.errors += [f"a card was never finished: {card.text}" for card in feishu.drafts]
    record.sizes, record.limits_passed = disk.survey(home)
    return record


def note_errors(log: Path, record: Record) -> None:
    """They are shown also when the soak breaks off, as they may say why."""
    lines = log.read_text("utf-8", "replace").splitlines()
    errors = [line for line in lines if not re.search(r"\d (INFO|WARNING) ", line)]
    print(*errors[:100], sep="\n", file=sys.stderr)
    record.errors += errors


async def measure(service: Process, record: Record) -> None:
    tenths = 0
    while True:
        await asyncio.sleep(0.5)
        with contextlib.suppress(psutil.NoSuchProcess):
            process = psutil.Process(service.pid)
            cpu, megabytes = sum(process.cpu_times()[:2]), process.memory_info().rss / 2**20
            record.samples.append(Sample(record.turns, cpu, megabytes, time.monotonic()))
            if tenths < (tenths := int(record.progress * 10)):
                print(f"{record.turns:,} turns, {megabytes:.0f} MB", file=sys.stderr)


def report(record: Record, home: Path, seconds: float) -> bool:
    """True if every check passes."""
    megabytes = sum(file.stat().st_size for file in home.glob("xiaoman.db*")) / 2**20
    print(f"{record.turns:,} turns in {len(record.chats)} chats, in {seconds:.0f} s.")
    print(f"Load average: {psutil.getloadavg()[1]:.1f} on {psutil.cpu_count()} cores.")
    print(f"The database has {megabytes:.1f} MB.")
    print(", ".join(f"{name} {count:,}" for name, count in sorted(record.events.items())))
    for side in "vendor", "platform":
        count = sum(n for name, n in record.events.items() if name.startswith(f"{side}: "))
        print(f"Faults of the {side} in all: {count:,}.")
    print("", *trend(record), sep="\n")
    print("\n| Check | Figure | Verdict |\n|---|---|---|")
    breaches = []
    for verdict in verdicts(record):
        word = "FAILED" if verdict.breaches else "ok"
        if verdict.is_judged:
            breaches += [f"{verdict.name}: {breach}" for breach in verdict.breaches[:10]]
        else:
            word = f"not judged under {FEWEST_TURNS_FOR_TRENDS:,} turns"
        print(f"| {verdict.name} | {verdict.figure} | {word} |")
    print("", *breaches, sep="\n")
    return not breaches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--guests", type=int, default=24, help="on each platform")
    parser.add_argument("--groups", type=int, default=8, help="on each platform that has them")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--embedder", default="none", help="as XIAOMAN_MEMORY__EMBEDDER")
    parser.add_argument("--home", type=Path, help="a new folder in which the home is kept")
    options = parser.parse_args()
    if options.turns < 10:
        parser.error("--turns must be at least 10")
    if options.home and options.home.exists():
        parser.error(f"{options.home} exists already")
    with tempfile.TemporaryDirectory() as scratch:
        home = (options.home or Path(scratch, "home")).absolute()
        home.mkdir(parents=True)
        log, began = Path(scratch, "stderr"), time.monotonic()
        record = asyncio.run(soak(home, log, options))
        sys.exit(0 if report(record, home, time.monotonic() - began) else 1)


if __name__ == "__main__":
    main()
