"""Where a session repeats what it was told: its transcript, its digest, its mail and its logs."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.traces import GONE, Traces, without_lines, without_sentences
from xiaoman_memory.sessions import OWNER

# The keys that hold words, rather than ids or names, in the JSON that a session keeps.
PROSE = {
    *("summary", "constraints", "settled", "text", "options", "arguments"),  # a checkpoint's
    *("task", "notes", "files"),  # an inbox row's: the last two hold attached commands and output
}


def from_transcript(
    db: Connection, session: str, traces: Traces, turns: set[int]
) -> list[tuple[str, str]]:
    """Rewrite the messages, and return the uid and new text of each whose text has changed.

    Her whole answer goes in `turns`, where she had the thing before her and may have reworded it.
    """
    answers = {row for turn in turns for row in _answer_to(db, session, turn)}
    likely, needles = _holds_a_term(traces, "text || extras")
    sql = f"""
        SELECT id, uid, role, text, extras, at FROM messages WHERE session = ?
        AND (state = 'live' OR id IN (SELECT value FROM json_each(?)) OR {likely}) ORDER BY id
    """
    changed = []
    rows = list(db.execute(sql, (session, json.dumps([*answers, *turns]), *needles)))
    for row, uid, role, text, extras, at in rows:
        is_trace = traces.test_for(at)
        fields = json.loads(extras)
        if role == "user":
            left = text
            kept = fields | {"note": without_lines(fields.get("note", ""), is_trace)}
            if text == GONE:
                kept["images"] = []
        elif role == "tool":
            left, kept = without_lines(text, is_trace) or (text and GONE), fields
        else:
            left = text and GONE if row in answers else without_sentences(text, is_trace)
            kept = _her_extras(fields, is_trace, drop_thought=row in answers or left != text)
        if left != text:
            traces.add_phrase(text)  # a later note may have recalled this very message
            changed.append((uid, left))
        if (left, kept := {key: value for key, value in kept.items() if value}) != (text, fields):
            update = "UPDATE messages SET text = ?, extras = ? WHERE id = ?"
            db.execute(update, (left, _dumped(kept), row))
    return changed


def from_checkpoint(db: Connection, session: str, traces: Traces) -> None:
    sql = "SELECT digest, state FROM sessions WHERE key = ?"
    for row in list(db.execute(sql, (session,))):
        digest, state = map(json.loads, row)
        # An edited call would not be the one that the owner was asked about, so it lapses.
        asked = state.get("question") or {}
        for name, approval in (
            ("pending", state.get("pending")),
            ("question", asked.get("approval")),
        ):
            if approval and _prose(approval, traces.hints, within=True) != approval:
                state[name] = None
        kept = [_dumped(_prose(each, traces.hints)) for each in (digest, state)]
        db.execute("UPDATE sessions SET digest = ?, state = ? WHERE key = ?", (*kept, session))


def from_mail(db: Connection, session: str, traces: Traces) -> None:
    """Quoting an old message on its platform would bring these copies back into the prompt."""
    likely, needles = _holds_a_term(traces, "text || extras")
    sql = (
        f"SELECT id, text, extras FROM inbox WHERE session = ? AND state != 'waiting' AND {likely}"
    )
    for row, text, extras in list(db.execute(sql, (session, *needles))):
        kept = without_sentences(text, traces.states), _prose(json.loads(extras), traces.hints)
        update = "UPDATE inbox SET text = ?, extras = ? WHERE id = ?"
        db.execute(update, (kept[0], _dumped(kept[1]), row))
    # A chat from which nothing has come is one of the owner's, where she has spoken first.
    sql = f"""
        SELECT id, text FROM outbox WHERE {likely} AND at >= ? AND state != 'pending'
        AND ? = coalesce(
            (SELECT session FROM inbox WHERE channel = outbox.channel AND chat = outbox.chat), ?
        )
    """
    for row, text in list(db.execute(sql, (*needles, traces.since, session, OWNER))):
        left = without_sentences(text, traces.hints)
        db.execute("UPDATE outbox SET text = ?, extras = '{}' WHERE id = ?", (left, row))
    for row, text in list(db.execute("SELECT id, text FROM asides WHERE session = ?", (session,))):
        left = without_sentences(text, traces.hints)
        db.execute("UPDATE asides SET text = ? WHERE id = ?", (left, row))


def from_audit(db: Connection, traces: Traces) -> None:
    """The record of the call stays, without its target. An address may spell words in escapes."""
    likely, needles = _holds_a_term(traces, "target")
    sql = f"SELECT id, target, at FROM audit WHERE {likely} OR instr(target, '%')"
    for row, target, at in list(db.execute(sql, needles)):
        if traces.test_for(at)(unquote(target)):
            db.execute("UPDATE audit SET target = ? WHERE id = ?", (GONE, row))


def from_remarks(db: Connection, traces: Traces) -> None:
    """One goes whole: it may be a diff, or a file's name."""
    likely, needles = _holds_a_term(traces, "text")
    for row, text, at in list(
        db.execute(f"SELECT id, text, at FROM remarks WHERE {likely}", needles)
    ):
        if traces.test_for(at)(text):
            db.execute("DELETE FROM remarks WHERE id = ?", (row,))


def from_finished_reminders(db: Connection, session: str, traces: Traces) -> None:
    sql = "SELECT id, text FROM reminders WHERE due IS NULL AND session = ?"
    for row, text in list(db.execute(sql, (session,))):
        if traces.hints(text):
            db.execute("DELETE FROM reminders WHERE id = ?", (row,))


def _answer_to(db: Connection, session: str, turn: int) -> list[int]:
    sql = "SELECT id, role FROM messages WHERE session = ? AND id > ? ORDER BY id"
    answer: list[int] = []
    for row, role in db.execute(sql, (session, turn)):
        if role != "user":
            answer.append(row)
        elif answer:
            break
    return answer


def _her_extras(
    fields: dict[str, Any], is_trace: Callable[[str], bool], drop_thought: bool
) -> dict[str, Any]:
    kept = fields | {"calls": _prose(fields.get("calls", []), is_trace)}
    thought = fields.get("reasoning")
    if thought and (drop_thought or is_trace(thought.get("text", ""))):
        # Some vendors want a thought beside each call, and a signed one cannot be edited.
        kept["reasoning"] = {"model": thought["model"], "text": thought.get("text") and GONE}
    return kept


def _prose(node: Any, is_trace: Callable[[str], bool], key: str = "", within: bool = False) -> Any:
    """JSON with the traces taken out of its prose, and its ids and names as they were."""
    if isinstance(node, dict):
        return {name: _prose(value, is_trace, name, within) for name, value in node.items()}
    if isinstance(node, list):
        return [_prose(item, is_trace, key, within) for item in node]
    if not isinstance(node, str) or not (within or key in PROSE):
        return node
    if key != "arguments" or within:
        return without_sentences(node, is_trace)
    try:
        arguments = json.loads(node)
    except ValueError:
        return "{}" if is_trace(node) else node
    kept = _prose(arguments, is_trace, within=True)
    return node if kept == arguments else _dumped(kept)


def _holds_a_term(traces: Traces, column: str) -> tuple[str, list[str]]:
    """A quick condition that lets few rows through."""
    needles = [f"%{needle}%" for needle in traces.needles]
    return f"({' OR '.join([f'{column} LIKE ?'] * len(needles)) or 0})", needles


def _dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
