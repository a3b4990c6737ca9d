"""Runs a round of checks, cheapest first: diagnostics, related tests, acceptance commands."""

from collections.abc import Sequence

from xiaoman.features.code import file_kinds
from xiaoman.features.code.changes import TaskChanges
from xiaoman.features.code.checks import failures, original_tests
from xiaoman.features.code.checks.runner import CheckRunner
from xiaoman.features.code.insight.diagnostics import Diagnostics
from xiaoman.features.code.patches import FileDiff
from xiaoman.features.code.record import CheckResult
from xiaoman.features.code.turn import CodeTurn
from xiaoman.i18n.markup import code_block, name_list
from xiaoman_harness.run import Run

MOST_DIAGNOSED, MOST_PROBLEMS = 30, 10


async def record_baseline(checks: CheckRunner) -> None:
    """Records what fails before the first edit, so that it does not count against the task."""
    turn, record, snapshot = checks.turn, checks.changes.record, checks.snapshot
    contract = record.contract
    in_scope = list(filter(contract.permits, snapshot.files))
    if in_scope and not turn.simple_request:
        record.diagnosed = in_scope[:MOST_DIAGNOSED]
        record.problems_before = (await turn.project.insight.diagnostics(record.diagnosed)).problems
    # A folder or a glob may come to hold a file whose tests cannot be foreseen.
    names = [*in_scope, *(path for path in contract.allowed if path not in snapshot.files)]
    if contract.tests not in contract.acceptance and (command := await checks.test_command(names)):
        record.failing_before = failures.failure_keys(await checks.run_one(command))


async def run_checks(
    turn: CodeTurn, run: Run, changes: TaskChanges, found: Sequence[FileDiff], diff: str
) -> str:
    """Records a round of checks. Returns the new errors that a language server finds."""
    record = changes.record
    record.flags = []
    if tests := file_kinds.changed_tests(found, record.contract):
        record.flags.append(turn.say("flag_tests_changed", names=name_list(tests)))
    errors = await _new_errors(turn, changes, found)

    # Evidence is for one tree. If the owner or the tests change it meanwhile, they run once more.
    snapshot, record.tree = await changes.snapshot(), ""
    for _ in range(2):
        checks = CheckRunner(turn, run, changes, snapshot, diff)
        results = await checks.run_all(await changes.names())
        record.doubt = await _why_unverified(checks, results, found)
        before, snapshot = snapshot, await changes.snapshot()
        if before.tree == snapshot.tree:
            record.tree = snapshot.tree
            break
        files = {*before.files, *snapshot.files}
        moved = [name for name in before.differences(snapshot) if name in files]
        record.flags.append(turn.say("flag_moved", names=name_list(moved)))
    record.rounds.append(results)
    if skipped := max((r.totals.skipped for r in results if r.totals), default=0):
        record.flags.append(turn.say("flag_skipped", count=skipped))
    return errors and f"The language server finds new errors:\n{errors}"


async def _new_errors(turn: CodeTurn, changes: TaskChanges, found: Sequence[FileDiff]) -> str:
    record = changes.record
    names = [each.name for each in found if each.is_new or each.name in record.diagnosed]
    if not names:
        return ""
    after = await turn.project.insight.diagnostics(names[:MOST_DIAGNOSED])
    errors = after.since(Diagnostics(record.problems_before)).errors
    await changes.log(" ".join([f"diagnostics: {len(errors)} new errors", *after.notes]))
    text = "\n".join(map(str, errors[:MOST_PROBLEMS]))
    record.flags += [f"{turn.say('flag_diagnostics')}\n{code_block(text)}"] * bool(errors)
    return text


async def _why_unverified(
    checks: CheckRunner, results: Sequence[CheckResult], found: Sequence[FileDiff]
) -> str:
    """Why these results do not verify the task, if they do not."""
    contract = checks.changes.record.contract
    if any(result.outcome in ("failed", "unavailable") for result in results):
        return "machine"
    if any(r.outcome == "failed_before" and not (r.totals and r.totals.passed) for r in results):
        return "still_failing"
    if not (checks.turn.simple_request or await original_tests.still_pass(checks, results, found)):
        return "tests_changed"
    if await checks.lacks_a_runner(await checks.changes.names()):
        return "no_runner"
    if not results:
        return "no_checks"
    # Where there is neither code nor a check, the approved commands are all that there can be.
    is_code = any(file_kinds.SOURCE.search(each.name) for each in found)
    needs_its_own = contract.own_checks or checks.has_test_files or is_code
    return "no_own_checks" if needs_its_own and not any(r.is_own for r in results) else ""
