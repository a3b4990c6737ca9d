import asyncio
import contextlib
import shutil
import threading

import apsw
import pytest

from xiaoman_memory import values
from xiaoman_memory.database import Database, connect
from xiaoman_memory.errors import StorageError
from xiaoman_memory.migrate import MIGRATIONS, migrate


@pytest.fixture
def old(tmp_path):
    """A database with something in it, and a folder for the migrations of a later release."""
    shutil.copytree(MIGRATIONS, tmp_path / "migrations")
    with contextlib.closing(connect(tmp_path / "old.db")) as db:
        values.put(db, "scope", "name", "kept")
        yield db


def test_migrations_follow_one_copy(old, tmp_path):
    (tmp_path / "migrations" / "900_later.sql").write_text("UPDATE keyed_values SET value = 'new';")
    (tmp_path / "migrations" / "901_last.sql").write_text("CREATE TABLE more (x);")

    migrate(old, tmp_path / "old.db", tmp_path / "migrations")

    assert (values.get(old, "scope", "name"), old.pragma("user_version")) == ("new", 901)
    assert [path.name for path in (tmp_path / "backups").iterdir()] == ["before-migration-900.db"]
    with contextlib.closing(connect(tmp_path / "backups" / "before-migration-900.db")) as backup:
        assert values.get(backup, "scope", "name") == "kept"


def test_a_migration_that_fails_changes_nothing(old, tmp_path):
    (tmp_path / "migrations" / "900_good.sql").write_text("UPDATE keyed_values SET value = 'new';")
    (tmp_path / "migrations" / "901_bad.sql").write_text("DELETE FROM keyed_values; NONSENSE;")
    with pytest.raises(apsw.SQLError):
        migrate(old, tmp_path / "old.db", tmp_path / "migrations")
    old.close()

    with contextlib.closing(connect(tmp_path / "old.db")) as again:
        assert values.get(again, "scope", "name") == "kept"


async def test_a_newer_releases_database_is_refused(old, tmp_path):
    old.pragma("user_version", 9000)
    with pytest.raises(StorageError, match="newer Xiaoman"):
        await Database.open(tmp_path / "old.db")


async def test_a_failed_write_is_undone_and_spares_those_that_share_its_commit(database):
    def half_done(db):
        values.put(db, "scope", "half", "x")
        raise ValueError("no")

    writes = [database.write(values.put, "scope", str(number), "x") for number in range(20)]
    results = await asyncio.gather(
        *writes[:10], database.write(half_done), *writes[10:], return_exceptions=True
    )

    assert [type(result) for result in results if result] == [ValueError]
    assert set(await database.read(values.of_scope, "scope")) == {str(n) for n in range(20)}


async def test_on_a_full_disk_exactly_the_writes_that_returned_are_stored(database):
    await database.read(lambda db: db.pragma("max_page_count", db.pragma("page_count") + 20))
    writes = (database.write(values.put, "scope", str(n), "x" * 9000) for n in range(30))
    results = await asyncio.gather(*writes, return_exceptions=True)

    assert "is full" in str(results[-1])
    stored = await database.read(values.of_scope, "scope")
    assert set(stored) == {str(n) for n, result in enumerate(results) if result is None}


async def test_a_read_neither_fails_with_a_write_nor_sees_one_that_is_undone(database):
    all_are_asked = threading.Event()
    asked = [
        asyncio.create_task(each)
        for each in (
            database.read(lambda _: all_are_asked.wait()),
            database.write(values.put, "scope", "small", "x"),
            database.read(values.get, "scope", "small"),
            database.write(lambda db: db.execute("ROLLBACK") and 1 / 0),  # as a full disk does
            database.read(values.get, "scope", "small"),
        )
    ]
    await asyncio.sleep(0)
    all_are_asked.set()
    _, write, between, failed, after = await asyncio.gather(*asked, return_exceptions=True)

    assert isinstance(failed, ZeroDivisionError)
    assert between == after == (None if write else "x")


async def test_a_write_outlives_its_cancelled_caller(database):
    caller = asyncio.create_task(database.write(values.put, "scope", "name", "kept"))
    await asyncio.sleep(0)
    caller.cancel()
    assert await database.read(values.get, "scope", "name") == "kept"
