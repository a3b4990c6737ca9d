"""Decides which job, if any, answers a message of the owner, and which jobs may run now."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from xiaoman.component import component
from xiaoman.i18n import Language
from xiaoman.modes import modes
from xiaoman.session import parking
from xiaoman.session.backlog import is_untranscribed
from xiaoman.session.jobs import reports, sharing
from xiaoman.session.typed_consent import consent_in, sounds_like_yes
from xiaoman_harness.approval import Consent
from xiaoman_harness.state import Approval
from xiaoman_memory import inbox, jobs, sessions, stories
from xiaoman_memory.database import Connection
from xiaoman_memory.inbox import InboxMessage
from xiaoman_memory.jobs import Job
from xiaoman_memory.sessions import OWNER

MOST_AT_ONCE = 3
SECONDS_A_WORK_JOB_LASTS = 86_400  # after such a pause, its steps are not paid for again


class Routed(NamedTuple):
    """What became of waiting messages that are not for the conversation."""

    receipts: list[tuple[InboxMessage, Callable[[Language], str]]]
    """What code answers at once, where no turn will answer that message."""


@component
class Router:
    """Gives each waiting message of the owner to the job that it is for."""

    workspace: Path
    vault: Callable[[], Path | None]

    def route(self, db: Connection) -> Routed | None:
        """None if all of them are for the conversation."""
        waiting = [row for row in inbox.open_in_space(db, OWNER) if row.state == "waiting"]
        routed, has_moved = Routed([]), False
        for message in takewhile(lambda row: not is_untranscribed(row), waiting):
            has_moved |= not (message.task or message.consent) and self._move(db, message, routed)
        return routed if has_moved else None

    def inside(self, db: Connection) -> Job | None:
        """The job that the owner's mode has put them in, once it has had a turn."""
        preferences = sessions.preferences(db, OWNER)
        return jobs.with_key(db, self._key(preferences.mode, preferences.workspace))

    def _move(self, db: Connection, message: InboxMessage, routed: Routed) -> bool:
        waiting = parking.just_asked(db)
        consents = {space: _consent(db, message, space, each) for space, each in waiting.items()}
        if len(waiting) > 1 and any(consents.values()):
            askers = reports.askers(db, waiting)
            routed.receipts.append((message, partial(reports.which_approval, askers)))
        elif not any(consents.values()) and _is_too_casual(db, message, waiting):
            routed.receipts.append((message, reports.not_approved))
        elif not (job := self._job_for(db, message, consents)):
            return False
        elif job.is_attended:
            inbox.update(db, message._replace(job=job.id))
            return True
        else:
            copy = hand_over(db, job, message)
            sharing.note_given(db, job, message)
            if consent := consents.get(job.space):
                parking.take_up(db, copy, consent)
            routed.receipts.append((message, partial(reports.told, job)))
        inbox.mark(db, [message], "done")
        return True

    def _job_for(
        self, db: Connection, message: InboxMessage, consents: Mapping[str, Consent | None]
    ) -> Job | None:
        for job in reversed(jobs.asking(db)):
            if self._answers(db, message, job, bool(consents.get(job.space))):
                return job
        preferences = sessions.preferences(db, OWNER)
        mode = message.options.mode or preferences.mode
        if mode not in modes() or modes()[mode].has_sittings:  # the turn names a damaged one
            return None
        if sessions.state(db, OWNER).question and not message.options.mode:
            return None
        key = self._key(mode, message.options.workspace or preferences.workspace)
        job = jobs.add(db, Job(key, "attended", mode, "", message.at))
        is_stale = message.at - job.at > SECONDS_A_WORK_JOB_LASTS and job.outcome != "asking"
        if mode == "work" and is_stale and not inbox.open_in_space(db, job.space):
            sessions.start_over_after(db, job.space, 0)
            jobs.set_seen(db, job.id, 0)
        return job

    def _answers(self, db: Connection, message: InboxMessage, job: Job, is_consent: bool) -> bool:
        """Whether it is the answer to the job's open question."""
        question = sessions.state(db, job.space).question
        parked, options = parking.parked(db, job.space), message.options
        if not (question and parked) or message.id <= parked.asked_after:
            return False
        if options.mode not in (None, job.mode) or (options.mode and not job.is_attended):
            return False
        if options.workspace and self._key(job.mode, options.workspace) != job.key:
            return False
        if job.is_attended and inbox.get(db, parked.asker).channel == message.channel:
            return True
        return is_consent if question.approval else parking.is_latest(db, job.space, message)

    def _key(self, mode: str, workspace: str | None) -> str:
        """A Code job belongs to its repository, and a Learn job to its vault."""
        place = self.vault() if mode == "learn" else Path(workspace or self.workspace).expanduser()
        return f"{mode} {os.path.realpath(place) if place else ''}"


def _consent(db: Connection, message: InboxMessage, space: str, asked: Approval) -> Consent | None:
    if message.spoken or not parking.was_seen(db, space, message):
        return None
    return consent_in(message.text, asked, is_latest=parking.is_latest(db, space, message))


def _is_too_casual(db: Connection, message: InboxMessage, waiting: Mapping[str, Approval]) -> bool:
    """An "OK" to a job's request that has a warning. Chat's model could take it for approval."""
    if message.spoken or message.options.mode or not sounds_like_yes(message.text):
        return False
    return any(
        parking.was_seen(db, job.space, message) and parking.is_latest(db, job.space, message)
        for job in jobs.asking(db)
        if job.space in waiting and not job.is_attended
    )


def attended_spaces(db: Connection) -> list[str]:
    """Where the owner talks: the conversation, a story, and the jobs that a mode puts them in."""
    talks = dict.fromkeys([OWNER, stories.owners_session(db)])
    return [*talks, *(job.space for job in jobs.attended(db))]


def hand_over(db: Connection, job: Job, message: InboxMessage) -> InboxMessage:
    """Queue a copy of the owner's message for an unattended job, on that job's terms."""
    request = inbox.first_of_job(db, job.id)
    copy = message._replace(
        key=f"{inbox.FOR_A_JOB}{job.id}:{message.key}",
        job=job.id,
        state="waiting",
        unattended=True,
        options=request.options,
        tools=request.tools,
        answers=None,
        consent=None,
    )
    if not (stored := inbox.add(db, copy)):  # a crash made its command run again
        return copy
    jobs.set_outcome(db, job.id, "")
    return stored


def due(rows: Sequence[InboxMessage]) -> list[str]:
    """Of the owner's open messages, the jobs that may have a turn now. Others wait for a place."""
    work = [row for row in rows if row.job and row.state in ("taken", "waiting")]
    work.sort(key=lambda row: row.state != "taken")
    unattended = list(dict.fromkeys(row.space for row in work if row.unattended))
    attended = (row.space for row in work if not row.unattended)
    return list(dict.fromkeys([*attended, *unattended[:MOST_AT_ONCE]]))
