"""Checks the model's replies against the open requests of a turn."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.features.reminders.follow_through.tracker import (
    ASKS_WHEN,
    OpenRequest,
    RequestTracker,
    SetQuiet,
)
from xiaoman.features.reminders.service import ReminderService
from xiaoman.i18n import say
from xiaoman.messaging.access import group_of
from xiaoman.messaging.replies import Answer, Replies
from xiaoman_harness.events import Ending
from xiaoman_harness.loop import ask_model
from xiaoman_harness.messages import AssistantMessage, Outcome, ToolResult, UserMessage
from xiaoman_harness.models.model import Fault, Model, ModelError, OnText, Reply, Request
from xiaoman_harness.models.wrapper import ModelWrapper
from xiaoman_harness.run import Run, Setup
from xiaoman_memory.sessions import OWNER

DOWN = (Fault.TRANSIENT, Fault.AUTH, Fault.QUOTA, Fault.BUDGET, Fault.UNAVAILABLE)
REMINDER_TOOLS = {"remind", "reminders"}  # either can do what the other does
WANTS_A_REMINDER = re.compile(r"(?:提醒|叫醒?|喊)我|\b(?:remind|wake) me\b", re.IGNORECASE)
PROMISES = re.compile(
    r"\bI(?:['’]ll| will)(?: \w+){0,3} (?:remind|wake|ping) you\b(?! of\b)"
    r"|\b(?:reminder|alarm)(?: is|['’]s| has been)? set\b|\bI(?:['’]ve| have)? set (?:an?|the|your)"
    r" (?:reminder|alarm)"
    r"|(?:(?<![不没])会|到时候?|准时|一定)[^，。？?]{0,12}(?:提醒|叫醒?|喊)你(?![^，。]*[吗？?])"
    r"|(?:提醒|闹钟)(?:已经?)?[设定]置?好|[设定]置?好了?(?:提醒|闹钟)",
    re.IGNORECASE,
)
CLAIMS_A_CHANGE = re.compile(
    r"(?:已经?|[帮给]你)(?:取消|删|改[好成到])|改好了|^好?[的了]?[，,]?(?:取消|删掉)了[。！～]?$"
    r"|(?:\bI(?:['’]ve| have)? |^(?:done|ok|okay)\W+|^)(?:cancell?ed|moved|rescheduled)\b",
    re.IGNORECASE,
)
# Too loose to doubt a reply by, but enough once it is known that nothing was done.
SAYS_IT_IS_DONE = re.compile(
    r"取消了|已取消|删[掉除]?了|改好|改[成到]|(?:提醒|叫醒?|喊)你|cancell?ed|moved|changed", re.I
)

Respond = Callable[[Run], Awaitable[Reply]]


@dataclass
class FollowThroughHooks:
    """Adds a `FollowThrough` to each turn of the owner that they wait for."""

    service: ReminderService
    set_quiet: SetQuiet
    replies: Replies
    _running: "dict[str, FollowThrough]" = field(default_factory=dict)
    """By space."""

    async def note(self, turn: Turn) -> str:
        is_a_guest = turn.session != OWNER and not group_of(turn.session)
        is_refused = is_a_guest and WANTS_A_REMINDER.search(turn.text)
        return say(turn.language, "reminders.not_here") if is_refused else ""

    async def adjust(self, turn: Turn, setup: Setup) -> Setup:
        if turn.session != OWNER or turn.is_warm_up:
            return setup
        self._running.pop(turn.space, None)
        if turn.is_unattended or turn.asker.task:
            return setup
        tracker = RequestTracker(self.service, self.set_quiet, turn)
        ours = FollowThrough(tracker, self.replies, setup.respond or ask_model)
        self._running[turn.space] = ours
        model = ReportingModel(setup.model, ours.model_failed)
        return replace(setup, respond=ours.respond, model=model)

    async def conclude(self, turn: Turn, ending: Ending, answer: Answer) -> Answer:
        ours = self._running.pop(turn.space, None)
        if ours is None or not ending.error:
            return answer
        lines = [answer.addendum, *await ours.outcome()]
        return replace(answer, addendum="\n\n".join(filter(None, lines)))


@dataclass
class FollowThrough:
    """Wraps the model's replies in one turn: it asks again, acts, or corrects the reply."""

    tracker: RequestTracker
    replies: Replies
    ask: Respond
    _open: list[OpenRequest] = field(default_factory=list)
    """What was asked for, and what no tool has done."""
    _receipts: list[str] = field(default_factory=list)
    """What code has done in the model's place."""
    _failures: int = 0

    async def respond(self, run: Run) -> Reply:
        failed, done = _calls_in(run)
        self._open = await self.tracker.still_open(done)
        if done:  # the model is back, and has the last word
            self._receipts = []
        is_held = bool(self._open)
        reply = await self._ask(run, is_held)
        if not reply.message.calls and not self._open and "remind" not in done:
            self._open = await self._claimed(reply.message.text, has_used_tools=bool(done))
        shown = "" if is_held else reply.message.text
        if self._is_open_after(reply) and not self._receipts:
            if reply.without_tools or any(each.tool not in run.tools for each in self._open):
                await self._act()
            elif note := self._second_request(run, failed):
                run.add(UserMessage("", note=note))
                reply, shown, is_held = await self._ask(run, True), "", True
                if reply.without_tools:
                    await self._act()
        if not reply.message.calls:
            reply = self._corrected(reply, is_partly_done="remind" in done)
            reply = await self._with_picked_hours(reply) if "remind" in done else reply
        if run.watched and (rest := reply.message.text.removeprefix(shown)):
            run.show(f"\n\n{rest}" if shown and rest == reply.message.text else rest)
            run.shown = ""
        return reply

    async def model_failed(self, error: ModelError) -> None:
        """An outage is retried for minutes, and "in five minutes" cannot wait for that."""
        self._failures += 1
        is_brief = error.fault is Fault.TRANSIENT and self._failures == 1 and not error.retry_after
        if error.fault in DOWN and not is_brief and not self._receipts:
            await self._act()
            if self._receipts and error.fault is Fault.TRANSIENT:
                self.replies.notice(self.tracker.turn.messages, "\n\n".join(self._receipts))

    async def outcome(self) -> list[str]:
        """For a turn that has failed."""
        left = [each.undone for each in self._open]
        return list(dict.fromkeys([*self._receipts, *await self.tracker.set_by_tools(), *left]))

    async def _claimed(self, text: str, has_used_tools: bool) -> list[OpenRequest]:
        """What the reply says is done or will be, though no tool has done it."""
        if not has_used_tools and CLAIMS_A_CHANGE.search(text):
            return await self.tracker.claimed_changed()
        return await self.tracker.promised() if PROMISES.search(text) else []

    async def _ask(self, run: Run, is_held: bool) -> Reply:
        """A held reply is shown only once it is known to be true."""
        watched, run.watched = run.watched, run.watched and not is_held
        try:
            return await self.ask(run)
        except ModelError:
            if self._receipts:  # or the model would set it again when it is back
                done = "\n".join(self._receipts)
                run.add(UserMessage("", note=self._say("done_meanwhile", done=done)))
            raise
        finally:
            run.watched = watched

    async def _act(self) -> None:
        for request in [each for each in self._open if each.carry_out]:
            assert request.carry_out
            try:
                self._receipts.append(await request.carry_out())
            except UserError as refusal:
                self._receipts.append(f"{request.undone} {refusal}")
            self._open.remove(request)
            self.tracker.close(request)

    def _is_open_after(self, reply: Reply) -> bool:
        """Asking back for the time is a good answer, unless code could read it."""
        text = reply.message.text
        if ASKS_WHEN.search(text) and not PROMISES.search(text):
            self._open = [each for each in self._open if each.is_clear]
        return bool(self._open) and not reply.message.calls

    def _second_request(self, run: Run, failed: set[str]) -> str:
        """Empty if there has been one, or if a tool has already told the model that it failed."""
        tools = dict.fromkeys(each.tool for each in self._open if each.tool not in failed)
        note = "\n".join(self._say(f"call_{tool}") for tool in tools)
        notes = (m.note for m in run.messages[run.turn_start :] if isinstance(m, UserMessage))
        return "" if note in notes else note

    def _corrected(self, reply: Reply, is_partly_done: bool) -> Reply:
        left = [each.undone for each in self._open] if self._is_open_after(reply) else []
        text = reply.message.text
        if not (left or self._receipts):
            return reply
        claims = PROMISES.search(text) or SAYS_IT_IS_DONE.search(text)
        is_false = left and claims and not is_partly_done
        is_a_guess = self._receipts and self.tracker.has_set_a_reminder
        kept = "" if is_false or is_a_guess else text
        return _with_text(reply, kept, *self._receipts, *dict.fromkeys(left))

    async def _with_picked_hours(self, reply: Reply) -> Reply:
        """The owner can correct only an hour that they are told."""
        text = reply.message.text
        return _with_text(reply, text, *await self.tracker.unsaid_in(text))

    def _say(self, name: str, **values: object) -> str:
        return say(self.tracker.turn.language, f"reminders.{name}", **values)


def _with_text(reply: Reply, *paragraphs: str) -> Reply:
    text = "\n\n".join(filter(None, paragraphs))
    return reply._replace(message=replace(reply.message, text=text))


def _calls_in(run: Run) -> tuple[set[str], set[str]]:
    """The tools whose calls have failed in this turn, and those that have changed something."""
    turn = run.messages[run.turn_start :]
    calls = (call for m in turn if isinstance(m, AssistantMessage) for call in m.calls)
    lists = {call.id for call in calls if re.search(r'"action"\s*:\s*"list"', call.arguments)}
    results = [m for m in turn if isinstance(m, ToolResult) and m.call_id not in lists]
    failed: set[str] = set()
    done: set[str] = set()
    for result in results:
        names = REMINDER_TOOLS if result.name in REMINDER_TOOLS else {result.name}
        (done if result.outcome is Outcome.SUCCESS else failed).update(names)
    return failed, done


@component
class ReportingModel(ModelWrapper):
    """A model that reports each failure, also one that will be retried."""

    model: Model
    on_failure: Callable[[ModelError], Awaitable[None]]

    async def respond(self, request: Request, on_text: OnText | None = None) -> Reply:
        try:
            return await self.model.respond(request, on_text)
        except ModelError as error:
            await self.on_failure(error)
            raise
