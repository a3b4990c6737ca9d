import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.clock import FakeClock
from support.pet_line import pet_of
from support.telegram import FakeTelegram
from support.vendor import Says
from support.waiting import eventually
from xiaoman.features.mood.emotions import EMOTIONS, GESTURES
from xiaoman.features.mood.lexicon import names_in
from xiaoman.features.mood.markers import REQUEST, MarkerFilter, without_markers

MARKED = Says(chunks=["<", "♪hap", "py> Hello <♪", "wave", "> there.<♪n"])
NAMES = st.sampled_from(EMOTIONS + GESTURES)
CUTS = st.lists(st.integers(0, 80))


def streamed(text, cuts):
    names, ends = [], sorted([0, *cuts, len(text) + 80])
    markers = MarkerFilter(names.append)
    return "".join(markers.feed(text[a:b]) for a, b in pairwise(ends)) + markers.finish(), names


@given(st.lists(st.sampled_from([*"<<>/♪ \n好", "<♪", "happy", "x" * 15])).map("".join), CUTS)
def test_it_makes_no_difference_where_a_stream_is_cut(text, cuts):
    assert streamed(text, cuts) == streamed(text, [])


@given(st.lists(st.tuples(st.text("ab<>/[] \n好"), NAMES)), CUTS)
def test_every_marker_is_found_and_only_blanks_go_with_it(pieces, cuts):
    text, names = streamed("".join(f"{words}<♪{name}>" for words, name in pieces), cuts)
    assert names == [name for _, name in pieces]
    assert text.split() == "".join(words for words, _ in pieces).split()


@given(st.text().filter(lambda text: "♪" not in text), CUTS)
def test_other_text_passes_untouched(text, cuts):
    assert streamed(text, cuts) == (text, [])


def test_brackets_code_and_songs_are_no_markers():
    text = "[happy] (nod) <happy> <<wave>> [[sad]] :shy: a <~ b ~> c ♪ la la ♪ <3 x <"
    assert without_markers(text) == text


@pytest.mark.parametrize(
    "text", ["<♪happy>\n\nHi you", "Hi <♪ Happy, nod ♪> you", "<♪开心>Hi you</♪>", "Hi <♪wave you"]
)
def test_a_marker_that_the_model_bends_is_taken_out_too(text):
    assert without_markers(text) == "Hi you"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Hello! I'm so GLAD you came.", ["happy", "wave"]),
        ("哈哈，太好了，谢谢你！", ["happy", "bow"]),
        ("我特别开心", ["happy"]),
        ("我很高兴！", ["happy"]),
        ("Glad to hear it.", ["happy"]),
        ("Happy to help. I would be glad to meet you on Monday.", []),
        ("很高兴认识您，期待您的回复。", []),
        ("真的吗？你没事吧，怎么了？", ["worried"]),
        ("I’m not at all angry. This is Ohio.", []),
        ("我没有生气，也不太担心。", []),
        ("Run `cry --sad`:\n```\nprint('hello')\n```\n> so happy", []),
    ],
)
def test_the_lexicon_reads_both_languages_and_minds_denials(text, names):
    assert names_in(text) == names


async def test_no_channel_shows_a_marker(her, qq, vendor):
    vendor.script = lambda _: MARKED
    async with FakeTelegram() as telegram:
        await her.start(qq, telegram, qq__allow="*")
        for peer in (qq, telegram):
            await peer.say("hi")
            assert await peer.replies() == ["Hello there."]
        await qq.say("hi", group=qq.group)
        assert await qq.replies(chat=qq.group) == ["Hello there."]
        async with pet_of(her) as pet, her.terminal() as line:
            await line.say("hi")
            frames = []
            while not frames or frames[-1]["type"] != "answer":
                frames.append(await line.frame())
            body = {"messages": [{"role": "user", "content": "hi"}], "stream": True}
            async with pet.http.post("/v1/chat/completions", json=body) as answer:
                events = await answer.text()
            await eventually(lambda: len(pet.of("entry")) == 4)
        await her.stop()
    assert "".join(frame.get("delta", "") for frame in frames) == "Hello there."
    assert "there." in events
    assert "♪" not in events + json.dumps([frames, line.hello, pet.frames], ensure_ascii=False)


async def test_markers_are_asked_for_and_remembered_only_while_a_pet_can_show_them(her, vendor):
    await her.start()
    await her.ask("I am so glad")
    async with pet_of(her) as pet:
        vendor.answers(MARKED)
        await her.ask("hi")
        await her.ask("and now?")
        await pet.shows("and now?")
    await eventually(lambda: not her.service.mood.feed.is_watched)
    await her.ask("bye")
    before, first, second, after = vendor.requests
    assert "♪" not in before.text + after.text
    assert (
        0
        < len(first.messages[0]["content"].encode()) - len(before.messages[0]["content"].encode())
        <= 150
    )
    assert REQUEST in first.text
    assert second.messages[: len(first.messages)] == first.messages
    assert MARKED.text in second.text
    assert [frame["name"] for frame in pet.of("gesture")] == ["wave"]
    assert pet.last("mood")["emotion"] == "happy"


async def test_her_mood_is_named_once_and_carries_into_the_next_sitting(her, qq, vendor):
    her.clock = FakeClock(skip_under=2)
    her.use_only()
    vendor.answers("Oh no, is she eating?", "<♪nod>", "Mm.")
    await her.start(qq, qq__allow="*")
    said = ("my cat is ill", "a little", "yes")
    assert [await her.ask(text) for text in said] == ["Oh no, is she eating?", "…", "Mm."]
    first, second, third = vendor.requests
    assert "mood" not in first.text
    assert "[Your mood: worried, after an earlier message.]" in second.last_user_text
    assert third.text.count("Your mood") == 1
    assert third.messages[: len(second.messages)] == second.messages

    await qq.say("hello", user=qq.stranger)
    await qq.replies()
    assert "mood" not in vendor.requests[-1].text
    await her.stop()
    her.clock.advance(10 * 3600)
    await her.start()
    await her.ask("morning")
    assert 'worried, after their "my cat is ill".]' in vendor.requests[-1].last_user_text
    await her.ask("/new")
    await her.ask("hello")
    assert "worried" in vendor.requests[-1].text
    assert "cat" not in vendor.requests[-1].last_user_text
    her.clock.advance(24 * 3600)
    await her.ask("hello")
    assert "mood" not in vendor.requests[-1].last_user_text


async def test_a_polite_line_that_she_drafts_is_no_mood(her, vendor):
    vendor.answers("您好，我是林舟，在苏州做前端，很高兴今天能聊聊。")
    await her.start()
    for text in ("帮我想一句面试开场白", "要短一点的"):
        await her.ask(text)
    assert "mood" not in vendor.requests[-1].text


async def test_a_reply_that_was_taken_back_leaves_no_mood(her, vendor):
    vendor.answers("How dare you!")
    await her.start()
    for text in ("you are a toaster", "/back", "hello"):
        await her.ask(text)
    assert "mood" not in vendor.requests[-1].text


async def test_a_forgotten_cause_leaves_the_note(her, vendor):
    her.clock = FakeClock(skip_under=2)
    await her.start()
    vendor.answers("Oh no.")
    await her.ask("Biscuit has a tumour")
    her.clock.advance(2 * 3600)
    await her.ask("morning")
    assert any('their "Biscuit' in request.text for request in vendor.requests)
    await her.ask("/forget tumour")
    await her.ask("hello")
    assert "tumour" not in vendor.requests[-1].text


async def test_a_mood_builds_up_outlasts_a_restart_and_drifts_back(her, qq, vendor):
    her.clock = FakeClock(skip_under=2)
    vendor.answers("That is so sad.", "<♪难过> Come here.", "<♪happy> Yay!")
    await her.start(qq, qq__allow="*")
    async with pet_of(her) as pet:
        await her.ask("my cat is ill")
        await her.ask("very ill")
        await qq.say("we won", group=qq.group)
        await qq.replies()
        await her.settled()
    assert [(f["emotion"], f["intensity"]) for f in pet.of("mood")] == [
        *[("neutral", 0), ("sad", 0.55), ("sad", 0.8)]
    ]
    await her.stop()
    her.clock.advance(30 * 60)
    await her.start()
    async with pet_of(her) as pet:
        assert pet.last("mood") == {"type": "mood", "emotion": "sad", "intensity": 0.4}
        her.clock.advance(90 * 60)
        await eventually(lambda: pet.last("mood")["emotion"] == "neutral")


async def test_gestures_lists_the_names_and_previews_one(her, vendor):
    await her.start()
    assert "wave" in await her.ask("/gestures")
    assert "xiaoman pet" in await her.ask("/gestures wave")
    async with pet_of(her) as pet:
        assert "nod" in await her.ask("/gestures moonwalk")
        await her.ask("/gestures Wave")
        assert await eventually(lambda: pet.of("gesture")) == [{"type": "gesture", "name": "wave"}]
    assert not vendor.requests
