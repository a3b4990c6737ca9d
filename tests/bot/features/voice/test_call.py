"""Calls with real recognition and a real local voice. The test says how much has been played."""

import asyncio
import contextlib
import re

import aiohttp
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.data import shared
from support.local_models import FIRST_USE_SECONDS
from support.pet_line import pet_of
from support.vendor import Hangs, Says
from support.voices import STORY, THANKS, WEATHER, owner_says, words
from support.waiting import eventually
from xiaoman.downloads import ModelKind, fetch
from xiaoman.features.voice.call.backchannel import is_backchannel
from xiaoman.features.voice.call.turn_detector import TurnDetector
from xiaoman.i18n import language_of
from xiaoman_adapters.audio import decode
from xiaoman_harness.messages import AssistantMessage
from xiaoman_memory import inbox, transcript
from xiaoman_memory.sessions import OWNER

pytestmark = pytest.mark.timeout(FIRST_USE_SECONDS)

SECOND = bytes(32_000)
TALE = "Of course, a little fox lived by the river. She never found the treasure."


class Caller:
    def __init__(self, socket):
        self.socket, self.received, self.is_ready = socket, 0, False

    async def say(self, samples):
        await self.socket.send_bytes(samples + SECOND * 2)

    async def until(self, **wanted):
        """The frames up to one with these fields. Sound counts as {"type": "sound"}."""
        frames = []
        while not (frames and frames[-1].items() >= wanted.items()):
            message = await self.socket.receive(
                timeout=FIRST_USE_SECONDS if not self.is_ready else 30
            )
            is_sound = message.type is aiohttp.WSMsgType.BINARY
            self.received += len(message.data) // 2 if is_sound else 0
            frames.append({"type": "sound"} if is_sound else message.json())
        self.is_ready = True
        return frames

    async def play_all(self):
        await self.socket.send_json({"type": "played", "samples": self.received})

    async def hear_out(self):
        while (await self.until())[0] != {"type": "state", "state": "listening"}:
            await self.play_all()


@contextlib.asynccontextmanager
async def calling(her, **query):
    async with (
        aiohttp.ClientSession(headers=her.address.headers) as http,
        http.ws_connect(f"{her.address.url}/api/call", params=query) as socket,
    ):
        yield Caller(socket)


async def her_texts(her, space=OWNER):
    messages = await her.service.database.read(transcript.live, space)
    return [message.text for message in messages if isinstance(message, AssistantMessage)]


def said_by_her(request):
    return [each["content"] for each in request.messages if each["role"] == "assistant"]


async def test_a_call_in_which_she_is_interrupted(her, vendor):
    vendor.answers("Noted.", TALE, Hangs(after="It is sunny, and"), "…", "*叹气* You are welcome.")
    await her.start()
    await her.ask("My cat is called Biscuit.")
    async with calling(her) as caller:
        await caller.until(state="listening")
        hiss = np.random.default_rng(0).normal(0, 1000, 80_000).astype("<i2")
        await caller.say(hiss.tobytes())
        await caller.say(owner_says(STORY))
        assert {"tell", "story"} <= set(words((await caller.until(type="heard"))[-1]["text"]))
        await caller.until(state="speaking")
        await caller.play_all()  # the first clause, and no more
        assert "Biscuit" in vendor.requests[1].text, "the call is part of the one conversation"

        await caller.say(owner_says(WEATHER))
        kinds = [frame["type"] for frame in await caller.until(type="heard")]
        assert kinds.index("pause") < kinds.index("drop") < kinds.index("resume")
        await caller.until(state="speaking")  # although the model has not finished
        assert said_by_her(vendor.requests[2])[-1] == "Of course, [interrupted]"
        assert "treasure" not in vendor.requests[2].text

        await caller.play_all()
        await caller.say(owner_says(THANKS))
        await caller.until(type="heard")
        assert {"type": "sound"} not in await caller.until(state="listening")
        assert said_by_her(vendor.requests[3])[-1] == "It is sunny, [interrupted]"

        await caller.say(owner_says(THANKS))
        await caller.hear_out()
        async with calling(her) as second:
            assert "already on a call" in (await second.until(type="error"))[-1]["text"]
        vendor.answers(TALE)
        await caller.say(owner_says(STORY))
        await caller.until(state="speaking")
        await caller.play_all()

    async def hanging_up_has_cut_it():
        return (await her_texts(her))[-1] == "Of course, [interrupted]"

    await eventually(hanging_up_has_cut_it)
    assert (await her_texts(her))[-2] == "*叹气* You are welcome."


@pytest.mark.parametrize("via", ["page", "pet"])
async def test_a_window_shows_only_what_was_heard_of_its_call(her, vendor, services, via):
    vendor.answers(TALE)
    endpoint = {"engine": "openai", "base_url": f"{services.url}/v1", "api_key": services.key}
    endpoint["model"] = "any"
    await her.start(**{f"{s}__{k}": v for s in ("hearing", "voice") for k, v in endpoint.items()})
    async with pet_of(her, via) as window:
        async with calling(her, via=via) as caller:
            await caller.until(state="listening")
            await caller.say(owner_says(STORY))
            await caller.until(type="sound")
            await caller.play_all()  # the first clause, and no more
            await window.shows(TALE)
        await eventually(lambda: len(window.of("hello")) > 1)

    shown = [(x["text"], x["channel"], x["call"]) for x in window.last("hello")["history"]]
    assert shown[:2] == [(services.transcript, via, True), ("Of course,", via, True)]
    assert f", {via}]" in vendor.requests[0].last_user_text


async def test_a_cough_only_pauses_her_and_a_task_outlives_an_interruption(her, vendor, services):
    may_go_on = asyncio.Event()

    async def slowly(request):
        await may_go_on.wait()
        return (
            Says(calls=[("calculate", {"expression": "2+2"})])
            if len(vendor.requests) == 2
            else "Four."
        )

    vendor.answers(Says("Let me see.", calls=[("calculate", {"expression": "1+1"})]))
    vendor.script = slowly
    endpoint = {"engine": "openai", "base_url": f"{services.url}/v1", "api_key": services.key}
    await her.start(hearing__model="any", **{f"hearing__{k}": v for k, v in endpoint.items()})
    await her.ask("/mode work")
    async with calling(her) as caller:
        await caller.until(state="listening")
        await caller.say(owner_says(THANKS))
        await caller.until(state="speaking")
        await vendor.was_called(2)

        services.transcript = ""
        await caller.say(owner_says(THANKS))
        assert [frame["type"] for frame in await caller.until(type="resume")] == ["pause", "resume"]

        services.transcript = "And two more."
        await caller.say(owner_says(THANKS))
        await caller.until(type="heard")
        await eventually(lambda: her.service.database.read(lambda db: inbox.open_in(db, OWNER)[1:]))
        may_go_on.set()
        assert (await caller.until(type="answer"))[-1]["reply"] == "Four."
        await caller.hear_out()
    assert "while you were working" in vendor.requests[2].last_user_text
    assert await her_texts(her, "job:1") == ["[interrupted]", "", "Four."]


async def test_a_backchannel_lets_her_go_on_unless_she_has_asked_something(her, vendor, services):
    vendor.answers(TALE, "Shall I tell another? It is about a heron.", "Here it is.")
    endpoint = {"engine": "openai", "base_url": f"{services.url}/v1", "api_key": services.key}
    endpoint["model"] = "any"
    await her.start(**{f"{s}__{k}": v for s in ("hearing", "voice") for k, v in endpoint.items()})
    async with calling(her) as caller:
        await caller.until(state="listening")
        await caller.say(owner_says(STORY))
        await caller.until(state="speaking")
        for services.transcript in ("嗯。", "对对对", "Uh-huh."):
            await caller.say(owner_says(THANKS))
            assert "drop" not in [frame["type"] for frame in await caller.until(type="resume")]
        await caller.play_all()
        await caller.hear_out()
        assert await her_texts(her) == [TALE]

        await caller.say(owner_says(THANKS))  # in her silence, the same word is a message
        await caller.until(state="speaking")
        await caller.play_all()
        services.transcript = "好啊。"
        await caller.say(owner_says(THANKS))
        assert (await caller.until(type="heard"))[-1]["text"] == "好啊。"


@pytest.mark.parametrize(
    ("verdict", "gap", "turns"),
    [(0.1, 1.1, 1), (0.7, 0.4, 1), (0.7, 0.55, 2), (0.95, 0.4, 2), ("damaged", 1.1, 2)],
)
async def test_a_pause_ends_a_turn_by_whether_it_sounds_finished(
    her, services, tmp_path, verdict, gap, turns
):
    (folder := tmp_path / "smart-turn").mkdir()
    graph = f"""<ir_version: 8, opset_import: ["": 13]>
        g (float[1,80,800] input_features) => (float p)
        {{ p = Constant<value_float={verdict}>() }}"""
    stand_in = b"?" if verdict == "damaged" else onnx.parser.parse_model(graph).SerializeToString()
    (folder / "model.onnx").write_bytes(stand_in)
    await fetch(ModelKind.END_OF_TURN, str(folder), lambda _: None)
    endpoint = {"engine": "openai", "base_url": f"{services.url}/v1", "api_key": services.key}
    both = {f"{s}__{k}": v for s in ("hearing", "voice") for k, v in endpoint.items()}
    await her.start(hearing__turn_model=folder, hearing__model="any", voice__model="any", **both)
    speech = np.frombuffer(owner_says(STORY), "<i2")
    first, *_, last = np.flatnonzero(np.abs(speech) > 1000)
    speech = speech[first:last].tobytes()
    async with calling(her) as caller:
        await caller.until(state="listening")
        await caller.say(speech + bytes(2 * int(gap * 16_000)) + speech)
        assert (await caller.until(type="heard")).count({"type": "pause"}) == turns


def test_only_a_listeners_noises_are_backchannels():
    noises = (
        "嗯嗯，对。",
        "是的",
        "哦～",
        "好的好的",
        "Mm-hmm.",
        "Hmm",
        "Yeah, right.",
        "OK",
        "I see.",
    )
    meant = (
        "不对",
        "对不起",
        "嗯，等一下",
        "啊？",
        "好了",
        "No.",
        "Yes, but why",
        "Huh?",
        "Stop",
        "",
    )
    assert list(filter(is_backchannel, noises + meant)) == list(noises)


def events_of(probabilities):
    detector = TurnDetector(0.65)
    events = [detector.add(bytes(1024), each) for each in [*probabilities, *[0] * 20]]
    assert not detector.may_be_speaking
    return "".join(f"{event.name} " for event in events if event)


def test_a_steady_murmur_pauses_her_once_and_begins_no_turn():
    assert events_of([0.4] * 200) == "NOTICED DISMISSED "
    assert events_of([0.9] * 9 + [0.1] * 3 + [0.4]).startswith("NOTICED BEGAN DIPPED RESUMED ")


@given(st.lists(st.tuples(st.sampled_from([0, 0.3, 0.4, 0.9]), st.integers(1, 12))))
def test_whatever_pauses_her_ends_and_no_sound_comes_after_the_last_recognition(stretches):
    events = events_of([each for each, frames in stretches for _ in range(frames)])
    turn = "BEGAN (DIPPED (PAUSED )?RESUMED )*DIPPED PAUSED FINISHED "
    assert re.fullmatch(f"(NOTICED (DISMISSED |{turn}))*", events)


def test_a_call_still_hears_after_long_quiet():
    from xiaoman.speech.workers.sound import VoiceDetector

    def voiced(detector, samples):
        frames = samples[: len(samples) // 1024 * 1024]
        return sum(each > 0.5 for each in detector.voice_probabilities(frames))

    detector, random = VoiceDetector(), np.random.default_rng(0)
    for name in ("aishell-1", "aishell-2", "casual", "command") * 2:
        phrase = decode(shared(f"data/speech/zh-{name}.wav").read_bytes())[:100_000]
        assert voiced(detector, phrase) >= 0.8 * voiced(VoiceDetector(), phrase) > 20
        assert voiced(detector, random.normal(0, 15, 320_000).astype("<i2").tobytes()) < 10


def test_a_phrase_that_begins_just_as_the_detector_is_reset_is_heard():
    from xiaoman.speech.workers.sound import VoiceDetector

    speech = decode(shared("data/speech/en-jfk.flac").read_bytes())[: 140 * 1024]
    after_a_second_of_quiet = VoiceDetector().voice_probabilities(speech)[100:]
    assert sum(each > 0.5 for each in after_a_second_of_quiet) > 15
    assert VoiceDetector().segments(speech[90 * 1024 :])


async def test_nothing_said_on_a_call_approves_a_request(her, vendor, services, tmp_path):
    vendor.answers(Says(calls=[("write_file", {"path": "a.txt", "content": "tea"})]), "Done.")
    endpoint = {"engine": "openai", "base_url": f"{services.url}/v1", "api_key": services.key}
    endpoint["model"] = "any"
    await her.start(**{f"{s}__{k}": v for s in ("hearing", "voice") for k, v in endpoint.items()})
    await her.ask("/mode work")
    replies = []
    async with calling(her) as caller:
        await caller.until(state="listening")
        for services.transcript in ("Note it down.", "Yes.", "/approve"):
            await caller.say(owner_says(THANKS))
            replies.append((await caller.until(type="answer"))[-1]["reply"])
            await caller.hear_out()

    assert "a.txt" in replies[0]
    assert services.requests[1]["input"] == "That needs your approval,"
    assert "could mishear" in replies[1] == replies[2]
    assert not (tmp_path / "workspace" / "a.txt").exists()
    await her.ask("yes")
    assert (tmp_path / "workspace" / "a.txt").read_text() == "tea"


async def test_a_model_that_cannot_be_had_is_explained_in_the_owners_language(her, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    await her.start(language="zh", hearing__model=str(empty), voice__local_zh=str(empty))
    async with calling(her) as caller:
        in_call = (await caller.until(type="error"))[-1]["text"]
    async with (
        aiohttp.ClientSession(her.address.url, headers=her.address.headers) as http,
        http.post("/api/speech", json={"text": "该喝水啦。"}) as response,
    ):
        aloud = (await response.json())["error"]["message"]
    for text in (in_call, aloud):
        assert str(empty) in text
        assert language_of(text.partition(str(empty))[2]) == "zh", text
