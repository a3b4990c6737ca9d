"""Where a session repeats what it was told: replies, notes, tool calls, its digest and its mail."""

import json
from collections.abc import Callable
from typing import Any

from xiaoman_memory.database import Connection
from xiaoman_memory.forgetting.traces import GONE, Traces, without_lines, without_sentences

MOST_NEEDLES = 200
PROSE = {"summary", "constraints", "settled", "text", "options", "arguments"}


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
        is_trace = traces.hints if at >= traces.since else traces.states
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
    for columns in list(db.execute(sql, (session,))):
        kept = [_dumped(_prose(json.loads(column), traces.hints)) for column in columns]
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
    likely, needles = _holds_a_term(traces, "text")
    chats = "(channel, chat) IN (SELECT channel, chat FROM inbox WHERE session = ?)"
    for table, own in (("outbox", f"state != 'pending' AND {chats}"), ("asides", "session = ?")):
        sql = f"SELECT id, text FROM {table} WHERE {likely} AND at >= ? AND {own}"
        for row, text in list(db.execute(sql, (*needles, traces.since, session))):
            left = without_sentences(text, traces.hints)
            db.execute(f"UPDATE {table} SET text = ? WHERE id = ?", (left, row))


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
    """A quick condition that lets few rows through. A stem's last letter may not be the word's."""
    starts = {term[:-1] if len(term) > 3 else term for term in traces.terms}
    needles = [f"%{start}%" for start in sorted(starts, key=len, reverse=True)[:MOST_NEEDLES]]
    return f"({' OR '.join([f'{column} LIKE ?'] * len(needles)) or 0})", needles


def _dumped(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
