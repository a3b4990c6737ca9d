"""What the owner can do with jobs, in words. The commands and the tool share it."""

import re

from xiaoman.component import component
from xiaoman.errors import UserError
from xiaoman.feature import CommandCall
from xiaoman.i18n import Language, say
from xiaoman.session.jobs.reports import label, told
from xiaoman.session.jobs.routing import MOST_AT_ONCE
from xiaoman.session.jobs.service import JobRequest, Jobs, JobStatus
from xiaoman_harness.tools import OutsideText
from xiaoman_memory.inbox import InboxMessage

MOST_OPEN, ENDED_LISTED = 20, 5
ARGUMENT = re.compile(
    r"(?:(?P<stop>stop|cancel|停止?|取消)|(?P<tell>tell|补充))?"
    r" *#?(?P<number>\d{1,18})\s*(?P<text>.*)",
    re.IGNORECASE | re.DOTALL,
)
AS_A_JOB = (
    "[You work on this as a job, while your talk with them goes on elsewhere. Your last message is "
    "your report: keep it short, and put what is long into files, which are sent with it. They "
    "must approve each link that you found inside a page, so prefer what a search returns.]"
)


@component
class JobCommands:
    """Starts, lists, steers and stops jobs, and says what it has done."""

    jobs: Jobs

    async def start(self, call: CommandCall) -> str:
        message, text = call.message, call.argument
        if not text:
            raise UserError(say(call.language, "jobs.job_usage"))
        key, said = f"command:{message.id}", message._replace(text=text)
        request = JobRequest(key, "background", AS_A_JOB, text, said, options=message.options)
        return await self.begin(request, call.language)

    async def manage(self, call: CommandCall) -> str:
        language = call.language
        if call.argument.lower() in ("", "list"):
            return await self.listing(language)
        found = ARGUMENT.fullmatch(call.argument)
        if not found or bool(found["tell"]) != bool(found["text"]):
            raise UserError(say(language, "jobs.jobs_usage"))
        number = int(found["number"])
        if found["stop"]:
            return await self.stop(number, language)
        if found["tell"]:
            return await self.tell(number, call.message._replace(text=found["text"]), language)
        return (await self._find(number, language)).line(language)

    async def begin(self, request: JobRequest, language: Language) -> str:
        if len(await self.jobs.statuses(ended=0)) >= MOST_OPEN:
            raise UserError(say(language, "jobs.too_many", most=MOST_OPEN))
        job = await self.jobs.start(request)
        assert job
        phrase = "queued" if (await self._find(job.id, language)).state == "waiting" else "started"
        phrase = phrase if self.jobs.can_run else "no_service"
        return say(language, f"jobs.{phrase}", job=label(job, language), most=MOST_AT_ONCE)

    async def listing(self, language: Language) -> str:
        found = await self.jobs.statuses(ENDED_LISTED)
        text = "\n".join(f"- {each.line(language)}" for each in found)
        if any(each.doing for each in found):  # a step may name what a page has worded
            return OutsideText(text)
        return text or say(language, "jobs.none")

    async def stop(self, number: int, language: Language) -> str:
        status = await self._find(number, language)
        if status.is_open:
            await self.jobs.stop(status.job)
        phrase = "jobs.stopped" if status.is_open else "jobs.has_ended"
        return say(language, phrase, job=label(status.job, language))

    async def tell(self, number: int, message: InboxMessage, language: Language) -> str:
        job = (await self._find(number, language)).job
        if job.kind == "research":  # it must not be given the owner's files or quotes
            message = message._replace(attachments=(), images=(), quote=None, notes=())
        if job.kind == "subagent":
            raise UserError(say(language, "jobs.takes_no_message", job=label(job, language)))
        await self.jobs.tell(job, message)
        return told(job, language)

    async def _find(self, number: int, language: Language) -> JobStatus:
        if status := await self.jobs.status(number):
            return status
        raise UserError(say(language, "jobs.unknown", number=number))
