"""Pausing check-ins: by `/quiet`, "leave me alone today", or the tool. Reminders still come."""

import asyncio
import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from xiaoman.component import component
from xiaoman.dates.moments import instant, moment_in_words
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall, Turn
from xiaoman.features.checkins import history
from xiaoman.features.checkins.decision import Reason, Verdict
from xiaoman.features.checkins.feedback import Reaction
from xiaoman.features.checkins.scheduler import FRESH_SECONDS
from xiaoman.i18n import Language, say
from xiaoman.messaging.announcer import ANYWHERE
from xiaoman.session.own_words import OwnWords, receipt
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, WithReceipt, exposed_action, tool
from xiaoman_memory import outbox
from xiaoman_memory.database import Connection, Database

NEXT_DAY_BEGINS = 5
OFF = {"off", "end", "关", "关闭", "取消", "结束"}
FOR_GOOD = {"forever", "always", "永远", "一直"}
FOR_GOOD_IN_WORDS = re.compile(r"forever|for good|ever again|never|永远|再也|以后", re.IGNORECASE)
ASKS_FOR_QUIET = re.compile(
    r"\b(?:be|keep|stay|go) quiet|leave me alone|check[ -]?ins?\b"
    r"|(?:n['’]?t|not|never|stop) (?:\w+ )?(?:disturb|bother|messag|text|ping)"
    r"|(?:别|不要|不用)再?来?(?:烦|吵|找|理|打扰)我|安静(?:一?[点会下]|到)|静一?静|勿扰|主动"
)


@component
class QuietService:
    """Starts and ends a time without check-ins."""

    database: Database
    clock: Clock
    zone: ZoneInfo

    async def command(self, call: CommandCall) -> str:
        return await self.ask(call.argument, call.language)

    async def at_least(self, words: str, language: Language) -> str:
        """For "leave me alone", which never shortens a longer quiet."""
        now = self.clock.now()
        named = await asyncio.to_thread(self._until, words, now) if words else None
        until = await self.database.write(_extend_quiet, named or self._end_of_day(now), now)
        return self._confirmation(until, language)

    async def ask(self, words: str, language: Language) -> str:
        now, words = self.clock.now(), words.strip().lower()
        if words in OFF:
            await self.database.write(history.set_quiet, 0, now.timestamp())
            return say(language, "checkins.quiet_off")
        if words in FOR_GOOD:
            await self.database.write(_start_quiet, now + timedelta(days=36_500), now)
            return say(language, "checkins.quiet_for_good")
        until = await asyncio.to_thread(self._until, words, now) if words else self._end_of_day(now)
        if until is None:
            raise UserError(say(language, "checkins.quiet_usage"))
        await self.database.write(_start_quiet, until, now)
        return self._confirmation(until, language)

    async def command_to_restore(self) -> str:
        """The `/quiet` that brings back the present state."""
        now = self.clock.now()
        until = instant(await self.database.read(history.quiet_until, now.timestamp()))
        if until - now > timedelta(days=3650):
            return "/quiet forever"
        return (
            f"/quiet {until.astimezone(self.zone):%Y-%m-%d %H:%M}" if until > now else "/quiet off"
        )

    def _until(self, words: str, now: datetime) -> datetime | None:
        from xiaoman.dates.parsing.end_time import parse_end

        return parse_end(words, now, self.zone, time(NEXT_DAY_BEGINS))

    def _end_of_day(self, now: datetime) -> datetime:
        local = now.astimezone(self.zone)
        return datetime.combine(local.date() + timedelta(1), time(NEXT_DAY_BEGINS), local.tzinfo)

    def _confirmation(self, until: datetime, language: Language) -> str:
        moment = moment_in_words(until, self.zone, language)
        return say(language, "checkins.quiet_until", until=moment)


@component
class QuietContext:
    """What the `quiet` tool works with in one turn."""

    service: QuietService
    turn: Turn


async def _quiet_intent(context: QuietContext, until: str) -> Intent:
    own, words = OwnWords.of(context.turn), until.strip().lower()
    is_named = FOR_GOOD_IN_WORDS.search(own.text) if words in FOR_GOOD else own.has_phrase(words)
    shown = say(context.turn.language, "permissions.quiet", until=until).strip(":： ")
    is_theirs = is_named and any(map(ASKS_FOR_QUIET.search, own.clauses))
    return Intent(Risk.RECORD, shown=shown, requested=bool(is_theirs))


@tool(effect=Effect.IDEMPOTENT, intent=_quiet_intent)
async def quiet(context: QuietContext, until: str = "") -> str:
    """Pause your check-ins, not reminders. until: the user's words, forever or off."""
    service, language = context.service, context.turn.language
    undo = await service.command_to_restore()
    try:
        done = await service.ask(until, language)
    except UserError as error:
        raise ToolFailure(str(error)) from error
    return WithReceipt(done, receipt(language, done, undo)) if exposed_action() else done


def _extend_quiet(db: Connection, until: datetime, now: datetime) -> datetime:
    until = max(until, instant(history.quiet_until(db, now.timestamp())))
    _start_quiet(db, until, now)
    return until


def _start_quiet(db: Connection, until: datetime, now: datetime) -> None:
    at = now.timestamp()
    history.set_quiet(db, until.timestamp(), at)
    for check_in in history.recent(db, at):
        if check_in.verdict == Verdict.QUEUE:
            history.drop(db, check_in, Reason.ASKED_FOR_QUIET, at)
    last = history.last_sent(db, at)
    if last and last.sent_at:
        waiting = outbox.pending(db, ANYWHERE.channel, ANYWHERE.chat)
        stale_at = last.sent_at + FRESH_SECONDS
        outbox.replace(db, [row for row in waiting if row.routing.expires_at == stale_at], [])
        if last.outcome is None and at - last.sent_at < history.ANSWER_SECONDS:
            history.record_outcome(db, last, Reaction.DISMISSED, at)
