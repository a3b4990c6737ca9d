"""`xiaoman code` and `xiaoman gate`"""

import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from xiaoman.cli.shared import load
from xiaoman.errors import UserError
from xiaoman.home.database import database_of

Folder = Annotated[
    Path,
    typer.Option(help="The project's folder.", exists=True, file_okay=False, resolve_path=True),
]

NOBODY_TO_ASK = "There is no terminal to answer in. Run it in one, or add --yes to approve all."
APPROVALS = {"y": "/approve", "yes": "/approve", "t": "/approve task", "task": "/approve task"}


def code(
    task: Annotated[str, typer.Argument(help="What to do; - reads it from standard input.")],
    workspace: Folder = Path(),
    diff: Annotated[
        bool, typer.Option("--diff", help="Show the change, and do not keep it.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Trust the folder, and approve all that is not denied.")
    ] = False,
) -> None:
    """A coding task with a contract, checks and an undo. Exits with 1 if the checks do not pass."""
    text = sys.stdin.read() if task == "-" else task
    if not text.strip():
        raise UserError('There is no task. Try: xiaoman code "run the tests"')
    asyncio.run(
        _work(text, {"mode": "code", "workspace": str(workspace), "yes": yes, "diff": diff})
    )


def gate(workspace: Folder = Path()) -> None:
    """Say whether the files have passed their checks. Exits with 1 unless they have, unchanged."""
    asyncio.run(_gate(workspace))


async def _work(text: str, options: dict[str, str | bool]) -> None:
    from xiaoman.cli.ask import reply_of, take_turn
    from xiaoman.cli.client import connected
    from xiaoman.cli.markdown import printable

    async with connected(load(), screen=False) as client:
        while (answer := await take_turn(client, text, **options))["asks"]:
            print(printable(answer["reply"]), file=sys.stderr)
            if not (text := await _reply_to(answer["asks"]) if sys.stdin.isatty() else ""):
                stopped = printable((await take_turn(client, "/stop", **options))["reply"])
                raise UserError(stopped if sys.stdin.isatty() else f"{stopped}\n{NOBODY_TO_ASK}")
    print(reply_of(answer))


async def _reply_to(asked: str) -> str:
    """Empty after Ctrl-C. It must not block: this process may be other clients' service."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    prompt = PromptSession[str](output=create_output(sys.stderr)).prompt_async
    try:
        while asked == "question":
            if answer := (await prompt("Your answer: ")).strip():
                return answer
        word = (await prompt("Approve? y, n, or t for the whole task [n]: ")).strip().lower()
    except (KeyboardInterrupt, EOFError):
        return ""
    return word if word.startswith("/approve") else APPROVALS.get(word, "no")


async def _gate(folder: Path) -> None:
    from xiaoman.features.code.gate import evidence_for, passes
    from xiaoman.workspace.files.workspace import Workspace
    from xiaoman_harness.tools import ToolFailure

    home = load().home
    try:
        async with database_of(home) as database:
            record = await evidence_for(database, Workspace(folder, home))
    except ToolFailure as error:
        raise UserError(f"Cannot judge {folder}: {error}.") from None
    if not (record and passes(record)):
        cause = "have not passed their last checks" if record else "have not been checked"
        raise UserError(
            f'The files in {folder} {cause} as they stand. Run: xiaoman code "run the tests"'
        )
    passed = [result.command for result in record.results if result.outcome == "passed"]
    print("\n".join([f"These files passed in task {record.id}:", *passed, *record.flags]))
