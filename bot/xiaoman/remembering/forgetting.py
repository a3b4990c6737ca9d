"""Forgetting on the owner's word: in the database, and in the files that tools have left."""

import asyncio
import hashlib
from pathlib import Path

from xiaoman.errors import UserError
from xiaoman.home import Home
from xiaoman.phrases import Language, say
from xiaoman.remembering.control import find
from xiaoman_memory import facts, memories, reminders
from xiaoman_memory.database import Connection, Database
from xiaoman_memory.forgetting.erase import empty_the_log, erase
from xiaoman_memory.forgetting.plan import Plan, plan
from xiaoman_memory.forgetting.traces import Traces
from xiaoman_memory.records import Kind
from xiaoman_memory.sessions import OWNER
from xiaoman_memory.words import folded, telling

FACTS_UNASKED = 3  # forgetting cannot be undone, so more than this needs a second word
LINES_UNASKED = 10
MOST_NAMED = 10


class TooMuch(UserError):
    """Nothing was forgotten. The text says what would be."""


async def forget(
    database: Database,
    home: Home,
    what: str,
    audience: str,
    language: Language,
    sure: bool,
    seen: str | None = None,
) -> str:
    """`what` is an id, or words that the memories hold.

    With `seen`, the `mark` of a plan that the owner was shown, nothing else can go.
    """

    def carry_out(db: Connection) -> Plan:
        going = foresee(db, what, audience, language)
        if seen not in (None, mark(going)):
            raise UserError(say(language, "memory.plan_changed"))
        said = sum(line.kind is Kind.SAID for line in going.lines)
        if not sure and (len(going.facts) > FACTS_UNASKED or said > LINES_UNASKED):
            raise TooMuch(_counted(language, "memory.too_much", going))
        erase(db, going)
        return going

    gone = await database.write(carry_out)
    await asyncio.to_thread(empty_the_log, database.path)
    if gone.traces.audience == OWNER:
        await asyncio.to_thread(_delete_leftovers, home, gone.traces)
    pending = await database.read(reminders.pending)
    kept = {
        "memory.akin": [fact.id for fact in gone.akin],
        "memory.still_due": [str(each.id) for each in pending if gone.traces.hints(each.text)],
    }
    notes = [
        say(language, key, ids=", ".join(ids[:MOST_NAMED])) for key, ids in kept.items() if ids
    ]
    return " ".join([_counted(language, "memory.forgotten", gone), *notes])


def foresee(db: Connection, what: str, audience: str, language: Language) -> Plan:
    if memories.named(db, what) or memories.named(db, what.lower()):
        chosen = find(db, what, language)
        # An edit keeps the date, and leaves the same thing in other words.
        wordings = [each for each in facts.versions(db, chosen) if each.at == chosen.at]
        going = plan(db, chosen.audience, wordings)
    elif telling(what):
        going = plan(db, audience, words=what)
    else:
        raise UserError(say(language, "memory.forget_what"))
    if not (going.facts or going.lines):
        raise UserError(say(language, "memory.nothing_to_forget"))
    return going


def mark(going: Plan) -> str:
    touched = sorted((each.id, each.text) for each in (*going.facts, *going.lines))
    return hashlib.sha256(ascii(touched).encode()).hexdigest()


def _counted(language: Language, phrase: str, going: Plan) -> str:
    return say(language, phrase, facts=len(going.facts), lines=len(going.lines))


def _delete_leftovers(home: Home, traces: Traces) -> None:
    """Large tool outputs, which she could read again, and long requests for approval."""
    requests = (*home.media.glob("approval-*.txt"), *home.media.glob("sent/*/approval-*.txt"))
    for path in (*home.tool_output.glob("*/*.txt"), *requests):
        if _holds(path, traces):
            path.unlink(missing_ok=True)


def _holds(path: Path, traces: Traces) -> bool:
    needles, text = traces.needles, folded(path.read_text(encoding="utf-8", errors="replace"))
    likely = (line for line in text.splitlines() if any(needle in line for needle in needles))
    return any(map(traces.hints, likely))
