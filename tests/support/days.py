"""The whole service on a fake clock, for stories that last hours or weeks."""

import json
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from support.clock import FakeClock
from support.service import OPTIONAL
from support.waiting import eventually
from xiaoman_harness.clock import Clock
from xiaoman_memory import facts
from xiaoman_memory.records import Kind, Memory

STEP = timedelta(minutes=30)
JOBS = 2


class Watched(Clock):
    """Tells when the jobs that use it have all gone back to sleep."""

    def __init__(self, clock):
        self._clock, self._due = clock, []

    def now(self):
        return self._clock.now()

    def monotonic(self):
        return self._clock.monotonic()

    async def sleep(self, seconds):
        self._due.append(due := self.monotonic() + seconds)
        try:
            await self._clock.sleep(seconds)
        finally:
            self._due.remove(due)

    @property
    def at_rest(self):
        return sum(due > self.monotonic() for due in self._due) == JOBS


def is_check_in(request):
    return "send" in request.last_user_text and request.wants_json and not request.tool_names


def sends(message):
    return json.dumps({"send": True, "message": message})


class Days:
    """Times are on the owner's clock, as "2026-03-02 09:00"."""

    def __init__(self, her, vendor):
        self.her, self.vendor = her, vendor
        self.wording = lambda request: sends("Thinking of you!")
        vendor.script = self._answer
        her.build_with("checkins", self._build_checkins)
        her.build_with("reminders", self._build_reminders)
        her.never_types()

    async def begin(self, at, *peers, zone="UTC", **settings):
        self.zone = ZoneInfo(zone)
        self.her.clock = FakeClock(self.moment(at), skip_under=2)
        self._began = self.her.clock.now()
        await self.her.start(*peers, **{"timezone": zone} | settings)
        await self.settle()

    @property
    def now(self):
        return self.her.clock.now().astimezone(self.zone)

    def platform_time(self):
        """For a platform whose adapter reads the real clock: it runs ahead as ours does."""
        return time.time() + (self.now - self.her.clock.error - self._began).total_seconds()

    def moment(self, text):
        return datetime.fromisoformat(text).replace(tzinfo=self.zone).astimezone(UTC)

    async def say(self, peer, text, **how):
        """Her answer."""
        before = len(peer.sent)
        await peer.say(text, **how)
        await peer.replies(before + 1)
        await self.settle()
        return peer.texts()[before]

    async def until(self, text):
        end = self.moment(text)
        while (now := self.her.clock.now()) < end:
            await self._advance(min(STEP, end - now))

    async def jump_to(self, text):
        await self._advance(self.moment(text) - self.her.clock.now())

    async def clock_is_wrong_by(self, days, restart=False):
        """0 puts it right."""
        if restart:
            await self.her.stop()
        self.her.clock.error = timedelta(days)
        if restart:
            await self.her.start()
        self.timer_looks()
        await self.settle()
        await self._advance(timedelta(minutes=5))  # a round of check-ins
        await self.settle()

    async def down_until(self, text, **settings):
        await self.her.stop()
        self.her.clock.advance((self.moment(text) - self.her.clock.now()).total_seconds())
        await self.her.start(**settings)
        await self.settle()

    async def remember(self, text, **fields):
        """What the memory pass would store."""
        times = {name: self.moment(at) for name, at in fields.items() if name.endswith("_at")}
        database = self.her.service.database
        number = await database.read(facts.new_id)
        fact = Memory(number, "owner", Kind.CURRENT, text, self.now, **fields | times)
        return await database.write(facts.add, fact)

    async def settle(self):
        for _ in range(2):
            await self.her.settled()
            await eventually(lambda: self._watched.at_rest)

    @property
    def check_in_calls(self):
        return list(filter(is_check_in, self.vendor.requests))

    async def _advance(self, length):
        # A timer that has read the time, but is not asleep yet, would oversleep by this step.
        await eventually(lambda: self._watched.at_rest)
        self.her.clock.advance(length.total_seconds())
        await eventually(lambda: self._watched.at_rest)
        await self.her.settled()

    def _build_checkins(self, parts, *others):
        self._watched = Watched(parts.clock)
        return OPTIONAL["checkins"](replace(parts, clock=self._watched), *others)

    def _build_reminders(self, parts, *others):
        feature = OPTIONAL["reminders"](replace(parts, clock=self._watched), *others)
        self.timer_looks = feature.service.on_change  # as it does every five seconds
        return feature

    def _answer(self, request):
        if is_check_in(request):
            return self.wording(request)
        return "{}" if request.wants_json else "ok"
