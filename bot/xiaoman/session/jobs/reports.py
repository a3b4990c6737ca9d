"""The words in which an unattended job reports. Each says which job it is from."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from xiaoman.i18n import Language, language_of, say
from xiaoman.i18n.markup import name_list, one_line
from xiaoman.messaging.replies import Answer
from xiaoman_adapters.channel import Button
from xiaoman_harness.events import Ending, Status
from xiaoman_harness.state import Approval
from xiaoman_memory import jobs, spaces
from xiaoman_memory.database import Connection
from xiaoman_memory.jobs import Job, Outcome

NO_NEWS = "NO_NEWS"
"""A scheduled job's whole answer, if it has nothing to tell."""
TITLE_SHOWN = {"en": 32, "zh": 16}  # characters: about half a line on a phone


def label(job: Job, language: Language) -> str:
    title = one_line(job.title, TITLE_SHOWN[language_of(job.title) or "en"])
    return say(language, "jobs.label", number=job.id, title=name_list([title]))


def outcome_of(ending: Ending, answer: Answer) -> Outcome:
    if ending.question:
        return "asking"
    if ending.status is Status.CANCELLED:
        return "stopped"
    return "done" if answer.status is Status.SUCCESS else "failed"


def report(job: Job, language: Language, ending: Ending, answer: Answer) -> Answer:
    """The owner knows of a stop already, and a schedule's answer needs no heading."""
    outcome = outcome_of(ending, answer)
    if outcome == "stopped":
        return Answer(answer.status)
    if outcome == "done" and job.kind == "scheduled":
        return replace(answer, text="") if answer.text.strip(" .。\n") == NO_NEWS else answer
    heading = say(language, f"jobs.report_{answer.asks or outcome}", job=label(job, language))
    parts = [answer.addendum]
    if outcome == "failed":
        parts.append(say(language, "jobs.how_to_go_on", number=job.id))
    addendum = "\n\n".join(filter(None, parts))
    return replace(answer, text=f"{heading}\n\n{answer.text}".strip(), addendum=addendum)


def addressed(buttons: Sequence[Button], job: Job) -> list[Button]:
    """A press must reach this job, whatever was said since. A command names its request itself."""
    return [
        each
        if each.says.startswith("/")
        else Button(each.label, f"/jobs tell {job.id} {each.says}")
        for each in buttons
    ]


def told(job: Job, language: Language) -> str:
    return say(language, "jobs.told", number=job.id)


def not_approved(language: Language) -> str:
    return say(language, "jobs.not_approved")


def askers(db: Connection, waiting: Mapping[str, Approval]) -> list[tuple[Approval, Job | None]]:
    return [(each, jobs.get(db, spaces.job_in(space))) for space, each in waiting.items()]


def which_approval(
    waiting: Sequence[tuple[Approval, Job | None]],
    language: Language,
    heading: str = "jobs.which_approval",
) -> str:
    lines = [say(language, heading)]
    for approval, job in waiting:
        asker = label(job, language) if job and not job.is_attended else ""
        lines.append(f"- `/approve {approval.code}`: `{approval.call.name}` {asker}".rstrip())
    return "\n".join(lines)
