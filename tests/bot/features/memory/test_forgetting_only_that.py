"""`/forget` takes what was named and nothing else, and its preview is what goes."""

import json

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.forgetting import files_that_hold
from support.page import call
from support.remembering import claim
from support.vendor import Says
from xiaoman.features.backups.archive import back_up
from xiaoman_memory.forgetting import candidates
from xiaoman_memory.forgetting.patterns import Pattern, plain
from xiaoman_memory.forgetting.traces import Traces


async def transcript(days):
    return await days.read(lambda db: [x for (x,) in db.execute("SELECT text FROM messages")])


STORIES = {
    "sertraline": [
        ("I take sertraline with my coffee at the office", "Good that you have a routine."),
        ("How do I brew good coffee?", "Grind the coffee fresh. Use water at 93 degrees."),
        ("Where is the visa office?", "The office is on Mill Road."),
    ],
    "舍曲林": [
        ("我在办公室就着咖啡吃舍曲林", "记得按时吃哦。"),
        ("咖啡怎么冲好喝？", "咖啡豆要现磨。水温九十三度。"),
        ("签证办公室在哪里？", "办公室在林荫路，听首舞曲就到了。"),
    ],
    "allergic to peanuts": [
        ("I am allergic to peanuts", "I will keep that in mind."),
        ("A recipe for kung pao?", "1. Fry the chicken.\n2. Add the peanuts.\n3. Serve."),
        ("Why do I sneeze in spring?", "You may be allergic to pollen."),
    ],
    "对花生过敏": [
        ("我对花生严重过敏", "好的，我会留意。"),
        ("宫保鸡丁怎么做？", "先炒鸡丁。再放花生。"),
        ("春天为什么打喷嚏？", "可能是对花粉过敏，生活里多注意。"),
    ],
}


@pytest.mark.parametrize("recalled", [False, True])
@pytest.mark.parametrize("words", STORIES)
async def test_talk_that_only_shares_other_words_stays(days, her, words, recalled):
    told, *others = STORIES[words]
    await days.say(*told)
    await days.pause(claim(told[0], told[0]))
    if recalled:
        await days.start_over()
    for asked, answer in others:
        await days.say(asked, answer)

    _, shown = await call(her, "memory/preview_forget", what=words)
    await call(her, "memory/forget", what=words, mark=shown["mark"])

    assert shown["counts"] == {"facts": 1, "lines": 2, "episodes": 0}
    assert {line["text"] for line in shown["lines"]} == set(told)
    assert await transcript(days) == ["…", "…", *(text for turn in others for text in turn)]
    assert told[0] not in (await days.say("hi")).text


@pytest.mark.parametrize("words", ["allergic to peanuts", "对花生过敏"])
async def test_so_it_does_when_the_fact_is_named_by_its_id(days, her, words):
    told, *others = STORIES[words]
    await days.say(*told)
    await days.pause(claim(told[0], told[0]))
    await days.start_over()
    for asked, answer in others:
        await days.say(asked, answer)
    [fact] = await days.facts()

    told = await her.ask(f"/forget {fact.id}")

    assert "Other messages share a word" in told or "有相同的词" in told
    assert await transcript(days) == ["…", "…", *(text for turn in others for text in turn)]


async def test_her_answer_to_the_rest_of_a_message_stays(days, her):
    await days.say("I take sertraline. How do I brew tea?", "Sertraline, noted. Use hot water.")

    assert "messages that say it: 2" in await her.ask("/forget sertraline")

    assert await transcript(days) == ["How do I brew tea?", "Use hot water."]


@pytest.mark.parametrize("said", ["我住在杭州，养了条狗叫旺财", "我在杭州养了条狗叫旺财"])
@pytest.mark.parametrize("command", ["/forget 杭州", "/forget all 杭州"])
async def test_a_fact_in_another_language_on_the_rest_of_the_line_stays(days, her, said, command):
    await days.say(said)
    await days.pause(claim("Has a dog named Wangcai.", said, "guess"))
    [dog] = await days.facts()
    await her.ask(f"/memory approve {dog.id}")
    await days.say("Any pets?", pets := "You have a dog named Wangcai.")

    told = await her.ask(command)

    assert [fact.text for fact in await days.facts()] == ["Has a dog named Wangcai."]
    assert dog.id in told
    assert pets in await transcript(days)
    assert files_that_hold("杭州", her.home) == []


async def test_a_fact_that_only_has_the_words_of_a_translation_stays(days, her):
    await days.say(said := "我对花生过敏")
    await days.say(sister := "My sister is allergic to peanuts and shrimp")
    await days.pause(claim("Is allergic to peanuts.", said, "guess"), claim(sister, sister))
    assert len(await days.facts()) == 2

    told = await her.ask(f"/forget {said}")

    assert [(fact.text, fact.id in told) for fact in await days.facts()] == [(sister, True)]
    assert sister in await transcript(days)


@pytest.mark.parametrize(
    "said",
    [
        ["I take sertraline.", "Translate good morning into French"],
        ["I take sertraline.", "I am translating a novel"],
        ["I take sertraline.", "把苹果翻译成英文"],
        ["I take sertraline. I translate novels. Any tips?"],
        ["I take sertraline. 我是做翻译的，有什么建议吗？"],
    ],
)
async def test_other_talk_of_translating_stays_with_her_promise_in_it(days, her, said):
    for line in said[:-1]:
        await days.say(line)
    await days.say(said[-1], promised := "I will find you a good dictionary")
    await days.pause(claim(promised, promised, "promise"))

    await her.ask("/forget sertraline")

    assert [fact.text for fact in await days.facts()] == [promised]
    assert promised in await transcript(days)


async def test_a_bare_answer_goes_if_it_completes_the_question(days, her):
    await days.say("I am allergic to peanuts", "ok")
    await days.say("What am I allergic to?", "Peanuts.")
    await days.say("Name a snack", "Peanuts.")

    await her.ask("/forget allergic to peanuts")

    assert (await transcript(days))[2:] == [
        "What am I allergic to?",
        "…",
        "Name a snack",
        "Peanuts.",
    ]


async def test_an_id_asks_first_if_other_messages_only_share_its_word(days, her):
    await days.say("I live in Berlin")
    await days.pause(claim("Lives in Berlin.", "I live in Berlin"))
    await days.say("When did the Berlin wall fall?", "In 1989.")
    [fact] = await days.facts()

    assert "1 have only some of its words" in await her.ask(f"/forget {fact.id}")
    await her.ask("/forget live in Berlin")

    assert await transcript(days) == ["…", "…", "When did the Berlin wall fall?", "In 1989."]


async def test_another_chats_talk_stays_and_is_named(days, her, qq):
    await days.say("I take sertraline.")
    await days.say("Is sertraline safe?", "Ask a doctor.", user=qq.stranger, group=qq.group)

    assert f"qq:group:{qq.group}" in await her.ask("/forget sertraline")

    assert (await transcript(days))[2:] == ["Is sertraline safe?", "Ask a doctor."]


@pytest.mark.parametrize("word", ["success", "pending", "terminal", "image", "recall"])
async def test_a_word_that_the_program_uses_too_breaks_nothing(days, her, vendor, word):
    todos = Says(calls=[("update_todos", {"todos": [{"text": "Pack", "status": "pending"}]})])
    await days.say("Plan my trip", todos, Says(calls=[("recall", {"query": "trip"})]), "Planned.")
    await days.say(f"My secret is {word}.")

    assert "Forgotten" in await her.ask(f"/forget all {word}")

    assert "Planned." in (await days.say("hi")).text
    assert vendor.rejections == []


@pytest.mark.parametrize(
    ("words", "found", "spared"),
    [
        ("Ann", ["ANN's car", "for_ann.txt", "getAnnName"], ["Anna", "planning", "annual"]),
        ("cats", ["my cat", "two cats"], ["category", "concat"]),
        ("Jose", ["José", "Ｊｏｓｅ", "?q=hi%20Jos%C3%A9", r"hi\nJos\u00e9"], ["Joseph"]),
        ("vitamin D", ["Vitamins C and D"], ["vitamin C"]),
        ("Will Smith", ["Smith, Will"], ["John Smith"]),
        ("peanut allergy", ["allergic to peanuts"], ["peanut butter"]),
        ("4417", ["PIN4417", "密码是4417。"], ["144170", "9f4417ab00c1d2e3f405"]),
        ("13800138000", ["+8613800138000"], ["13800138001"]),
        ("王一", ["王一来了"], ["王老师一来"]),
        ("李明", ["%E6%9D%8E%E6%98%8E", r"\u674e\u660e"], ["李老师明天来"]),
        ("住在杭州", ["我住在杭州西湖边"], ["杭州的天气"]),
    ],
)
def test_words_are_found_however_written_and_not_inside_others(words, found, spared):
    traces = Traces("owner", {"owner"}, [Pattern(words)], by_words=True)

    assert [text for text in found + spared if traces.is_in(text)] == found
    assert set(found) <= set(candidates_among(["4", *spared, *found] * 200, words))


def candidates_among(texts, words):
    db = apsw.Connection("")
    db.execute("CREATE TABLE said AS SELECT value AS text FROM json_each(?)", (json.dumps(texts),))
    condition = candidates.condition(db, [Pattern(words)], "said", "text")
    return [text for (text,) in db.execute(f"SELECT text FROM said WHERE {condition}")]


def test_no_character_that_stands_for_another_hides_a_row_from_the_search():
    characters = (chr(n) for n in range(0x80, 0x30000) if not 0xD800 <= n < 0xE000)
    disguises = [x for x in characters if plain(x) != x and any(map(str.isalnum, plain(x)))]

    assert candidates_among(disguises, "sertraline") == disguises
    assert (
        candidates_among(["It’s fine… 👍❤️", "好的，谢谢！“嗯”。", "ありがとう"], "sertraline") == []
    )


@given(st.text(max_size=30), st.text(max_size=60), st.text(max_size=60))
def test_what_is_left_of_any_text_does_not_say_it(words, before, after):
    traces = Traces("owner", {"owner"}, [Pattern(words)], by_words=True)
    text = f"{before} {words} {after}"

    assert not traces.is_in(traces.without(text))
    assert not traces.is_in(traces.masked(text))
    assert traces.is_in(before) or traces.without(before) == before


@pytest.mark.parametrize(
    ("words", "told", "other", "kept"),
    [
        ("离婚", "我打算离婚了", "距离婚礼还有三天", "距离婚礼"),
        ("离婚", "我打算離婚了", "距離婚禮還有三天", "距離婚禮"),
        ("海南", "我在海南买了房", "周末去上海南京路逛街", "上海南京路"),
        ("陈静", "陈静借了我的钱", "陈静怡是我的同事", "陈静怡"),
    ],
)
async def test_chinese_words_that_only_share_its_characters_stay(
    days, her, words, told, other, kept
):
    await days.say(told, "知道了。")
    await days.say(other, "真不错。")
    await days.pause(claim(other, other, about=[kept]))

    assert kept in await her.ask(f"/forget {words}")

    assert await transcript(days) == ["…", "…", other, "真不错。"]
    assert other in await her.ask("/memory")
    await her.ask(f"/forget {kept}")
    assert await transcript(days) == ["…"] * 4


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("忧郁症", "我確診了憂鬱症"),
        ("憂鬱症", "我确诊了忧郁症"),
        ("花生", "我一吃花生米就起疹子"),
        ("张伟", "昨天和张伟大吵一架"),
        ("13812345678", "我的手机号是 138 1234 5678"),
        ("138-1234-5678", "我的手机号是13812345678"),
        ("6222020200112233445", "卡号 6222 0202 0011 2233 445"),
        ("1250000", "I owe 1,250,000 on the flat"),
        ("Dr. Müller", "My therapist is Dr. Müller, on Tuesdays"),
    ],
)
async def test_it_is_found_however_it_was_written(days, her, words, told):
    await days.say(told, "OK.")
    await days.say("Room 1234 has 250 seats", "Plenty.")

    await her.ask(f"/forget {words}")

    assert await transcript(days) == ["…", "…", "Room 1234 has 250 seats", "Plenty."]


async def test_a_backup_that_the_owner_saved_in_the_home_is_named(days, her):
    await days.say("I take sertraline", "OK.")
    back_up(her.home, her.home.path / "monday.zip")

    assert "monday.zip" in await her.ask("/forget sertraline")
