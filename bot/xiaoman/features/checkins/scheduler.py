from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from functools import partial

from xiaoman.component import component
from xiaoman.features.checkins import history
from xiaoman.features.checkins.decision import Decision, Reason, Verdict, decide
from xiaoman.features.checkins.drafting import CheckInDrafter
from xiaoman.features.checkins.sensor_signals import SensorSignals
from xiaoman.i18n import Language, say
from xiaoman.messaging.announcer import Announcement, Announcer
from xiaoman.messaging.language import session_language
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.signals import Signal, SignalSource
from xiaoman.session.jobs.routing import attended_spaces
from xiaoman.session.jobs.service import JobRequest, Jobs
from xiaoman.settings import Settings
from xiaoman_adapters.channel import Button
from xiaoman_harness.clock import CLOCK_ERROR_SECONDS, Clock
from xiaoman_harness.messages import Json
from xiaoman_harness.models.model import Fault, ModelError
from xiaoman_memory import check_ins
from xiaoman_memory.check_ins import CheckIn
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER

ROUND_SECONDS = 300
FRESH_SECONDS = 120  # one that no channel has taken by then is dropped: the decision is too old
MOST_TRIES, SECONDS_BETWEEN_TRIES = 3, 3600
NEEDS_THE_OWNER = (Fault.AUTH, Fault.QUOTA, Fault.UNAVAILABLE)


@component
class CheckInScheduler:
    """Every few minutes, gathers the signals, decides on each, and sends what passes."""

    database: Database
    clock: Clock
    settings: Settings
    drafter: CheckInDrafter
    announcer: Announcer
    queue: Queue
    jobs: Jobs
    sources: Sequence[SignalSource]
    sensors: SensorSignals

    async def run(self) -> None:
        while True:
            await self.clock.sleep(ROUND_SECONDS)
            await self.database.write(self._record_outcomes)
            for key in await self.database.read(self._signals):
                await self._consider(key)

    def _record_outcomes(self, db: Connection) -> None:
        now, signals = self._now().timestamp(), self._signals(db)
        history.restart_misdated_quiet(db, now)
        for check_in, outcome in history.outcomes_due(db, now):
            history.record_outcome(db, check_in, outcome, now)
        for check_in in history.recent(db, now):
            if check_in.verdict == Verdict.QUEUE and check_in.key not in signals:
                history.drop(db, check_in, Reason.EXPIRED, now)

    def _signals(self, db: Connection) -> dict[str, Signal]:
        situation = history.situation(db, self._now())
        if situation is None:
            return {}
        found = (source(db, situation.now, situation.last_wrote) for source in self.sources)
        return {signal.key: signal for signals in found for signal in signals}

    async def _consider(self, key: str) -> None:
        before = await self.database.read(check_ins.get, key)
        if before and not self._is_open(before):
            return
        if (decided := await self._decide(key)) is None:
            return
        signal, decision = decided
        record = self._record(signal, decision, before.tries if before else 0)
        language = await session_language(self.database, self.settings, OWNER)
        if decision.goes_ahead and signal.action:
            await self._do_or_propose(signal, record, before, language)
        elif decision.goes_ahead and signal.words:
            await self._send(Announcement(signal.words[language]), record, before)
        elif decision.goes_ahead:
            await self._draft_and_send(signal, record, language)
        elif not before or before.reason != record.reason:
            await self.database.write(_put_if_unchanged, before, record)

    def _is_open(self, check_in: CheckIn) -> bool:
        age = self._now().timestamp() - check_in.at
        if age < -CLOCK_ERROR_SECONDS:  # it was decided by a clock that ran ahead
            return check_in.sent_at is None
        has_waited = age >= SECONDS_BETWEEN_TRIES
        failed = check_in.reason == Reason.MODEL_FAILED
        return check_in.verdict == Verdict.QUEUE and (has_waited or not failed)

    async def _decide(self, key: str) -> tuple[Signal, Decision] | None:
        """None if the signal has gone, as when its memory was forgotten."""
        away = not await self.announcer.owner_is_reachable()
        busy = any(map(self.queue.is_busy, await self.database.read(attended_spaces)))

        def read(db: Connection) -> tuple[Signal, Decision] | None:
            signal, situation = self._signals(db).get(key), history.situation(db, self._now())
            if signal is None or situation is None:
                return None
            weights = history.weights(db, situation.now.timestamp())
            situation = situation._replace(
                away=away or self.sensors.is_away(signal, situation.now),
                busy=busy or self.sensors.is_busy(signal, situation.now),
            )
            return signal, decide(signal, situation, weights, self.settings.proactive)

        return await self.database.read(read)

    async def _draft_and_send(self, signal: Signal, record: CheckIn, language: Language) -> None:
        database, tries = self.database, record.tries + 1
        # Counted as failed until it is known not to be, so that a crash cannot repeat it for ever.
        verdict = Verdict.QUEUE if tries < MOST_TRIES else Verdict.DROP
        trying = replace(record, verdict=verdict, reason=Reason.MODEL_FAILED, tries=tries)
        await database.write(check_ins.put, trying)
        try:
            message = await self.drafter.draft(signal, self._now(), language)
        except ModelError as error:
            if error.fault in NEEDS_THE_OWNER:
                await database.write(history.note_time, history.MODEL_REFUSED_AT, record.at)
            elif error.fault not in (Fault.TRANSIENT, Fault.BUDGET):
                await database.write(history.drop, trying, Reason.MODEL_FAILED, record.at)
            return
        if message is None:
            await database.write(history.drop, trying, Reason.MODEL_DECLINED, record.at)
        elif decided := await self._decide(signal.key):  # much can happen while a model writes
            record = self._record(*decided, tries)
            if decided[1].goes_ahead:
                await self._send(Announcement(message, foreign=signal.foreign), record, trying)
            else:
                again = replace(record, verdict=record.verdict if tries < MOST_TRIES else verdict)
                await database.write(_put_if_unchanged, trying, again)

    async def _do_or_propose(
        self, signal: Signal, record: CheckIn, before: CheckIn | None, language: Language
    ) -> None:
        assert signal.action
        if record.verdict == Verdict.ACT:
            await act(self.jobs, record, asdict(signal.action), language, _as_sent(record, before))
            return
        buttons = [
            Button(say(language, f"checkins.{word}"), f"/{word}") for word in ("accept", "dismiss")
        ]
        message = say(language, f"checkins.propose_{signal.kind}", about=signal.about)
        record = replace(record, proposal=asdict(signal.action))
        await self._send(Announcement(message, buttons=buttons), record, before)

    async def _send(self, words: Announcement, record: CheckIn, before: CheckIn | None) -> None:
        words = words._replace(expires_at=record.at + FRESH_SECONDS)
        await self.announcer.announce(words, along_with=_as_sent(record, before))

    def _record(self, signal: Signal, decision: Decision, tries: int) -> CheckIn:
        verdict, reason, now = decision.verdict, decision.reason, self._now().timestamp()
        return CheckIn(signal.key, signal.kind, verdict, reason, now, tries, asdict(decision.score))

    def _now(self) -> datetime:
        return self.clock.now().astimezone(self.settings.timezone)


async def act(
    jobs: Jobs,
    check_in: CheckIn,
    action: Json,
    language: Language,
    along_with: Callable[[Connection], bool],
) -> None:
    note = f"[{say(language, f'checkins.do_{check_in.kind}')}]"
    key, mode = f"{check_in.key}:{check_in.at}", action["mode"]
    request = JobRequest(key, "attended", note, "", mode=mode, tools=action["tools"])
    await jobs.go_on(action.get("job", 0), request, along_with)


def _as_sent(record: CheckIn, before: CheckIn | None) -> Callable[[Connection], bool]:
    return partial(_put_if_unchanged, before=before, after=replace(record, sent_at=record.at))


def _put_if_unchanged(db: Connection, before: CheckIn | None, after: CheckIn) -> bool:
    """`/quiet` may have dropped it meanwhile."""
    if unchanged := check_ins.get(db, after.key) == before:
        check_ins.put(db, after)
    return unchanged
