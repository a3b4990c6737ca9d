import pytest

from support.forgetting import files_that_hold
from support.waiting import eventually
from xiaoman.home.daily_copy import renew_if_due
from xiaoman.home.database import database_of
from xiaoman_memory import lines, memories, stories, story_lines
from xiaoman_memory.story_lines import Line

IN_THE_INDEX = "SELECT count(*) FROM memory_words_data WHERE instr(block, 'oonberr')"


def add_stories(db):
    for text, count in (("herons", 3), ("moonberry", 450)):
        story = stories.add(db, stories.Story("", 0))
        story_lines.append(db, story, [Line(n % 2 == 1, text, float(n)) for n in range(count)])
        while lines.index(db, story.key):
            pass
    return story


@pytest.fixture
async def long_story(her):
    her.home.create()
    async with database_of(her.home) as database:
        story = await database.write(add_stories)
        assert await database.read(lambda db: db.execute(IN_THE_INDEX).get)
    return story


async def assert_only_the_other_is_left(her):
    await her.stop()
    async with database_of(her.home) as database:

        def check(db):
            db.execute("INSERT INTO memory_words(memory_words, rank) VALUES ('integrity-check', 1)")
            assert db.execute("SELECT count(*) FROM memory_words('heron*')").get == 3
            assert db.execute("SELECT v FROM memory_words_config WHERE k = 'secure-delete'").get

        await database.write(check)
    assert b"oonberr" not in her.home.database.read_bytes()


async def test_a_deleted_story_leaves_no_word_in_the_file(her, long_story):
    await her.start()

    await her.ask(f"/story delete {long_story.id}")

    await assert_only_the_other_is_left(her)


async def test_the_daily_copy_cannot_bring_a_deleted_story_back(her, long_story):
    renew_if_due(her.home, her.clock.now().timestamp())
    assert b"oonberr" in her.home.daily_copy.read_bytes()
    await her.start()

    await her.ask(f"/story delete {long_story.id}")

    assert files_that_hold("oonberr", her.home) == []
    assert b"herons" in her.home.daily_copy.read_bytes()


@pytest.mark.parametrize("steps", [1, 3], ids=["among its memories", "before the index is merged"])
async def test_the_next_start_finishes_a_deletion_that_a_kill_cut_short(her, long_story, steps):
    async with database_of(her.home) as database:
        await database.write(story_lines.delete, long_story)
        for _ in range(steps):
            assert await database.write(memories.remove_some, long_story.key)
        assert await database.read(stories.get, long_story.id) is None

    await her.start()

    async def is_erased():
        return not await her.service.database.read(stories.erasing)

    await eventually(is_erased)
    await assert_only_the_other_is_left(her)
