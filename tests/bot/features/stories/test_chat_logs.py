import asyncio
import json
import time
from datetime import UTC
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.cards import card, saved
from support.forgetting import files_that_hold
from support.service import xiaoman
from xiaoman.character import library
from xiaoman.errors import UserError
from xiaoman.features.memory.files.times import read_time
from xiaoman.features.stories import chat_log, importing
from xiaoman.home.database import database_of
from xiaoman_memory import lines, stories, story_lines, transcript, unread

HERONS = "SELECT count(*) FROM messages WHERE text LIKE 'Heron%'"
SENT = "June 1, 2024 3:04pm"
LOG = [
    {"user_name": "unused", "character_name": "unused", "chat_metadata": {"note_prompt": "Rain."}},
    {"name": "Mira", "is_user": False, "send_date": SENT, "mes": "Who goes there?"},
    {"name": "Rowan", "is_user": True, "send_date": SENT, "mes": "A friend\u2028of 林晚."},
    {"name": "System", "is_system": True, "send_date": SENT, "mes": "A hidden notice."},
    {"name": "Mira", "mes": "Come up.", "swipes": ["Go away.", "Come up."], "swipe_id": 1},
]


def as_file(rows):
    return "\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode("utf-8-sig")


def read(data):
    return chat_log.read(data, time.time(), partial(read_time, zone=UTC), "en")


async def test_a_chat_from_sillytavern_goes_on_here_and_exports_again(her, vendor):
    await her.start()
    await her.service.database.write(library.add, library.read_file(saved(card()), "en"))
    code, out, _ = await xiaoman("story", "import", saved(as_file(LOG), "chat.jsonl"), "--json")
    assert (code, json.loads(out)) == (0, {"id": 1, "messages": 3, "hidden": 1})

    assert (await her.ask("/story Mira")).startswith("Come up.")
    assert await her.ask("/retry") == "ok"
    prompt = next(each for each in reversed(vendor.requests) if not each.wants_json).text
    assert all(word in prompt for word in ("lighthouse", "Rowan", "Rain.", "Who goes there?"))
    assert "Come up" not in prompt

    assert (await xiaoman("story", "export", 1, "out.jsonl"))[0] == 0
    again = read(Path("out.jsonl").read_bytes())
    assert (again.story.card, again.story.persona_name, again.story.note) == (
        "Mira",
        "Rowan",
        "Rain.",
    )
    assert [(line.text, list(line.tried)) for line in again.lines] == [
        ("Who goes there?", []),
        ("A friend\u2028of 林晚.", []),
        ("ok", ["Go away.", "Come up.", "ok"]),
    ]


def long_log():
    return read(as_file([{"mes": f"Heron {n}.", "is_user": n % 2} for n in range(450)]))


async def test_a_long_log_is_stored_in_order_and_only_its_end_is_in_the_prompt(
    database, monkeypatch
):
    monkeypatch.setattr(importing, "SUMMARISED_TOKENS", 30)

    story, _ = await importing.store(database, log := long_log(), None, "en")

    stored = await database.read(story_lines.of, story)
    assert [line.text for line in stored] == [line.text for line in log.lines]
    live = await database.read(transcript.live, story.key)
    assert 5 < len(live) < 20
    assert live[-1].text == "Heron 449."
    assert len(await database.read(unread.next_lines, story.key, 450)) == len(live)


async def test_half_an_import_is_never_shown_and_the_next_start_deletes_it(her, monkeypatch):
    halfway, restarted = asyncio.Event(), asyncio.Event()
    her.home.create()
    async with database_of(her.home) as database:
        write = database.write

        async def stalling(change, *arguments):
            result = await write(change, *arguments)
            if change is story_lines.add_imported:
                halfway.set()
                await restarted.wait()
            return result

        monkeypatch.setattr(database, "write", stalling)
        storing = asyncio.create_task(importing.store(database, long_log(), None, "en"))
        await halfway.wait()
        assert files_that_hold("Heron", her.home)
        assert await database.read(stories.listing) == await database.read(lines.sessions) == []

        await her.start()
        await her.ask("/story")
        restarted.set()

        with pytest.raises(UserError, match="Import it again"):
            await storing
        assert not await database.read(lambda db: db.execute(HERONS).get)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no messages"),
        (as_file(LOG)[:-9], "Line 5 is not"),
        (as_file([LOG[0], {"text": "hi"}]), "Line 2: `mes`"),
        (as_file([{"mes": ["hi"]}]), "Line 1: `mes`"),
        ("你好".encode("gbk"), "not UTF-8"),
        (b"\n" * 60_000, "50,000 messages"),
    ],
    ids=range(6),
)
def test_a_bad_log_is_refused_with_its_cause(data, cause):
    with pytest.raises(UserError, match=cause):
        read(data)


@settings(max_examples=40)
@given(st.lists(st.sampled_from([SENT, "", "2150-01-01", 1e9, "soon"]), min_size=1, max_size=6))
def test_lines_keep_their_order_and_lie_in_the_past_whatever_their_dates(dates):
    times = [x.at for x in read(as_file([{"mes": "hi", "send_date": x} for x in dates])).lines]
    assert times == sorted(set(times))
    assert times[-1] < time.time()
