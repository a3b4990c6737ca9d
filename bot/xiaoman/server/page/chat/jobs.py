"""What the page shows of jobs. It changes them by the commands that any chat has."""

from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.messaging.replies import Answer, Replies
from xiaoman.messaging.terminal import PAGE, TERMINAL, local_message
from xiaoman.server.local_turn import run_turn
from xiaoman.server.page.paging import Number
from xiaoman.server.window.steps import steps_of
from xiaoman.session.intake import Intake
from xiaoman.session.jobs.service import Jobs, JobStatus
from xiaoman_harness.events import Status
from xiaoman_harness.messages import INTERRUPTED, Json, new_id
from xiaoman_memory import sessions, timeline
from xiaoman_memory.database import Connection
from xiaoman_memory.jobs import Job

ENDED_LISTED, ROUNDS_SHOWN = 20, 30


@component
class JobCalls:
    """Lists the jobs, gives one in full, and runs `/job` and `/jobs`."""

    service: Jobs
    intake: Intake
    replies: Replies

    async def jobs(self) -> Json:
        """The open ones, oldest first, and then the latest to have ended."""
        found = await self.service.statuses(ENDED_LISTED)
        ended = sorted((x for x in found if not x.is_open), key=lambda x: -x.job.at)
        items = [_listed(each) for each in (*(x for x in found if x.is_open), *ended)]
        return {"items": items, "currency": self.service.settings.budget.currency}

    async def job(self, number: Number) -> Json | None:
        status = await self.service.status(number)
        return await self.service.database.read(_in_full, status) if status else None

    async def job_command(self, text: Annotated[str, Field(pattern=r"^/jobs? ")]) -> str:
        """Unlike the socket, this gives a refusal back to the form that sent it."""
        message = local_message(TERMINAL, new_id(), text)._replace(via=PAGE)
        *_, answer = [x async for x in run_turn(self.intake, self.replies, message, streams=False)]
        assert isinstance(answer, Answer)
        if answer.status is not Status.SUCCESS:
            raise UserError(answer.whole.replace("`", ""))
        return answer.whole


def _listed(status: JobStatus) -> Json:
    job, spent = status.job, status.spent
    return {
        "id": job.id,
        "kind": job.kind,
        "title": job.title,
        "at": job.at,
        "state": status.state,
        "open": status.is_open,
        "doing": status.doing,
        "tokens": spent.tokens,
        "cost": spent.cost,
        "unpriced": spent.unpriced,
    }


def _in_full(db: Connection, status: JobStatus) -> Json:
    job = status.job
    rounds = timeline.rounds_of_job(db, job.space, ROUNDS_SHOWN + 1)
    remarks = timeline.remarks_of_job(db, job.id)
    return {
        "todos": [asdict(todo) for todo in sessions.state(db, job.space).todos],
        "steps": [step for each in rounds[-ROUNDS_SHOWN:] for step in steps_of(db, each)],
        "cut": len(rounds) > ROUNDS_SHOWN,
        "report": "" if status.is_open else _report(db, job, remarks),
        "files": [{"path": each.file, "name": each.text} for each in remarks if each.file],
    }


def _report(db: Connection, job: Job, remarks: list[timeline.Remark]) -> str:
    """With what the service added to its last turn, such as why it failed."""
    added = (each.text for each in remarks if not each.file and each.at >= job.at)
    report = timeline.report_of_job(db, job.space).removesuffix(INTERRUPTED)
    return "\n\n".join([report, *added]).strip()
