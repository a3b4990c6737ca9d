"""One SQLite file, used from one thread so that the event loop never waits for the disk."""

import asyncio
import contextlib
import itertools
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import apsw
from pydantic_core import ValidationError

from xiaoman_memory.errors import UNREADABLE, DamagedError, StorageError, explained
from xiaoman_memory.migrate import migrate

Connection = apsw.Connection
P = ParamSpec("P")
T = TypeVar("T")

BUSY_TIMEOUT_MS = 10_000  # a command such as `backup` may hold the file for a moment
STATEMENTS_KEPT = 512  # with the default of 100, a busy service compiles every sixth statement anew


@dataclass
class Operation:
    """A read or a write that waits for the database thread."""

    work: Callable[[], Any]
    writes: bool
    done: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None


class Database:
    """Runs plain functions of a connection, in the order asked, each as all or nothing.

    Operations that are waiting share one commit, so that a busy moment costs one trip to the disk.
    """

    def __init__(self, path: Path, connection: Connection) -> None:
        self.path = path
        self.damage: DamagedError | None = None
        """The first damage that was met. Operations that need only sound pages go on working."""
        self.damaged = asyncio.Event()
        self._connection = connection
        self._loop = asyncio.get_running_loop()
        self._operations: queue.SimpleQueue[Operation | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="database", daemon=True)
        self._thread.start()

    @classmethod
    async def open(cls, path: Path) -> Self:
        return cls(path, await asyncio.to_thread(connect, path))

    async def read(
        self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self._submit(partial(query, self._connection, *args, **kwargs), writes=False)

    async def write(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """On disk when this returns. Cancelling the caller does not cancel the write."""
        return await self._submit(partial(change, self._connection, *args, **kwargs), writes=True)

    def note_damage(self, error: DamagedError) -> None:
        self.damage = self.damage or error
        self.damaged.set()

    async def close(self) -> None:
        self._operations.put(None)
        await asyncio.to_thread(self._thread.join)

    def _submit(self, work: Callable[[], T], writes: bool) -> asyncio.Future[T]:
        if not self._thread.is_alive():
            raise StorageError(f"{self.path} is closed.")
        operation = Operation(work, writes, self._loop.create_future())
        self._operations.put(operation)
        return operation.done

    def _serve(self) -> None:
        with contextlib.closing(self._connection):
            while True:
                waiting = [self._operations.get()]
                while not self._operations.empty():
                    waiting.append(self._operations.get())
                asked = list(filter(None, waiting))
                # Reads among the writes join their transaction, so that they do not split it.
                reads = list(itertools.takewhile(lambda operation: not operation.writes, asked))
                for batch in filter(None, [reads, asked[len(reads) :]]):
                    self._transact(batch)
                    self._loop.call_soon_threadsafe(self._deliver, batch)
                if None in waiting:  # from `close`
                    return

    def _transact(self, operations: list[Operation]) -> None:
        db, writes = self._connection, operations[0].writes
        try:
            with explained(self.path):
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                if len(operations) == 1:
                    self._run(operations[0])
                else:
                    for operation in operations:
                        self._attempt(operation)
                db.execute("COMMIT")
        except Exception as error:  # noqa: BLE001 (each caller raises it)
            with contextlib.suppress(apsw.Error):
                db.execute("ROLLBACK")
            for operation in operations:
                if writes and not operation.writes:  # it must not fail with them, nor see them
                    operation.error = None
                    self._transact([operation])
                else:
                    operation.error = error

    def _attempt(self, operation: Operation) -> None:
        """One of several operations. If it fails, it is undone alone."""
        db = self._connection
        if operation.writes:
            db.execute("SAVEPOINT operation")
        try:
            with explained(self.path):
                self._run(operation)
        except Exception as error:
            if not db.in_transaction:  # SQLite has undone the other operations too
                raise
            operation.error = error
            if operation.writes:
                db.execute("ROLLBACK TO operation")
        if operation.writes:
            db.execute("RELEASE operation")

    def _run(self, operation: Operation) -> None:
        try:
            operation.result = operation.work()
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                raise DamagedError(self.path, UNREADABLE) from None
            raise

    def _deliver(self, operations: list[Operation]) -> None:
        for operation in operations:
            if isinstance(operation.error, DamagedError):
                self.note_damage(operation.error)
            if operation.done.cancelled():
                continue
            if operation.error:
                operation.done.set_exception(operation.error)
            else:
                operation.done.set_result(operation.result)


def connect(path: Path) -> Connection:
    """Open the file and bring it up to date."""
    with explained(path), contextlib.ExitStack() as on_failure:
        db = apsw.Connection(str(path), statementcachesize=STATEMENTS_KEPT)
        on_failure.callback(db.close)
        db.set_busy_timeout(BUSY_TIMEOUT_MS)
        db.pragma("journal_mode", "wal")
        db.pragma("synchronous", "full")  # a commit survives a power cut, not only a crash
        db.pragma("foreign_keys", True)
        db.pragma("secure_delete", True)  # what is forgotten leaves the file too
        migrate(db, path)
        on_failure.pop_all()
        return db
