"""Runs the tests as they were before the task, so that weakening a test cannot verify it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from xiaoman.features.code import file_kinds
from xiaoman.features.code.changes import TaskChanges
from xiaoman.features.code.checks.runner import CheckRunner
from xiaoman.features.code.patches import FileDiff
from xiaoman.features.code.record import CheckResult
from xiaoman.workspace.files.path_state import is_opaque
from xiaoman.workspace.files.reverting import DONE, Reverter
from xiaoman_memory import file_changes

RUST_TESTS = re.compile(rb"#\[cfg\(test\)\].*|#\[(\w+::)?test\].*", re.DOTALL)
RUST_SKIP = re.compile(rb"#\[(ignore|should_panic|cfg)|\breturn\b|/\*")


async def still_pass(
    checks: CheckRunner, results: Sequence[CheckResult], found: Sequence[FileDiff]
) -> bool:
    """Whether the tests do as well with the task's changes to them reverted.

    If this is interrupted, `restore_edits` restores those changes.
    """
    changes, contract = checks.changes, checks.changes.record.contract
    if any(_weakens_rust_tests(each) for each in found if each.name.endswith(".rs")):
        return False
    names = await changes.names()
    settings = {name for name in names if file_kinds.sets_up_checks(name, contract)}
    if not (contract.own_checks and (settings or file_kinds.changed_tests(found, contract))):
        return True
    tests = {name for name in names if file_kinds.TEST.search(name)} | settings
    new_tests = {each.name for each in found if each.is_new} & (tests - settings)

    project = changes.project
    reverter = Reverter(
        project.database, None, _journal_name(changes), project.clock.now().timestamp()
    )
    edits = [c for c in await changes.journalled() if c.name in tests and not is_opaque(c.after)]
    outcomes = await reverter.revert(edits)
    earlier = replace(checks, snapshot=await changes.snapshot())
    commands = [result.command for result in results if result.is_own]
    if contract.tests:
        commands = [await earlier.test_command([name for name in names if name not in new_tests])]
    originals = [await earlier.run_one(command) for command in commands if command]
    await restore_edits(changes)

    failing = {name for result in results for name in result.failures}
    return outcomes.keys() <= {*DONE, "partly"} and all(
        result.outcome == "passed"
        or earlier.found_no_tests(result)
        or (result.outcome == "failed" and not result.is_partial and {*result.failures} <= failing)
        for result in originals
    )


async def restore_edits(changes: TaskChanges) -> None:
    database = changes.project.database
    if taken := await database.read(file_changes.of_task, _journal_name(changes)):
        await Reverter(database).revert(taken)
        await database.write(file_changes.remove, [change.id for change in taken])


def _weakens_rust_tests(file: FileDiff) -> bool:
    """Rust's tests share a file with the code, so they cannot be put back. They may only grow."""
    old, new = (_rust_tests(data or b"") for _, data in (file.old, file.new))
    later = iter(new.split())
    is_kept = all(word in later for word in old.split())
    return bool(old) and (not is_kept or len(RUST_SKIP.findall(new)) > len(RUST_SKIP.findall(old)))


def _rust_tests(source: bytes) -> bytes:
    match = RUST_TESTS.search(source)
    return re.sub(rb"//.*|\buse [^;]*;", b"", match[0]) if match else b""


def _journal_name(changes: TaskChanges) -> str:
    return f"{file_changes.UNDO}tests of {changes.record.ended_journal_name}"
