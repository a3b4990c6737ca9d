import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from xiaoman.component import component
from xiaoman.features.code import project_commands
from xiaoman.features.code.changes import TaskChanges
from xiaoman.features.code.checks import failures
from xiaoman.features.code.checks.totals import Totals
from xiaoman.features.code.contract_tracker import ContractTracker
from xiaoman.features.code.file_kinds import SOURCE, TEST
from xiaoman.features.code.insight.grammars import GRAMMARS, suffix_of
from xiaoman.features.code.insight.imports import is_test
from xiaoman.features.code.record import CheckResult
from xiaoman.features.code.snapshot import Snapshot
from xiaoman.features.code.turn import CodeTurn
from xiaoman.workspace.files import disk
from xiaoman.workspace.sandbox.shell import read_only_hint
from xiaoman_harness.run import Run

MOST_RELATED = 20
PROSE = (".md", ".rst")


@component
class CheckRunner:
    """Chooses and runs a task's check commands on one snapshot of its folder."""

    turn: CodeTurn
    run: Run
    changes: TaskChanges
    snapshot: Snapshot
    diff: str = ""

    @property
    def has_test_files(self) -> bool:
        return any(TEST.search(name) and SOURCE.search(name) for name in self.snapshot.files)

    async def run_all(self, changed: Sequence[str]) -> list[CheckResult]:
        """The project's tests, then the acceptance commands up to the first that does not pass."""
        record, results = self.changes.record, []
        command = await self.test_command(changed)
        if command and command not in record.contract.acceptance:
            result = await self.run_one(command, is_own=True)
            if not self.found_no_tests(result):
                results.append(result)
                # The owner did not ask for these, so the work is at fault only for what is new.
                if failures.has_new_failures(result, record.failing_before):
                    return results
                if result.outcome == "failed":
                    result.outcome = "unavailable" if result.is_partial else "failed_before"
        for command in record.contract.acceptance:
            if not self.found_no_tests(result := await self.run_one(command)):
                results.append(result)
                if result.outcome != "passed":
                    break
        return results

    async def test_command(self, names: Sequence[str]) -> str:
        """The command for the tests that these files may affect: all, unless each has its own."""
        tests, insight = self.changes.record.contract.tests, self.turn.project.insight
        has_none = project_commands.is_assumed(tests) and not self.has_test_files
        if has_none or not (names and tests):
            return ""
        subjects = [name for name in names if not (name.endswith(PROSE) or _is_a_test(name))]
        if self.turn.simple_request or len(subjects) > MOST_RELATED:
            return tests
        related = await insight.related_tests(names, required=subjects)
        narrowed = project_commands.for_tests(tests, related)
        return narrowed if narrowed and len(related) <= MOST_RELATED else tests

    async def lacks_a_runner(self, changed: Sequence[str]) -> bool:
        """The project has tests for this change, and no command that would run them."""
        contract, insight = self.changes.record.contract, self.turn.project.insight
        if not (changed and contract.tests):
            return bool(changed) and self.has_test_files
        related = await insight.related_tests(changed)
        return not all(project_commands.can_run(contract.tests, test) for test in related)

    async def run_one(self, command: str, is_own: bool = False) -> CheckResult:
        tracker = ContractTracker(self.changes)
        # A simple request runs only the owner's commands, and its contract names what has no copy.
        can_restrict = await self.turn.shell.has_sandbox() and not self.turn.simple_request
        protection = await tracker.plan("check", can_restrict)
        async with tracker.tracking("check", protection):
            ran = await self.turn.run_approved(self.run, command, protection.read_only)
        result = failures.read(command, ran, self._is_own_module)
        result.is_own = is_own or command in self.changes.record.contract.own_checks
        if result.outcome != "passed" and ran.was_blocked:
            result.excerpt += read_only_hint(protection, ran)
        output = disk.digest(ran.output.encode())
        await self.changes.log(f"ran {command}: {result.outcome}, {ran.ending}, output {output}")
        return result

    def found_no_tests(self, result: CheckResult) -> bool:
        """The project simply has none: its runner says so, and no file looks like one."""
        is_the_runner = result.command == self.changes.record.contract.tests
        return is_the_runner and result.totals == Totals() and not self.has_test_files

    def _is_own_module(self, module: str) -> bool:
        """Whether the module is or should be in the project, or the task has just imported it."""
        paths = map(PurePosixPath, (*self.snapshot.found, *self.changes.record.contract.allowed))
        name = re.escape(module)
        imports = rf"(?m)^\+.*\b(import|from|require)\b.*\b{name}\b|^--- a/(.*/)?{name}[./]"
        return any(path.stem == module for path in paths) or bool(re.search(imports, self.diff))


def _is_a_test(name: str) -> bool:
    """Not a test's data or settings, which any test may use."""
    return suffix_of(name) in GRAMMARS and is_test(name)
