"""The `publish` tool: a branch, a commit, a push or a pull request, each after an approval.

A commit runs in the sandbox, hooks and all. A push needs the owner's credentials, so it runs
outside, from an empty repository that borrows the objects and none of the hooks or config.
"""

import asyncio
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from xiaoman.features.code import gate
from xiaoman.features.code.git import committing
from xiaoman.features.code.git.committing import WantedFiles
from xiaoman.features.code.git.publish_requests import PublishStep, asked_for
from xiaoman.features.code.git.sandboxed import GIT, folders_of, read_git, write_git
from xiaoman.features.code.record import records
from xiaoman.features.code.task import CodeTask
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n.markup import name_list
from xiaoman.process.environment import GIT_PUSH, child_environment
from xiaoman.workspace.files.listing import is_within
from xiaoman.workspace.sandbox import running
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, ToolFailure, tool
from xiaoman_memory import code_tasks, file_changes

SECONDS = 600


@dataclass(frozen=True)
class PublishPlan:
    """The command of one step, and what the owner is shown with it."""

    command: list[str]
    shown: str = ""
    branch: str = ""
    warning: str = ""


async def _plan(
    turn: CodeTurn, step: PublishStep, message: str, paths: tuple[str, ...], theirs: bool
) -> PublishPlan:
    asked = asked_for(turn.request)
    is_asked_for = step in asked or (step == "branch" and "pull_request" in asked)
    if turn.messages[0].options.yes and not is_asked_for:
        raise ToolFailure("the user has not asked for that; do it only on their explicit request")
    if step == "branch":  # it changes no file, so a task may be open
        return PublishPlan(["git", "switch", "-c", await _new_branch(turn, message.strip())])
    if await CodeTask.current(turn):
        raise ToolFailure("the task is still open; call check_work first")
    if step != "push" and not message.strip():
        raise ToolFailure("it needs a message")
    if step == "commit":
        commit = await committing.plan(turn, await _to_commit(turn, paths), theirs)
        warning = turn.say("warn_theirs", names=name_list(commit.theirs)) * bool(commit.theirs)
        command = ["git", "commit", "-m", message, "--", *commit.edits]
        return PublishPlan(command, await asyncio.to_thread(commit.diff), warning=warning)
    branch = await read_git(turn, "symbolic-ref", "--short", "HEAD")
    url = await read_git(turn, "remote", "get-url", "--push", "origin")
    if not re.match(r"(https?|ssh)://|[\w.@-]{2,}:(?!:|//)", url):
        url = await asyncio.to_thread(_bare_repository, turn, url)
    if step == "push":
        head = await read_git(turn, "rev-parse", "HEAD")
        log = await read_git(turn, "log", "--oneline", "-30", "HEAD", "--not", "--remotes=origin")
        return PublishPlan(["git", "push", "--", url, f"{head}:refs/heads/{branch}"], log, branch)
    if not shutil.which("gh"):
        raise ToolFailure("a pull request needs GitHub's program `gh`, which is not installed")
    title, _, body = message.strip().partition("\n")
    terms = {"repo": url, "head": branch, "title": title, "body": body.strip()}
    return PublishPlan(
        ["gh", "pr", "create", *(f"--{name}={value}" for name, value in terms.items())]
    )


async def _new_branch(turn: CodeTurn, name: str) -> str:
    await asyncio.to_thread(folders_of, turn)
    if not re.fullmatch(r"\w[\w./+-]{0,199}", name) or re.search(r"\.\.|//|(\.|/|\.lock)$", name):
        raise ToolFailure("the message must be the new branch's name, such as fix/rounding")
    if await read_git(turn, "branch", "--list", name):
        raise ToolFailure(f"the branch {name} exists; only the user can switch to it")
    return name


async def _publishes(
    turn: CodeTurn, step: PublishStep, message: str, paths: tuple[str, ...], theirs: bool
) -> Intent:
    plan = await _plan(turn, step, message, paths, theirs)
    command = _without_passwords(shlex.join(plan.command))
    turn.ruling_on("run_command", "shell", Intent(Risk.COMMAND, command))
    if step == "branch":
        return Intent(Risk.WRITE, command, command, scope=step)
    proof = await gate.evidence_for(turn.project.database, turn.project.workspace)
    warning = turn.say("warn_publish" if gate.passes(proof) else "warn_publish_unchecked")
    return Intent(
        Risk.OUTWARD, command, f"{command}\n{plan.shown}", f"{plan.warning} {warning}".strip()
    )


@tool(effect=Effect.ONCE, family="code", intent=_publishes, foreign=True, timeout=SECONDS + 120)
async def publish(
    turn: CodeTurn,
    step: PublishStep,
    message: str = "",
    paths: tuple[str, ...] = (),
    theirs: bool = False,
) -> str:
    """Only if the user asks. A commit takes your edits in `paths`, by default all of them;
    `theirs` adds the user's own. The first line of a pull request's message is its title; a
    new branch's message is its name."""
    plan = await _plan(turn, step, message, paths, theirs)
    if step == "branch":
        return await write_git(turn, shlex.join([*GIT, *plan.command[1:]]))
    if step == "commit":
        arguments = [*await _author(turn), "commit", "-m", message]
        return await committing.make(turn, await _to_commit(turn, paths), theirs, arguments)
    folders = await asyncio.to_thread(folders_of, turn)
    report = await _run_outside_sandbox(plan.command, folders.common)
    if step == "push":
        head = plan.command[-1].partition(":")[0]
        tracking = f"refs/remotes/origin/{plan.branch}"
        await write_git(turn, shlex.join([*GIT, "update-ref", tracking, head]))
    return report


async def _to_commit(turn: CodeTurn, paths: tuple[str, ...]) -> WantedFiles:
    """A folder stands for her files in it: it could hold secrets, which look empty to Git."""
    database, workspace = turn.project.database, turn.project.workspace
    hers: list[list[str]] = []
    for record in records(await database.read(code_tasks.latest, turn.project.folder, 20)):
        # If it was undone, rolled back or only shown, what is in its files is the owner's.
        standing = await database.read(file_changes.of_task, record.journal_name)
        hers += [record.changed] if standing and record.changed else []

    def choose() -> WantedFiles:
        folders = {workspace.name(p) for p in map(workspace.resolve, paths or ["."]) if p.is_dir()}
        files = [p for p in paths if not workspace.resolve(p).is_dir()]
        last, *earlier = [[n for n in task if is_within(n, folders)] for task in hers] or [[]]
        wanted = {name: False for task in earlier for name in task} | dict.fromkeys(last, True)
        return wanted | {workspace.name(workspace.writable(path)): True for path in files}

    if not (wanted := await asyncio.to_thread(choose)):
        raise ToolFailure("name the files to commit")
    return wanted


async def _author(turn: CodeTurn) -> list[str]:
    """The owner's name, which the sandbox would not find."""
    author = []
    for key in ("user.name", "user.email"):
        if not await read_git(turn, "config", "--default=", key):
            value = await _run_outside_sandbox(["git", "config", "--default=", key])
            author += ["-c", f"{key}={value}"]
    return author


async def _run_outside_sandbox(command: list[str], borrowed: Path | None = None) -> str:
    variables = child_environment(GIT_PUSH)
    with tempfile.TemporaryDirectory(prefix="xiaoman-") as made:
        await running.run(["git", "init", "-q", "--template="], Path(made), variables, SECONDS)
        if borrowed:
            variables["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = str(borrowed / "objects")
            variables["GIT_SHALLOW_FILE"] = str(borrowed / "shallow")
        ran = await running.run(command, Path(made), variables, SECONDS)
    if ran.code != 0:
        raise ToolFailure(_without_passwords(ran.report))
    return _without_passwords(ran.output.strip())


def _bare_repository(turn: CodeTurn, url: str) -> str:
    """A push to a folder runs that folder's hooks, so it must be one that she cannot write."""
    root = turn.project.workspace.real_root
    path = (root / url.removeprefix("file://")).resolve()
    if path.is_relative_to(root) or not path.is_dir():
        raise ToolFailure("origin is neither a server nor a repository outside the workspace")
    return str(path)


def _without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)
