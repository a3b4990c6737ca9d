"""The large home: a year of made-up talk, stored as the service would have stored it."""

import time
from datetime import UTC, datetime

from history import BlendingEmbedder, chance, sentence
from xiaoman.features.memory.embeddings import VectorEncoder
from xiaoman.home.database import database_of
from xiaoman.llm.embedder import load_embedder
from xiaoman_harness.messages import AssistantMessage, Outcome, ToolCall, ToolResult, UserMessage
from xiaoman_harness.models.model import Usage
from xiaoman_memory import (
    audit,
    copies,
    episodes,
    inbox,
    jobs,
    lines,
    memories,
    outbox,
    signs,
    sittings,
    stories,
    story_lines,
    transcript,
    unread,
    usage,
    vectors,
)
from xiaoman_memory.records import Kind, Memory
from xiaoman_memory.spaces import OWNER

MESSAGES, FACTS, EPISODES, GROUPS, JOBS = 100_000, 5000, 1000, 200, 500
LINES_OF_A_GROUP, LINES_OF_THE_STORY, STEPS_OF_A_JOB = 50, 5000, 5
FIRST_GROUP, DAY = 700_000, 86_400
SPENT = Usage(3000, 2500, 60)


def words():
    return f"{sentence()}. {sentence()}."


def moments(count, days):
    """Evenly over the last days, until two hours ago."""
    end = time.time() - 7200
    return [end - (count - n) * days * DAY / count for n in range(count)]


def add_exchange(db, session, chat, at):
    asked, answer, key = words(), words(), f"{chat}-{at}"
    received = inbox.InboxMessage(session, "qq", key, chat, chat, asked, at, key, state="done")
    usage.record_reply(db, inbox.add(db, received), at + 2)
    usage.record(db, at, session, "chat", "fake", SPENT)
    transcript.append(db, session, UserMessage(asked, "[QQ]"), transcript.Source("qq", at, chat))
    transcript.append(db, session, AssistantMessage(answer), transcript.Source("qq", at + 2))
    if at > time.time() - 80 * DAY:  # older ones are pruned
        outbox.add(db, [outbox.OutboxMessage(key, "qq", chat, answer, at + 2)])
        outbox.settle(db, key, "sent", f"to-{key}")


def add_conversation(db, chat):
    for at in moments(MESSAGES // 2, 360):
        add_exchange(db, OWNER, chat, at)
        last, date = lines.last(db, OWNER), datetime.fromtimestamp(at, UTC)
        if last % (MESSAGES // FACTS) == 0:
            [kind] = chance.choices([Kind.FACT, Kind.PROFILE], [20, 1])
            text, cues = sentence(), (sentence(),)
            fact = Memory(f"f{last}", OWNER, kind, text, date, cues=cues, message=last - 1)
            memories.add(db, fact)
        if last % (length := MESSAGES // EPISODES) == 0:
            episode = Memory(f"e{last}", OWNER, Kind.EPISODE, f"{words()} {words()}", date)
            episodes.add(db, episode, last - length + 1, last)
            sittings.end(db, OWNER, "pause", last)


def add_groups(db):
    for number, at in enumerate(moments(GROUPS * LINES_OF_A_GROUP // 2, 60)):
        group = str(FIRST_GROUP + number % GROUPS)
        add_exchange(db, f"qq:group:{group}", group, at)


def add_jobs(db):
    for at in moments(JOBS, 20):  # they are pruned after 30 days
        job = jobs.add(db, jobs.Job(str(at), "background", "work", sentence(), at, outcome="done"))
        said = [UserMessage(job.title)]
        for step in range(STEPS_OF_A_JOB):
            call = ToolCall(f"call{step}", "read_file", '{"path": "notes.md"}')
            said += [AssistantMessage("", (call,))]
            said += [ToolResult(call.id, call.name, Outcome.SUCCESS, words() * 10)]
            usage.record(db, at, OWNER, "work", "fake", SPENT, job.id)
            audit.add(db, audit.AuditEntry(at, call.name, "notes.md", "allow", "read", "success"))
        for message in (*said, AssistantMessage(words())):
            transcript.append(db, job.space, message, transcript.Source("qq", at))


def add_story(db):
    story = stories.add(db, stories.Story("", time.time()))
    times = enumerate(moments(LINES_OF_THE_STORY, 100))
    story_lines.append(db, story, [story_lines.Line(n % 2 == 0, words(), at) for n, at in times])


def catch_up(db, encoder):
    """Leaves the service nothing to summarise, index or embed."""
    for session in lines.sessions(db):
        sittings.end(db, session, "pause")
        transcript.retire_through(db, session, transcript.NO_END)
        unread.mark_read(db, session, lines.last(db, session))
        while lines.index(db, session):
            pass
    for block in signs.unpacked(db, encoder.mark):
        missing = vectors.missing(db, encoder.mark, signs.rows_of(block))
        vectors.put(db, encoder.of_memories(missing))
        signs.pack(db, encoder.mark, block)


async def make_large_home(home, owners_chat):
    encoder = VectorEncoder(BlendingEmbedder(await load_embedder(None, lambda _: None)))
    async with database_of(home) as database:
        await database.write(add_conversation, owners_chat)
        for add in (add_groups, add_jobs, add_story):
            await database.write(add)
        await database.write(catch_up, encoder)
    copies.save(home.database, home.daily_copy)
