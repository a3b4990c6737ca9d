import asyncio
import contextlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from datetime import datetime, time, tzinfo
from functools import partial

from xiaoman.component import component
from xiaoman.process.background import Background
from xiaoman.settings import Settings
from xiaoman.settings.sections.core import ModelPrice
from xiaoman_harness.clock import Clock
from xiaoman_harness.models.model import Fault, Model, ModelError, OnText, Reply, Request, Usage
from xiaoman_harness.models.wrapper import ModelWrapper
from xiaoman_memory import usage
from xiaoman_memory.database import Database
from xiaoman_memory.sessions import OWNER

SHORTEST_REPLY = 64
USUAL_REPLY = 1000  # reserved for a call under way, so that calls side by side cannot overspend
LONGEST_REPLY = 32_000
PRICE_OF_A_CACHED_TOKEN = 0.1
GUESTS_SHARE = 0.5  # however many guests there are, they cannot spend the owner's half


@dataclass(frozen=True)
class Spending:
    """The tokens of some model calls, and their cost in money."""

    uncached: int
    cached: int
    output: int
    cost: float | None
    """Of the models that have a price. None if none of them has."""
    unpriced: list[str]

    @property
    def tokens(self) -> int:
        return self.uncached + self.cached + self.output

    @property
    def billed(self) -> int:
        return billed(Usage(self.uncached + self.cached, self.cached, self.output))


def spending_of(uses: Iterable[tuple[str, Usage]], prices: Sequence[ModelPrice]) -> Spending:
    """Each of `uses` is a model's name and its tokens."""
    price_of = {price.model.lower(): price for price in prices}
    uncached = cached = output = 0
    costs, unpriced = [], set()
    for model, used in uses:
        fresh = max(used.input_tokens - used.cached_tokens, 0)
        hits = used.input_tokens - fresh
        uncached, cached, output = uncached + fresh, cached + hits, output + used.output_tokens
        if price := price_of.get(model.lower()):
            per_hit = price.input if price.cached is None else price.cached
            costs.append(fresh * price.input + hits * per_hit + used.output_tokens * price.output)
        else:
            unpriced.add(model)
    cost = sum(costs) / 1_000_000 if costs else None
    return Spending(uncached, cached, output, cost, sorted(unpriced))


def midnight(clock: Clock, zone: tzinfo) -> float:
    """When today's budget began."""
    return datetime.combine(clock.now().astimezone(zone), time(), zone).timestamp()


def billed(used: Usage) -> int:
    """What every cap counts."""
    return round(used.total - used.cached_tokens * (1 - PRICE_OF_A_CACHED_TOKEN))


@dataclass
class Allowance:
    """The tokens that a job may still use."""

    job: int
    left: float = math.inf
    within: "Allowance | None" = None
    """A subagent's calls count against its caller's cap too."""

    @property
    def is_spent(self) -> bool:
        return self.left <= 0 or bool(self.within and self.within.is_spent)

    def take(self, used: Usage) -> None:
        self.left -= billed(used)
        if self.within:
            self.within.take(used)


_ALLOWANCE: ContextVar[Allowance | None] = ContextVar("allowance", default=None)


@contextlib.contextmanager
def charged_to(job: int, most: float = math.inf, is_nested: bool = False) -> Iterator[Allowance]:
    """Each model call made inside is the job's, whichever tool makes it."""
    allowance = Allowance(job, most, _ALLOWANCE.get() if is_nested else None)
    token = _ALLOWANCE.set(allowance)
    try:
        yield allowance
    finally:
        _ALLOWANCE.reset(token)


def job_is_over_cap() -> bool:
    return (allowance := _ALLOWANCE.get()) is not None and allowance.is_spent


class Budget:
    """Counts the billed tokens of each session today, against the daily caps."""

    def __init__(
        self, database: Database, settings: Settings, clock: Clock, background: Background
    ) -> None:
        self._background = background
        self._database, self._settings, self._clock = database, settings, clock
        self._day: float | None = None
        self._spent: Counter[str] = Counter()
        self._reserved: Counter[str] = Counter()
        self._counting = asyncio.Lock()

    def midnight(self) -> float:
        return midnight(self._clock, self._settings.timezone)

    async def left_for(self, session: str) -> int:
        await self._load_today()
        cap = self._settings.budget.daily_tokens
        by_all = self._spent.total() + self._reserved.total()
        if session == OWNER:
            return cap - by_all
        all_guests = int(cap * GUESTS_SHARE) - (by_all - self._used_by(OWNER))
        own = self._settings.guests.daily_tokens - self._used_by(session)
        return min(cap - by_all, all_guests, own)

    def _used_by(self, session: str) -> int:
        return self._spent[session] + self._reserved[session]

    def reserve(self, session: str, tokens: int) -> None:
        self._reserved[session] += tokens

    def charge(self, session: str, role: str, model: str, cost: Usage, job: int) -> None:
        self._spent[session] += billed(cost)
        now = self._clock.now().timestamp()
        # Not waited for, so that it shares its commit with the checkpoint that follows.
        record = partial(self._database.write, usage.record, now, session, role, model, cost, job)
        self._background.start(record)

    async def _load_today(self) -> None:
        async with self._counting:
            if (day := self.midnight()) != self._day:
                spent = await self._database.read(usage.by_session, day)
                self._spent = Counter({session: billed(each) for session, each in spent.items()})
                self._reserved = +self._reserved  # without the sessions that have reserved nothing
                self._day = day


@component
class MeteredModel(ModelWrapper):
    """A model whose calls are charged to one session. Every model call goes through one."""

    model: Model
    budget: Budget
    session: str
    role: str

    async def respond(self, request: Request, on_text: OnText | None = None) -> Reply:
        allowance = _ALLOWANCE.get() or Allowance(0)
        if allowance.is_spent:
            raise ModelError(Fault.BUDGET, "this job's tokens are spent")
        room = await self.budget.left_for(self.session) - request.tokens
        if room < SHORTEST_REPLY:
            raise ModelError(Fault.BUDGET, "today's token budget is spent")
        reserved, cost = request.tokens + min(room, USUAL_REPLY), None
        if room < (request.max_tokens or LONGEST_REPLY):
            request = replace(request, max_tokens=room)
        so_far = [Usage(request.tokens, 0, 0)]  # a vendor reads all of it, also if it is stopped
        request = replace(request, on_cancelled=so_far.append)
        self.budget.reserve(self.session, reserved)
        try:
            reply = await self.model.respond(request, on_text)
            cost = reply.usage
            return reply
        except ModelError as error:
            cost = error.usage
            raise
        except asyncio.CancelledError:
            cost = so_far[-1]
            raise
        finally:
            self.budget.reserve(self.session, -reserved)
            if cost:
                allowance.take(cost)
                self.budget.charge(self.session, self.role, self.name, cost, allowance.job)

    async def close(self) -> None:
        """The model is shared, and closed by its owner."""
