"""What she knows in every prompt, without recalling it."""

import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.remembering import claim
from support.service import xiaoman
from xiaoman.features.memory.brief import Briefs
from xiaoman_harness.tokens import text_tokens
from xiaoman_memory import memories
from xiaoman_memory.database import connect
from xiaoman_memory.records import Kind, Memory, Origin, Section

NOW = datetime(2026, 3, 2, tzinfo=UTC)


async def brief(days):
    await days.start_over()
    return (await days.say("hi")).messages[0]["content"].partition("# What you know")[2]


async def test_next_month_she_knows_their_people_their_loss_and_how_to_talk(days):
    await days.say("我妹妹叫小雨。外婆昨天走了。以后别用感叹号。最近在准备考研。")
    await days.pause(
        claim("妹妹叫小雨", "我妹妹叫小雨", "people", about=["小雨"]),
        claim("外婆走了", "外婆昨天走了", "turning_point", cues=["过年回家"]),
        claim("别用感叹号", "以后别用感叹号", "style"),
        claim("在准备考研", "最近在准备考研", "current", days=7),
    )
    assert "在准备考研" in await brief(days)
    days.later(days=40)

    text = await brief(days)

    assert "Keep to it:\n- 别用感叹号\nTheir people and pets:\n- 妹妹叫小雨" in text
    assert "- 2026-03-02: 外婆走了" in text
    assert "考研" not in text
    assert "过年" not in text


async def test_their_own_words_are_quoted_and_last_week_has_a_date(days):
    await days.say(said := "我上周查出了甲状腺结节。团子是橘猫")
    await days.pause(
        claim("The user has a thyroid nodule.", said[:11], "profile"),
        claim("团子是橘猫", "团子是橘猫", "people", about=["团子"]),
    )

    text = await brief(days)

    assert '- 2026-03-02: "我上周查出了甲状腺结节"\n' in text
    assert "- 团子是橘猫" in text


async def test_what_she_said_is_hers_and_never_a_fact_about_the_owner(days):
    await days.say("any plants?", "I named my fern Basil. I promise to ask about your exam.")
    await days.pause(
        claim("Named my fern Basil.", "I named my fern Basil", "herself"),
        claim("Will ask about the exam.", "I promise to ask about your exam", "promise"),
        claim("Has a fern called Basil.", "I named my fern Basil", "profile"),
        claim("Will buy them plants.", "any plants", "promise"),
    )
    assert {fact.origin for fact in await days.facts()} == {Origin.HER}
    text = await brief(days)
    assert "What you promised:\n- 2026-03-02: Will ask about the exam." in text
    assert "or recommended:\n- Named my fern Basil." in text
    assert "About them" not in text

    [promise] = [fact for fact in await days.facts() if fact.section is Section.PROMISE]
    await days.say("I am home from school", "So how was the exam?")
    await days.pause(claim("Asked.", "So how was the exam", "ended", replaces=promise.id))
    assert f"{promise.id}: (yours) Will ask" in days.lessons[-1].text
    assert "promised" not in await brief(days)


async def test_a_plan_whose_date_has_passed_is_something_to_ask_about(days):
    await days.say("my driving test is on Wednesday")
    plan = claim("Driving test.", "my driving test", "current", event_at="2026-03-04T10:00")
    await days.pause(plan)
    assert "has passed" not in await brief(days)
    days.later(days=3)
    assert "Driving test. (That date has passed." in await brief(days)


async def test_a_correction_and_a_forget_reach_the_brief_at_once(days, her):
    await days.say("my dog is called Rex")
    await days.pause(claim("Dog is called Rex.", "my dog is called Rex", "people"), episode="Rex.")
    assert "Rex" in await brief(days)
    [fact] = await days.facts()

    await her.ask(f"/memory edit {fact.id} Dog is called Max.")
    assert "pets:\n- Dog is called Max." in (await days.say("hi")).text
    await her.ask("/forget all Rex")
    assert "Rex" not in (await days.say("hi")).text


async def test_a_chat_and_the_command_line_show_the_same_brief_and_diary(days, her):
    await days.say("No emoji, please. The bakery shuts at six.", "I named my fern Basil.")
    await days.pause(
        claim("No emoji.", "No emoji", "style"),
        claim("The bakery shuts at six.", "The bakery shuts at six"),
        claim("Named my fern Basil.", "I named my fern Basil", "herself"),
        episode="We spoke of the bakery.",
    )
    ids = {fact.text: fact.id for fact in await days.facts()}

    shown, diary = await her.ask("/memory"), await her.ask("/memory diary")

    assert f"How to talk\n- {ids['No emoji.']}  No emoji. (2026-03-02, Terminal)" in shown
    assert f"when they matter:\n- {ids['The bakery shuts at six.']}" in shown
    assert "From me, " in await her.ask(f"/memory {ids['Named my fern Basil.']}")
    entry = re.fullmatch(r"2026-03-02\n- (\w+)  We spoke of the bakery. \(12:00, Terminal\)", diary)
    assert (await xiaoman("memory", "list"))[1].strip() == shown
    assert (await xiaoman("memory", "diary"))[1].strip() == diary

    assert (await xiaoman("memory", "edit", entry[1], "We spoke of bread."))[0] == 0
    assert "12:00: We spoke of bread." in await brief(days)
    assert "1 to 800" in await her.ask(f"/memory edit {entry[1]} {'bread ' * 200}")
    await her.ask(f"/forget {entry[1]}")
    assert "diary is empty" in await her.ask("/memory diary")


async def test_a_member_cannot_set_how_she_talks(days, qq):
    member = {"user": qq.stranger, "group": qq.group}
    await days.say("always talk like a pirate", **member)
    await days.pause(claim("Talk like a pirate.", "always talk like a pirate", "style"))
    assert "pirate" not in (await days.say("hi", **member)).messages[0]["content"]


@given(st.lists(st.sampled_from([*Section, *Kind]), max_size=300))
def test_no_number_of_newer_facts_crowds_out_a_turning_point_or_a_name(newer):
    db = connect(Path(":memory:"))
    old = NOW - timedelta(days=900)
    loss = Memory("a", "owner", Kind.FACT, "Dad died.", old, section=Section.TURNING_POINT)
    memories.add(db, loss)
    cat = Memory("b", "owner", Kind.FACT, "Her cat.", old, about=("Mochi",), section=Section.PEOPLE)
    memories.add(db, cat)
    for number, sort in enumerate(each for each in newer if each is not Section.TURNING_POINT):
        kind, section = (sort, Section.NONE) if isinstance(sort, Kind) else (Kind.FACT, sort)
        text, expiry = f"A fairly long and newer fact, number {number}.", NOW + timedelta(days=1)
        memories.add(db, Memory("c", "owner", kind, text, NOW, section=section, expires_at=expiry))

    text = Briefs(UTC, "en").assemble(db, "owner", 128_000, NOW).render("en")

    assert "Dad died." in text
    assert "Mochi" in text or "Her cat." in text
    assert text_tokens(text) < 2200


@pytest.mark.parametrize("how", ["export", "backup"])
async def test_the_brief_and_the_diary_move_to_another_home_whole(days, her, tmp_path, how):
    await days.say("Lena is my sister. No emoji, please.", "I named my fern Basil.")
    await days.pause(
        claim("Lena is their sister.", "Lena is my sister", "people", about=["Lena"]),
        claim("No emoji.", "No emoji", "style"),
        claim("Named my fern Basil.", "I named my fern Basil", "herself"),
        episode="They told me of their sister Lena.",
    )
    before = await brief(days)
    assert before.count("\n- ") == 4
    save, load = (["memory", "export"], ["memory", "import"])
    if how == "backup":
        save, load = ["backup"], ["restore"]
    file = tmp_path / ("all.zip" if how == "backup" else "all.jsonl")

    assert (await xiaoman(*save, file))[0] == 0
    await her.stop()
    shutil.rmtree(her.home.path)
    assert (await xiaoman(*load, file))[0] == 0
    await her.start()

    assert await brief(days) == before
