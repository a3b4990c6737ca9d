import asyncio
import threading
from datetime import UTC, datetime

import pytest

from support.local_models import FIRST_USE_SECONDS
from support.waiting import eventually
from xiaoman.features.memory.index import MemoryIndex
from xiaoman.llm.embedder import load_embedder
from xiaoman_memory import memories
from xiaoman_memory.records import Kind, Memory

pytestmark = pytest.mark.timeout(FIRST_USE_SECONDS)
NOW = datetime(2026, 3, 2, tzinfo=UTC)
FACTS = ["Has a puppy.", "Lives in Leeds.", "Plays the cello."]
TALK = ["We walked by the canal.", "The dog chased a heron."]
QUESTION = "Which pet do I have?"


class HeldEmbedder:
    """The real embedder, which holds each text until the test lets it go."""

    def __init__(self, real):
        self.real, self.name, self.dimensions = real, real.name, real.dimensions
        self.begun, self.goes = [], {x: threading.Event() for x in (*FACTS, *TALK, QUESTION)}

    def embed(self, texts):
        self.begun += texts
        for text in texts:
            self.goes[text].wait()
        return self.real.embed(texts)

    def let_go(self, *texts):
        for text in texts:
            self.goes[text].set()


@pytest.fixture
async def embedder():
    held = HeldEmbedder(await load_embedder(None, lambda _: None))
    yield held
    held.let_go(*held.goes)


@pytest.fixture
async def index(database, embedder):
    await database.write(memories.add_all, [Memory(x, "owner", Kind.FACT, x, NOW) for x in FACTS])
    await (index := MemoryIndex(database)).use(embedder)
    return index


async def embed_all(index):
    return sum([count async for count in index.embed()])


async def test_a_reply_does_not_wait_for_the_background_which_embeds_one_text_at_a_time(
    index, embedder
):
    closing = index.facts_near("owner", "\n".join(TALK), NOW, 5, in_background=True)
    background = asyncio.gather(closing, embed_all(index))
    await eventually(lambda: embedder.begun)

    embedder.let_go(QUESTION)
    assert (await index.query("owner", QUESTION, NOW)).gist
    assert embedder.begun == [TALK[0], QUESTION]

    embedder.let_go(*FACTS, *TALK)
    assert (await background)[1] == len(FACTS)


async def test_the_background_begins_no_text_while_a_reply_waits_for_its_vector(index, embedder):
    asking = asyncio.create_task(index.query("owner", QUESTION, NOW))
    await eventually(lambda: embedder.begun)
    embedder.let_go(*FACTS)

    background = asyncio.create_task(embed_all(index))
    for _ in range(5):  # the database answers in order, so the background's reads are done
        await index.database.read(memories.named, "")
    assert embedder.begun == [QUESTION]

    embedder.let_go(QUESTION)
    assert (await asking).gist
    assert await background == len(FACTS)
