"""One SQLite file, used from one thread so that the event loop never waits for the disk."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

import apsw

from xiaoman_memory.errors import StorageError, explained
from xiaoman_memory.migrate import copy, migrate

Connection = apsw.Connection
P = ParamSpec("P")
T = TypeVar("T")

BUSY_TIMEOUT_MS = 10_000  # a command such as `backup` may hold the file for a moment


class Database:
    """Runs plain functions of a connection, each call as one transaction, in the order asked."""

    def __init__(self, path: Path, connection: Connection, thread: ThreadPoolExecutor) -> None:
        self.path = path
        self._connection = connection
        self._thread = thread

    @classmethod
    async def open(cls, path: Path) -> Self:
        thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        try:
            connection = await asyncio.wrap_future(thread.submit(connect, path))
        except StorageError:
            thread.shutdown(wait=False)
            raise
        return cls(path, connection, thread)

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        job = partial(query, self._connection, *args, **kwargs)
        return await asyncio.wrap_future(self._thread.submit(self._transact, "DEFERRED", job))

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """On disk when this returns. Cancelling the caller does not cancel the write."""
        job = partial(change, self._connection, *args, **kwargs)
        done = asyncio.wrap_future(self._thread.submit(self._transact, "IMMEDIATE", job))
        return await asyncio.shield(done)

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._connection.close))
        self._thread.shutdown(wait=False)

    def _transact(self, kind: str, job: Callable[[], T]) -> T:
        with explained(self.path), transaction(self._connection, kind):
            return job()


@contextlib.contextmanager
def transaction(db: Connection, kind: str) -> Iterator[None]:
    db.execute(f"BEGIN {kind}")
    try:
        yield
        db.execute("COMMIT")
    finally:
        if db.in_transaction:
            db.execute("ROLLBACK")


def snapshot(path: Path, target: Path) -> None:
    """A consistent copy, also while another process writes."""
    with explained(path), contextlib.closing(connect(path)) as db:
        copy(db, target)


def verify(path: Path) -> None:
    """Read the whole file, and raise if any of it is damaged."""
    with explained(path), contextlib.closing(connect(path)) as db:
        if (verdict := db.execute("PRAGMA quick_check(1)").get) != "ok":
            raise apsw.CorruptError(" ".join(verdict.split()))


def connect(path: Path) -> Connection:
    """Open the file and bring it up to date."""
    with explained(path), contextlib.ExitStack() as on_failure:
        db = apsw.Connection(str(path))
        on_failure.callback(db.close)
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        db.pragma("journal_mode", "wal")
        db.pragma("synchronous", "full")  # a commit survives a power cut, not only a crash
        db.pragma("foreign_keys", True)
        db.pragma("secure_delete", True)  # what is forgotten leaves the file too
        migrate(db, path)
        on_failure.pop_all()
        return db
