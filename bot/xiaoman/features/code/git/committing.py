"""Commits only her edits. The commit is built in a separate index, so no working file changes."""

import asyncio
import contextlib
import os
import shlex
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xiaoman.features.code.git import authorship
from xiaoman.features.code.git.authorship import FileVersions, OwnEdits
from xiaoman.features.code.git.sandboxed import GIT, folders_of, write_git
from xiaoman.features.code.patches import Version, version_at, write_tree
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n.markup import name_list
from xiaoman.workspace.files import diff, disk, path_state
from xiaoman.workspace.sandbox import running
from xiaoman_harness.tools import ToolFailure

UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "index.lock")
LONGEST_DIFFED = 200_000
RUN = shlex.join([*GIT, "--literal-pathspecs"])
OWN_INDEX = f'GIT_INDEX_FILE="$s/index" {RUN}'
READ = f"""
if {RUN} rev-parse -q --verify HEAD > "$s/parent"; then {OWN_INDEX} read-tree HEAD; fi
{OWN_INDEX} checkout-index -q -z --stdin --prefix="$s/head/" < "$s/names" || true
{RUN} checkout-index -q -z --stdin --prefix="$s/staged/" < "$s/names" || true
{shlex.join(GIT)} check-ignore -z --stdin < "$s/names" > "$s/ignored" || true
"""
ADD = '--git-dir="$s/.." --work-tree=. update-index --add --remove --replace -z --stdin'
COMMIT = f"""
{OWN_INDEX} -C "$s/new" {ADD} < "$s/new.names"
tree=$({OWN_INDEX} write-tree)
{OWN_INDEX} "$@"
{RUN} diff-tree -r -z --name-only "$tree" HEAD > "$s/hooked"
"""
UPDATE_INDEX = f"""
if [ -s "$s/names" ]; then
    {RUN} reset -q --pathspec-from-file="$s/names" --pathspec-file-nul
fi
{RUN} -C "$s/restaged" {ADD} < "$s/restaged.names"
"""
UNDO_COMMIT = f"""
if [ -s "$s/parent" ]; then {RUN} update-ref HEAD "$(cat "$s/parent")"
else {RUN} update-ref -d HEAD; fi
"""
THEIRS = "Only if they asked to commit their own edits too, set `theirs`"

WantedFiles = Mapping[str, bool]
"""Each file, and whether it must go in. An earlier task's may have been committed since."""


@dataclass
class CommitPlan:
    """What a commit would hold, for each file that it changes."""

    files: dict[str, FileVersions] = field(default_factory=dict)
    edits: dict[str, OwnEdits] = field(default_factory=dict)
    theirs: list[str] = field(default_factory=list)
    """The files in which it also takes the owner's edits, as they asked."""
    left_out: list[str] = field(default_factory=list)
    """Earlier tasks' files in which the owner's edits are all that is left, or overlap hers."""

    def diff(self) -> str:
        return "\n".join(
            _diff(name, self.files[name].head[1], own.committed[1])
            for name, own in self.edits.items()
        )


async def plan(turn: CodeTurn, names: WantedFiles, theirs: bool) -> CommitPlan:
    async with _scratch(turn) as scratch:
        return await _plan(turn, scratch, names, theirs)


async def make(turn: CodeTurn, names: WantedFiles, theirs: bool, arguments: Sequence[str]) -> str:
    """`arguments` are Git's. What else is staged stays staged."""
    async with _scratch(turn) as scratch:
        commit = await _plan(turn, scratch, names, theirs)
        edits, files = commit.edits, commit.files
        committed = {name: own.committed for name, own in edits.items()}
        await asyncio.to_thread(_write, scratch / "new", committed)
        report = await _run(turn, scratch, COMMIT, *arguments)

        # A hook may add a file as it is on the disk, as formatters do.
        whole = {name for name in edits if edits[name].committed[1] == files[name].working[1]}
        if added := sorted({*await asyncio.to_thread(_read_names, scratch / "hooked")} - whole):
            await _run(turn, scratch, UNDO_COMMIT)
            raise ToolFailure(
                f"a hook added {name_list(added)}, which may hold the user's own edits, so the "
                "commit was taken back; they must commit this themselves"
            )
        restaged = {n: s.staged for n, s in edits.items() if s.staged[1] != s.committed[1]}
        await asyncio.to_thread(_write, scratch / "restaged", restaged)
        await asyncio.to_thread(_write_names, scratch / "names", edits.keys() - restaged)
        await _run(turn, scratch, UPDATE_INDEX)
    left = [*(name for name in edits if name not in whole), *commit.left_out]
    return report + f"\nThe user's own edits stay uncommitted in {name_list(left)}." * bool(left)


async def _plan(turn: CodeTurn, scratch: Path, names: WantedFiles, theirs: bool) -> CommitPlan:
    root, database, commit = turn.project.workspace.real_root, turn.project.database, CommitPlan()
    await asyncio.to_thread(_write_names, scratch / "names", names)
    await _run(turn, scratch, READ)
    ignored = await asyncio.to_thread(_read_names, scratch / "ignored")
    for name in (name for name in names if name not in ignored):
        places = (scratch / "head", scratch / "staged", root)
        file = FileVersions(*[await asyncio.to_thread(_version, place / name) for place in places])
        if _as_git_sees(file.working) == _as_git_sees(file.head):
            continue
        changes = await authorship.edits_of(database, root / name)
        own = await authorship.own_edits(database, changes, file) if changes else None
        is_all_hers = own and own.committed[1] == file.working[1]
        if not is_all_hers and (theirs or (not changes and name in turn.request)):
            own = OwnEdits(file.working, file.working)
            commit.theirs.append(name)
        if own is None and not names[name]:
            commit.left_out.append(name)
            continue
        if own is None:
            why = (
                "overlap with yours, or yours are committed" if changes else "are all that changed"
            )
            raise ToolFailure(f"in {name}, the user's edits {why}. Tell them. {THEIRS}")
        commit.files[name], commit.edits[name] = file, own
    if not commit.edits:
        raise ToolFailure("there is nothing to commit in those files")
    return commit


@contextlib.asynccontextmanager
async def _scratch(turn: CodeTurn) -> AsyncIterator[Path]:
    """A temporary folder in `.git`, the only place that this process and the sandbox share."""

    def made() -> Path:
        folder = folders_of(turn).own
        if found := next((name for name in UNFINISHED if (folder / name).exists()), None):
            raise ToolFailure(
                f"Git is in the middle of something ({found}); the user must end that"
            )
        return Path(tempfile.mkdtemp(prefix="xiaoman-", dir=folder))

    scratch = await asyncio.to_thread(made)
    try:
        yield scratch
    finally:
        await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)


async def _run(turn: CodeTurn, scratch: Path, script: str, *arguments: str) -> str:
    start = f"set -e -- {shlex.join(arguments)}; s={shlex.quote(str(scratch))}"
    return await write_git(turn, f"{start}\n{script}")


def _version(path: Path) -> Version:
    state, data = version_at(path)
    if path_state.is_opaque(state.digest):
        raise ToolFailure(f"{path.name} is too large for you to commit")
    return state, data


def _as_git_sees(version: Version) -> tuple[str | None, int]:
    return version[0].digest, (version[0].mode or 0) & 0o100


def _write(folder: Path, files: Mapping[str, Version]) -> None:
    write_tree(folder, files)
    _write_names(folder.with_suffix(".names"), files)


def _write_names(path: Path, names: Iterable[str]) -> None:
    path.unlink(missing_ok=True)  # a hook may have left a link here
    with path.open("xb") as file:
        file.writelines(os.fsencode(name) + b"\0" for name in names)


def _read_names(path: Path) -> list[str]:
    return os.fsdecode(disk.read(path) or b"").split("\0")[:-1]


def _diff(name: str, old: bytes | None, new: bytes | None) -> str:
    both = (old or b"") + (new or b"")
    if new is None or len(both) > LONGEST_DIFFED or b"\0" in both:
        return f"{'D' if new is None else 'A' if old is None else 'M'} {name}"
    return diff.unified(name, None if old is None else running.readable(old), running.readable(new))
