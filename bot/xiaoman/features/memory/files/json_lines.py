"""JSON lines: plain history, our own exports, and SillyTavern's chat logs."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from xiaoman.errors import UserError
from xiaoman.features.memory.files.times import read_time
from xiaoman.i18n.typos import typo_in_json
from xiaoman_harness.messages import Json, well_formed
from xiaoman_memory.lines import origin_of
from xiaoman_memory.records import FACTS, Kind, Memory, Section, Yearly
from xiaoman_memory.sessions import OWNER

LONGEST_LINE = 1_000_000
NOT_AN_OBJECT = "it is not one whole JSON object, as each line must be"
NAMES = {"at": "time", "thread": "session"}  # where a file's name for a field is not ours
LOCAL = ("row", "message")  # these mean nothing in another database
TIMES = ("at", "until", "expires_at", "follow_up_at", "used_at")
TEXTS = ("id", "text", "speaker", "thread")
HER_SECTIONS = (Section.PROMISE, Section.HERSELF)
DEFAULTS = {field.name: field.default for field in fields(Memory) if field.name not in LOCAL}
FIELDS = {NAMES.get(name, name): name for name in DEFAULTS}
_MEMORY = TypeAdapter(Memory)


def objects(path: Path) -> Iterator[tuple[int, Json]]:
    """Each line's number and object, with its keys in lower case and its nulls left out."""
    for number, line in _numbered_lines(path):
        if not line.strip():
            continue
        try:
            found = json.loads(line)
        except json.JSONDecodeError as error:
            raise bad_line(path, number, typo_in_json(error) or NOT_AN_OBJECT) from None
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise bad_line(path, number, NOT_AN_OBJECT)
        yield number, {key.strip().lower(): v for key, v in found.items() if v is not None}


def _numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Years of chat need not fit in memory, and the format allows UTF-8 alone."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise bad_line(path, number, f"it has over {LONGEST_LINE:,} characters")
                yield number, line
    except UnicodeDecodeError:
        raise UserError(f"{path.name} is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def bad_line(path: Path, number: int, cause: object) -> UserError:
    return UserError(f"{path.name}, line {number}: {cause}. Fix the line and try again.")


def read(path: Path, zone: tzinfo, audience: str) -> Iterator[Memory]:
    for number, row in objects(path):
        if "chat_metadata" in row or "character_name" in row or row.get("is_system"):
            continue  # SillyTavern's header, its notices, and messages that the user hid
        try:
            memory = _memory(_from_tavern(row, path) if "mes" in row else row, zone, audience)
        except ValidationError as error:
            problem = error.errors()[0]
            raise bad_line(path, number, f'"{problem["loc"][0]}": {problem["msg"]}') from None
        except ValueError as error:
            raise bad_line(path, number, error) from None
        if memory.text.strip():
            yield memory


def row_of(memory: Memory) -> Json:
    return {
        NAMES.get(name, name): _for_json(value)
        for name, default in DEFAULTS.items()
        if (value := getattr(memory, name)) != default or name == "speaker"
    }


def _for_json(value: object) -> object:
    if isinstance(value, Yearly):
        return asdict(value)
    return value.isoformat() if isinstance(value, datetime) else value


def id_from(*parts: object) -> str:
    """For what has no id of its own: the same each time that it is imported."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:10]


def _from_tavern(row: Json, path: Path) -> Json:
    return {
        "text": row["mes"],
        "speaker": row.get("name", ""),
        "kind": Kind.SAID if row.get("is_user") else Kind.REPLY,
        "channel": "sillytavern",
        "session": path.stem,
    } | ({"time": row["send_date"]} if "send_date" in row else {})


def _memory(row: Json, zone: tzinfo, audience: str) -> Memory:
    given: dict[str, Any] = {"audience": well_formed(audience), "kind": Kind.SAID}
    given |= {FIELDS[key]: _well_formed(value) for key, value in row.items() if key in FIELDS}
    for name in ("text", "at"):
        if name not in given:
            raise ValueError(f'it has no "{NAMES.get(name, name)}"')
    try:
        given |= {name: read_time(given[name], zone) for name in TIMES if name in given}
    except ValueError as error:
        raise ValueError(f"{error}; write it as 2026-03-01T09:30:00+08:00") from None
    given |= {name: str(given[name]) for name in TEXTS if type(given.get(name)) in (int, float)}
    if "id" not in given:
        given["id"] = id_from(given["at"], given.get("speaker"), given["text"])
    if isinstance(given.get("cues"), str):
        given["cues"] = given["cues"].splitlines()
    memory = _MEMORY.validate_python(given)
    is_hers = memory.kind in (Kind.REPLY, Kind.EPISODE) or memory.section in HER_SECTIONS
    origin = memory.origin if "origin" in given else origin_of(memory.audience, is_hers)
    cues = tuple(filter(None, map(str.strip, memory.cues))) if memory.kind in FACTS else ()
    if memory.shared and (memory.audience != OWNER or memory.kind not in FACTS):
        raise ValueError("only a fact of the owner's can be shared")
    is_final = (origin, cues) == (memory.origin, memory.cues)  # a copy takes a fifth of the time
    return memory if is_final else replace(memory, origin=origin, cues=cues)


def _well_formed(value: object) -> object:
    if isinstance(value, list):
        return [well_formed(item) if isinstance(item, str) else item for item in value]
    return well_formed(value) if isinstance(value, str) else value
