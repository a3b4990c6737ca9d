"""The `git` tool: status, diff and log."""

from typing import Annotated, Literal

from pydantic import Field

from xiaoman.features.code.git.sandboxed import read_git
from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.files import secret_files
from xiaoman.workspace.permissions.decision import is_denied
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool

GitView = Literal["status", "diff", "log"]

VIEWS = {
    "status": ("status", "--short", "--branch"),
    "diff": ("diff", "--no-ext-diff", "--no-textconv", "HEAD"),
    "log": ("log", "-30", "--date=short", "--format=%h %ad %an %s"),
}
# In the sandbox a secret file looks empty, so its diff would be all of its committed text.
SECRETS = (
    *secret_files.NAMES,
    *(f"{f}/{n}" for f, names in secret_files.IN_FOLDER.items() for n in names),
)
NOT_SECRET = [f":(exclude,icase,glob)**/{name}{rest}" for name in SECRETS for rest in ("", "/**")]


async def _reads(turn: CodeTurn, view: GitView, path: str) -> Intent:
    return Intent(Risk.READ, f"{view} {path}")


@tool(effect=Effect.READ, family="code", intent=_reads, foreign=True)
async def git(
    turn: CodeTurn, view: GitView, path: Annotated[str, Field(min_length=1)] = "."
) -> str:
    """Git's status, uncommitted diff or log."""
    paths = [f":(literal){path}", *([] if view == "log" else NOT_SECRET)]
    if view == "diff":
        listing = ("--name-only", "--no-renames", "--relative", "-z")
        names = await read_git(turn, *VIEWS[view], *listing, "--", *paths)
        if "bytes left out]" in names:
            raise ToolFailure("too many files have changed; give a narrower path")
        rules, workspace = turn.project.settings.permissions, turn.project.workspace
        paths += [
            f":(exclude,literal){name}"
            for name in filter(None, names.split("\0"))
            if workspace.real_root / name in workspace.unreadable
            or is_denied(rules, "read_file", "files", name)
        ]
    return await read_git(turn, *VIEWS[view], "--", *paths) or "Nothing."
