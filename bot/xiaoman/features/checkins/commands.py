"""`/accept`, `/dismiss`, and the check-ins' part of `/why`."""

from dataclasses import replace
from functools import partial
from zoneinfo import ZoneInfo

from xiaoman.dates.moments import instant, moment_in_words
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.features.checkins import history
from xiaoman.features.checkins.decision import THRESHOLD, Score
from xiaoman.features.checkins.feedback import Reaction
from xiaoman.features.checkins.scheduler import act
from xiaoman.i18n import say
from xiaoman.session.jobs.service import Jobs
from xiaoman_harness.clock import Clock
from xiaoman_memory import check_ins
from xiaoman_memory.check_ins import CheckIn
from xiaoman_memory.database import Connection, Database

OPEN_SECONDS = 2 * 86_400
EXPLAINED = 3


async def accept(database: Database, jobs: Jobs, call: CommandCall) -> str:
    last = await database.read(last_open, call.message.at)
    if last is None or last.proposal is None:
        raise UserError(say(call.language, "checkins.no_proposal"))
    await act(jobs, last, last.proposal, call.language, partial(_take_proposal, check_in=last))
    return say(call.language, "checkins.accepted")


async def dismiss(database: Database, call: CommandCall) -> str:
    last = await database.read(last_open, call.message.at)
    if last is None:
        raise UserError(say(call.language, "checkins.nothing_to_dismiss"))
    await database.write(history.record_outcome, last, Reaction.DISMISSED, call.message.at)
    return say(call.language, "checkins.dismissed")


async def why(database: Database, clock: Clock, zone: ZoneInfo, call: CommandCall) -> str:
    if call.argument:  # it asks about a memory
        return ""
    # Not the message's time: a platform's clock may be behind the one that dated the decisions.
    decided = await database.read(check_ins.last, OPEN_SECONDS, clock.now().timestamp())
    lines = [_explained(zone, call, each) for each in reversed(decided[-EXPLAINED:])]
    return "\n".join([say(call.language, "checkins.why_title"), *lines]) if lines else ""


def _explained(zone: ZoneInfo, call: CommandCall, check_in: CheckIn) -> str:
    return say(
        call.language,
        "checkins.why",
        at=moment_in_words(instant(check_in.at), zone, call.language),
        kind=say(call.language, f"checkins.kind_{check_in.kind}"),
        verdict=check_in.verdict.upper(),
        code=check_in.reason,
        reason=say(call.language, f"checkins.reason_{check_in.reason}"),
        score=Score(**check_in.score),
        threshold=THRESHOLD,
    )


def last_open(db: Connection, now: float) -> CheckIn | None:
    last = history.last_sent(db, now)
    is_open = last and now - last.at < OPEN_SECONDS and last.outcome != Reaction.DISMISSED
    return last if is_open else None


def _take_proposal(db: Connection, check_in: CheckIn) -> bool:
    stored = check_ins.get(db, check_in.key)
    if stored is None or stored.proposal is None:
        return False
    check_ins.put(db, replace(stored, proposal=None))
    return True
