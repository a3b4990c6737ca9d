"""The report on a task that has ended: its verdict, check results, warnings and diff."""

import asyncio

from xiaoman.features.code import patches
from xiaoman.features.code.changes import TaskChanges
from xiaoman.features.code.record import TaskRecord
from xiaoman.features.code.routes import Route
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n import say
from xiaoman.i18n.markup import code_block, name_list
from xiaoman.messaging.terminal import LOCAL
from xiaoman.workspace.files import rescue

LONGEST_DIFF_IN_CHAT, LONGEST_FAILURE = 2000, 1200
MOST_UNPATCHED = 5
NOTHING_TO_RUN = ("no_checks", "no_own_checks")


async def report(turn: CodeTurn, record: TaskRecord) -> str:
    reason = turn.say(f"why_{record.reason}") if record.reason else ""
    changes = TaskChanges(turn.project, record)
    unpatched = await changes.unpatched()
    if len(unpatched) > MOST_UNPATCHED:  # a build's output is named by its folder
        unpatched = list(dict.fromkeys("".join(name.partition("/")[:2]) for name in unpatched))
    sections = [
        f"{turn.say(record.state)} {reason}".strip() + f"\n{route_line(turn, record.route)}",
        _evidence(turn, record),
        *dict.fromkeys(record.flags),
        *(turn.say("flag_strays", names=name_list(n), patch=p) for p, n in record.strays.items()),
        *(
            turn.say("flag_overwritten", names=name_list(names), patch=patch)
            for patch, names in record.overwritten.items()
        ),
        await _change(turn, record) if record.changed or not unpatched else "",
        turn.say("unpatched", names=name_list(unpatched)) if unpatched else "",
        await rescue.notice(changes.rescue_folder, turn.language),
    ]
    return "\n\n".join(filter(None, sections))


def went_well(record: TaskRecord) -> bool:
    return not record.held and (record.state == "verified" or record.reason in NOTHING_TO_RUN)


def route_line(turn: CodeTurn, route: Route) -> str:
    reasons = ", ".join(turn.say(f"signal_{signal}") for signal in route.signals or ["none"])
    return turn.say("route", name=turn.say(f"route_{route.name}"), reasons=reasons)


def for_the_model(record: TaskRecord) -> str:
    gone = record.state == "failed" or record.dry or record.held
    place = "is not in the folder" if gone else "is in place"
    change = f"The change {place}." if record.changed else "No source file changed."
    reason = f"{say('en', f'code.why_{record.reason}')} " if record.reason else ""
    return f"Task {record.id} has ended: {record.state}. {reason}{change}"


async def patch_text(turn: CodeTurn, record: TaskRecord) -> str:
    patch = TaskChanges(turn.project, record).patch
    return patches.readable(await asyncio.to_thread(patch.read_bytes))


def _evidence(turn: CodeTurn, record: TaskRecord) -> str:
    if not record.results:
        return ""
    lines = [f"{turn.say(f'result_{r.outcome}')}: {r.command}" for r in record.results]
    bad = [r for r in record.results if r.outcome in ("failed", "unavailable")]
    lines += [result.excerpt[-LONGEST_FAILURE:] for result in bad[-1:]]
    return code_block("\n".join(lines))


async def _change(turn: CodeTurn, record: TaskRecord) -> str:
    if not record.changed:
        return turn.say("no_change")
    patch, names = TaskChanges(turn.project, record).patch, name_list(record.changed)
    if record.left:
        return turn.say("left", names=name_list(record.left), patch=patch)
    if record.state == "failed" or record.held:
        return turn.say("held" if record.held else "rolled_back", names=names, patch=patch)
    diff = await patch_text(turn, record)
    if len(diff) > LONGEST_DIFF_IN_CHAT and (asker := turn.asker).channel not in LOCAL:
        await turn.replies.send_file(asker, patch)
        diff = f"{diff[:LONGEST_DIFF_IN_CHAT]}\n[…]"
    where = turn.say("shown" if record.dry else "kept", names=names, patch=patch)
    return f"{code_block(diff)}\n{where}"
