"""Every table that can hold what was said. A new table is one more entry in one of these lists."""

from collections.abc import Callable
from dataclasses import dataclass

from xiaoman_memory import spaces
from xiaoman_memory.forgetting import rows
from xiaoman_memory.forgetting.rows import Redact, Row
from xiaoman_memory.records import FACTS
from xiaoman_memory.sessions import OWNER

COPY = ""
"""The kind of a row that only repeats a message, which is counted itself."""


@dataclass(frozen=True)
class TableRule:
    """How `/forget` searches and changes one table."""

    name: str
    columns: str
    """The names of those with text. Only rows in which it may occur are read."""
    redact: Redact | None
    """With none, the one column has a file's bytes, and the row goes if they hold it."""
    kind: str | Callable[[Row, Row | None], str] = "records"
    """What the owner is told that it is: the phrase `memory.count_KIND`."""
    session: str = f"'{OWNER}'"
    """SQL for the session that a row belongs to."""
    also: str = "0"
    """SQL for more rows to read. It may use the JSON lists that `edits._select` names."""
    only: str = "1"
    only_copy: str = "NULL"
    """SQL for the name of what may be lost with this row. It then goes only on a yes."""
    of_work: bool = False
    """A turn under way may depend on it, so it changes between turns."""


def _message(row: Row, changed: Row | None) -> str:
    if row["role"] == "tool" or spaces.job_in(row["session"]) or "text" not in (changed or ()):
        return "records"
    return "said" if row["role"] == "user" else "replies"


def _memory(row: Row, changed: Row | None) -> str:
    if row["kind"] in FACTS:
        return "records" if changed else "facts"
    if row["message"]:
        return COPY
    if changed and "text" not in changed:
        return "records"
    return {"said": "said", "episode": "episodes"}.get(row["kind"], "replies")


def _received(row: Row, _: Row | None) -> str:
    is_in_transcript = row["state"] in ("taken", "done") and not row["text"].startswith(("/", "／"))
    return COPY if is_in_transcript else "records"


def _reminder(row: Row, changed: Row | None) -> str:
    return "records" if row["due"] is None else "reminders" if changed else "tasks"


def _among(value: str, name: str) -> str:
    return f"{value} IN (SELECT value FROM json_each(:{name}))"


AT_ITS_TIME = _among("CAST(at AS INTEGER)", "seconds")
# A chat from which nothing has come is one of the owner's, where she has spoken first.
SESSION_OF_CHAT = f"""coalesce(
    (SELECT session FROM inbox WHERE channel = outbox.channel AND chat = outbox.chat
     AND session NOT GLOB '{spaces.STORY}*'), '{OWNER}')"""
NEEDED_FOR_ROLLBACK = """(
    SELECT name FROM file_changes WHERE id = change
    AND task IN (SELECT CAST(asker AS TEXT) FROM code_tasks WHERE state = 'open'))"""

MESSAGES = TableRule(
    "messages",
    "text extras speaker",
    rows.message,
    _message,
    session="session",
    also=f"""{_among("uid", "ids")} OR {_among("uid", "whole")}
             OR (session GLOB '{spaces.JOB}*' AND {AT_ITS_TIME})""",
)
SESSIONS = TableRule("sessions", "state digest", rows.session, session="key", also="1")
TABLES = (
    TableRule(  # first, so that nothing more of it is sent
        "outbox",
        "text extras error",
        rows.queued,
        lambda row, _: "unsent" if row["state"] == "pending" else COPY,
        session=SESSION_OF_CHAT,
        also=f"{AT_ITS_TIME} OR state = 'pending'",
    ),
    TableRule(
        "memories",
        "text quote about cues speaker channel thread",
        rows.memory,
        _memory,
        session="audience",
        also=_among("id", "ids"),
    ),
    MESSAGES,
    SESSIONS,
    TableRule(
        "inbox",
        "text extras sender_name",
        rows.received,
        _received,
        session="session",
        also=AT_ITS_TIME,
        only="state != 'command'",  # one that is running, such as this `/forget`, may run again
    ),
    TableRule("asides", "text note", rows.aside, "replies", session="session"),
    TableRule("jobs", "title", rows.blanked("title")),
    TableRule(
        "stories",
        "persona_name persona note",
        rows.without_sentences("persona_name", "persona", "note"),
        session="key",
    ),
    TableRule(
        "alternatives",
        "text",
        rows.alternative,
        session="(SELECT session FROM messages WHERE id = place)",
        also="1",
    ),
    TableRule("remarks", "text", rows.remark, also=_among("file", "media")),
    TableRule(
        "reminders",
        "text words message watch",
        rows.reminder,
        _reminder,
        "session",
        also=_among("key", "whole"),
    ),
    TableRule("check_ins", "proposal", rows.check_in),
    TableRule("audit", "target", rows.blanked("target")),
    TableRule("exercises", "topic question answer source", rows.exercise, "exercises"),
    # An undo copy goes whole: an edited one would later be written into the owner's file.
    TableRule("old_files", "data", None, "undo", only_copy=NEEDED_FOR_ROLLBACK, of_work=True),
    TableRule("file_changes", "name", rows.deleted("name"), "undo", of_work=True),
    TableRule("code_tasks", "record", rows.code_task, of_work=True),
    TableRule("witness", "line", rows.blanked("line"), of_work=True),
)

SET_UP_BY_THE_OWNER = {
    "characters": "SELECT name, document FROM characters",
    "sessions": "SELECT workspace, workspace FROM sessions WHERE workspace IS NOT NULL",
    "code_tasks": "SELECT DISTINCT folder, folder FROM code_tasks",
}
"""The name and text of what stays as it is. The owner is told if it holds the words."""

INDEXES = {
    *("memory_words", "memory_vectors", "sign_blocks"),
    *("vault_words", "vault_notes", "vault_sections"),
}
"""They follow `memories`, or are purged at the end."""

WITHOUT_WORDS = {
    "episode_sources",
    *("usage", "reply_times", "keyed_values", "shelves", "sittings", "recalls", "forgotten"),
    *("lore_states", "exercise_marks", "cue_requests", "chat_characters", "card_files"),
}
