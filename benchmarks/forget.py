"""How long `/forget` takes on a long history, and how long other chats wait meanwhile.

    uv run benchmarks/forget.py [--messages 100000] [--share 0.02] [--word sertraline]

The history is made up, and stored as if it had been said on QQ: each message is in the transcript,
the index, the inbox or outbox, and the daily copy, with facts and episodes drawn from them. The
owner sends `/forget` on QQ, while one guest after another writes there. Afterwards the home is
searched for the word's bytes.
"""

import argparse
import asyncio
import itertools
import json
import sys
import time
from pathlib import Path

from history import LINES_PER_EPISODE, LINES_PER_FACT, START, chance, sentence

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from fresh_service import fresh_service
from support.forgetting import files_that_hold
from support.qq import QQ
from support.waiting import eventually
from xiaoman.home.daily_copy import is_stale
from xiaoman_harness.messages import AssistantMessage, UserMessage
from xiaoman_memory import (
    copies,
    episodes,
    inbox,
    lines,
    memories,
    outbox,
    sittings,
    transcript,
    unread,
)
from xiaoman_memory.database import Database
from xiaoman_memory.records import Kind, Memory

PAUSE = 0.05


def add_history(db, count, share, word, chat):
    said = []
    for n in range(count):
        text = f"{sentence()}. {sentence()}{f' {word}' * (chance.random() < share)}."
        at, key = START.timestamp() + 300 * n, f"old-{n}"
        message = AssistantMessage(text) if n % 2 else UserMessage(text, "[Fri 12:00, QQ]")
        transcript.append(db, "owner", message, transcript.Source("qq", at))
        if n % 2:
            outbox.add(db, [outbox.OutboxMessage(key, "qq", chat, text, at)])
            outbox.settle(db, key, "sent")
        else:
            inbox.add(
                db, inbox.InboxMessage("owner", "qq", key, chat, chat, text, at, state="done")
            )
        if n % LINES_PER_FACT == 0:
            fact = Memory(key, "owner", Kind.FACT, text, START, quote=text, message=n + 1)
            memories.add(db, fact)
        said.append(text)
        if len(said) == LINES_PER_EPISODE:
            episode = Memory(f"e{n}", "owner", Kind.EPISODE, " ".join(said[::40]), START)
            episodes.add(db, episode, n + 2 - len(said), n + 1)
            said.clear()
    sittings.end(db, "owner", "new")
    transcript.retire_through(db, "owner", count)
    unread.mark_read(db, "owner", count)
    while lines.index(db, "owner"):
        pass


async def timed(qq, text, user):
    """The seconds until her next message in that chat, and its text."""
    began, before = time.perf_counter(), len(qq.texts(user))
    await qq.say(text, user=user)
    await eventually(lambda: len(qq.texts(user)) > before, 600)
    return round(time.perf_counter() - began, 2), qq.texts(user)[-1]


async def keep_writing(qq, waits):
    for guest in itertools.count(500_000):
        waits.append((await timed(qq, "hello", str(guest)))[0])
        await asyncio.sleep(PAUSE)


async def run(count, share, word):
    async with fresh_service() as (service, _), QQ() as qq:
        database = await Database.open(service.home.database)
        await database.write(add_history, count, share, word, qq.owner)
        await database.close()
        copies.save(service.home.database, service.home.daily_copy)
        await service.start(qq, qq__allow="*", burst_seconds=0, budget__daily_tokens=10**9)
        await timed(qq, "hello", qq.stranger)
        waits = []
        guests = asyncio.create_task(keep_writing(qq, waits))
        await asyncio.sleep(3)
        figures = {"messages": count, "longest_wait_before_s": max(waits)}
        waits.clear()
        figures["question_s"], _ = await timed(qq, f"/forget {word}", qq.owner)
        figures["forgotten_s"], answer = await timed(qq, f"/forget all {word}", qq.owner)
        answered = time.perf_counter()
        await eventually(lambda: not is_stale(service.home), 300)
        figures["then_copy_renewed_s"] = round(time.perf_counter() - answered, 2)
        figures |= {"longest_wait_s": max(waits), "guests_answered": len(waits), "answer": answer}
        guests.cancel()
        figures["left_in"] = files_that_hold(word, service.home)
        print(json.dumps(figures, ensure_ascii=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--share", type=float, default=0.02)
    parser.add_argument("--word", default="sertraline")
    options = parser.parse_args()
    asyncio.run(run(options.messages, options.share, options.word))
