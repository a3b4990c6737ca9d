"""The slash commands of Code mode: /trust, /init, /breaker and /witness."""

import asyncio
import json
from datetime import datetime

from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.features.code import patches
from xiaoman.features.code.project import BREAKER, COMMANDS, TRUSTED, Project
from xiaoman.features.code.project_commands import KINDS, detect
from xiaoman.features.code.record import records
from xiaoman.i18n import say
from xiaoman.i18n.markup import code_block
from xiaoman.messaging.replies import Replies
from xiaoman_memory import code_tasks

OFF, RESET = ("off", "no", "取消"), ("reset", "重置")
MOST_LINES = 60


async def run(name: str, project: Project, call: CommandCall, replies: Replies) -> str:
    if name == "witness":
        return await _show_log(project, call, replies)
    return await {"trust": _trust, "init": _init, "breaker": _breaker}[name](project, call)


async def _trust(project: Project, call: CommandCall) -> str:
    word = call.argument.lower()
    if word and word not in OFF:  # a path here would not be the folder that gets trusted
        raise UserError(say(call.language, "code.trust_usage", folder=project.folder))
    await project.store_value(TRUSTED, "" if word else "yes")
    if word:
        await project.insight.close()
    return say(call.language, "code.distrusted" if word else "code.trusted", folder=project.folder)


async def _init(project: Project, call: CommandCall) -> str:
    kind, command = [*call.argument.split(maxsplit=1), "", ""][:2]
    if kind and kind.lower() not in KINDS:
        raise UserError(say(call.language, "code.init_usage", jobs=", ".join(KINDS)))
    if kind:
        commands = await project.commands() | {kind.lower(): command.strip("`")}
    else:
        commands = await asyncio.to_thread(detect, project.workspace)
    commands = {kind: commands[kind] for kind in KINDS if commands.get(kind)}
    await project.store_value(COMMANDS, json.dumps(commands) if commands or kind else "")
    if not commands:
        return say(call.language, "code.init_nothing", folder=project.folder)
    lines = code_block("\n".join(f"{kind}: {command}" for kind, command in commands.items()))
    return say(call.language, "code.init_done", folder=project.folder, commands=lines)


async def _breaker(project: Project, call: CommandCall) -> str:
    if call.argument.lower() in RESET:
        await project.store_value(BREAKER, "")
    is_open = await project.stored_value(BREAKER)
    return say(call.language, "code.breaker_is_open" if is_open else "code.breaker_is_closed")


async def _show_log(project: Project, call: CommandCall, replies: Replies) -> str:
    database, zone = project.database, project.settings.timezone
    latest = records(await database.read(code_tasks.latest, project.folder, 1))
    last = latest[0].id if latest else 0
    number = int(call.argument[:9]) if call.argument.isdecimal() else last
    log = await database.read(code_tasks.log_of, number)
    if not log:
        return say(call.language, "code.no_task_log")
    lines = [f"{datetime.fromtimestamp(at, zone):%m-%d %H:%M:%S} {line}" for at, line in log]
    title = say(call.language, "code.task_log", number=number)
    if len(lines) <= MOST_LINES:
        return f"{title}\n{code_block(chr(10).join(lines))}"
    file = project.settings.home.patches / f"task-{number}.log"
    await asyncio.to_thread(patches.store, file, "\n".join(lines).encode())
    await replies.send_file(call.message, file)
    return f"{title} `{file}`"
