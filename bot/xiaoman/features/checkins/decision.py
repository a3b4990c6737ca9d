"""Decides whether to check in, by a score and a list of rules. It is pure, and gives a reason."""

from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from enum import StrEnum, auto
from typing import NamedTuple

from xiaoman.features.checkins.feedback import LearnedWeights
from xiaoman.messaging.signals import Signal, SignalKind
from xiaoman.settings.sections.proactive import ProactiveSettings
from xiaoman_memory.sittings import PAUSE_SECONDS

BASE = {
    SignalKind.ANNIVERSARY: 90,
    SignalKind.PROMISE: 85,
    SignalKind.FOLLOW_UP: 80,
    SignalKind.MACHINE: 75,
    SignalKind.REVIEW: 70,
    SignalKind.UNFINISHED: 65,
    SignalKind.SILENCE: 65,
    SignalKind.ACTIVITY: 60,
    SignalKind.MORNING: 55,
    SignalKind.EVENING: 55,
}
THRESHOLD = 50
IMPORTANT_BONUS, UNANSWERED_PENALTY = 10, 10
MOST_UNANSWERED = 2
RECENT_CHAT = timedelta(minutes=45)
# They may just have told her how it went, and only the sitting's closing call ends the plan.
UNTIL_CLOSED = timedelta(seconds=PAUSE_SECONDS, minutes=15)


class Verdict(StrEnum):
    """What to do with a signal."""

    ACT = auto()
    QUEUE = auto()  # it is decided again later, until it expires
    DROP = auto()
    ESCALATE = auto()  # it would do something, so the owner is asked first


class Reason(StrEnum):
    """Why a signal got its verdict."""

    WORTH_IT = auto()
    NEEDS_CONSENT = auto()
    EXPIRED = auto()
    LOW_SCORE = auto()
    NOT_ANSWERING = auto()
    ASKED_FOR_QUIET = auto()
    QUIET_HOURS = auto()
    RECENT_CHAT = auto()
    TOO_SOON = auto()
    DAILY_COUNT = auto()
    BUSY = auto()
    AWAY = auto()
    MODEL_UNUSABLE = auto()
    OBSERVING = auto()
    # These two are given after `decide`.
    MODEL_DECLINED = auto()
    MODEL_FAILED = auto()


class Situation(NamedTuple):
    """The owner's state at the time of a decision."""

    now: datetime
    """On the owner's clock."""
    last_wrote: datetime
    last_sent: datetime | None = None
    sent_today: int = 0
    unanswered: int = 0
    wants_quiet: bool = False
    busy: bool = False
    away: bool = False
    model_unusable: bool = False


@dataclass(frozen=True)
class Score:
    """How much a check-in is worth, and its factors."""

    base: int
    weight: float
    receptivity: float
    extra: int

    @property
    def total(self) -> int:
        return round(self.base * self.weight * self.receptivity) + self.extra


class Decision(NamedTuple):
    """A verdict, with its reason and score."""

    verdict: Verdict
    reason: Reason
    score: Score

    @property
    def goes_ahead(self) -> bool:
        return self.verdict in (Verdict.ACT, Verdict.ESCALATE)


def decide(
    signal: Signal, situation: Situation, weights: LearnedWeights, limits: ProactiveSettings
) -> Decision:
    if signal.kind is SignalKind.ANNIVERSARY:  # it comes once a year, whatever went unanswered
        situation, weights = situation._replace(unanswered=0), replace(weights, receptivity=1)
    extra = IMPORTANT_BONUS * signal.important - UNANSWERED_PENALTY * situation.unanswered
    score = Score(BASE[signal.kind], weights.weight(signal.kind), weights.receptivity, extra)
    now, gap = situation.now, timedelta(hours=limits.gap_hours)
    asks_first = signal.action is not None and limits.autonomy == "suggest"
    pause = UNTIL_CLOSED if signal.kind is SignalKind.FOLLOW_UP else RECENT_CHAT
    rules = [
        (now >= signal.expires, Verdict.DROP, Reason.EXPIRED),
        (situation.unanswered >= MOST_UNANSWERED, Verdict.DROP, Reason.NOT_ANSWERING),
        (score.total < THRESHOLD, Verdict.DROP, Reason.LOW_SCORE),
        (situation.wants_quiet, Verdict.QUEUE, Reason.ASKED_FOR_QUIET),
        (_is_quiet(now.time(), limits), Verdict.QUEUE, Reason.QUIET_HOURS),
        (now - situation.last_wrote < pause, Verdict.QUEUE, Reason.RECENT_CHAT),
        (situation.last_sent and now - situation.last_sent < gap, Verdict.QUEUE, Reason.TOO_SOON),
        (situation.sent_today >= limits.daily_check_ins, Verdict.QUEUE, Reason.DAILY_COUNT),
        (situation.busy, Verdict.QUEUE, Reason.BUSY),
        (situation.away, Verdict.QUEUE, Reason.AWAY),
        (situation.model_unusable, Verdict.QUEUE, Reason.MODEL_UNUSABLE),
        (limits.autonomy == "observe", Verdict.DROP, Reason.OBSERVING),
        (asks_first, Verdict.ESCALATE, Reason.NEEDS_CONSENT),
    ]
    for applies, verdict, reason in rules:
        if applies:
            return Decision(verdict, reason, score)
    return Decision(Verdict.ACT, Reason.WORTH_IT, score)


def _is_quiet(now: time, limits: ProactiveSettings) -> bool:
    start, end = limits.quiet_from, limits.quiet_until
    return start <= now < end if start <= end else (now >= start or now < end)
