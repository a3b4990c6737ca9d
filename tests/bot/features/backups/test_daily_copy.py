"""The copy of the database that she keeps herself."""

import os

import pytest

from support.damage import damage
from support.service import xiaoman
from support.waiting import eventually
from xiaoman.home import daily_copy
from xiaoman.home.daily_copy import DAY, mark_stale, renew_if_stale
from xiaoman_memory import values
from xiaoman_memory.errors import DamagedError


def holds(her, words):
    return her.home.daily_copy.exists() and words.encode() in her.home.daily_copy.read_bytes()


def renew_copies(home):
    mark_stale(home)
    renew_if_stale(home)


@pytest.fixture
async def copied(her, qq, clock):
    her.clock = clock
    await her.start(qq)
    await her.ask("my name is Ada")
    await eventually(lambda: holds(her, "my name is Ada"))
    return her


async def test_it_is_renewed_once_a_day(copied, clock):
    await copied.ask("the same day")
    await copied.restart()
    assert not holds(copied, "the same day")

    clock.advance(DAY)
    await copied.ask("the next day")

    await eventually(lambda: holds(copied, "the next day"))


@pytest.mark.parametrize("jump", [365 * DAY, -365 * DAY])
async def test_it_stays_daily_after_the_clock_was_wrong(copied, clock, jump):
    for step, words in [(jump, "far off"), (-jump, "back again"), (DAY, "a day on")]:
        clock.advance(step)
        await copied.ask(words)
        await eventually(lambda words=words: holds(copied, words))


async def test_damage_that_no_turn_meets_is_told_and_replaces_nothing(copied, clock, qq):
    good = copied.home.daily_copy.read_bytes()
    await copied.stop()
    damage(copied.home.database, "witness")
    clock.advance(DAY)

    await copied.start()

    assert "xiaoman restore --daily" in (await qq.replies())[0]
    with pytest.raises(DamagedError):
        renew_copies(copied.home)
    assert [path.read_bytes() for path in copied.home.backups.glob("daily*")] == [good]


async def test_past_its_size_the_owner_is_told(copied, clock, qq, monkeypatch):
    monkeypatch.setattr(daily_copy, "LARGEST_MB", 0)
    clock.advance(DAY)

    await copied.ask("the next day")

    assert "xiaoman backup" in (await qq.replies())[0]
    assert not holds(copied, "the next day")


async def test_what_was_erased_leaves_every_copy(copied):
    home, database = copied.home, copied.service.database
    await database.write(values.put, "notes", "pill", "sertraline")
    renew_copies(home)
    for name in ("before-migration-9.db", "daily.partial", "scratch-a"):
        (home.backups / name).write_bytes(home.daily_copy.read_bytes())
    await database.write(values.remove, "notes", "pill")

    renew_copies(home)

    assert not any(b"sertraline" in path.read_bytes() for path in home.backups.iterdir())
    assert holds(copied, "my name is Ada")


async def test_an_owner_who_only_asks_has_one_and_hears_of_damage(her):
    await xiaoman("ask", "my name is Ada")
    assert holds(her, "my name is Ada")
    os.utime(her.home.daily_copy, (0, 0))
    damage(her.home.database, "witness")

    code, out, error = await xiaoman("ask", "hello")

    assert (code, out, "xiaoman restore --daily" in error) == (0, "ok\n", True)
