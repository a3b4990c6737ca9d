import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.remembering import claim
from support.service import xiaoman
from xiaoman.errors import UserError
from xiaoman.features.memory.files import json_lines, transfer
from xiaoman.features.memory.files.times import read_time
from xiaoman_memory import memories
from xiaoman_memory.records import Kind

SHANGHAI = ZoneInfo("Asia/Shanghai")
LINE = {
    "id": "a1",
    "time": "2026-03-01T09:30:00+08:00",
    "speaker": "我",
    "text": "周末带团子去打了疫苗",
}


def jsonl(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


async def imported(database, path):
    await transfer.import_file(database, path, SHANGHAI, "owner")
    return await database.read(memories.after, 0, 1000)


async def test_chinese_is_found_by_words_alone_under_the_files_own_id(tmp_path, monkeypatch):
    monkeypatch.setenv("XIAOMAN_MEMORY__EMBEDDER", "none")
    history = jsonl(
        tmp_path / "h.jsonl", LINE, LINE | {"id": 7, "text": "明天要开会", "session": 2}
    )
    asked = ["疫苗", "团子", "团子什么时候打的疫苗"]
    queries = jsonl(tmp_path / "q.jsonl", *({"id": q, "query": q} for q in asked))

    assert "Imported 2 of 2" in (await xiaoman("memory", "import", history))[1]
    assert "Imported 0 of 2" in (await xiaoman("memory", "import", history))[1]
    _, out, _ = await xiaoman("memory", "search", "--queries", queries, "-k", 1, "--json")

    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["id"], row["hits"][0]["id"]) for row in rows] == [(q, "a1") for q in asked]


async def test_an_export_round_trips_with_every_layer_and_audience(days, qq, tmp_path, database):
    await days.say("I live in Lisbon. My exam is on 9 March.")
    await days.say("We meet at the quarry", user=qq.stranger, group=qq.group)
    await days.pause(
        claim("Lives in Lisbon.", "I live in Lisbon", "profile", about=["Lisbon"], important=True),
        claim("Exam on 9 March.", "My exam", "current", event_at="2026-03-09", yearly="03-09"),
        claim("They meet at the quarry.", "We meet at the quarry"),
    )
    await days.her.ask(f"/memory share {(await days.facts())[-1].id}")
    file = tmp_path / "all.jsonl"

    assert await transfer.export_file(days.her.service.database, file) == 7

    assert set(await imported(database, file)) == set(await days.read(memories.after, 0, 1000))
    assert await transfer.import_file(days.her.service.database, file, UTC, "owner") == (7, 0)


async def test_importing_again_does_not_bring_back_what_was_forgotten(days, tmp_path):
    history, database = jsonl(tmp_path / "h.jsonl", LINE), days.her.service.database
    await imported(database, history)

    await days.her.ask("/forget a1")

    assert await imported(database, history) == []


async def test_a_sillytavern_log(database, tmp_path):
    log = jsonl(
        tmp_path / "Ada - 2026.jsonl",
        {"user_name": "Sam", "character_name": "Ada", "chat_metadata": {}},
        {"name": "Sam", "is_user": True, "send_date": "March 1, 2026 9:30am", "mes": "I got it!"},
        {"name": "System", "is_user": False, "is_system": True, "mes": "A notice"},
        {"name": "Ada", "is_user": False, "send_date": 1772328660000, "mes": "Well done."},
    )

    assert [(m.kind, m.speaker, m.text, m.at.minute) for m in await imported(database, log)] == [
        (Kind.SAID, "Sam", "I got it!", 30),
        (Kind.REPLY, "Ada", "Well done.", 31),
    ]


async def test_a_markdown_memory_file_as_windows_saves_it(database, tmp_path):
    text = """\
# Long-term Memory

This file stores what should last.

## Preferences

(To be filled in)

- **Tea:** oolong, never
  with sugar
- Family
  - Lena, sister

## 2026-02-14

Moved to Lisbon.

| Pet | Age |
|---|---|
| Mochi | 3 |
"""
    file = tmp_path / "MEMORY.MD"
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")

    await imported(database, file)
    found = await imported(database, file)

    assert [memory.text for memory in found] == [
        "Preferences: Tea: oolong, never with sugar",
        "Preferences: Family: Lena, sister",
        "Moved to Lisbon.",
        "Pet: Mochi, Age: 3",
    ]
    assert str(found[2].at.date()) == "2026-02-14"


@pytest.mark.parametrize(
    "between", ["\n§\n", "\r\n § \r\n", "\n\n§\n\n", "\n———\n", "\n---\n", "\n"]
)
async def test_each_entry_of_a_memory_file_is_forgotten_alone(days, tmp_path, between):
    entries = ["Takes sertraline.", "Has a cat,\ncalled Mochi.", "对花生过敏。", "住在杭州。"]
    file = tmp_path / "MEMORY.md"
    file.write_bytes(between.join(entries).encode())
    await imported(days.her.service.database, file)

    await days.her.ask("/forget sertraline")
    await days.her.ask("/forget 花生")

    assert {fact.text for fact in await days.facts()} == {"Has a cat, called Mochi.", "住在杭州。"}


@pytest.mark.parametrize(
    ("top", "kept"),
    [("---\t\ntitle: Memory\n...\n", []), ("---\n- Has a cat\n\n---\n", ["Has a cat"])],
)
async def test_front_matter_is_no_fact_but_a_list_between_rules_is(database, tmp_path, top, kept):
    file = tmp_path / "MEMORY.md"
    file.write_text(f"{top}- Likes tea\n")

    assert [memory.text for memory in await imported(database, file)] == [*kept, "Likes tea"]


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-01T01:30:00Z",
        "2026-03-01 09:30",
        "2026/3/1 9:30",
        "2026年3月1日 9:30",
        "1 March 2026, 9:30 AM",
        "March 1, 2026 9:30am",
        "2026-3-1 @09h 30m 00s 120ms",
        1772328600,
        "1772328600000",
    ],
)
def test_a_time_as_people_and_programs_write_it(written):
    assert read_time(written, SHANGHAI) == datetime(2026, 3, 1, 1, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "a2", "text": "cut', "line 2: it is not one whole JSON object"),
        (b'{"time": "2026-03-01"}', 'line 2: it has no "text"'),
        (b'{"time": "01/02/2026", "text": "x"}', 'line 2: "01/02/2026" can be read as more'),
        (b'{"time": "2026-03-01 09:30 EST", "text": "x"}', 'EST" is not a time'),
        ('{"time"："2026-03-01", "text": "x"}'.encode(), "line 2: it has the full-width ："),
        (b'{"time": "March 3", "text": "x"}', 'line 2: "March 3" can be read as more'),
        (b'{"time": "2026-03-01", "text": ["x"]}', 'line 2: "text"'),
        (b'{"time": "2026-03-01", "text": "x", "shared": true}', "only a fact of the owner's"),
        ("团子".encode("gbk"), "not UTF-8"),
        (b"[" * 2_000_000, "over 1,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_file_is_named_and_changes_nothing(database, tmp_path, line, cause):
    file = tmp_path / "h.jsonl"
    file.write_bytes(json.dumps(LINE).encode() + b"\n" + line)

    with pytest.raises(UserError, match=cause):
        await imported(database, file)

    assert await database.read(memories.after, 0, 10) == []


@pytest.mark.parametrize(
    "typed",
    [
        "2026-03-01 09:30 GMT+8",
        "Sun Mar 01 2026 09:30:00 GMT+0800 (中国标准时间)",
        "2026-02-28 20:30 UTC-05:00",
        "2026-03-01 01:30 UTC",
        "2026-03-01 09:30 CST",
        "２０２６年3月1日 9：30",
    ],
)
def test_a_named_zone_gives_the_right_hour(typed):
    assert read_time(typed, SHANGHAI) == datetime(2026, 3, 1, 1, 30, tzinfo=UTC)


async def test_a_list_typed_in_chinese_gives_a_fact_for_each_line(database, tmp_path):
    text = "## 2026年3月1日\r\n1、猫叫团子\r\n2、住在杭州\r\n##　爱好\r\n-喝茶\r\n-跑步\r\n"
    (tmp_path / "记忆.md").write_bytes(text.encode("gbk"))

    facts = await imported(database, tmp_path / "记忆.md")

    assert [each.text for each in facts] == ["猫叫团子", "住在杭州", "爱好: 喝茶", "爱好: 跑步"]
    assert facts[0].at == datetime(2026, 3, 1, 12, tzinfo=SHANGHAI)


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.text())
KEYS = st.sampled_from([*LINE, "kind", "about", "yearly", "until", "mes", "send_date", "audience"])


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_line_is_read_or_refused_in_plain_words(tmp_path_factory, changes):
    file = jsonl(tmp_path_factory.getbasetemp() / "any.jsonl", LINE | changes)
    try:
        outcome = [json_lines.row_of(memory) for memory in json_lines.read(file, UTC, "owner")]
    except UserError as error:
        outcome = str(error)

    if isinstance(outcome, str):
        assert outcome.startswith("any.jsonl, line 1: ")
    else:
        again = json_lines.read(jsonl(file, *outcome), UTC, "owner")
        assert list(map(json_lines.row_of, again)) == outcome


async def test_an_export_replaces_an_earlier_one_and_no_other_file(database, tmp_path):
    history = jsonl(tmp_path / "history.jsonl", LINE)
    await imported(database, history)
    before = history.read_bytes()

    with pytest.raises(UserError, match="cannot be written over"):
        await transfer.export_file(database, history)

    assert history.read_bytes() == before
    for _ in range(2):
        assert await transfer.export_file(database, tmp_path / "all.jsonl") == 1
