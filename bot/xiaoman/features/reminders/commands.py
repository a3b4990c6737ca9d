"""`/remind`, `/schedule` and `/reminders`."""

import re
from dataclasses import replace

from xiaoman.feature import CommandCall
from xiaoman.features.reminders.reminder_list import as_task
from xiaoman.features.reminders.service import ReminderService
from xiaoman.i18n import say
from xiaoman.modes import modes
from xiaoman_memory import sessions
from xiaoman_memory.sessions import OWNER

NUMBER = r" *[#\[]?(?P<number>\d{1,18})\]?(?: +|$)"
UNIT = r"(?:[smhd]|sec\w*|min\w*|h\w*rs?|days?|[ap]m)\b|[秒分小天点个]"
ACTIONS = {
    "cancel": rf"(?:cancel|delete|remove|取消|删除){NUMBER}",
    "change": rf"(?:change|move|修改|改){NUMBER}(?P<rest>.*)",
    "rename": rf"(?:rename|改名){NUMBER}(?P<rest>.+)",
    # In "snooze 20 min", the number is the time's.
    "snooze": rf"(?:snooze|稍后|推迟)(?:{NUMBER}(?!{UNIT}))? *(?P<rest>.*)",
}


async def remind(service: ReminderService, call: CommandCall) -> str:
    if not call.argument:
        return say(call.language, "reminders.remind_usage")
    message, reminders = call.message, service.for_message(call.message, call.language)
    # The command is the sentence's verb in "/remind me at six".
    sentence = re.sub("^我", "提醒我", re.sub(r"^me\b", "remind me", call.argument))
    reminder = await reminders.parse(sentence)
    if message.session != OWNER:
        reminder = replace(
            reminder, session=message.session, channel=message.channel, chat=message.chat
        )
    return await reminders.confirm(await reminders.add(reminder))


async def schedule(service: ReminderService, call: CommandCall) -> str:
    if not call.argument:
        return say(call.language, "reminders.schedule_usage")
    reminders = service.for_message(call.message, call.language)
    reminder = await reminders.parse(call.argument)
    mode = modes()[(await reminders.database.read(sessions.preferences, OWNER)).mode]
    return await reminders.confirm(await reminders.add(as_task(reminder, mode)))


async def manage(service: ReminderService, call: CommandCall) -> str:
    reminders = service.for_message(call.message, call.language)
    if call.argument.lower() in ("", "list"):
        return reminders.wording.listing(await reminders.pending())
    match _parse(call.argument):
        case "cancel", int(number), _:
            return await reminders.cancel(number)
        case "change", int(number), when:
            return await reminders.confirm(await reminders.change(number, when=when))
        case "rename", int(number), text:
            return await reminders.confirm(await reminders.change(number, text=text))
        case "snooze", which, when:
            return await reminders.confirm(await reminders.snooze(which, when))
    return say(call.language, "reminders.reminders_usage")


def _parse(argument: str) -> tuple[str, int | None, str]:
    for action, pattern in ACTIONS.items():
        if found := re.fullmatch(pattern, argument, re.IGNORECASE | re.DOTALL):
            number = int(found["number"]) if found["number"] else None
            return action, number, found.groupdict().get("rest", "")
    return "", None, ""
