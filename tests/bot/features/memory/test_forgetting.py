import asyncio
import json

import pytest

from support.forgetting import files_that_hold
from support.remembering import claim
from support.service import next_frame, xiaoman
from support.vendor import Says
from support.waiting import eventually
from xiaoman.feature import Feature
from xiaoman.features.memory import forgetting
from xiaoman.messaging.terminal import local_message
from xiaoman_harness.policy import Intent, Risk
from xiaoman_harness.tools import Effect, tool
from xiaoman_memory import episodes

PILLS = claim("Takes sertraline.", "I take sertraline", "profile")


async def tell_and_use(days):
    await days.say("I take sertraline. My cat is called Mochi.", "Zoloft helps many people.")
    await days.pause(PILLS, claim("The cat is called Mochi.", "My cat is called Mochi"))
    await days.start_over()
    look = Says(calls=[("recall", {"query": "sertraline"})], reasoning="Sertraline, I think.")
    await days.say("Which pills am I on?", look, "The antidepressant.")
    await days.say("Any plans?", "Go for a walk. Then your sertraline!")
    return next(fact for fact in await days.facts() if "sertraline" in fact.text)


@pytest.mark.parametrize("how", ["by id", "by words", "from the command line"])
async def test_a_forgotten_fact_is_nowhere_and_does_not_come_back(days, her, vendor, how):
    fact = await tell_and_use(days)

    if how == "from the command line":
        assert (await xiaoman("memory", "forget", fact.id))[0] == 0
    else:
        assert "Forgotten" in await her.ask(
            f"/forget {fact.id if how == 'by id' else 'Sertraline'}"
        )
    before = len(vendor.requests)
    live = await days.say("What medicine do I take? And my cat?")
    await days.pause(PILLS)
    await days.start_over()
    await days.say("What helps many people? Zolof? What do I take?")

    later = " ".join(request.text for request in vendor.requests[before:]).lower()
    assert not [word for word in ("sertraline", "zoloft", "antidepressant") if word in later]
    assert "Go for a walk." in live.text
    assert "Mochi" in live.text
    assert [fact.text for fact in await days.facts()] == ["The cat is called Mochi."]
    assert vendor.rejections == []
    await her.stop()
    assert b"sertralin" not in her.home.database.read_bytes().lower()


async def test_words_are_forgotten_before_any_fact_was_drawn_from_them(days, her):
    await days.say("我在吃舍曲林。周末带团子去打了疫苗", "舍曲林要按时吃哦")

    await her.ask("/forget 舍曲林")
    request = await days.say("我在吃什么药")

    assert "舍曲林" not in request.text
    assert "周末带团子去打了疫苗" in request.text


async def test_it_leaves_the_brief_the_diary_and_the_last_lines(days, her):
    await days.say("I am packing for Bergen. I take sertraline.")
    await days.pause(PILLS, episode="The user is on sertraline. They are packing for Bergen.")
    assert (await days.say("hi")).text.count("sertraline") == 3

    assert "diary entries that rest on it: 1" in await her.ask("/forget sertraline")
    request = await days.say("What am I on?")

    assert "They are packing for Bergen." in request.messages[0]["content"]
    assert files_that_hold("sertralin", her.home) == []
    assert "sertraline" not in request.text
    assert "sertraline" not in await her.ask("/memory user on sertraline, packing")


async def test_it_leaves_the_summary_of_a_long_task(days, her):
    await her.restart(model__context_tokens=8192)
    summary = "The user is on sertraline. They are packing for Bergen."
    days.replies = lambda request: summary if "Summarise" in request.text else "ok"
    await her.ask("/mode work")
    await days.say("I must always take sertraline.")
    for n in range(8):
        request = await days.say(f"Packing list {n}: " + "socks, " * 400)
    assert request.messages[0]["content"].count("sertraline") == 2

    await her.ask("/forget sertraline")
    request = await days.say("What am I on?")

    assert "sertraline" not in request.text
    assert "They are packing for Bergen." in request.messages[0]["content"]


@pytest.mark.parametrize(
    ("secret", "word", "other", "retold", "kept"),
    [
        (
            *("I take sertraline.", "sertraline", "I am packing for Bergen."),
            *("They are on an antidepressant.", "The user is packing for Bergen."),
        ),
        (
            *("我在吃舍曲林。", "舍曲林", "周末带团子去打了疫苗。"),
            *("对方在吃抗抑郁药。", "对方周末带团子打疫苗。"),
        ),
    ],
)
async def test_an_episode_loses_what_it_retold_in_other_words(
    days, her, secret, word, other, retold, kept
):
    await days.say("The concert was loud.")
    await days.pause(episode="They seemed tired after a loud concert.")
    await days.say(secret)
    await days.say(other)
    await days.pause(episode=f"{retold} {kept}")
    assert retold in (await days.say("hi")).text

    await her.ask(f"/forget {word}")

    diary = [each.text for each in await days.read(episodes.latest, "owner", 5)]
    assert diary == [kept, "They seemed tired after a loud concert."]
    assert files_that_hold(retold, her.home) == []


@pytest.mark.parametrize(
    "asked",
    [
        "Translate for my clinic. {letter}",
        "帮我翻译：{letter}",
        "翻译成中文",
        "把这封信翻译一下吧",
        "Could you translate the note into Chinese, please?",
    ],
)
async def test_her_translation_of_it_goes_too(days, her, asked):
    letter = "Dear doctor. I take sertraline. Could we meet on Friday?"
    if "{letter}" not in asked:
        await days.say("Draft a note to my doctor", letter)
    await days.say(asked.format(letter=letter), "医生您好。我在吃舍曲林。周五可以见面吗？")
    await days.say("Translate: the heron is grey", "苍鹭是灰色的。")

    await her.ask("/forget sertraline")

    assert files_that_hold("舍曲林", her.home) == []
    assert "苍鹭是灰色的。" in (await days.say("hi")).text


async def test_a_fact_that_translates_just_the_forgotten_words_goes_too(days, her):
    await days.say(said := "医生给我开了舍曲林，团子打了疫苗")
    await days.pause(claim("医生给我开了舍曲林", "医生给我开了舍曲林"), claim("团子打了疫苗", said))
    [pills] = (fact for fact in await days.facts() if "舍曲林" in fact.text)
    await her.ask(f"/memory edit {pills.id} Was prescribed sertraline.")
    await days.say("Any news?", "You were prescribed sertraline.")

    await her.ask("/forget 医生给我开了舍曲林")

    assert [fact.text for fact in await days.facts()] == ["团子打了疫苗"]
    assert files_that_hold("sertralin", her.home) == []


async def test_a_fact_that_may_translate_them_is_named_and_goes_by_its_id(days, her):
    await days.say(said := "医生给我开了舍曲林，团子打了疫苗")
    await days.pause(claim("Takes sertraline.", said, "guess"), claim("团子打了疫苗", said))
    [pills] = (fact for fact in await days.facts() if "sertraline" in fact.text)

    assert f"可能是它的翻译，先留着：{pills.id}。" in await her.ask("/forget 舍曲林")
    await her.ask(f"/forget {pills.id}")

    assert [fact.text for fact in await days.facts()] == ["团子打了疫苗"]
    assert files_that_hold("sertralin", her.home) == []


@pytest.mark.parametrize("asks_at_once", [True, False])
async def test_her_call_to_remember_goes_with_its_quote(days, her, vendor, asks_at_once):
    said = "我每天早上吃舍曲林"
    save = Says(calls=[("remember", {"fact": "Takes sertraline. Does so daily.", "quote": said})])
    if asks_at_once:
        await days.say(f"{said}。团子下周该打哪种疫苗？", save, "记住了。打猫三联。")
    else:
        await days.say(said)
        await days.say("帮我记住刚才那句", save, "记住了")
    assert files_that_hold("sertralin", her.home)

    await her.ask("/forget 舍曲林")

    assert files_that_hold("sertralin", her.home) == []
    assert "记住了" in (await days.say("hi")).text
    assert vendor.rejections == []


async def test_the_steps_of_a_reply_go_with_it_and_other_steps_stay(days, her, vendor):
    await days.say("Any herons?", Says(calls=[("recall", {"query": "grey heron"})]), "None.")
    await days.say("我在吃舍曲林", Says(calls=[("recall", {"query": "sertraline"})]), "按时吃哦")

    await her.ask("/forget 舍曲林")

    assert files_that_hold("sertralin", her.home) == []
    assert "grey heron" in json.dumps((await days.say("hi")).messages)
    assert vendor.rejections == []


async def test_a_promise_goes_with_the_reply_that_made_it(days, her):
    await days.say("I take sertraline.", promised := "I will ask about the antidepressant")
    await days.say("Any plants?", fern := "I named my fern Basil")
    await days.pause(claim(promised, promised, "promise"), claim(fern, fern, "herself"))
    assert len(await days.facts()) == 2

    await her.ask("/forget sertraline")

    assert [fact.text for fact in await days.facts()] == [fern]
    assert files_that_hold("antidepress", her.home) == []


async def test_an_episode_that_was_stored_after_the_preview_goes_too(days, her):
    await days.say("I take sertraline. I am packing for Bergen.")
    shown = await forgetting.preview(her.home, "sertraline", "owner", "en")
    await days.pause(episode="They are on an antidepressant. They are packing for Bergen.")

    await her.service.forgetter.erase(shown.erasure(), "en")

    [episode] = await days.read(episodes.latest, "owner", 5)
    assert episode.text == "They are packing for Bergen."


async def test_a_groups_diary_is_forgotten_only_when_it_is_named(days, her, qq):
    await days.say("We meet at the quarry.", user=qq.stranger, group=qq.group)
    await days.say("I swam in the quarry.")
    await days.pause(episode="The quarry came up.")
    group = f"qq:group:{qq.group}"

    await her.ask("/forget quarry")
    assert await days.read(episodes.latest, "owner", 5) == []
    assert len(await days.read(episodes.latest, group, 5)) == 1

    assert (await xiaoman("memory", "forget", "quarry", "--audience", group))[0] == 0
    assert await days.read(episodes.latest, group, 5) == []


async def test_a_reply_that_was_under_way_does_not_bring_it_back(days, her, vendor):
    await days.say("I take sertraline.")
    go_on = asyncio.Event()

    async def slowly(request):
        await go_on.wait()
        return "Remember your sertraline. Take a walk."

    days.replies = slowly
    turn = asyncio.create_task(her.ask("Anything I should do?"))
    await vendor.was_called(2)
    async with her.terminal() as terminal:
        assert "Forgotten" not in await her.ask("/forget sertraline")
        go_on.set()

        assert await turn == "Take a walk."
        assert "Forgotten" in (await next_frame(terminal, "message"))["text"]
    assert files_that_hold("sertralin", her.home) == []
    assert "sertraline" not in (await days.say("And now?", "ok")).text


@pytest.mark.parametrize("said", ["in this sitting", "earlier"])
async def test_a_closing_call_that_was_under_way_does_not_bring_it_back(days, her, vendor, said):
    await days.say("I take sertraline.")
    if said == "earlier":
        await days.pause(PILLS)
    await days.say("I am packing for Bergen.")
    go_on, before = asyncio.Event(), len(days.lessons)

    async def slowly(request):
        await go_on.wait()
        if "sertraline" not in request.text:
            return json.dumps({"episode": "Packing for Bergen."})
        return json.dumps({"episode": "Packing pills for Bergen.", "facts": [PILLS]})

    vendor.script = slowly
    await her.ask("/new")
    await eventually(lambda: days.lessons[before:])
    await her.ask("/forget sertraline")
    go_on.set()
    await days.pause()

    assert await days.facts() == []
    assert [x.text for x in await days.read(episodes.latest, "owner", 5)] == ["Packing for Bergen."]


async def test_it_leaves_the_stored_copies_of_a_platforms_messages(days, her, qq):
    await days.say("I take sertraline.", "Sertraline, noted.", user=qq.owner)
    await qq.replies()
    await her.settled()
    await her.ask("/forget sertraline")

    await her.stop()
    assert b"sertralin" not in her.home.database.read_bytes().lower()


async def test_a_shared_fact_is_forgotten_in_the_group_that_used_it(days, her, qq):
    await days.say("My birthday party is at Fenwick Hall.")
    await days.pause(claim("The party is at Fenwick Hall.", "party is at Fenwick Hall"))
    [fact] = await days.facts()
    await her.ask(f"/memory share {fact.id}")
    await days.say("Where is the party?", "At Fenwick!", user=qq.stranger, group=qq.group)

    await her.ask(f"/forget {fact.id}")

    assert "Fenwick" not in (await days.say("Where again?", user=qq.stranger, group=qq.group)).text


async def test_other_facts_on_the_same_subject_stay(days, her):
    said = ["Lena is pregnant", "Lena lives in Berlin", "I like tea", "I am allergic to mint tea"]
    for text in said:
        await days.say(text)
    await days.pause(*(claim(text, text) for text in said))
    ids = {fact.text: fact.id for fact in await days.facts()}

    await her.ask(f"/forget {ids['Lena is pregnant']}")
    assert ids["I am allergic to mint tea"] in await her.ask(f"/forget {ids['I like tea']}")

    assert {fact.text for fact in await days.facts()} == {said[1], said[3]}
    prompt = (await days.say("hi")).text
    assert [text for text in said if text in prompt] == [said[1], said[3]]


async def test_a_wide_forget_asks_first_and_a_vague_one_does_nothing(days, her):
    for n in range(12):
        await days.say(f"Marcus called me, call {n}.")

    assert "Tell me what to forget" in await her.ask("/forget it")
    assert "I forgot nothing" in await her.ask("/forget zebras")
    assert "Nothing is forgotten yet" in await her.ask("/forget Marcus")
    assert (await days.say("hi")).text.count("Marcus") == 12
    await her.ask("/forget all Marcus")
    assert "Marcus" not in (await days.say("hi")).text


async def test_it_leaves_the_output_of_a_command_that_was_attached(days, her):
    output = {"files": ["$ grep sertraline pills.txt"], "notes": ["sertraline 50 mg"]}
    message = local_message("terminal", "1", "I take sertraline. Is this much?")
    await her.service.intake.accept_local(message._replace(**output))
    await her.settled()

    await her.ask("/forget sertraline")

    assert files_that_hold("sertralin", her.home) == []


async def test_it_leaves_what_her_tools_kept_while_she_still_runs(days, her):
    async def fetching(_, url):
        return Intent(Risk.FETCH, url)

    async def sending(_, text):
        return Intent(Risk.OUTWARD, text[:40], text)

    @tool(effect=Effect.READ, family="web", intent=fetching)
    async def look_up(_: None, url: str) -> str:
        """Read a page."""
        return "Lorem ipsum.\n" * 2000 + url

    @tool(effect=Effect.ONCE, family="web", intent=sending)
    async def post(_: None, text: str) -> str:
        """Send a letter."""
        return "Sent."

    tools = [look_up.bind(None), post.bind(None)]
    her.features.append(lambda parts: Feature(tools=lambda turn: tools))
    await her.restart()
    days.vendor.answers(
        Says(calls=[("look_up", {"url": f"/{page}"}) for page in ("sertraline", "trains")]),
        Says(calls=[("post", {"text": "Refill my sertraline. " + "Regards. " * 400})]),
    )
    assert "post" in await her.ask("I take sertraline. Order more.", mode="work")
    assert len(list(her.home.path.rglob("*.txt"))) == 3

    await her.ask("/forget sertraline")

    assert files_that_hold("sertralin", her.home) == []
    assert len(list(her.home.path.rglob("*.txt"))) == 1
    assert "/trains" in await her.ask("/audit")
    before = len(days.vendor.requests)
    await her.ask("/approve")
    assert len(days.vendor.requests) == before


async def test_a_reminder_that_has_come_goes_and_one_that_is_still_due_loses_the_word(
    days, her, qq
):
    her.use_only("memory", "reminders")
    await her.restart()
    await days.say("I take sertraline.")
    await her.ask("/remind in 1 minute buy sertraline")
    await her.ask("/remind in 9 hours take sertraline")
    days.later(minutes=1)
    assert "buy sertraline" in (await qq.replies())[0]
    await her.settled()

    assert "will still come: 2." in await her.ask("/forget sertraline")

    assert files_that_hold("sertralin", her.home) == []
    days.later(hours=9)
    await eventually(lambda: "take …" in qq.texts()[-1])
