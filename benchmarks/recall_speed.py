"""How long a turn's recall takes as a made-up history grows.

    uv run benchmarks/recall_speed.py [--sizes 100000 1000000]

Each question is embedded by the real embedder. For each 100 messages there are five facts, with
their cues, and an episode.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import tempfile
import time
from datetime import UTC
from pathlib import Path
from types import SimpleNamespace

from history import make_history, sentence
from xiaoman.features.memory.brief import Briefs
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.features.memory.prompt import MemoryPrompt
from xiaoman.home import Home
from xiaoman.llm.embedder import load_embedder
from xiaoman_harness.clock import Clock
from xiaoman_memory.database import Database

QUESTIONS, WINDOW = 200, 32_000


async def measure(index):
    prompt, clock, cpu = MemoryPrompt(index, Briefs(UTC, "en"), Clock(), UTC), [], []
    await prompt.standing("owner", WINDOW)
    for _ in range(QUESTIONS):
        text = f"{sentence()}?"
        turn = SimpleNamespace(
            session="owner", text=text, history=[], job=None, window=WINDOW, writes=[]
        )
        began = time.perf_counter(), time.process_time()
        await prompt.note(turn)
        clock.append(time.perf_counter() - began[0])
        cpu.append(time.process_time() - began[1])
    return {
        "p50_ms": percentile_ms(clock, 50),
        "p95_ms": percentile_ms(clock, 95),
        "cpu_p50_ms": percentile_ms(cpu, 50),
        "cpu_p95_ms": percentile_ms(cpu, 95),
    }


def percentile_ms(seconds, percent):
    return round(statistics.quantiles(seconds, n=100)[percent - 1] * 1000, 1)


async def run(home, sizes):
    database = await Database.open(home.database)
    embedder = await load_embedder(None, lambda _: None)
    hybrid, words = MemoryIndex(database), MemoryIndex(database)
    await hybrid.use(embedder)
    first = None
    for done, size in itertools.pairwise([0, *sorted(sizes)]):
        await make_history(database, embedder, range(done, size))
        figures = {"with_embedder": await measure(hybrid), "words_only": await measure(words)}
        first = first or (size, figures["with_embedder"]["p95_ms"])
        growth = {
            "times_the_messages": size / first[0],
            "times_the_p95": round(figures["with_embedder"]["p95_ms"] / first[1], 1),
            "file_mb": home.database.stat().st_size // 10**6,
        }
        print(json.dumps({"messages": size} | figures | growth), flush=True)
    await database.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Home(Path(folder)), arguments.sizes))


if __name__ == "__main__":
    main()
