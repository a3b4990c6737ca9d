"""The owner's commands about tool calls, and a check of the permission rules."""

import asyncio
import os
from dataclasses import field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Command, CommandCall, Feature, Handler, Parts, Turn
from xiaoman.features.permissions import uncounted_yes
from xiaoman.i18n import Language, say
from xiaoman.i18n.markup import code_block, name_list
from xiaoman.messaging.queue import Queue
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.messaging.terminal import channel_of
from xiaoman.session import parking
from xiaoman.session.jobs.reports import askers, told, which_approval
from xiaoman.session.jobs.routing import attended_spaces, hand_over
from xiaoman.session.policy import AuditedPolicy
from xiaoman.settings import Settings
from xiaoman.settings.sections.permissions import PermissionRule
from xiaoman.workspace.permissions.saved_rules import narrowest_rule, save_rule
from xiaoman.workspace.permissions.unmatched_rules import about_extensions, described
from xiaoman_harness.approval import Consent
from xiaoman_harness.clock import Clock
from xiaoman_harness.events import Ending
from xiaoman_harness.policy import Risk
from xiaoman_harness.run import Setup
from xiaoman_harness.state import Approval
from xiaoman_memory import audit, jobs, sessions, spaces, timeline, transcript
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER

FOR_THE_TASK = {"task", "all", "任务", "全部"}
ALWAYS = {"always", "总是", "始终", "永远", "以后"}
AUDIT_LINES, MOST_AUDIT_LINES = 15, 200


def build(parts: Parts, task_dropped: Handler) -> Feature:
    commands = PermissionCommands(
        parts.settings, parts.database, parts.queue, parts.replies, task_dropped
    )
    handlers = (commands.approve, commands.deny, commands.audit, commands.workspace)

    async def conclude(turn: Turn, ending: Ending, answer: Answer) -> Answer:
        answer = await _with_receipts(parts.database, parts.clock, turn, ending, answer)
        return await uncounted_yes.with_notice(parts.database, turn, answer)

    return Feature(
        note=partial(uncounted_yes.note, parts.database),
        commands=[Command(h.__name__, f"permissions.help_{h.__name__}", h) for h in handlers],
        adjust=RuleCheck(parts.settings, parts.database, parts.replies).adjust,
        conclude=conclude,
    )


async def _with_receipts(
    database: Database, clock: Clock, turn: Turn, ending: Ending, answer: Answer
) -> Answer:
    if not (receipts := "\n\n".join(dict.fromkeys(ending.receipts))):
        return answer
    if answer.asks:  # a window shows such an answer's addendum only as the question's card
        channel, now = channel_of(turn.messages[-1]), clock.now().timestamp()
        await database.write(timeline.remark, channel, receipts, now)
    return replace(answer, addendum=f"{receipts}\n\n{answer.addendum}".strip())


@component
class RuleCheck:
    """Tells the owner once of each rule that names no tool, and applies it to the nearest one."""

    settings: Settings
    database: Database
    replies: Replies
    _told: set[PermissionRule] = field(default_factory=set)

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        rules = self.settings.permissions.rules
        if turn.session != OWNER or turn.is_warm_up:
            return setup
        if turn.mode.name == "chat":  # Chat starts no server
            return setup
        if not (about_extensions(rules) and isinstance(setup.policy, AuditedPolicy)):
            return setup
        from xiaoman.session.extensions.known_tools import extension_tools

        known = await extension_tools(self.settings, self.database)
        meant = {rule: known.meant_by(rule) for rule in known.unmatched(rules)}
        for rule in meant.keys() - self._told:
            self._told.add(rule)
            self.replies.notice(turn.messages, _unmatched(rule, meant[rule], turn.language))
        return replace(setup, policy=replace(setup.policy, guessed=[*filter(None, meant.values())]))


def _unmatched(rule: PermissionRule, meant: PermissionRule | None, language: Language) -> str:
    if meant is None:
        return say(language, "permissions.rule_unmatched", rule=described(rule))
    return say(language, "permissions.rule_guessed", rule=described(rule), meant=described(meant))


@component
class PermissionCommands:
    """`/approve`, `/deny`, `/audit` and `/workspace`."""

    settings: Settings
    database: Database
    queue: Queue
    replies: Replies
    task_dropped: Handler

    async def approve(self, call: CommandCall) -> str:
        words = set(call.argument.lower().split())
        consent: Consent = "task" if FOR_THE_TASK & words else "once"
        if ALWAYS & words:  # first, so that the calls behind this one find the rule
            _, approval = await self.database.read(_waiting_approval, call)
            self.replies.notice([call.message], await self._save_rule(approval, call.language))

        def queue(db: Connection) -> Job | None:
            space, _ = _waiting_approval(db, call)
            return _answer(db, space, call.message, consent)

        return self._wake(await self.database.write(queue), call)

    async def _save_rule(self, approval: Approval, language: Language) -> str:
        if (rule := narrowest_rule(approval)) is None:
            return say(language, "permissions.no_rule_fits")
        try:
            await asyncio.to_thread(save_rule, self.settings, rule)
        except (UserError, OSError) as error:
            return say(language, "permissions.rule_not_saved", cause=error)
        shown = name_list([f"{rule.tool} {' '.join(approval.intent.target.split())}".strip()])
        saved = say(language, "permissions.rule_saved", rule=shown)
        if approval.intent.risk is Risk.OUTWARD:
            return f"{saved} {say(language, 'permissions.rule_saved_outward')}"
        return saved

    async def deny(self, call: CommandCall) -> str:
        def refuse(db: Connection) -> str | Job:
            (space, approval), message = _waiting_approval(db, call), call.message
            tool, target = approval.call.name, approval.intent.target
            audit.add(db, audit.AuditEntry(message.at, tool, target, "deny", "owner"))
            if (job := jobs.get(db, spaces.job_in(space))) and not job.is_attended:
                _answer(db, space, message, "deny")  # it goes on without that call, and reports
                return job
            parking.drop_approval(db, space)
            parking.drop_question(db, space)
            text = say(call.language, "permissions.denied", tool=tool)
            transcript.append_unasked(
                db, OWNER, text, transcript.Source(message.channel, message.at)
            )
            return text

        if isinstance(denied := await self.database.write(refuse), Job):
            return self._wake(denied, call)
        return f"{denied}\n\n{await self.task_dropped(call)}".rstrip()

    def _wake(self, job: Job | None, call: CommandCall) -> str:
        """Where the owner is waiting, the turn itself answers."""
        self.queue.wake(job.space if job else OWNER)
        if job is None or job.is_attended:
            return ""
        return told(job, call.language)

    async def audit(self, call: CommandCall) -> str:
        count = int(call.argument[:4]) if call.argument.isdecimal() else AUDIT_LINES
        entries = await self.database.read(audit.latest, min(count, MOST_AUDIT_LINES))
        lines = [
            f"{datetime.fromtimestamp(e.at, self.settings.timezone):%m-%d %H:%M} {e.tool} "
            f"{' '.join(e.target.split())[:120]} -> {e.verdict} ({e.reason}) {e.outcome}".rstrip()
            for e in entries
        ]
        return code_block("\n".join(lines)) if lines else say(call.language, "permissions.no_audit")

    async def workspace(self, call: CommandCall) -> str:
        database, settings = self.database, self.settings
        if named := call.argument.strip("\"'“”`"):
            folder = await asyncio.to_thread(_existing_folder, named)
            if folder is None and named != "default":
                raise UserError(say(call.language, "permissions.no_folder", path=named))
            await database.write(sessions.set_workspace, OWNER, folder)
        chosen = (await database.read(sessions.preferences, OWNER)).workspace
        return say(call.language, "permissions.workspace", path=chosen or settings.workspace)


def _waiting_approval(db: Connection, call: CommandCall) -> tuple[str, Approval]:
    """The request that the command means, and its space. With no code, it must be clear."""
    message, language = call.message, call.language
    found = {
        space: approval
        for space, approval in parking.open_approvals(db).items()
        if parking.was_seen(db, space, message)
    }
    if not found:
        raise UserError(say(language, "permissions.nothing_waits"))
    if codes := set(call.argument.lower().split()) - FOR_THE_TASK - ALWAYS - {"once"}:
        for space, approval in found.items():
            if codes == {approval.code}:
                return space, approval
        raise UserError(say(language, "permissions.another_waits", tool=approval.call.name))
    just_asked = found.keys() & parking.just_asked(db)
    if message.options.mode:  # `xiaoman code` answers its own request
        just_asked &= set(attended_spaces(db))
    meant = {space: found[space] for space in found if space in just_asked} or found
    if len(meant) > 1:
        raise UserError(which_approval(askers(db, meant), language))
    return next(iter(meant.items()))


def _answer(db: Connection, space: str, message: InboxMessage, consent: Consent) -> Job | None:
    job = jobs.get(db, spaces.job_in(space))
    if job and not job.is_attended:
        message = hand_over(db, job, message)
    parking.take_up(db, message._replace(job=spaces.job_in(space)), consent)
    return job


def _existing_folder(named: str) -> str | None:
    folder = os.path.expanduser(named)  # noqa: PTH111 (pathlib raises on an unknown user)
    return folder if Path(folder).is_absolute() and Path(folder).is_dir() else None
