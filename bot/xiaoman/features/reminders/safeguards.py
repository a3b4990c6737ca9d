"""Keeps outside text from changing reminders: a change needs the owner's words or their yes."""

import asyncio
import re
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Any

from xiaoman.dates.calendar.schedule import Once, from_json, upcoming
from xiaoman.dates.moments import instant
from xiaoman.errors import UserError
from xiaoman.feature import Turn
from xiaoman.features.reminders.reminder_list import ReminderList
from xiaoman.i18n import say
from xiaoman.i18n.markup import name_list
from xiaoman.session.own_words import NEGATION, OwnWords, receipt, words_of
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Tool, WithReceipt, exposed_action
from xiaoman_memory.reminders import Reminder

VERBS = {
    "cancel": r"cancel|delete|remove|drop|stop|取消|删|去掉|关掉|不[用要](?:再?提醒|了)",
    "change": r"change|move|resched|push|instead|make (?:it|that)|rename|改|换|挪|推迟|提前|还是",
    "snooze": r"snooze|again|later|再|稍后|推迟|[等过]一?会",
}
A_REMINDER = re.compile(r"remind|alarm|task|提醒|闹钟|任务")
THAT_ONE = re.compile(r"[那这][个条]|\bone\b")
WATCH = r"\bwatch\b|monitor|eye on|(?:tell me|me know) when|盯|监控|留意|(?:了|就)(?:告诉|通知)我"
SHORTEST_CHOSEN_GAP = timedelta(hours=1)
GRANTS = {
    "write": ("write_file", "edit_file", "make_document", "edit_document", "make_workbook"),
    "run": ("run_command",),
}


def granted_by(allow: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for kind in dict.fromkeys(allow) for name in GRANTS[kind])


def guarded(tool: Tool, reminders: ReminderList, turn: Turn) -> Tool:
    """Gives the bound `remind` or `reminders` its intent, and a receipt under outside text."""

    async def intent(**arguments: Any) -> Intent:
        judge = _remind_intent if tool.spec.name == "remind" else _reminders_intent
        return await judge(reminders, OwnWords.of(turn), **arguments)

    async def function(**arguments: Any) -> str:
        if not exposed_action():
            return await tool.function(**arguments)
        if "message" in arguments:  # it would arrive later, as her own words
            arguments["message"] = ""
        before = await reminders.pending()
        result = await tool.function(**arguments)
        lines = _receipts(reminders, before, await reminders.pending(), arguments.get("action"))
        return WithReceipt(result, "\n\n".join(lines)) if lines else result

    return tool._replace(intent=intent, function=function)


async def _remind_intent(
    reminders: ReminderList,
    own: OwnWords,
    when: str,
    text: str,
    task: bool,
    channel: str,
    allow: Sequence[str],
    watch: str,
    **_: str,
) -> Intent:
    """A task runs later as the owner's request, so it must be their sentence as it stands."""
    language, task = reminders.parser.language, task or bool(allow or watch)
    has_time = own.has_phrase(when) or (bool(watch) and await _may_pick(reminders, own, when))
    is_theirs = has_time and own.has_words(text) and (not task or own.has_phrase(text))
    is_theirs = is_theirs and own.has_phrase(channel) and own.has_phrase(watch)
    kind = say(language, "reminders.task") if task else ""
    shown = _say(reminders, "set", " · ".join(filter(None, [when, text, kind, watch, channel])))
    grants = name_list(granted_by(allow))
    warning = grants and say(language, "reminders.will_use", tools=grants)
    return Intent(Risk.RECORD, shown=shown, warning=warning, requested=is_theirs)


async def _may_pick(reminders: ReminderList, own: OwnWords, when: str) -> bool:
    """People ask to watch a page without saying how often, so she may pick a modest rate."""
    if not any(_asks_to(WATCH, each) for each in own.clauses):
        return False
    parser = reminders.parser
    try:
        new = await asyncio.to_thread(parser.from_fields, when, "")
    except UserError:
        return False
    times = upcoming(from_json(new.schedule), parser.at, parser.zone)
    return all(later - earlier >= SHORTEST_CHOSEN_GAP for earlier, later in pairwise(times))


async def _reminders_intent(
    reminders: ReminderList, own: OwnWords, action: str, id: int, when: str, text: str, **_: str
) -> Intent:
    if action == "list":
        return Intent(Risk.NONE)
    try:
        old = await reminders.find(id) if id or action != "snooze" else None
    except UserError:  # the tool itself says that there is none
        return Intent(Risk.NONE)
    orders = [each for each in own.clauses if _asks_to(VERBS[action], each)]
    is_theirs = bool(orders) and own.has_phrase(when) and own.has_words(text)
    if old:
        is_theirs &= await _names_reminder(reminders, old, " ".join(orders), action)
        is_theirs &= not old.mode or own.has_phrase(text)
    parts = [reminders.wording.line(old) if old else "", f"{when} {text}".strip()]
    shown = _say(reminders, action, " → ".join(filter(None, parts)))
    return Intent(Risk.RECORD, shown=shown, requested=is_theirs)


def _asks_to(verbs: str, clause: str) -> bool:
    verb = re.search(verbs, clause)
    return bool(verb and not NEGATION.search(clause[: verb.start()]))


async def _names_reminder(reminders: ReminderList, old: Reminder, order: str, action: str) -> bool:
    """The order names this reminder and no other, or corrects the one that was just set."""
    said, pending = words_of(order), await reminders.pending()
    named = {each.id: words_of(each.text) & said for each in [*pending, old]}
    ours = named.pop(old.id)
    is_best = all(len(ours) > len(theirs) for theirs in named.values())
    # People shorten its text: 快递那个 for 取快递, "the bank one" for "call the bank".
    enough = len(words_of(old.text)) / (2 if THAT_ONE.search(order) else 1)
    if ours and is_best and (A_REMINDER.search(order) or len(ours) >= enough):
        return True
    if re.search(rf"(?:reminder|number|提醒|[#\[]) ?{old.id}(?![\d:点])(?! ?[ap]m)", order):
        return True
    if any(named.values()) or action == "cancel":
        return False
    return action == "snooze" or await reminders.set_lately() == [old]


def _receipts(
    reminders: ReminderList, before: list[Reminder], after: list[Reminder], action: str | None
) -> list[str]:
    language, line = reminders.parser.language, reminders.wording.line
    left, found = {each.id: each for each in before}, []
    for new in after:
        if (old := left.pop(new.id, None)) is None:
            found.append(("set", new, [f"/reminders cancel {new.id}"]))
        elif old != new and old.fired_at == new.fired_at:  # else the timer has moved it on
            undo = [f"/reminders change {old.id} {_when(reminders, old)}"]
            undo += [f"/reminders rename {old.id} {old.text}"] * (old.text != new.text)
            found.append(("change", new, undo))
    for old in left.values() if action == "cancel" else ():
        again = f"/{'schedule' if old.mode else 'remind'} {_when(reminders, old)} {old.text}"
        found.append(("cancel", old, [again]))
    return [receipt(language, _say(reminders, kind, line(x)), *undo) for kind, x, undo in found]


def _when(reminders: ReminderList, reminder: Reminder) -> str:
    """Words that give the same times again."""
    if isinstance(from_json(reminder.schedule), Once) and reminder.due:
        return f"{instant(reminder.due).astimezone(reminders.parser.zone):%Y-%m-%d %H:%M}"
    return reminder.words


def _say(reminders: ReminderList, kind: str, line: str) -> str:
    return say(reminders.parser.language, f"permissions.reminder_{kind}", line=line)
