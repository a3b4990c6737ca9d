"""Reads and writes past check-ins, their outcomes and the quiet time.

Each function is one step of a transaction.
"""

import json
from dataclasses import asdict, replace
from datetime import datetime, time

from xiaoman.dates.moments import instant
from xiaoman.features.checkins.decision import Reason, Situation, Verdict
from xiaoman.features.checkins.feedback import LearnedWeights, Reaction
from xiaoman_harness.clock import CLOCK_ERROR_SECONDS
from xiaoman_memory import check_ins, values
from xiaoman_memory.check_ins import CheckIn
from xiaoman_memory.database import Connection

SCOPE = "check-ins"
QUIET_UNTIL, QUIET_ASKED_AT, QUIET_RESTARTED_AT = "quiet until", "quiet asked", "quiet restarted"
MODEL_REFUSED_AT, WEIGHTS = "model refused at", "leaning"
ANSWER_SECONDS = 12 * 3600  # a message that comes later is no answer to the check-in
RECENT_SECONDS = 30 * 86_400


def recent(db: Connection, now: float) -> list[CheckIn]:
    return check_ins.last(db, RECENT_SECONDS, now)


def last_sent(db: Connection, now: float) -> CheckIn | None:
    return next((each for each in reversed(recent(db, now)) if each.sent_at), None)


def situation(db: Connection, now: datetime) -> Situation | None:
    """None until the owner has first spoken: she does not greet a stranger."""
    at = now.timestamp()
    wrote = check_ins.owner_last_wrote(db, at)
    if wrote is None:
        return None
    last = last_sent(db, at)
    midnight = datetime.combine(now.date(), time(), now.tzinfo).timestamp()
    return Situation(
        now,
        instant(wrote),
        last_sent=instant(last.sent_at) if last and last.sent_at else None,
        sent_today=check_ins.sent_since(db, midnight - 1, at),
        unanswered=check_ins.sent_since(db, wrote, at),
        wants_quiet=quiet_until(db, at) > at,
        model_unusable=wrote < time_of(db, MODEL_REFUSED_AT) < at + CLOCK_ERROR_SECONDS,
    )


def weights(db: Connection, now: float) -> LearnedWeights:
    return LearnedWeights(**json.loads(values.get(db, SCOPE, WEIGHTS) or "{}")).as_of(now)


def outcomes_due(db: Connection, now: float) -> list[tuple[CheckIn, Reaction]]:
    found = []
    for each in recent(db, now):
        if each.sent_at and each.outcome is None:
            deadline = each.sent_at + ANSWER_SECONDS
            if each.sent_at <= (check_ins.owner_last_wrote(db, now) or 0) <= deadline:
                found.append((each, Reaction.ANSWERED))
            elif now > deadline:
                found.append((each, Reaction.IGNORED))
    return found


def record_outcome(db: Connection, check_in: CheckIn, outcome: Reaction, now: float) -> None:
    learned = weights(db, now).after(check_in.kind, outcome)
    values.put(db, SCOPE, WEIGHTS, json.dumps(asdict(learned)))
    proposal = None if outcome is Reaction.DISMISSED else check_in.proposal
    check_ins.put(db, replace(check_in, outcome=outcome, proposal=proposal))


def drop(db: Connection, check_in: CheckIn, reason: Reason, now: float) -> None:
    check_ins.put(db, replace(check_in, verdict=Verdict.DROP, reason=reason, at=now))


def set_quiet(db: Connection, until: float, now: float) -> None:
    for name, at in {QUIET_UNTIL: until, QUIET_ASKED_AT: now, QUIET_RESTARTED_AT: 0}.items():
        note_time(db, name, at)


def quiet_until(db: Connection, now: float) -> float:
    """Quiet that was asked for while the clock ran ahead keeps its length, and not its date."""
    until, asked_at = time_of(db, QUIET_UNTIL), time_of(db, QUIET_ASKED_AT)
    if asked_at < now + CLOCK_ERROR_SECONDS:
        return until
    return until - asked_at + (time_of(db, QUIET_RESTARTED_AT) or now)


def restart_misdated_quiet(db: Connection, now: float) -> None:
    is_misdated = time_of(db, QUIET_ASKED_AT) >= now + CLOCK_ERROR_SECONDS
    if is_misdated and not time_of(db, QUIET_RESTARTED_AT):
        note_time(db, QUIET_RESTARTED_AT, now)


def note_time(db: Connection, name: str, at: float) -> None:
    values.put(db, SCOPE, name, str(at))


def time_of(db: Connection, name: str) -> float:
    return float(values.get(db, SCOPE, name) or 0)
