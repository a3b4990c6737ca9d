"""Carrying out a plan: in the memories, and then in all that the sessions keep."""

import contextlib
import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from xiaoman_memory import inbox, lines, memories, values
from xiaoman_memory.database import Connection, connect
from xiaoman_memory.errors import explained
from xiaoman_memory.forgetting import echoes
from xiaoman_memory.forgetting.plan import Plan
from xiaoman_memory.forgetting.traces import GONE, Traces, without_sentences
from xiaoman_memory.records import FACTS, Kind, Memory
from xiaoman_memory.sessions import OWNER

UNFINISHED = "memory.forgetting"


def erase(db: Connection, plan: Plan) -> None:
    traces = plan.traces
    touched = [*plan.facts, *plan.lines]
    turns = _turns_that_used(db, touched)
    for fact in plan.facts:
        rewrite(db, fact, GONE)
    for line, left in plan.lines.items():
        traces.add_phrase(line.text)
        rewrite(db, line, left)
        if line.message:
            db.execute("UPDATE messages SET text = ? WHERE id = ?", (left, line.message))
            if line.kind is Kind.SAID:
                turns.setdefault(line.audience, set()).add(line.message)
    for session in {traces.audience, *turns}:  # a shared fact was used in other sessions too
        _erase_echoes(db, session, traces, turns.get(session, set()))
        if is_answering(db, session):
            _again_after_the_turn(db, session, traces)


def finish(db: Connection, session: str) -> None:
    """Erase what a turn that was under way has written since, from its copy of the history."""
    for traces in _unfinished(db, session):
        _erase_echoes(db, session, traces, set())
        values.remove(db, UNFINISHED, session)


def empty_the_log(path: Path) -> None:
    """Until a checkpoint, the file and its write-ahead log keep the pages as they were."""
    with explained(path), contextlib.closing(connect(path)) as db:
        db.pragma("wal_checkpoint", "truncate")


def is_answering(db: Connection, session: str) -> bool:
    return any(row.state in ("waiting", "taken") for row in inbox.open_in(db, session))


def rewrite(db: Connection, memory: Memory, text: str) -> None:
    memories.bar(db, memory)
    if text == GONE:
        memories.remove(db, memory)
    else:
        memories.update(db, replace(memory, text=text))


def _erase_echoes(db: Connection, session: str, traces: Traces, turns: set[int]) -> None:
    while lines.index(db, session):
        pass
    _from_memories(db, session, traces)
    for uid, left in echoes.from_transcript(db, session, traces, turns):
        for copy in memories.named(db, uid):
            if copy.message and copy.text != left:
                rewrite(db, copy, left)
    echoes.from_checkpoint(db, session, traces)
    echoes.from_mail(db, session, traces)
    echoes.from_finished_reminders(db, session, traces)
    if session == OWNER:  # no other session has tools
        echoes.from_audit(db, traces)
        echoes.from_remarks(db, traces)


def _from_memories(db: Connection, session: str, traces: Traces) -> None:
    for memory in _mentions(db, session, traces):
        if memory.kind in FACTS:
            if traces.gives_away(memory.quote):
                memories.update(db, replace(memory, quote=GONE))
        elif memory.at.timestamp() >= traces.since:
            left = without_sentences(memory.text, traces.hints)
            if left != memory.text:
                traces.add_phrase(memory.text)
                rewrite(db, memory, left)


def _mentions(db: Connection, audience: str, traces: Traces) -> list[Memory]:
    """The memories that hold any term of the traces, other than people's own lines."""
    if not traces.terms:
        return []
    query = " OR ".join(f'"{term}"' for term in traces.terms)
    condition = """
        row IN (SELECT rowid FROM memory_words(?)) AND +audience = ? AND +kind != 'said'
        ORDER BY row
    """
    return memories.where(db, condition, query, audience)


def _turns_that_used(db: Connection, used: list[Memory]) -> dict[str, set[int]]:
    sql = "SELECT session, after FROM recalls WHERE row IN (SELECT value FROM json_each(?))"
    turns: dict[str, set[int]] = {}
    for session, row in db.execute(sql, (json.dumps([memory.row for memory in used]),)):
        turns.setdefault(session, set()).add(row)
    return turns


def _again_after_the_turn(db: Connection, session: str, traces: Traces) -> None:
    later = [*_unfinished(db, session), traces]
    values.put(db, UNFINISHED, session, _later().dump_json(later).decode())


def _unfinished(db: Connection, session: str) -> list[Traces]:
    stored = values.get(db, UNFINISHED, session)
    return _later().validate_json(stored) if stored else []


@cache
def _later() -> TypeAdapter[list[Traces]]:
    return TypeAdapter(list[Traces])
