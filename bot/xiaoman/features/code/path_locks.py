"""Path locks: an open task locks all that its contract allows, so that each path has one writer."""

import math
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from xiaoman.features.code.record import TaskRecord, records
from xiaoman.session import parking
from xiaoman_harness.clock import Clock
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.run import Setup
from xiaoman_harness.tools import IntentFunction, ToolFailure
from xiaoman_memory import code_tasks, inbox
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.sessions import OWNER

SECONDS = 30 * 60
WRITERS = ("files", "documents", "browser")


def live_tasks(db: Connection, own: str = "") -> list[TaskRecord]:
    """The open tasks that wait for approval, or run in another space than the caller's `own`."""
    askers = _live_askers(db, own)
    return [record for record in records(code_tasks.still_open(db)) if record.asker in askers]


def abandoned_tasks(db: Connection, own: str = "") -> list[TaskRecord]:
    """The open tasks that will never continue."""
    askers = _live_askers(db, own)
    return [record for record in records(code_tasks.still_open(db)) if record.asker not in askers]


def _live_askers(db: Connection, own: str) -> set[int]:
    waiting = (parking.parked(db, x, parking.APPROVAL) for x in parking.open_approvals(db))
    running = (row for row in inbox.open_in(db, OWNER) if row.state == "taken" and row.space != own)
    askers = {task.asker for task in waiting if task}
    return askers | {row.answers.asker if row.answers else row.id for row in running}


def overlaps(holder: TaskRecord, paths: Iterable[Path]) -> bool:
    held = [Path(holder.folder, stem) for stem in holder.contract.stems]
    return any(a.is_relative_to(b) or b.is_relative_to(a) for a in paths for b in held)


def refuse_if_held(holder: TaskRecord, now: float) -> None:
    if now < holder.lease_until <= now + SECONDS:  # any later, and a wrong clock has set it
        minutes = math.ceil((holder.lease_until - now) / 60)
        raise ToolFailure(
            f"task {holder.id} ({holder.contract.goal}) holds these paths for {minutes} more "
            "minutes, while it waits for the user's /approve or /deny"
        )


def enforce_in_other_modes(
    setup: Setup, space: str, folder: Path, database: Database, clock: Clock
) -> Setup:
    """Makes the other modes' tools, which need no contract, refuse to write locked paths."""
    root = Path(os.path.realpath(folder))

    async def intent(inner: IntentFunction, /, *subject: object, **arguments: object) -> Intent:
        found = await inner(*subject, **arguments)
        if found.risk is Risk.WRITE:
            for holder in await database.read(live_tasks, space):
                if overlaps(holder, [root / found.target]):
                    refuse_if_held(holder, clock.now().timestamp())
        return found

    tools = [
        t._replace(intent=partial(intent, t.intent)) if t.intent and t.family in WRITERS else t
        for t in setup.tools
    ]
    return replace(setup, tools=tools)
