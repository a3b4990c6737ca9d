"""Sends a research report back once if its links do not support it, and then marks what is left."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from xiaoman.component import component
from xiaoman.feature import Turn
from xiaoman.features.jobs.citations import Fault, Problem, address_key, problems_in
from xiaoman.i18n import say
from xiaoman_harness.loop import ask_model
from xiaoman_harness.messages import AssistantMessage, Message, Outcome, ToolResult, UserMessage
from xiaoman_harness.models.calls import json_object
from xiaoman_harness.models.model import Reply
from xiaoman_harness.run import Run
from xiaoman_memory import transcript
from xiaoman_memory.database import Database

SENT_BACK = "[Your report was not sent. Fix or drop these lines, then write the whole report again:"
ADVICE: dict[Fault, str] = {
    "no_link": "it has no link",
    "not_read": "you have not read {} with read_page",
    "not_quoted": "the link's text must be a phrase copied exactly from {}",
    "figure": "{} is not in or beside the words that you quote",
}
CONTINUED = re.compile(r'read_tool_result\(id="(\w+)", offset=\d+\)\]$')
LINE_START = 40


@component
class ReportCheck:
    """Makes each reply of a research job."""

    turn: Turn
    database: Database

    async def respond(self, run: Run) -> Reply:
        while True:
            reply = await ask_model(run)
            if reply.message.calls or not (problems := await self._check(run, reply.message.text)):
                return reply
            lines, notes = reply.message.text.split("\n"), _notes(run.messages[run.turn_start :])
            if SENT_BACK in notes:
                text = self._marked(lines, problems)
                return reply._replace(message=replace(reply.message, text=text))
            advice = (
                f'\n- "{lines[each.line][:LINE_START]}": {ADVICE[each.fault].format(each.detail)}'
                for each in problems
            )
            draft = replace(reply.message, foreign=run.state.exposed)
            run.add(draft, UserMessage("", note=f"{SENT_BACK}{''.join(advice)}]"))
            await run.save()

    async def _check(self, run: Run, report: str) -> list[Problem]:
        compacted = await self.database.read(transcript.from_row, self.turn.space, 0, "past")
        messages = [*(each.message for each in compacted), *run.messages]
        asked = re.findall(r"in your own words: (.*)", _notes(messages))
        question = "\n".join([self.turn.text, *asked])
        return await asyncio.to_thread(problems_in, report, _pages_read(messages), question)

    def _marked(self, lines: list[str], problems: Sequence[Problem]) -> str:
        for each in problems:
            mark = say(self.turn.language, f"research.{each.fault}", figures=each.detail)
            line = lines[each.line].rstrip()
            is_a_row = line.endswith("|")
            lines[each.line] = f"{line[:-1]}{mark} |" if is_a_row else f"{line} {mark}"
        return "\n".join(lines)


def _notes(messages: Sequence[Message]) -> str:
    return "\n".join(each.note for each in messages if isinstance(each, UserMessage))


def _pages_read(messages: Sequence[Message]) -> dict[str, str]:
    """The text that the model was shown, by the address asked for and the one it led to."""
    calls = {c.id: c for m in messages if isinstance(m, AssistantMessage) for c in m.calls}
    pages: dict[str, str] = defaultdict(str)
    addresses: dict[str, set[str]] = {}  # by the id of a long page's stored text
    for result in (each for each in messages if isinstance(each, ToolResult)):
        if result.outcome is not Outcome.SUCCESS or result.call_id not in calls:
            continue
        arguments, text = json_object(calls[result.call_id].arguments) or {}, result.text
        if result.name == "read_page":
            final, _, text = text.partition("\n")
            keys = {address_key(str(arguments.get("url"))), address_key(final)}
        elif result.name == "read_tool_result":
            keys = addresses.get(str(arguments.get("id")), set())
        else:
            continue
        if more := CONTINUED.search(text):
            addresses[more[1]], text = keys, text.rpartition("\n")[0]
        for key in keys:
            pages[key] += text
    return dict(pages)
