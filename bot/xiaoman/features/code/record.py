"""What is stored about a Code task. The field names are those of the stored JSON."""

from typing import Literal

from pydantic import BaseModel

from xiaoman.features.code.checks.totals import Totals
from xiaoman.features.code.contract import Contract
from xiaoman.features.code.insight.diagnostics import Diagnostic
from xiaoman.features.code.routes import Route
from xiaoman_memory import code_tasks
from xiaoman_memory.database import Connection

State = Literal["open", "verified", "unverified", "failed"]
CheckOutcome = Literal["passed", "failed", "unavailable", "failed_before"]
Writer = Literal["command", "check"]


class CheckResult(BaseModel):
    """The outcome of one check command."""

    command: str
    outcome: CheckOutcome
    failures: list[str] = []
    """The names of failed tests, where the output gives them."""
    excerpt: str = ""
    totals: Totals | None = None
    is_partial: bool = False
    """It failed, and some tests did not run or are not named: a timeout, an error at import."""
    is_own: bool = False
    """The command is the project's, and not one that the model chose."""


class TaskRecord(BaseModel):
    """A task's whole state. It is saved after each step, so that a restart can resume it."""

    id: int = 0
    folder: str
    asker: int
    contract: Contract
    route: Route
    dry: bool = False
    """The owner wants to see the change, not to have it."""
    is_test_run: bool = False
    """The owner asked for the project's tests, and for nothing else."""
    lease_until: float = 0
    """When its lock on the contract's paths expires."""
    state: State = "open"

    # Before the first edit.
    failing_before: list[str] = []
    diagnosed: list[str] = []
    problems_before: list[Diagnostic] = []

    # During the task.
    writer: Writer = "command"
    """What was last run in the folder."""
    unlocked: list[str] = []
    """Paths too large to copy that the owner has let this task change."""
    unpatched: dict[str, Writer] = {}
    """Ignored and very large paths that changed. The journal has them, and the patch does not."""
    overwritten: dict[str, list[str]] = {}
    """Other files that were rewritten or deleted during a check, by the patch that shows how."""
    witnessed: int = 0
    """The id of the last journalled change that is in the task's log."""
    strays: dict[str, list[str]] = {}
    """The files that were reverted as out of scope, by the patch that keeps them."""
    rounds: list[list[CheckResult]] = []
    """The results of each time that the work was checked."""
    tree: str = ""
    doubt: str = ""
    """The phrase key for why the last round proves nothing, although no check failed."""
    sent_back_by: list[str] = []
    """The reviewers and warnings that have already caused their one repair."""
    flags: list[str] = []
    claim: str = ""
    """The model's own account of its work."""

    # At the end.
    verdict: State = "open"
    """What `state` becomes once the files are in order."""
    held: bool = False
    """The change is off the disk until the owner approves it."""
    changed: list[str] = []
    left: list[str] = []
    """The files that a rollback could not restore."""
    reason: str = ""
    """The phrase key for why it ended as it did."""
    ended_in: int = 0
    """The message whose answer carries the verdict."""

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def results(self) -> list[CheckResult]:
        return self.rounds[-1] if self.rounds else []

    @property
    def journal_name(self) -> str:
        """While it is open, the file tools journal its changes under the request's number."""
        return str(self.asker) if self.is_open else self.ended_journal_name

    @property
    def ended_journal_name(self) -> str:
        return f"code {self.id}"

    def save(self, db: Connection) -> None:
        self.id = self.id or code_tasks.add(db, self.folder, self.asker)
        # For the gate. A lesser check of the same files must not override their tests.
        tree = self.tree if self.changed or self.is_test_run else ""
        code_tasks.save(db, self.id, self.state, tree, self.model_dump_json())


def records(stored: list[str]) -> list[TaskRecord]:
    return [TaskRecord.model_validate_json(each) for each in stored]
