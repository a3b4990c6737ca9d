from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from xiaoman_harness.messages import UserMessage
from xiaoman_memory import lines, memories, partitions, recalls, transcript, words
from xiaoman_memory.database import connect
from xiaoman_memory.recall import postings
from xiaoman_memory.recall.dates import period_in
from xiaoman_memory.recall.intent import Intent
from xiaoman_memory.recall.query import Query, lines_of
from xiaoman_memory.recall.search import for_a_turn, look_up, search
from xiaoman_memory.records import Kind, Memory

NOW = datetime(2026, 3, 11, 12, tzinfo=UTC)  # a Wednesday


@pytest.fixture
def db(tmp_path):
    connection = connect(tmp_path / "test.db")
    yield connection
    connection.close()


def store(db, text, days_ago=1, kind=Kind.SAID, **more):
    memory = Memory(text, "owner", kind, text, NOW - timedelta(days=days_ago))
    return memories.add(db, replace(memory, **more))


def found(db, text, limit=5, **how):
    hits = search(db, Query("owner", lines_of(text), NOW), limit, **how)
    return [hit.memory.text for hit in hits]


def shown(db, text):
    """What a turn is shown, which a search must mark as fitting."""
    query = Query("owner", [text], NOW)
    recalled = for_a_turn(db, query, look_up(db, query, transcript.NO_END), 32_000)
    assert recalled == [hit.memory for hit in search(db, query, 10) if hit.fits]
    return [memory.text for memory in recalled]


def test_words_are_found_in_any_form(db):
    store(db, "We were RUNNING to the café")
    store(db, "换了ｉＰｈｏｎｅ手机", 2)

    assert found(db, "runs cafe") == ["We were RUNNING to the café"]
    assert found(db, "iphone") == ["换了ｉＰｈｏｎｅ手机"]


def test_an_answer_is_found_by_the_words_of_its_question(db):
    store(db, "It rained all week", 9)
    store(db, "Which instrument do you play?", kind=Kind.REPLY)
    store(db, "The cello")

    assert found(db, "What instrument do I play?", fitting=True) == ["The cello"]
    assert shown(db, "What instrument do I play?") == ["The cello"]
    assert "The cello" in found(db, "instrument")


@pytest.mark.parametrize("ana", ["Ana", "Ana #30001"])
def test_a_named_speaker_and_a_named_subject_come_first(db, ana):
    store(db, "I bought a kayak", 2, speaker=ana)
    store(db, "I bought a piano", 1, speaker="Ben")
    store(db, "Had her vaccine", 2, Kind.FACT, about=("Mochi",))
    store(db, "Had his vaccine", 1, Kind.FACT, about=("Biscuit",))

    assert found(db, "What has Ana bought?", 1) == ["I bought a kayak"]
    assert found(db, "Mochi's vaccine", 1) == ["Had her vaccine"]


def test_a_date_in_the_question_picks_the_day(db):
    store(db, "Dinner was ramen", 30)
    store(db, "Dinner was paella", 1)

    assert found(db, "What was dinner on 9 February?", 1) == ["Dinner was ramen"]
    assert found(db, "昨天聊了什么", fitting=True) == ["Dinner was paella"]
    assert found(db, "I slept badly yesterday", fitting=True) == []


def test_an_old_memory_fades_unless_it_is_important_or_used_again(db):
    old = store(db, "Gym locker 12", 400, Kind.FACT)
    store(db, "Gym locker 34", 300, Kind.FACT, important=True)
    store(db, "Gym locker 56", 30, Kind.FACT)
    assert [text[-2:] for text in found(db, "gym locker")] == ["34", "56", "12"]

    recalls.record(db, "owner", [old], NOW - timedelta(days=1))

    assert [text[-2:] for text in found(db, "gym locker")] == ["34", "12", "56"]


def test_a_withheld_message_is_never_recalled_even_if_it_was_indexed(db):
    message = UserMessage("the forbidden kumquat")
    transcript.append(db, "owner", message, transcript.Source("qq", NOW.timestamp()))
    lines.index(db, "owner")
    assert found(db, "kumquat") == [message.text]

    transcript.take_out(db, [message.id], "withheld")

    assert found(db, "kumquat") == []


def test_what_is_forgotten_while_a_question_is_embedded_is_not_shown(db):
    store(db, "Takes the bus", kind=Kind.FACT)
    secret = store(db, "Takes sertraline", kind=Kind.FACT)
    query = Query("owner", ["Do I take sertraline?"], NOW)
    scopes = look_up(db, query, transcript.NO_END)
    assert secret in for_a_turn(db, query, scopes, 32_000)

    memories.remove(db, secret)

    assert secret not in for_a_turn(db, query, scopes, 32_000)


def test_an_old_rare_word_is_found_under_thousands_of_common_ones(db):
    with db:
        store(db, "团子打了疫苗", 900)
        for n in range(3000):
            store(db, f"团子睡觉{n}", 800 - n / 4)

    assert found(db, "团子什么时候打的疫苗", 1, fitting=True) == ["团子打了疫苗"]
    long = "，".join(f"团子睡觉{n}" for n in range(2940, 2950)) + "，团子什么时候打的疫苗"
    assert "团子打了疫苗" in found(db, long, 30)


@pytest.mark.parametrize(
    ("text", "start", "days"),
    [
        ("on 3rd June, 2023", "2023-06-03", 1),
        ("December 4", "2025-12-04", 1),
        ("in February", "2026-02-01", 28),
        ("去年三月", "2025-03-01", 31),
        ("2024年5月1号", "2024-05-01", 1),
        ("last week", "2026-03-02", 7),
        ("上周二", "2026-03-03", 1),
        ("on Monday", "2026-03-09", 1),
        ("three days ago", "2026-03-08", 1),
        ("上上周", "2026-02-23", 7),
        ("上个月", "2026-02-01", 28),
        ("last year", "2025-01-01", 365),
    ],
)
def test_the_period_that_a_question_names(text, start, days):
    period = period_in(text, NOW, relative=True)

    assert (str(period.start.date()), (period.end - period.start).days) == (start, days)


@pytest.mark.parametrize("text", ["may I ask?", "30 February", "13月"])
def test_what_only_looks_like_a_date(text):
    assert period_in(text, NOW, relative=True) is None


@given(st.text() | st.text('"*^:-() NEAR AND 猫é'))
def test_any_text_can_be_stored_and_is_found_by_itself(text):
    db = connect(Path(":memory:"))
    store(db, text)

    assert found(db, text) == ([text] if words.terms(text) else [])


@given(st.lists(st.text("ab É猫狗", max_size=12) | st.text(), min_size=1))
def test_a_short_shelf_is_read_as_the_index_would_have_it(texts):
    db = connect(Path(":memory:"))
    for text in texts:
        store(db, text)
    asked = db, Query("owner", texts[:3], NOW).terms, partitions.readable(db, "owner"), 3

    with patch.object(postings, "ROWS_FOR_A_LOOKUP", len(texts)):
        read = postings.look_up(*asked)
    with patch.object(postings, "ROWS_FOR_A_LOOKUP", 0):
        assert postings.look_up(*asked) == read


def test_a_turn_takes_as_few_statements_in_an_old_chat_as_in_a_new_one(db):
    def statements():
        ran = []
        db.exec_trace = lambda _, sql, __: ran.append(sql) or True
        assert shown(db, "Which ferry did we take to the island of Bute, and when?")
        db.exec_trace = None
        return len(ran)

    store(db, "We took the Wemyss Bay ferry to the island of Bute")
    at_first = statements()
    with db:
        for n in range(500):
            store(db, f"Take the train {n}")

    assert statements() == at_first


@pytest.mark.parametrize("later_lines", [20, 2000])
def test_a_long_remark_brings_up_the_line_that_its_end_matches(db, later_lines):
    line = "My uncle restores harpsichords in a Lisbon workshop"
    with db:
        store(db, line, 900)
        for n in range(later_lines):
            store(db, f"Rode the tram to the Lisbon office {n}")
    start = "Rain, traffic, a flat tyre, cold coffee, three meetings, a lost umbrella and a dentist"

    assert shown(db, f"{start}. Then uncle's workshop, to restore a harpsichord") == [line]
    assert shown(db, f"{start} in Lisbon") == []


def test_the_recall_of_a_memory_that_is_gone_by_then_is_not_recorded(db):
    gone = store(db, "Takes sertraline", kind=Kind.FACT)
    memories.remove(db, gone)
    assert store(db, "Takes the bus", kind=Kind.FACT).row == gone.row

    recalls.record(db, "owner", [gone], NOW)

    assert recalls.of_last_turn(db, "owner") == []


def test_one_rare_chinese_word_in_an_ordinary_sentence_calls_up_its_line(db):
    store(db, "我在准备雅思，目标七分")
    store(db, "我养了只橘猫叫团子", 5)

    assert found(db, "雅思口语好难啊", fitting=True) == ["我在准备雅思，目标七分"]
    assert found(db, "今天地铁好挤", fitting=True) == []


def test_naming_a_pet_brings_up_what_she_knows_of_it(db):
    store(db, "Mochi has weak kidneys", 90, Kind.FACT, about=("Mochi",))

    assert shown(db, "Mochi vomited") == ["Mochi has weak kidneys"]


def test_a_fact_is_not_crowded_out_by_lines_on_its_topic(db):
    store(db, "Cannot stand online courses", 300, Kind.FACT)
    for n in range(200):
        store(db, f"Online courses, which course to take, part {n}", n)

    assert shown(db, "Which online course should I take?")[0] == "Cannot stand online courses"


@pytest.mark.parametrize(
    "text", ["行", "嗯嗯", "好的，谢谢", "[poke]", "[sticker: 自行车]", "okkk thanks!", "666", "👍"]
)
def test_a_message_with_no_content_recalls_nothing(db, text):
    store(db, "骑自行车去银行，行 嗯 谢谢 666", kind=Kind.FACT)
    store(db, "A poke bowl and a sticker, ok thanks", kind=Kind.FACT)

    assert shown(db, text) == []


@pytest.mark.parametrize("text", ["昨天我们聊了什么", "What did we talk about yesterday?"])
def test_a_day_is_told_by_its_episodes(db, text):
    store(db, "Planned the move", 1, Kind.EPISODE)
    store(db, "We talked about talking, 我们聊了很多", 4, Kind.EPISODE)
    store(db, "I need boxes", 1)

    assert shown(db, text) == ["Planned the move"]


@pytest.mark.parametrize("text", ["that photo I sent last week", "我上周发的那张照片"])
def test_a_thing_that_was_sent_is_found_by_its_date(db, text):
    for days_ago, what in ((40, "a bridge"), (7, "a heron"), (1, "a cake")):
        store(db, f"They sent a photo, 照片, of {what}", days_ago, Kind.EPISODE)

    assert shown(db, text)[0].endswith("a heron")


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("The kettle has boiled. And you?", Intent.REMARK),
        ("I'm looking forward to it", Intent.REMARK),
        ("最近总是睡不着", Intent.FEELING),
        ("Plan a weekend in Porto", Intent.ADVICE),
        ("晚饭吃什么好", Intent.ADVICE),
        ("Which film did you recommend?", Intent.ANSWER),
        ("Where do I live?", Intent.ANSWER),
        ("Can you find that link I sent?", Intent.ANSWER),
        ("What did the dog do yesterday?", Intent.ANSWER),
        ("上周二聊了啥", Intent.RECAP),
    ],
)
def test_what_a_message_wants(text, intent):
    assert Query("owner", [text], NOW).intent is intent
