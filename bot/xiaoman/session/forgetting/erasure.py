import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

from pydantic import TypeAdapter

from xiaoman.home.daily_copy import mark_stale, renew_if_stale
from xiaoman.messaging.events import Forgot
from xiaoman.session.forgetting.folders import TraceSearch
from xiaoman.session.forgetting.forgetter import UNFINISHED, Forgetter
from xiaoman.session.forgetting.plan import Plan, make
from xiaoman_memory import spaces, values
from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting import edits, leftovers
from xiaoman_memory.forgetting.edits import Edit
from xiaoman_memory.forgetting.traces import Traces
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.sessions import OWNER

ROWS_AT_ONCE = 100  # a message that arrives meanwhile waits for no more than these
SEARCHES = 3  # each finds what was written during the one before
SECONDS_FOR_A_TURN = 2
LARGEST_AWAITED_COPY = 20 * 10**6  # bytes, which take a third of a second
ASKED = "forgetting asked", "fingerprint"
"""Where the question that waits for a yes is noted."""
RECORD = TypeAdapter(tuple[Traces, set[str]])


@dataclass
class Erasure:
    """One `/forget`, from the owner's yes until its bytes are gone. Each step can be repeated."""

    key: str
    search: TraceSearch | None
    """None once only the copies of the database and its log are left to do."""
    agreed: set[str] = field(default_factory=set)
    """The only copies that the owner has agreed to lose."""
    plan: Plan | None = None
    """What the owner was shown. After a crash it is made again."""
    receipt: str = ""
    command: InboxMessage | None = None
    """The owner's `/forget` without its words. It is stored together with this."""
    within: str = ""
    """The session whose turn asked for it, and carries it out as it ends."""
    tell_later: Callable[[str], Awaitable[None]] | None = None
    """Gets the receipt, if it had to wait."""
    of_a_story: bool = False
    """It only finishes a story's deletion, so windows may keep what else they show."""
    outcome: asyncio.Future[bool] = field(default_factory=asyncio.Future)
    """True when it is done, or False as soon as it has to wait for a long turn."""

    @classmethod
    def from_record(cls, key: str, record: str) -> Self:
        if not record:
            return cls(key, None)
        traces, agreed = RECORD.validate_json(record)
        return cls(key, TraceSearch(traces), agreed)

    def store(self, db: Connection) -> None:
        """From here on, a restart finishes it."""
        if self.command:
            edits.rewrite_command(db, self.command)
        values.remove(db, *ASKED)
        record = RECORD.dump_json((self.search.traces, self.agreed)) if self.search else b""
        values.put(db, UNFINISHED, self.key, record.decode())

    def traces_in(self, session: str) -> Traces | None:
        traces = self.search and self.search.traces
        return traces if traces and session in traces.sessions else None

    async def run(self, forgetter: Forgetter) -> None:
        if search := self.search:
            await forgetter.database.write(self.store)
            await self._erase(forgetter, search)
            await _merge_index(forgetter)
            await forgetter.database.write(leftovers.purge_vault_index, search.traces)
            self.search = None
        elif self.of_a_story:
            await _merge_index(forgetter)
        await forgetter.database.write(self.store)  # the record had the words too
        home = forgetter.home
        await asyncio.to_thread(mark_stale, home)
        # The service renews a large copy after the answer, unless damage has ended its copying.
        size = (await asyncio.to_thread(home.database.stat)).st_size
        if size <= LARGEST_AWAITED_COPY or forgetter.database.damage:
            await asyncio.to_thread(renew_if_stale, home)
        await asyncio.to_thread(leftovers.empty_the_log, home.database)
        await forgetter.database.write(values.remove, UNFINISHED, self.key)

    async def _erase(self, forgetter: Forgetter, search: TraceSearch) -> None:
        plan, self.plan = self.plan, None
        search.skips = FileNotFoundError  # pruned meanwhile
        for again in range(SEARCHES):
            if again or plan is None:
                plan = (await asyncio.to_thread(make, forgetter.home, search)).within(self.agreed)
            if again and not plan:
                return
            await _apply(forgetter, [edit for edit in plan.rows if not edit.table.of_work])
            # Jobs come first: the files that they work with go after the owner's turn.
            jobs = set(filter(spaces.job_in, search.traces.sessions))
            running = {job for job in jobs if forgetter.between_turns(job).locked()}
            for some in (running, search.traces.sessions - jobs):
                await asyncio.gather(*(self._after_turn(forgetter, plan, each) for each in some))

    async def _after_turn(self, forgetter: Forgetter, plan: Plan, session: str) -> None:
        async with self._no_turn_in(forgetter, session):
            await forgetter.database.write(edits.clear_prompt, session, plan.traces)
            if session != plan.traces.audience:
                return
            await _apply(forgetter, [edit for edit in plan.rows if edit.table.of_work])
            for close in forgetter.before_files if session == OWNER else ():
                await close()
            for file in plan.files:
                await asyncio.to_thread(file.carry_out)

    @contextlib.asynccontextmanager
    async def _no_turn_in(self, forgetter: Forgetter, session: str) -> AsyncIterator[None]:
        def answer_for_now() -> None:
            if not self.outcome.done():
                forgetter.events.publish(Forgot())
                self.outcome.set_result(False)

        timer = asyncio.get_running_loop().call_later(SECONDS_FOR_A_TURN, answer_for_now)
        is_ours = session == self.within
        async with contextlib.nullcontext() if is_ours else forgetter.between_turns(session):
            timer.cancel()
            yield


async def _merge_index(forgetter: Forgetter) -> None:
    is_first = True
    while await forgetter.database.write(leftovers.merge_index, is_first):
        is_first = False


async def _apply(forgetter: Forgetter, rows: Sequence[Edit]) -> None:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        await forgetter.database.write(edits.apply, rows[start : start + ROWS_AT_ONCE])
