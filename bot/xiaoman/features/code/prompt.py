"""Code mode's part of the prompt: its rules, AGENTS.md, the repo map and the project's lessons."""

import asyncio
import re
from dataclasses import replace

from xiaoman.features.code import breaker
from xiaoman.features.code.record import TaskRecord, records
from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.files.text import decode
from xiaoman.workspace.files.workspace import Workspace
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.messages import FOREIGN
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import ToolFailure
from xiaoman_memory import code_tasks, file_changes
from xiaoman_memory.database import Connection

RULES = (
    "To change files: read what you need, call open_contract, edit, then say briefly what you did. "
    "The checks then run by themselves; if they fail, fix the cause. Do not weaken a test to pass "
    "it. A question needs no contract."
)
AUDIT = "You may only read. Report what you find, and change nothing."
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
MAP_TOKENS, LESSONS, TASKS_SEARCHED = 1000, 3, 200
WORD = re.compile(r"[a-z]{4,}|(?=([\u3400-\u9fff]{2}))")


async def with_instructions(turn: CodeTurn, setup: Setup) -> Setup:
    """Adds the first of `INSTRUCTIONS` that has any text, but only from a trusted folder."""
    if not await turn.project.is_trusted():
        return setup
    for name in INSTRUCTIONS:
        is_closed = is_denied(turn.project.settings.permissions, "read_file", "files", name)
        text = "" if is_closed else await asyncio.to_thread(_read, turn.project.workspace, name)
        if text.strip():
            break
    if len(text) > (room := min(turn.window // 4, 32_000)):
        text = f"{text[:room]}\n[It goes on: read the file for the rest.]"
    section = f"# The project's {name}\n{text.strip()}" if text.strip() else ""
    return replace(setup, standing="\n\n".join(filter(None, [setup.standing, section])))


def _read(workspace: Workspace, name: str) -> str:
    if not (workspace.real_root / name).exists():
        return ""
    try:
        return decode(workspace.read(name, megabytes=1), name).content
    except ToolFailure as error:
        return f"[It cannot be read; tell the user. {error}]"


async def note(turn: CodeTurn) -> str:
    project = turn.project
    if turn.simple_request or turn.means == "base" or not await project.is_trusted():
        return ""
    commands = await project.commands()
    sections = {
        "The project's commands": "\n".join(f"{kind}: {line}" for kind, line in commands.items()),
        "Verified here before": "\n".join(await project.database.read(_lessons, turn)),
        "A map of the code": await project.insight.repo_map(
            turn.request, min(MAP_TOKENS, turn.window // 16)
        ),
    }
    told = "\n".join(turn.earlier_notes)
    blocks = (f"[{title}:\n{text}]" for title, text in sections.items() if text)
    news = [block for block in blocks if block not in told]
    return "\n".join([FOREIGN, *news, "[End of the data.]"]) if news else ""


def _lessons(db: Connection, turn: CodeTurn) -> list[str]:
    """From this folder's verified tasks that were not undone, nearest to the request first."""
    words = _words(turn.request)
    lessons = [
        _lesson(record)
        for record in records(code_tasks.latest(db, turn.project.folder, TASKS_SEARCHED))
        if record.state == "verified" and file_changes.of_task(db, record.journal_name)
    ]
    shared = {lesson: len(words & _words(lesson)) for lesson in lessons}
    return sorted(filter(shared.get, shared), key=lambda lesson: -shared[lesson])[:LESSONS]


def _lesson(record: TaskRecord) -> str:
    proof = "; ".join(record.contract.acceptance or [record.contract.tests])
    lesson = f"- {record.contract.goal[:200]}: in {', '.join(record.changed[:5])}, by `{proof}`"
    broken = [name for results in breaker.failed(record.rounds) for name in results[-1].failures]
    return f"{lesson}; a try broke {', '.join(broken[:3])}" if broken else lesson


def _words(text: str) -> set[str]:
    return {match[1] or match[0] for match in WORD.finditer(text.lower())}
