"""What is left of a row of each kind. A function returns the changed columns, or None to delete."""

import json
from collections.abc import Callable, Collection
from typing import Any

from xiaoman_memory import memories, spaces
from xiaoman_memory.forgetting.traces import Traces, second_of
from xiaoman_memory.records import FACTS
from xiaoman_memory.words import GONE

Row = dict[str, Any]
Redact = Callable[[Row, Traces], Row | None]

# Keys of stored JSON whose values are ids or names that the program must read back.
OF_A_CALL = {"id", "name", "call_id", "outcome"}
OF_A_RUN = {*OF_A_CALL, "opening", "running", "approved", "granted", "status"}
OF_A_MESSAGE = {"kind", "mode", "tools", "via", "consent", "prefer", "spoken", "voice_codec"}
OF_A_TASK = {
    *("folder", "state", "verdict", "outcome", "reason", "doubt", "signals", "tree"),
    *("sent_back_by", "writer", "unpatched"),
}
BY_PATH = {"strays", "overwritten", "unpatched"}
SECONDS_UNTIL_STORED = 3  # a reply's rows in the outbox are made just before its message


def deleted(*columns: str) -> Redact:
    return lambda row, traces: None if any(traces.is_in(row[name]) for name in columns) else {}


def blanked(*columns: str) -> Redact:
    return lambda row, traces: {name: GONE for name in columns if traces.is_in(row[name])}


def without_sentences(*columns: str) -> Redact:
    return lambda row, traces: {name: traces.without(row[name]) for name in columns}


def alternative(row: Row, traces: Traces) -> Row | None:
    """It goes whole, also if it only answers a message that loses a sentence."""
    return None if row["place"] in traces.messages or traces.is_in(row["text"]) else {}


def message(row: Row, traces: Traces) -> Row:
    text, extras = row["text"], json.loads(row["extras"])
    recalled = traces.going(f"note {row['uid']}")
    going, goes_whole = set(traces.going(row["uid"])), row["uid"] in traces.whole
    if spaces.job_in(row["session"]):  # a line that it shares with the conversation has its time
        going.update(traces.going(second_of(row["at"])))
    if row["role"] == "tool":  # with a gap, or she might write a file back without these lines
        text = GONE if goes_whole else traces.without_lines(text, recalled, GONE)
        if "images" not in extras:
            return {"text": text}
        extras["images"] = _pictures_left(extras, text != row["text"], traces)
        return {"text": text, "extras": _json(row["extras"], extras)}
    if row["role"] == "assistant":
        text = traces.without(text, going)
        extras |= traces.without_in_json({"calls": extras.get("calls")}, OF_A_CALL)
        if goes_whole:
            extras["calls"] = [call | {"arguments": "{}"} for call in extras["calls"]]
        thought = extras.get("reasoning")
        if thought and (goes_whole or text != row["text"] or traces.is_in(json.dumps(thought))):
            # Some vendors want a thought beside each call, and a signed one cannot be edited.
            extras["reasoning"] = {"model": thought["model"], "text": thought.get("text") and GONE}
    else:
        if _is_theirs(row["session"], traces):
            text = traces.without(text, going)
        extras["note"] = traces.without_lines(extras.get("note", ""), recalled)
        extras["images"] = _pictures_left(extras, text != row["text"] and text == GONE, traces)
    extras = {key: value for key, value in extras.items() if value}
    return {"text": text, "extras": _json(row["extras"], extras), **_names(row, traces, "speaker")}


def memory(row: Row, traces: Traces) -> Row | None:
    text, about = row["text"], row["about"]
    if row["kind"] in FACTS:
        is_named = traces.by_words and traces.names(f"{text} {about}")
        if (is_named and _is_theirs(row["audience"], traces)) or (row["id"], text) in traces.facts:
            return None
    elif row["kind"] != "said" or _is_theirs(row["audience"], traces):
        text = traces.without(text, traces.going(row["id"]))
        if text == GONE != row["text"]:
            return None
    quote = traces.without(row["quote"])
    changed = {"text": text, "quote": quote, **_names(row, traces, "speaker", "channel", "thread")}
    if cues := row.get("cues", ""):
        cues = changed["cues"] = "\n".join(x for x in cues.split("\n") if not traces.names(x))
    if (text, quote, cues) != (row["text"], row["quote"], row.get("cues", "")):
        changed["terms"] = memories.terms_of(text, quote, about, row["shared"], cues)
    return changed


def session(row: Row, traces: Traces) -> Row:
    state, digest = json.loads(row["state"]), json.loads(row["digest"])
    # An edited call would not be the one that the owner was asked about, so it lapses.
    approvals = {"pending": state.get("pending"), "question": state.get("question") or {}}
    approvals["question"] = approvals["question"].get("approval")
    for name, approval in approvals.items():
        if traces.without_in_json(approval, {*OF_A_CALL, "risk", "reason", "code"}) != approval:
            state[name] = None
    for part in () if spaces.job_in(row["key"]) else (state, digest):
        calls = part.get("settled")  # copies, which do not say for which message they were made
        if calls and (traces.member or traces.whole or any(map(traces.is_in, calls))):
            part["settled"] = []
    quoted = {each for key, going in traces.sentences.items() if key[0] == "@" for each in going}
    state = traces.without_in_json(state, {*OF_A_RUN, "pending", "approval"})
    digest = traces.without_in_json(digest, OF_A_RUN, quoted - {""})
    return {"state": _json(row["state"], state), "digest": _json(row["digest"], digest)}


def received(row: Row, traces: Traces) -> Row:
    text, extras = row["text"], json.loads(row["extras"])
    if _is_theirs(row["session"], traces):
        text = traces.without(text, traces.going(second_of(row["at"])))
    if "images" in extras:
        extras["images"] = _pictures_left(extras, text != row["text"] and text == GONE, traces)
    keep = OF_A_MESSAGE if row["state"] == "done" else {*OF_A_MESSAGE, "workspace"}
    extras = _json(row["extras"], traces.without_in_json(extras, {*keep, "images"}))
    return {"text": text, "extras": extras, **_names(row, traces, "sender_name")}


def queued(row: Row, traces: Traces) -> Row | None:
    seconds = (second_of(row["at"] + later) for later in range(SECONDS_UNTIL_STORED))
    text = traces.without(row["text"], set().union(*map(traces.going, seconds)))
    extras = json.loads(row["extras"])
    is_empty = text == GONE != row["text"] or extras.get("file") in traces.media
    if is_empty and row["state"] == "pending":
        return None
    if traces.is_in(json.dumps(extras.get("buttons"), ensure_ascii=False)):
        del extras["buttons"]  # an edited one would say something else for the owner
    extras = traces.without_in_json(extras, {"prefer", "draft", "refused"})
    error = traces.without(row["error"])
    return {"text": text, "extras": _json(row["extras"], extras), "error": error}


def aside(row: Row, traces: Traces) -> Row:
    note = row.get("note")  # a database that a restore set aside may lack the column
    return {"text": traces.without(row["text"])} | ({"note": traces.without(note)} if note else {})


def remark(row: Row, traces: Traces) -> Row | None:
    """One goes whole: it may be a diff, or a file's name."""
    return None if traces.is_in(row["text"]) or row["file"] in traces.media else {}


def reminder(row: Row, traces: Traces) -> Row | None:
    """One that is still due keeps its time. A task would act on what is left, so it goes."""
    if row["key"] in traces.whole:
        return None
    if not any(traces.is_in(row[name]) for name in ("text", "words", "message", "watch")):
        return {}
    if row["due"] is None or row["mode"]:
        return None
    return {name: traces.masked(row[name]) for name in ("text", "words")} | {"message": ""}


def check_in(row: Row, traces: Traces) -> Row:
    proposal = json.loads(row["proposal"])
    is_clean = traces.without_in_json(proposal, OF_A_MESSAGE) == proposal
    return {} if is_clean else {"proposal": "null"}


def code_task(row: Row, traces: Traces) -> Row:
    """Each string goes whole, since part of a command is another command."""
    record = traces.without_in_json(json.loads(row["record"]), OF_A_TASK, whole=True)
    for name in BY_PATH & record.keys():
        record[name] = {path: x for path, x in record[name].items() if not traces.is_in(path)}
    return {"record": _json(row["record"], record)}


def exercise(row: Row, traces: Traces) -> Row:
    """It keeps its schedule, as one that has left the vault does."""
    columns = ("topic", "question", "answer", "source")
    if not any(traces.is_in(row[name]) for name in columns):
        return {}
    return {**dict.fromkeys(columns, GONE), "present": 0}


def _pictures_left(extras: Row, with_message: bool, traces: Traces) -> Collection[str]:
    return [path for path in extras.get("images", ()) if not (with_message or traces.names(path))]


def _names(row: Row, traces: Traces, *columns: str) -> Row:
    return {name: GONE for name in columns if traces.names(row[name])}


def _json(stored: str, value: object) -> str:
    return stored if json.loads(stored) == value else json.dumps(value, ensure_ascii=False)


def _is_theirs(space: str, traces: Traces) -> bool:
    """Whether the people who wrote there are the ones whose words are being forgotten."""
    audience = spaces.audience_of(space)
    return traces.audience in (audience, spaces.chat_of(audience))
