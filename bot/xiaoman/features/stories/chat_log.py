"""SillyTavern's chat logs: JSON lines, with a header and then one message on each."""

import contextlib
import io
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, ValidationError

from xiaoman.character.fields import as_name
from xiaoman.errors import UserError
from xiaoman.features.stories.service import LONGEST_NAME, name_of
from xiaoman.i18n import Language, say
from xiaoman_harness.messages import Json, well_formed
from xiaoman_memory import story_lines
from xiaoman_memory.database import Connection
from xiaoman_memory.stories import NOTE_DEPTH, Story
from xiaoman_memory.story_lines import Line
from xiaoman_memory.words import bare

MOST_MEGABYTES, MOST_MESSAGES = 50, 50_000
NO_NAMES = ("", "unused", "you", "user")
SECONDS_AT_ONCE = 0.001
STEP = 0.001  # seconds: a log's times are to the minute, and a window orders by time


class Metadata(BaseModel):
    """What a log's header says of the chat."""

    note_prompt: str | None = None
    note_depth: int | None = None
    xiaoman_persona: str | None = None


class Row(BaseModel):
    """One line of a log: the header, or a message."""

    user_name: str = ""
    character_name: str = ""
    chat_metadata: Metadata | None = None
    name: str = ""
    mes: str | None = None
    is_user: bool = False
    is_system: bool = False
    send_date: str | float = ""
    swipes: tuple[str | None, ...] = ()
    swipe_id: int = -1


@dataclass(frozen=True)
class ChatLog:
    """A log that was read, and is ready to be stored."""

    story: Story
    lines: list[Line]
    hidden: int
    """Messages that SillyTavern kept out of its prompt. They are left out."""


def read(
    data: bytes,
    now: float,
    read_time: Callable[[object], datetime],
    language: Language,
    paced: Callable[[Iterable[Row]], Iterator[Row]] = iter,
) -> ChatLog:
    rows = list(paced(_rows(data, language)))
    said = [row for row in rows if row.mes and row.mes.strip()]
    shown = [row for row in said if not row.is_system]
    if not shown:
        raise UserError(say(language, "stories.log_empty"))
    header, about = rows[0], rows[0].chat_metadata or Metadata()
    speakers = Counter(row.name for row in shown if not row.is_user)
    card = _first_name(header.character_name, *(name for name, _ in speakers.most_common()))
    user = _first_name(header.user_name, *(row.name for row in shown if row.is_user))
    depth = NOTE_DEPTH if about.note_depth is None else min(max(about.note_depth, 0), 1000)
    persona, note = (well_formed(x or "") for x in (about.xiaoman_persona, about.note_prompt))
    is_one_of_many = len(set(map(bare, speakers))) > 1
    lines, at = [], 0.0
    for number, row in enumerate(paced(shown)):
        with contextlib.suppress(ValueError):  # the order is what matters
            at = max(at, read_time(row.send_date).timestamp())
        at = min((at or now) + STEP, now - (len(shown) - number) * STEP)
        lines.append(_line(row, at, is_one_of_many))
    story = Story(card, now, user[:LONGEST_NAME], persona, note, depth)
    return ChatLog(story, lines, len(said) - len(shown))


def with_pauses(rows: Iterable[Row]) -> Iterator[Row]:
    """For a thread of the service. Without them, each SQL step of a turn waits 5 ms for the GIL."""
    resumed = time.perf_counter()
    for row in rows:
        yield row
        if time.perf_counter() - resumed > SECONDS_AT_ONCE:
            time.sleep(SECONDS_AT_ONCE)
            resumed = time.perf_counter()


def write(db: Connection, story: Story, language: Language) -> bytes:
    her, user = name_of(story, language), story.persona_name or "User"
    lines = story_lines.of(db, story)
    about = Metadata(
        note_prompt=story.note, note_depth=story.note_depth, xiaoman_persona=story.persona
    )
    began = datetime.fromtimestamp(lines[0].at if lines else story.at, UTC)
    header = {"user_name": user, "character_name": her, "chat_metadata": about.model_dump()}
    rows = [header | {"create_date": f"{began:%Y-%m-%d@%Hh%Mm%Ss}"}]
    rows += [_row(line, her if line.is_hers else user) for line in lines]
    return "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode() + b"\n"


def _rows(data: bytes, language: Language) -> Iterator[Row]:
    if len(data) > MOST_MEGABYTES * 2**20 or max(map(data.count, b"\r\n")) > MOST_MESSAGES + 1:
        limits = {"megabytes": MOST_MEGABYTES, "messages": MOST_MESSAGES}
        raise UserError(say(language, "stories.log_too_large", **limits))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(say(language, "stories.log_not_utf8")) from None
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            given = {k.strip().lower(): v for k, v in json.loads(line).items() if v is not None}
            row = Row.model_validate(given)
        except ValidationError as error:
            field = error.errors()[0]["loc"][0]
            problem = say(language, "stories.log_bad_field", number=number, field=field)
            raise UserError(problem) from None
        except (ValueError, AttributeError, RecursionError):
            raise UserError(say(language, "stories.log_bad_line", number=number)) from None
        if row.mes is None and not (row.chat_metadata or row.user_name or row.character_name):
            raise UserError(say(language, "stories.log_bad_field", number=number, field="mes"))
        yield row


def _first_name(*names: str) -> str:
    """Newer logs have "unused" in their header."""
    found = (as_name(well_formed(name)) for name in names)
    return next((name for name in found if name.lower() not in NO_NAMES), "")


def _line(row: Row, at: float, is_one_of_many: bool) -> Line:
    if row.is_user:
        return Line(False, well_formed(row.mes or "").strip(), at)
    speaker = f"{row.name}: " if is_one_of_many and row.name else ""
    swipes = [row.mes if n == row.swipe_id else x for n, x in enumerate(row.swipes)]
    text, *tried = (well_formed(speaker + x.strip()) for x in (row.mes, *swipes) if x and x.strip())
    return Line(True, text, at, tried if tried[1:] else ())


def _row(line: Line, name: str) -> Json:
    sent = datetime.fromtimestamp(line.at, UTC).isoformat(timespec="seconds")
    row: Json = {"name": name, "is_user": not line.is_hers, "is_system": False}
    row |= {"send_date": sent, "mes": line.text, "extra": {}}
    if line.tried:
        row |= {"swipes": list(line.tried), "swipe_id": line.tried.index(line.text)}
        row["swipe_info"] = [{"send_date": sent, "extra": {}}] * len(line.tried)
    return row
